"""The editor's routes. The station's site and `leafstation-calibrate` both serve them."""

import threading
from collections.abc import Callable
from functools import cache
from pathlib import Path

import flask
import numpy as np
from pydantic import Field
from werkzeug.exceptions import HTTPException
from werkzeug.wrappers import Response

from leafstation.aligning.from_points import checked_by_scene, fit_points
from leafstation.aligning.result import Result, thermal_picture, warped_photo
from leafstation.pages.editor.consequences import consequences_of_points
from leafstation.pages.editor.drawing import PageShape, PageShapes, Verdict, shapes_in, stored_shapes, try_shapes
from leafstation.pages.editor.session import Session
from leafstation.pages.scripts import explain_to_script, script_words
from leafstation.report.browser_language import browser_language
from leafstation.report.pages import render
from leafstation.settings.calibration import Calibration
from leafstation.settings.config import MAX_TREES
from leafstation.settings.copies import save_keeping_previous, sound_path
from leafstation.settings.fields import Table
from leafstation.settings.site import CALIBRATION_FILE, Drawing
from leafstation.support.arrays import Array
from leafstation.support.documents import load_json, validate
from leafstation.support.errors import InputError
from leafstation.support.geometry import corners, fit_transform, project, shrink_to_area
from leafstation.vision.segmenter import OnnxSegmenter, Segmenter
from leafstation.web.editor import require_picture, require_version, version_of
from leafstation.web.server import picture

PHOTO_SIDE_PX = 1100


class _Points(Table):
    pairs: list[tuple[float, float, float, float]] = Field(max_length=1000)
    """Visible x, y, then thermal x, y."""
    accepted: list[str] = []


class _CachingSegmenter:
    """Every change is tried on the same photo, whose leaves need finding only once."""

    def __init__(self, segmenter: Segmenter) -> None:
        self.name = segmenter.name
        self.threshold = segmenter.threshold
        self._segmenter = segmenter
        self._last: tuple[Array, Array] | None = None

    def leaf_probability(self, pixels: Array) -> Array:
        last = self._last
        if not last or not np.array_equal(last[0], pixels):
            last = self._last = pixels, self._segmenter.leaf_probability(pixels)
        return last[1]


@cache
def segmenter_of(model_path: Path | None) -> Segmenter:
    return _CachingSegmenter(OnnxSegmenter(model_path, frugal=True))


def editor_page(part: str, way_out: str | None = None) -> str:
    """`part` is the one that it opens on: "points" or "regions". `way_out` is the address of the page around it."""
    return render("pages/templates/editor.html", browser_language(), part=part, words=script_words(), way_out=way_out)


