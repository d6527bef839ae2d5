"""The steps that need new frames: aiming, aligning and drawing."""

from functools import partial

import flask
import numpy as np
from werkzeug.exceptions import ServiceUnavailable
from werkzeug.wrappers import Response

from leafstation.aligning.frames import Frames
from leafstation.aligning.from_scene import LIVE_PAIRS, fit_scene
from leafstation.aligning.result import Result, check_picture, thermal_picture
from leafstation.equipment.control_client import ask_for_turn, ask_status, weather_in
from leafstation.pages.choosing import typed_text
from leafstation.pages.editor.consequences import consequences
from leafstation.pages.editor.routes import editor_page, editor_routes, segmenter_of
from leafstation.pages.editor.session import Session, Shot, redrawn
from leafstation.pages.request import go_to, links, say, this_station
from leafstation.pages.scripts import explain_to_script
from leafstation.pages.slow_work import SlowWork
from leafstation.pages.station import Station
from leafstation.pages.steps import saved, show_step
from leafstation.report.browser_language import browser_language
from leafstation.report.controls import AIM, ALIGN, DRAW
from leafstation.settings.calibration import Calibration
from leafstation.settings.copies import go_back, previous_path
from leafstation.settings.site import CALIBRATION_FILE, REGIONS_FILE, Drawing
from leafstation.support.arrays import Array
from leafstation.support.documents import load_json
from leafstation.support.errors import InputError
from leafstation.support.geometry import resize
from leafstation.web.server import picture


class _Shots:
    """The last frames that a page asked for. The editor tries each change on the same ones."""

    def __init__(self) -> None:
        self._work: SlowWork[Shot] = SlowWork()
        self.last: Shot | None = None

    def new(self) -> Shot:
        station = this_station()
        if not self._work.has_started:
            self._work.start(lambda: Shot.from_cameras(station.capture(), weather_in(ask_status(station.folder))))
        shot = self._work.outcome()
        if not shot:
            raise ServiceUnavailable(say("Waiting for the cameras. The thermal one warms up for about four minutes."))
        self.last = shot
        return shot

    def session(self) -> Session:
        station = this_station()
        return Session(self.last or self.new(), station.config, station.folder / CALIBRATION_FILE, is_live=True)


def _align_by_scene(station: Station) -> Result:
    pairs = [Frames.of(station.capture(), name) for name in LIVE_PAIRS]
    result = fit_scene(pairs, segmenter_of(station.config.model.path))
    result.save(station.folder / CALIBRATION_FILE)
    ask_for_turn(station.folder)
    return result


def _consequences_of_going_back(station: Station) -> list[str] | None:
    """None if there is no earlier drawing that the station could run on."""
    try:
        earlier = load_json(Drawing, previous_path(station.folder / REGIONS_FILE))
        return consequences(station.site, redrawn(station.site, station.config, earlier), [], browser_language())
    except InputError:
        return None


def _both_views(frames: Frames) -> Array:
    """One above the other, for a phone."""
    thermal = thermal_picture(frames)
    width_px = thermal.shape[1]
    photo_width, photo_height = frames.photo.size
    return np.vstack([resize(frames.photo.pixels, (width_px, round(width_px * photo_height / photo_width))), thermal])


def camera_routes() -> list[flask.Blueprint]:
    routes = flask.Blueprint("cameras", __name__)
    pictures = flask.Blueprint("pictures", __name__)
    pictures.register_error_handler(ServiceUnavailable, explain_to_script)
    pictures.register_error_handler(InputError, explain_to_script)
    shots = _Shots()
    aligning: SlowWork[Result] = SlowWork()

    @routes.get("/aim")
    def aim() -> str:
        return show_step(AIM)

    @pictures.get("/aim.jpg")
    def new_views() -> Response:
        return picture(_both_views(shots.new().frames))

    @pictures.get("/align.jpg")
    def new_check_picture() -> Response:
        calibration = this_station().site.alignment
        if not isinstance(calibration, Calibration):
            flask.abort(404)
        frames = shots.new().frames
        if mismatch := frames.mismatch_with(calibration):
            raise InputError(mismatch)
        return picture(np.vstack(np.hsplit(check_picture(frames, calibration.matrix), 2)))

    @routes.get("/align")
    def align() -> str | Response:
        try:
            if aligning.outcome():
                return saved(ALIGN)
        except InputError as error:
            flask.g.refusal = browser_language().retell(str(error))
        station = this_station()
        path = station.folder / CALIBRATION_FILE
        return show_step(
            ALIGN,
            is_waiting=aligning.has_started,
            calibration=station.site.alignment if path.exists() else None,
            has_previous=previous_path(path).exists(),
        )

    @routes.post("/align")
    def change_alignment() -> Response:
        station = this_station()
        if typed_text("back"):
            go_back(Calibration, station.folder / CALIBRATION_FILE)
            return saved(ALIGN)
        aligning.start(partial(_align_by_scene, station))
        return go_to(ALIGN.page, guided=flask.request.args.get("guided"))

    @routes.get("/draw")
    def draw() -> str:
        return show_step(DRAW, going_back=_consequences_of_going_back(this_station()))

    @routes.post("/draw")
    def take_drawing_back() -> Response:
        go_back(Drawing, this_station().folder / REGIONS_FILE)
        return saved(DRAW)

    @routes.get("/<any(points, regions):part>")
    def editor(part: str) -> str:
        shots.last = None
        step = ALIGN if part == "points" else DRAW
        return editor_page(part, links().to(step.page, guided=flask.request.args.get("guided")))

    editor_blueprint = editor_routes(shots.session, shots.new, lambda path: ask_for_turn(path.parent))
    return [routes, pictures, editor_blueprint]
