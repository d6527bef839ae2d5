"""The alert levels, for the whole year and for periods of it."""

from datetime import date, timedelta

import flask
from werkzeug.wrappers import Response

from leafstation.pages.choosing import require_valid, typed_day, typed_number, typed_text
from leafstation.pages.request import is_decided, say, this_station
from leafstation.pages.steps import saved, show_step
from leafstation.report.browser_language import browser_language
from leafstation.report.controls import LEVELS
from leafstation.settings.alerts import LEAP_YEAR, Alerts, Levels, Period
from leafstation.settings.changing import changes_so_far, set_alerts, settings_in_force
from leafstation.support.documents import validate
from leafstation.support.errors import InputError

routes = flask.Blueprint("levels", __name__)


def _day_in_words(month_and_day: str) -> str:
    day = date.fromisoformat(f"{LEAP_YEAR}-{month_and_day}")
    return f"{day.day} {browser_language().month(day)}"


def _key_of(period: Period) -> str:
    """No two periods for the same trees overlap, so this names one even after another tab has changed the list."""
    return "/".join([period.first, *period.regions])


@routes.get("/levels")
def form() -> str:
    config = this_station().config
    changes = changes_so_far(config)
    return show_step(
        LEVELS,
        alerts=changes.applied_to(config).alerts,
        is_from_file=is_decided("alerts") and not changes.alerts,
        day_in_words=_day_in_words,
        key_of=_key_of,
    )


@routes.post("/levels")
def change() -> Response:
    station = this_station()
    alerts = settings_in_force(station.config).alerts
    kept = [period for period in alerts.periods if _key_of(period) != typed_text("remove")]
    content = alerts.model_dump() | {"periods": [period.model_dump(by_alias=True) for period in kept]}
    if "from" in flask.request.form:
        if typed_day("to") - typed_day("from") >= timedelta(days=365):
            raise InputError(say("The last day must follow the first, within a year."))
        days = {end: f"{typed_day(end):%m-%d}" for end in ("from", "to")}
        content["periods"].append(days | _typed_levels("period_") | {"regions": flask.request.form.getlist("tree")})
    elif not typed_text("remove"):
        content |= _typed_levels()
    set_alerts(validate(Alerts, content, None), station.config, station.site)
    return saved(LEVELS)


def _typed_levels(prefix: str = "") -> dict[str, float]:
    levels = {name: typed_number(prefix + name) for name in ("on_above", "off_below")}
    require_valid(Levels, levels, say("Both levels lie between -0.5 and 1.5, and the alert ends lower than it starts."))
    return levels