def editor_routes(
    open_session: Callable[[], Session], take_new_shot: Callable[[], object], on_saved: Callable[[Path], object]
) -> flask.Blueprint:
    routes = flask.Blueprint("editor", __name__, url_prefix="/editor", static_folder="static")
    for error in (HTTPException, InputError, OSError):
        routes.register_error_handler(error, explain_to_script)
    one_at_a_time = threading.Lock()

    def same_session() -> Session:
        session = open_session()
        require_picture(session.picture_id)
        return session

    @routes.get("/state")
    def state() -> Response:
        session = open_session()
        frames = session.shot.frames
        return flask.jsonify(
            picture=session.picture_id,
            has_regions=session.config is not None,
            live=session.is_live,
            visible_size=frames.photo.size,
            thermal_size=frames.thermal.size,
            configured=_as_json(shapes_in(session.config)) if session.config else [],
        )

    @routes.post("/frames")
    def new_frames() -> Response:
        take_new_shot()
        return flask.jsonify({})

    @routes.get("/<any(visible, thermal):view>.jpg")
    def frame(view: str) -> Response:
        frames = same_session().shot.frames
        if view == "thermal":
            return picture(thermal_picture(frames))
        return picture(shrink_to_area(frames.photo.pixels, PHOTO_SIDE_PX))

    @routes.get("/points")
    def points_version() -> Response:
        return flask.jsonify(version=version_of(same_session().calibration_path))

    @routes.post("/points")
    def try_points() -> Response:
        session = same_session()
        result = _fit(session)
        return flask.jsonify(summary=_summary(result), consequences=_consequences_of_points(result, session))

    @routes.put("/points")
    def save_points() -> Response:
        session = same_session()
        path = session.calibration_path
        result = _fit(session)
        with one_at_a_time:
            if not _is_saved(result, path):  # A save that is repeated because its reply was lost is no conflict.
                require_version(version_of(path))
                accepted = validate(_Points, flask.request.get_json(), None).accepted
                _require_accepted(_consequences_of_points(result, session), accepted)
                result.save(path)
                on_saved(path)
            return flask.jsonify(version=version_of(path), summary=_summary(result))

    @routes.post("/blend")
    def blend() -> Response:
        """The photo as the points so far would place it, even while they are too few to save."""
        frames = same_session().shot.frames
        visible, thermal = _posted_points()
        try:
            homography = fit_points(frames, visible, thermal).homography
        except InputError:
            if len(visible) < 2:
                raise
            homography = fit_transform(visible, thermal, "similarity")
        return picture(warped_photo(frames, homography))

    @routes.get("/regions")
    def regions() -> Response:
        session = same_session()
        with one_at_a_time:
            drawing = session.stored_drawing()
            differs_in_size = drawing is not None and drawing.visible_size != session.shot.frames.photo.size
            return flask.jsonify(
                version=version_of(session.regions_path),
                shapes=_as_json(stored_shapes(session)),
                is_rescaled=differs_in_size and not session.foreign_photo(),
            )

    @routes.post("/regions")
    def try_regions() -> Response:
        session = same_session()
        language = browser_language()
        with one_at_a_time:
            trial = try_shapes(_posted_shapes().shapes, session, _segmenter(session), language)
        return flask.jsonify(
            drawn=list(map(_in_words, trial.drawn)),
            configured=list(map(_in_words, trial.configured)),
            refusal=trial.refusal and language.retell(trial.refusal),
            consequences=trial.consequences,
            thermal_edge=_thermal_edge(session),
        )

    @routes.put("/regions")
    def save_regions() -> Response:
        session = same_session()
        path = session.regions_path
        posted = _posted_shapes()
        with one_at_a_time:
            trial = try_shapes(posted.shapes, session, _segmenter(session), browser_language())
            is_repeat = sound_path(Drawing, path) == path and trial.drawing == session.stored_drawing()
            if not is_repeat:
                require_version(version_of(path))
            if trial.refusal:
                raise InputError(trial.refusal)
            _require_accepted(trial.consequences, posted.accepted)
            assert trial.drawing
            if not is_repeat:
                save_keeping_previous(trial.drawing, path)
                on_saved(path)
            return flask.jsonify(version=version_of(path))

    return routes


def _require_accepted(consequences: list[str], accepted: list[str]) -> None:
    if not set(consequences) <= set(accepted):
        raise InputError("this has consequences; read them, and press Save again")


def _consequences_of_points(result: Result, session: Session) -> list[str]:
    return consequences_of_points(result, session.calibration(), browser_language())


def _segmenter(session: Session) -> Segmenter:
    return segmenter_of(session.config.model.path if session.config else None)


def _as_json(shapes: list[PageShape]) -> list[dict[str, object]]:
    return [shape.model_dump() for shape in shapes]


def _in_words(verdict: Verdict) -> dict[str, str | None]:
    retell = browser_language().retell
    return {"reads": verdict.reads and retell(verdict.reads), "problem": verdict.problem and retell(verdict.problem)}


def _posted_shapes() -> PageShapes:
    posted = validate(PageShapes, flask.request.get_json(), None)
    if sum(shape.kind == "tree" for shape in posted.shapes) > MAX_TREES:
        raise InputError(f"a station can have at most {MAX_TREES} trees; remove one")
    return posted


def _posted_points() -> tuple[Array, Array]:
    pairs = np.array(validate(_Points, flask.request.get_json(), None).pairs).reshape(-1, 4)
    return pairs[:, :2], pairs[:, 2:]


def _fit(session: Session) -> Result:
    config = session.config
    is_for_station = config and session.calibration_path == config.station.data_dir / CALIBRATION_FILE
    problem = session.foreign_photo() if is_for_station else None
    if problem:
        raise InputError(problem)
    return checked_by_scene(fit_points(session.shot.frames, *_posted_points()), _segmenter(session))


def _summary(result: Result) -> str:
    return " ".join(map(browser_language().retell, [result.summary, *result.notes]))


def _is_saved(result: Result, path: Path) -> bool:
    try:
        return np.allclose(load_json(Calibration, path).matrix, result.calibration().matrix)
    except InputError:
        return False


def _thermal_edge(session: Session) -> list[list[float]] | None:
    """The thermal frame's corners, in the photo."""
    calibration = session.calibration()
    if not calibration or calibration.visible_size != session.shot.frames.photo.size:
        return None
    return project(np.linalg.inv(calibration.matrix), corners(calibration.thermal_size)).tolist()
