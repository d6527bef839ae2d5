"""The station's name, place and crop."""

from typing import Any
from zoneinfo import available_timezones

import flask
from werkzeug.wrappers import Response

from leafstation.pages.choosing import choose, require_valid, typed_text
from leafstation.pages.position import read_position
from leafstation.pages.request import is_decided, say, this_station
from leafstation.pages.steps import saved, show_step
from leafstation.report.controls import PLACE
from leafstation.report.language import translatable
from leafstation.report.local_time import local_now
from leafstation.settings.config import Place
from leafstation.support.clock import clock_from_sun_h
from leafstation.support.documents import validate
from leafstation.support.errors import InputError

CROP_NAMES = {
    "almond": translatable("Almond"),
    "apple": translatable("Apple"),
    "cherry": translatable("Cherry"),
    "fig": translatable("Fig"),
    "grapevine": translatable("Grapevine"),
    "chardonnay": translatable("Grapevine, Chardonnay"),
    "pinot-noir": translatable("Grapevine, Pinot noir"),
    "syrah": translatable("Grapevine, Syrah"),
    "tempranillo": translatable("Grapevine, Tempranillo"),
    "lemon": translatable("Lemon"),
    "loquat": translatable("Loquat"),
    "mandarin": translatable("Mandarin"),
    "olive": translatable("Olive"),
    "orange": translatable("Orange"),
    "peach": translatable("Peach"),
    "pear": translatable("Pear"),
    "pistachio": translatable("Pistachio"),
    "walnut": translatable("Walnut"),
    "other": translatable("Another crop"),
}

FURTHEST_CLOCK_FROM_SUN_H = 3.5
"""The clocks of western China and of Alaska in summer are about three hours ahead of the sun."""

routes = flask.Blueprint("place", __name__)


@routes.get("/place")
def form() -> str:
    place = this_station().settings.station
    zones = sorted(filter(None, available_timezones() | {place.timezone}))
    crops = sorted(CROP_NAMES.items(), key=lambda crop: (crop[0] == "other", say(crop[1])))
    position = "" if place.latitude is None else f"{place.latitude}, {place.longitude}"
    return show_step(PLACE, position=position, zones=zones, crops=crops)


@routes.post("/place")
def save() -> Response:
    place = this_station().settings.station
    position = (place.latitude, place.longitude) if is_decided("station.latitude") else _typed_position()
    values = {
        "id": place.id if is_decided("station.id") else typed_text("name"),
        "timezone": place.timezone if is_decided("station.timezone") else typed_text("timezone") or None,
        "latitude": position[0],
        "longitude": position[1],
    }
    _check(values)
    crop = typed_text("crop")
    if crop not in CROP_NAMES and not is_decided("crop.name"):
        raise InputError(say("Choose the crop."))
    choose({f"station.{key}": value for key, value in values.items()} | {"crop.name": crop})
    return saved(PLACE, moves_on=True)


def _typed_position() -> tuple[float, float]:
    position = read_position(typed_text("position"))
    if not position:
        raise InputError(say("The position was not understood. Give its two numbers, like 37.99, -1.13."))
    return position


def _is_far_from_its_zone(place: Place) -> bool:
    """A station that is placed hours from its clock would take the afternoon for the night."""
    if not place.timezone or place.timezone.endswith("UTC") or place.longitude is None:
        return False
    return clock_from_sun_h(local_now(place), place.longitude) > FURTHEST_CLOCK_FROM_SUN_H


def _check(values: dict[str, Any]) -> None:
    require_valid(Place, {"id": values["id"]}, say("Give the station a name of up to 64 characters, without / + or #."))
    place = validate(Place, values, None)
    if place.longitude_has_wrong_sign or _is_far_from_its_zone(place):
        raise InputError(say("That position does not suit the time zone. West of Greenwich, a longitude is negative."))
