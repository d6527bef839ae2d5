"""Serve a running station's page, its picture and its readings."""

import sqlite3
import threading
from collections.abc import Callable
from contextlib import ExitStack, closing
from dataclasses import dataclass
from datetime import datetime

import flask
from werkzeug.wrappers import Response

from leafstation.measuring.measure import Measurement
from leafstation.measuring.overlay import upright_overlay_jpeg
from leafstation.records.frames import Capture
from leafstation.records.message import parse_utc
from leafstation.records.reading import Reading
from leafstation.report.archived_picture import newest_archived
from leafstation.report.browser_language import browser_language
from leafstation.report.condition import Status
from leafstation.report.language import translatable
from leafstation.report.local_time import local_now
from leafstation.report.station_page import Picture, StationPage
from leafstation.settings.config import Place, StationConfig
from leafstation.settings.site import Site
from leafstation.storage.export import csv_chunks
from leafstation.storage.store import Store
from leafstation.support.errors import InputError
from leafstation.support.memory import return_free_memory
from leafstation.web.server import THREADS

NEEDS_TOKEN = translatable("Run 'leafstation status' on the station, and open the whole address that it prints.")
MAX_DOWNLOADS = THREADS - 2
"""A download holds a thread for as long as it lasts, and the page and its picture need one each."""
STORE_ERRORS = (InputError, OSError, sqlite3.Error)
UNAVAILABLE = 503


@dataclass(frozen=True)
class Snapshot:
    site: Site
    status: Status
    seen: tuple[Capture, Measurement] | None
    """The last capture with frames since the station started."""


def status_app(
    config: StationConfig, snapshot: Callable[[], Snapshot], clock: Callable[[Place], datetime] = local_now
) -> flask.Flask:
    """It reads the store through connections of its own, which in SQLite's WAL mode never hold up a write."""
    app = flask.Flask(__name__, static_folder=None)
    folder = config.station.data_dir
    one_at_a_time = threading.Lock()  # Several readers at once then cost no more memory than one.
    downloads = threading.BoundedSemaphore(MAX_DOWNLOADS)

    @app.teardown_request
    def tidy_up(_error: BaseException | None) -> None:
        return_free_memory()  # Each of the server's threads would keep what its largest page took.

    def last_seen(station: Snapshot) -> tuple[Capture, Measurement] | None:
        with one_at_a_time:
            return station.seen or newest_archived(folder, station.site, clock(config.station))

    @app.get("/")
    def page() -> str:
        station = snapshot()
        only_tree = flask.request.args.get("tree")
        if only_tree not in station.site.region_names:
            only_tree = None
        picture = _picture(last_seen(station))
        view = StationPage(station.site, station.status, picture, clock(config.station), browser_language())
        try:
            with one_at_a_time, closing(Store(folder, alerts=station.site.settings.alerts)) as store:
                return view.live(store, only_tree)
        except STORE_ERRORS as error:  # A failing card is when the page matters most.
            return view.live_without_store(str(error))

    @app.get("/overlay.jpg")
    def overlay() -> Response:
        seen = last_seen(snapshot())
        if not seen:
            flask.abort(404)
        with one_at_a_time:
            return flask.Response(upright_overlay_jpeg(*seen, browser_language().say), mimetype="image/jpeg")

    @app.get("/readings.csv")
    def download() -> Response:
        language = browser_language()
        with ExitStack() as held:
            if not downloads.acquire(blocking=False):
                return _refusal(language.say("Other downloads are under way. Try again in a minute."))
            held.callback(downloads.release)
            try:
                payloads = held.enter_context(closing(Store(folder))).payloads()
            except STORE_ERRORS as error:
                return _refusal(f"{language.say('The stored readings cannot be read')}: {error}")
            response = flask.Response(csv_chunks(payloads, Reading, "excel"), mimetype="text/csv")
            response.headers["Content-Disposition"] = "attachment; filename=readings.csv"
            response.call_on_close(held.pop_all().close)
            return response

    return app


def _picture(seen: tuple[Capture, Measurement] | None) -> Picture | None:
    if not seen:
        return None
    _, measurement = seen
    time = measurement.readings[0].time
    return Picture("overlay.jpg", parse_utc(time) if time else None)


def _refusal(text: str) -> Response:
    return flask.Response(text, UNAVAILABLE, mimetype="text/plain")
