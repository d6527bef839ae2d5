"""The pages that either link opens: the verdicts, the picture, a season's report and the readings."""

import sqlite3
import threading
from contextlib import ExitStack, closing

import flask
from werkzeug.wrappers import Response

from leafstation.measuring.measure import Measurement
from leafstation.measuring.overlay import upright_overlay_jpeg
from leafstation.pages.choosing import typed_day
from leafstation.pages.request import links, this_station
from leafstation.pages.steps import is_unfinished, step_to_resume
from leafstation.records.frames import Capture
from leafstation.records.message import parse_utc
from leafstation.records.reading import Reading
from leafstation.report.archived_picture import newest_archived
from leafstation.report.browser_language import browser_language
from leafstation.report.language import DECIMAL_MARKS
from leafstation.report.season_report import season_report
from leafstation.report.station_page import Picture, StationPage
from leafstation.storage.export import csv_chunks, spreadsheet_layout
from leafstation.storage.store import Store
from leafstation.support.errors import InputError
from leafstation.web.server import THREADS

MAX_DOWNLOADS = THREADS - 2
"""A download holds a thread for as long as it lasts, and the page and its picture need one each."""
STORE_ERRORS = (InputError, OSError, sqlite3.Error)
UNAVAILABLE = 503


def looking_routes() -> flask.Blueprint:
    """They read the store through connections of their own, which in SQLite's WAL mode never hold up a write."""
    routes = flask.Blueprint("looking", __name__)
    one_at_a_time = threading.Lock()  # Several readers at once then cost no more memory than one.
    downloads = threading.BoundedSemaphore(MAX_DOWNLOADS)

    def last_seen() -> tuple[Capture, Measurement] | None:
        station = this_station()
        with one_at_a_time:
            return station.last_seen() or newest_archived(station.folder, station.site, station.now)

    @routes.get("/")
    def page() -> str:
        station = this_station()
        only_tree = flask.request.args.get("tree")
        if only_tree not in station.site.region_names:
            only_tree = None
        picture = _picture(last_seen())
        resume = step_to_resume(station) if is_unfinished(station) else None
        view = StationPage(station.site, station.status, picture, station.now, browser_language(), links(), resume)
        try:
            with one_at_a_time, closing(Store(station.folder)) as store:
                return view.live(store, only_tree)
        except STORE_ERRORS as error:  # A failing card is when the page matters most.
            return view.live_without_store(str(error))

    @routes.get("/overlay.jpg")
    def overlay() -> Response:
        seen = last_seen()
        if not seen:
            flask.abort(404)
        with one_at_a_time:
            return flask.Response(upright_overlay_jpeg(*seen, browser_language().say), mimetype="image/jpeg")

    @routes.get("/season")
    def season() -> str:
        station = this_station()
        first, last = typed_day("from"), typed_day("to")
        with one_at_a_time, closing(Store(station.folder)) as store:
            return season_report(store, station.site, first, last, browser_language(), station.now)

    @routes.get("/readings.csv")
    def download() -> Response:
        language = browser_language()
        with ExitStack() as held:
            if not downloads.acquire(blocking=False):
                return _refusal(language.say("Other downloads are under way. Try again in a minute."))
            held.callback(downloads.release)
            try:
                payloads = held.enter_context(closing(Store(this_station().folder))).payloads()
            except STORE_ERRORS as error:
                return _refusal(f"{language.say('The stored readings cannot be read')}: {language.retell(str(error))}")
            layout = spreadsheet_layout(DECIMAL_MARKS[language.code])
            response = flask.Response(csv_chunks(payloads, Reading, layout), mimetype="text/csv")
            response.headers["Content-Disposition"] = "attachment; filename=readings.csv"
            response.call_on_close(held.pop_all().close)
            return response

    return routes


def _picture(seen: tuple[Capture, Measurement] | None) -> Picture | None:
    if not seen:
        return None
    _, measurement = seen
    time = measurement.readings[0].time
    return Picture(links().to("overlay.jpg"), parse_utc(time) if time else None)


def _refusal(text: str) -> Response:
    return flask.Response(text, UNAVAILABLE, mimetype="text/plain")
