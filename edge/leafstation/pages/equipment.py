"""The cameras and sensors that were found, and which of them the station uses."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple

import flask
from werkzeug.wrappers import Response

from leafstation.equipment.finding import found_cameras, found_thermometers
from leafstation.pages.choosing import choose, typed_text
from leafstation.pages.request import is_decided, say, this_station
from leafstation.pages.steps import saved, show_step
from leafstation.report.browser_language import browser_language
from leafstation.report.controls import EQUIPMENT
from leafstation.report.language import translatable
from leafstation.settings.config import Settings
from leafstation.support.errors import InputError
from leafstation.weather.sensor import AirSensor, read_plate_c

COLOUR_CAMERAS = {
    "picamera2": translatable("Raspberry Pi camera"),
    "v4l2": translatable("USB camera"),
    "jetson-csi": translatable("Jetson camera"),
}
THERMAL_CAMERAS = {"lepton": translatable("FLIR Lepton"), "boson": translatable("FLIR Boson")}
NONE = "none"

routes = flask.Blueprint("equipment", __name__)


class Option(NamedTuple):
    value: str
    label: str
    found: str | None
    """What shows that it is connected. None if it is not, and empty for an option that is no device."""


class Question(NamedTuple):
    key: str
    title: str
    options: list[Option]
    in_use: str | None

    @property
    def suggested(self) -> str:
        """What is in use, unless that is missing and another was found, as after a thermometer was replaced."""
        usable = [option.value for option in self.options if option.found is not None]
        found = [option.value for option in self.options if option.found]
        if self.in_use in usable:
            return self.in_use or NONE
        return next(iter(found), self.in_use or self.options[0].value)


def _questions(settings: Settings) -> list[Question]:
    cameras = found_cameras()
    visible, thermal = (settings.camera.visible, settings.camera.thermal) if settings.camera else (None, None)

    def options_of(kinds: dict[str, str]) -> list[Option]:
        return [Option(name, say(label), say("Found") if name in cameras else None) for name, label in kinds.items()]

    source = settings.weather.source if "source" in settings.weather.model_fields_set else None
    air = Option("sensor", say("SHT4x, SHT3x or BME280"), _tried(partial(_air_reading, settings)))
    return [
        Question("camera.visible", say("Colour camera"), options_of(COLOUR_CAMERAS), visible),
        Question("camera.thermal", say("Thermal camera"), options_of(THERMAL_CAMERAS), thermal),
        Question("weather.source", say("Air sensor"), [air, Option(NONE, say("None"), "")], source),
        _thermometer_question(settings),
    ]


def _thermometer_question(settings: Settings) -> Question:
    sensor = settings.plate.sensor if settings.plate else None
    options = [
        Option(serial, f"DS18B20 {serial}", _tried(partial(_plate_reading, path)))
        for serial, path in _thermometers(settings).items()
    ]
    options.append(Option(NONE, say("None"), ""))
    was_asked = settings.camera is not None
    in_use = sensor.parent.name if sensor else (NONE if was_asked else None)
    return Question("plate.sensor", say("The plate's thermometer"), options, in_use)


def _thermometers(settings: Settings) -> dict[str, Path]:
    """The one in use stays on offer while it is unplugged, so that saving the page does not drop it unnoticed."""
    sensor = settings.plate.sensor if settings.plate else None
    return found_thermometers() | ({sensor.parent.name: sensor} if sensor else {})


def _tried(read: Callable[[], str | None]) -> str | None:
    try:
        return read()
    except (InputError, OSError):
        return None


def _air_reading(settings: Settings) -> str | None:
    air = AirSensor(settings.weather.sensor, settings.weather.max_age_s).at(None)
    return f"{browser_language().number(air.air_temp_c, '.1f')} °C, {air.humidity_pct:.0f} %" if air else None


def _plate_reading(path: Path) -> str:
    return f"{browser_language().number(read_plate_c(path), '.1f')} °C"


@routes.get("/equipment")
def form() -> str:
    return show_step(EQUIPMENT, questions=_questions(this_station().settings))


@routes.post("/equipment")
def save() -> Response:
    settings = this_station().settings
    values: dict[str, object] = {}
    for question in _questions(settings):
        if is_decided(question.key):
            continue
        if typed_text(question.key) not in [option.value for option in question.options]:
            raise InputError(say("Choose one of those listed under “{title}”.", title=question.title))
        values[question.key] = typed_text(question.key)
    if "plate.sensor" in values:
        path = _thermometers(settings).get(typed_text("plate.sensor"))
        values["plate.sensor"] = str(path) if path else None
    choose(values)
    return saved(EQUIPMENT, moves_on=True)
