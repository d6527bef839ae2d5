"""Setting the station's clock by the phone's, where no time server can be reached."""

from datetime import datetime

import flask
from werkzeug.wrappers import Response

from leafstation.equipment.clock import Clock
from leafstation.pages.choosing import typed_number, typed_text
from leafstation.pages.request import this_station
from leafstation.pages.steps import saved, show_step
from leafstation.report.controls import CLOCK
from leafstation.support.errors import InputError

routes = flask.Blueprint("clock", __name__)


@routes.get("/clock")
def form() -> str:
    return show_step(CLOCK)


@routes.post("/clock")
def save() -> Response | str:
    """The keeper confirms the phone's time first, since a reading that has been dated keeps its date."""
    phone_time = _phone_time()
    if not typed_text("confirmed"):
        return show_step(CLOCK, phone_time=phone_time)
    Clock(this_station().config).set(round(phone_time.timestamp()))
    return saved(CLOCK)


def _phone_time() -> datetime:
    """In the station's zone, where a phone that was set by hand in another shows its error."""
    time_s = typed_number("time_s")
    try:
        return datetime.fromtimestamp(time_s, this_station().now.tzinfo)
    except (OverflowError, ValueError, OSError):
        raise InputError("this phone's own date is wrong; correct that first") from None
