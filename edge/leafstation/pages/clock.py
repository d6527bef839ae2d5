"""Setting the station's clock by the phone's, where no time server can be reached."""

import flask
from werkzeug.wrappers import Response

from leafstation.equipment.clock import Clock
from leafstation.pages.choosing import typed_number
from leafstation.pages.request import this_station
from leafstation.pages.steps import saved, show_step
from leafstation.report.controls import CLOCK

routes = flask.Blueprint("clock", __name__)


@routes.get("/clock")
def form() -> str:
    return show_step(CLOCK)


@routes.post("/clock")
def save() -> Response:
    Clock(this_station().config).set(round(typed_number("time_s")))
    return saved(CLOCK)
