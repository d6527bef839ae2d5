"""The station's backup, as a download."""

from itertools import chain
from urllib.parse import quote

import flask
from werkzeug.wrappers import Response

from leafstation.backup.gathering import gather
from leafstation.backup.writing import backup_chunks
from leafstation.pages.request import this_station

routes = flask.Blueprint("backups", __name__)


@routes.get("/backup")
def download() -> Response:
    """A failure before the first piece is an error on the page. After a later one, the browser drops the download."""
    station = this_station()
    chunks = backup_chunks(gather(station.config_path))
    response = flask.Response(chain([next(chunks)], chunks), mimetype="application/octet-stream")
    response.call_on_close(chunks.close)
    name = f"{station.name}-{station.now.date()}.backup"  # Safari would unpack a .zip.
    response.headers["Content-Disposition"] = f"attachment; filename*=UTF-8''{quote(name)}"
    return response
