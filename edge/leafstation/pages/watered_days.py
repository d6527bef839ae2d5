"""The days on which the grower vouches for every tree."""

from datetime import timedelta

import flask
from werkzeug.wrappers import Response

from leafstation.pages.choosing import typed_day, typed_text
from leafstation.pages.request import say, this_station
from leafstation.pages.steps import saved, show_step
from leafstation.records.reasons import Reason
from leafstation.report.controls import DAYS
from leafstation.settings.changing import changes_so_far, set_watered_days, settings_in_force
from leafstation.settings.watered_days import MAX_SPANS
from leafstation.support.errors import InputError
from leafstation.verdicts.readiness import needs_of

USUAL_SPAN = timedelta(days=13)
LONGEST_SPAN = timedelta(days=366)

routes = flask.Blueprint("watered_days", __name__)


@routes.get("/days")
def form() -> str:
    station = this_station()
    changes = changes_so_far(station.config)
    today = station.now.date()
    first, last = ("", "") if station.lacks_clock else (today, today + USUAL_SPAN)
    return show_step(
        DAYS,
        spans=changes.applied_to(station.config).crop.well_watered,
        is_from_file=bool(station.config.crop.well_watered) and not changes.well_watered,
        are_needed=any(need.reason == Reason.NO_WATERED_LEVEL for need in needs_of(station.site)),
        first=first,
        last=last,
    )


@routes.post("/days")
def change() -> Response:
    station = this_station()
    spans = settings_in_force(station.config).crop.well_watered
    if typed_text("remove"):
        spans = [(first, last) for first, last in spans if f"{first} {last}" != typed_text("remove")]
    else:
        first, last = typed_day("first"), typed_day("last")
        if not timedelta(0) <= last - first <= LONGEST_SPAN:
            raise InputError(say("The last day must follow the first, within a year."))
        if len(spans) >= MAX_SPANS:
            raise InputError(say("The list is full. Remove an old entry first."))
        spans = [*spans, (first, last)]
    set_watered_days(spans, station.config, station.site)
    return saved(DAYS)
