"""Whether the station sleeps."""

import flask
from werkzeug.wrappers import Response

from leafstation.pages.choosing import choose
from leafstation.pages.steps import saved, show_step
from leafstation.report.controls import POWER

routes = flask.Blueprint("power", __name__)


@routes.get("/power")
def form() -> str:
    return show_step(POWER)


@routes.post("/power")
def save() -> Response:
    choose({"power.sleep": "sleep" in flask.request.form})
    return saved(POWER)
