"""What every route needs of the request in hand: the station, the reader's links, and a way to answer."""

import flask
from werkzeug.wrappers import Response

from leafstation.pages.scripts import script_words
from leafstation.pages.station import Station
from leafstation.report.browser_language import browser_language
from leafstation.report.controls import Links
from leafstation.report.pages import render
from leafstation.report.rows import shown_name
from leafstation.settings.choices import file_decides
from leafstation.web.gate import is_keeper

SEE_OTHER = 303


def this_station() -> Station:
    if "station" not in flask.g:
        flask.g.station = flask.current_app.config["READ_STATION"]()
    station: Station = flask.g.station
    return station


def is_decided(key: str) -> bool:
    return file_decides(this_station().file, key)


def links() -> Links:
    return Links(flask.request.args.get("token") or flask.current_app.config["LOOKING_TOKEN"], is_keeper())


def say(text: str, /, **values: object) -> str:
    return browser_language().say(text, **values)


def show(template: str, /, **values: object) -> str:
    """One of the keeper's pages. After a form was refused, it shows why, with what was typed."""
    station = this_station()
    return render(
        f"pages/templates/{template}.html",
        browser_language(),
        title=station.name,
        is_live=False,
        links=links(),
        station=station,
        words=script_words(),
        is_decided=is_decided,
        shown_name=shown_name,
        asked=flask.request.args,
        typed=flask.request.form,
        refusal=flask.g.get("refusal"),
        **values,
    )


def go_to(page: str, /, **query: object) -> Response:
    return flask.redirect(links().to(page, **query), SEE_OTHER)
