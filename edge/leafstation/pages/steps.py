"""The steps of setting up, which are also the keeper's list of settings. How far it got shows in the files alone."""

from collections.abc import Callable
from typing import NamedTuple

import flask
from werkzeug.wrappers import Response

from leafstation.equipment.control_client import ask_for_turn
from leafstation.pages.request import go_to, show, this_station
from leafstation.pages.station import Station
from leafstation.report import controls
from leafstation.report.controls import Control, Links
from leafstation.settings.config_file import is_left_to_the_pages
from leafstation.settings.site import CALIBRATION_FILE, REGIONS_FILE

END_MARK = "set_up_ended"
"""An empty file in the data folder, for when the keeper has been through the last step."""

routes = flask.Blueprint("steps", __name__)


class Step(NamedTuple):
    control: Control
    is_done: Callable[[Station], object]


def _is_aligned(station: Station) -> bool:
    return (station.folder / CALIBRATION_FILE).exists()


def _has_ended(station: Station) -> bool:
    return (station.folder / END_MARK).exists()


STEPS = [
    Step(controls.PLACE, lambda station: station.settings.station.id),
    Step(controls.EQUIPMENT, lambda station: station.can_run),
    Step(controls.AIM, _is_aligned),
    Step(controls.ALIGN, _is_aligned),
    Step(controls.DRAW, lambda station: station.settings.regions or (station.folder / REGIONS_FILE).exists()),
    Step(controls.DAYS, lambda station: station.site.settings.crop.well_watered),
    Step(controls.MESSAGES, lambda station: station.settings.mqtt or station.settings.notify),
    Step(controls.CHECK, _has_ended),
]
STEPS_THAT_MAY_BE_SKIPPED = (controls.DRAW, controls.DAYS, controls.MESSAGES)
PAGES = [step.control.page for step in STEPS]


def step_to_resume(station: Station) -> Control:
    """The first that is not done. One that may be skipped counts as done once a later one is."""
    done = [bool(step.is_done(station)) for step in STEPS]
    for number, step in enumerate(STEPS):
        was_skipped = step.control in STEPS_THAT_MAY_BE_SKIPPED and any(done[number:])
        if not done[number] and not was_skipped:
            return step.control
    return controls.CHECK


def is_unfinished(station: Station) -> bool:
    """A station that is set up in its config file is never asked to go through the steps."""
    return is_left_to_the_pages(station.file) and not _has_ended(station)


def show_step(control: Control, /, **values: object) -> str:
    """While the keeper is being guided, a step shows its number and leads on to the next."""
    is_guided = control.page in PAGES and "guided" in flask.request.args
    number = PAGES.index(control.page) + 1 if is_guided else None
    return show(control.page, control=control, step_number=number, step_pages=PAGES, **values)


def saved(control: Control, moves_on: bool = False) -> Response:
    """The answer to a form that has changed something."""
    ask_for_turn(this_station().folder)
    is_guided = "guided" in flask.request.args
    if is_guided and moves_on:
        return go_to(PAGES[PAGES.index(control.page) + 1], guided=1)
    return go_to(control.page, saved=1, guided=is_guided and 1)


@routes.post("/settings")
def end() -> Response:
    (this_station().folder / END_MARK).touch()
    return go_to(".")


@routes.get("/settings")
def overview() -> str:
    station = this_station()
    looking_link = flask.request.host_url + Links(flask.current_app.config["LOOKING_TOKEN"]).to("")
    return show(
        "settings",
        steps=[(step.control, step.is_done(station)) for step in STEPS],
        resume=step_to_resume(station),
        is_unfinished=is_unfinished(station),
        others=[controls.LEVELS, controls.POWER, controls.CLOCK] if station.can_run else [],
        looking_link=looking_link,
    )
