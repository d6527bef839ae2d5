"""The buttons for watered, pruned and mended, and undoing them."""

from contextlib import closing
from datetime import datetime

import flask
from werkzeug.wrappers import Response

from leafstation.equipment.control_client import ask_for_turn
from leafstation.pages.choosing import check_year, typed_text
from leafstation.pages.request import go_to, say, show, this_station
from leafstation.records.message import parse_utc
from leafstation.report.browser_language import browser_language
from leafstation.report.language import translatable
from leafstation.report.local_time import on_local_clock
from leafstation.report.rows import irrigation_text, shown_name
from leafstation.storage.recording import (
    Recording,
    checked_irrigation,
    checked_mending,
    checked_pruning,
    recent_recordings,
    record,
    undo,
)
from leafstation.storage.store import Store
from leafstation.support.errors import InputError

PART_NAMES = {
    "air-sensor": translatable("Air sensor"),
    "wind-sensor": translatable("Wind sensor"),
    "camera": translatable("Thermal camera"),
    "plate": translatable("The plate or its thermometer"),
    "dry-leaf": translatable("Dry leaf"),
    "wet-reference": translatable("Wet surface"),
    "reference-tree": translatable("Reference tree"),
}
KIND_NAMES = {"irrigated": translatable("Watered"), "pruned": translatable("Pruned"), "mended": translatable("Mended")}
ADDRESS = "/<any(watered, pruned, mended):what>"

routes = flask.Blueprint("recording", __name__)


def _in_words(recording: Recording) -> str:
    language = browser_language()
    zone = this_station().now.tzinfo
    when = language.moment(parse_utc(recording.time).astimezone(zone))
    if recording.irrigations:
        when = irrigation_text(recording.irrigations[0], zone, language)
    subjects = ", ".join(shown_name(name, language) for name in recording.subjects) or say("every tree")
    if recording.kind == "mended":
        subjects = say(PART_NAMES[recording.subjects[0]])
    return f"{say(KIND_NAMES[recording.kind])}: {subjects}. {when}"


@routes.get(ADDRESS)
def form(what: str) -> str:
    with closing(Store(this_station().folder)) as store:
        recent = {recording.id: _in_words(recording) for recording in recent_recordings(store)}
    return show("recording", what=what, part_names=PART_NAMES, recent=recent)


@routes.post(ADDRESS)
def save(what: str) -> Response:
    folder = this_station().folder
    with closing(Store(folder, create=True)) as store:
        if typed_text("undo"):
            undo(store, typed_text("undo"))
            outcome = {"undone": "1"}
        else:
            recording = _typed_recording(what)
            record(store, recording)
            outcome = {"recorded": recording.id}
    ask_for_turn(folder)
    return go_to(what, **outcome)


def _typed_recording(what: str) -> Recording:
    site = this_station().site
    if what == "mended":
        if typed_text("part") not in PART_NAMES:
            raise InputError(say("Choose the part."))
        return checked_mending(typed_text("part"), _typed_moment())
    trees = flask.request.form.getlist("tree")
    if not trees:
        raise InputError(say("Choose at least one tree."))
    if set(trees) == set(site.region_names):
        trees = []
    if what == "pruned":
        return checked_pruning(site, trees, _typed_moment())
    return checked_irrigation(site, trees, _typed_moment(), typed_text("hours"), typed_text("mm"))


def _typed_moment() -> datetime:
    """An empty field means now, so that a page which has lain open does not record the time at which it was opened."""
    station = this_station()
    moment = _typed_time() if typed_text("time") else station.now
    if moment >= station.now and station.lacks_clock:
        raise InputError(say("Set the station's clock first."))
    return moment


def _typed_time() -> datetime:
    try:
        moment = on_local_clock(datetime.fromisoformat(typed_text("time")), this_station().settings.station)
    except (ValueError, OverflowError):
        raise InputError(say("Give both the day and the time.")) from None
    check_year(moment)
    return moment
