"""The site as a whole: which pages it has, and who may open them."""

import sqlite3
from collections.abc import Callable

import flask
from markupsafe import escape
from werkzeug.exceptions import Forbidden, NotFound
from werkzeug.wrappers import Response

from leafstation.pages import (
    backups,
    checking,
    clock,
    equipment,
    levels,
    place,
    power,
    recording,
    steps,
    telling,
    watered_days,
)
from leafstation.pages.cameras import camera_routes
from leafstation.pages.looking import looking_routes
from leafstation.pages.request import go_to, say, show, this_station
from leafstation.pages.station import Station
from leafstation.report.browser_language import browser_language
from leafstation.support.errors import InputError
from leafstation.support.memory import return_free_memory
from leafstation.web.editor import serve_shared_scripts
from leafstation.web.gate import is_keeper

MAX_POST_BYTES = 1_000_000
REFUSED = 400
BEFORE_IT_CAN_RUN = {"steps", "place", "equipment", "backups"}


def site_app(read_station: Callable[[], Station], looking_token: str | None) -> flask.Flask:
    app = flask.Flask(__name__)
    app.config.update(READ_STATION=read_station, LOOKING_TOKEN=looking_token, MAX_CONTENT_LENGTH=MAX_POST_BYTES)
    serve_shared_scripts(app)
    keeper_routes = [steps, place, equipment, watered_days, levels, telling, power, clock, recording, backups]
    for routes in (looking_routes(), *camera_routes(), checking.routes(), *(one.routes for one in keeper_routes)):
        app.register_blueprint(routes)
    app.before_request(_check_rights)
    for error in (InputError, OSError, sqlite3.Error):
        app.register_error_handler(error, _explain)
    app.register_error_handler(NotFound, _explain_address)
    app.teardown_request(lambda _error: return_free_memory())  # Each thread would keep what its largest page took.
    return app


def _check_rights() -> Response | None:
    """Every page is the keeper's alone, unless it is among those for looking."""
    request = flask.request
    if request.endpoint is None or request.endpoint.endswith("static"):
        return None
    if request.blueprint != "looking" and not is_keeper():
        raise Forbidden(say("This link only lets you look. To change anything, open the keeper's link."))
    if request.blueprint in BEFORE_IT_CAN_RUN or this_station().can_run:
        return None
    if not is_keeper():
        raise Forbidden(say("This station is not set up yet. Open the keeper's link to do that."))
    return go_to(steps.step_to_resume(this_station()).page, guided=1)


def _explain_address(_error: NotFound) -> tuple[str, int]:
    return show("page", heading=say("There is no such page")), NotFound.code


def _explain(error: Exception) -> tuple[str, int]:
    """A form that is refused is shown again. Each posts to its own page, which the GET route of that address draws."""
    text = browser_language().retell(str(error))
    if not isinstance(error, InputError):
        text = say("The station's card refused it. It may be full or worn out. ({why})", why=text)
    flask.g.refusal = text[:1].upper() + text[1:]
    try:
        this_station()
    except InputError:  # No page can be drawn without the settings.
        return str(escape(flask.g.refusal)), REFUSED
    if flask.request.method == "POST":
        endpoint, arguments = flask.current_app.url_map.bind("").match(flask.request.path, "GET")
        return str(flask.current_app.view_functions[endpoint](**arguments)), REFUSED
    return show("page", heading=say("That did not work")), REFUSED
