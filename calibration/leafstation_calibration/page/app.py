"""The page's routes."""

import threading
from collections.abc import Callable
from dataclasses import asdict
from functools import cache

import flask
import numpy as np
from pydantic import Field
from werkzeug.wrappers import Response

from leafstation.settings.calibration import Calibration
from leafstation.settings.fields import Table
from leafstation.settings.site import CALIBRATION_FILE
from leafstation.support.arrays import Array
from leafstation.support.documents import load_json, save_json, validate
from leafstation.support.errors import InputError
from leafstation.support.geometry import corners, fit_transform, project, shrink_to_area
from leafstation.vision.segmenter import OnnxSegmenter, Segmenter
from leafstation.web.editor import editor_app, require_picture, require_version, version_of
from leafstation.web.server import picture
from leafstation_calibration.align.from_points import fit_points
from leafstation_calibration.align.result import Result, thermal_picture, warped_photo
from leafstation_calibration.page.drawing import PageShape, PageShapes, configured_shapes, stored_shapes, try_shapes
from leafstation_calibration.page.session import Session

PHOTO_SIDE_PX = 1100


class _Points(Table):
    pairs: list[tuple[float, float, float, float]] = Field(max_length=1000)
    """Visible x, y, then thermal x, y."""


class _CachingSegmenter:
    """Every change is tried on the same photo, whose leaves need finding only once."""

    def __init__(self, segmenter: Segmenter) -> None:
        self.name = segmenter.name
        self.threshold = segmenter.threshold
        self._segmenter = segmenter
        self._last: tuple[Array, Array] | None = None

    def leaf_probability(self, pixels: Array) -> Array:
        if not self._last or not np.array_equal(self._last[0], pixels):
            self._last = pixels, self._segmenter.leaf_probability(pixels)
        return self._last[1]


def calibration_app(session: Session, mode: str, say: Callable[[str], None]) -> flask.Flask:
    app = editor_app(__name__)

    @app.before_request
    def same_picture() -> None:
        if flask.request.endpoint not in (None, "page", "static", "shared.static", "state"):
            require_picture(session.picture_id)

    @app.get("/state")
    def state() -> Response:
        frames = session.shot.frames
        return flask.jsonify(
            picture=session.picture_id,
            mode=mode,
            has_regions=session.config is not None,
            live=session.is_live,
            visible_size=frames.photo.size,
            thermal_size=frames.thermal.size,
            configured=_as_json(configured_shapes(session.config)) if session.config else [],
        )

    @app.post("/frames")
    def new_frames() -> Response:
        session.take_new_shot()
        return flask.jsonify({})

    @app.get("/<any(visible, thermal):view>.jpg")
    def frame(view: str) -> Response:
        frames = session.shot.frames
        if view == "thermal":
            return picture(thermal_picture(frames))
        return picture(shrink_to_area(frames.photo.pixels, PHOTO_SIDE_PX))

    _add_point_routes(app, session, say)
    if session.config:
        _add_region_routes(app, session, say)
    return app


def _as_json(shapes: list[PageShape]) -> list[dict[str, object]]:
    return [shape.model_dump() for shape in shapes]


def _posted_points() -> tuple[Array, Array]:
    pairs = np.array(validate(_Points, flask.request.get_json(), None).pairs).reshape(-1, 4)
    return pairs[:, :2], pairs[:, 2:]


def _add_point_routes(app: flask.Flask, session: Session, say: Callable[[str], None]) -> None:
    writing = threading.Lock()

    def fit() -> Result:
        is_for_station = session.config and session.out == session.config.station.data_dir / CALIBRATION_FILE
        problem = session.foreign_photo() if is_for_station else None
        if problem:
            raise InputError(problem)
        return fit_points(session.shot.frames, *_posted_points())

    def is_saved(result: Result) -> bool:
        try:
            return np.allclose(load_json(Calibration, session.out).matrix, result.calibration().matrix)
        except InputError:
            return False

    @app.get("/points")
    def points_version() -> Response:
        return flask.jsonify(version=version_of(session.out))

    @app.post("/points")
    def try_points() -> Response:
        result = fit()
        return flask.jsonify(summary=" ".join([result.summary, *result.notes]))

    @app.put("/points")
    def save_points() -> Response:
        result = fit()
        with writing:
            if not is_saved(result):  # A save that is repeated because its reply was lost is no conflict.
                require_version(version_of(session.out))
            say(f"{result.summary} Wrote {session.out}; check {result.save(session.out)} by eye.")
            return flask.jsonify(version=version_of(session.out), summary=result.summary)

    @app.post("/blend")
    def blend() -> Response:
        """The photo as the points so far would place it, even while they are too few to save."""
        frames = session.shot.frames
        visible, thermal = _posted_points()
        try:
            homography = fit_points(frames, visible, thermal).homography
        except InputError:
            if len(visible) < 2:
                raise
            homography = fit_transform(visible, thermal, "similarity")
        return picture(warped_photo(frames, homography))


def _thermal_edge(session: Session) -> list[list[float]] | None:
    """The thermal frame's corners, in the photo."""
    calibration = session.calibration()
    if not calibration or calibration.visible_size != session.shot.frames.photo.size:
        return None
    return project(np.linalg.inv(calibration.matrix), corners(calibration.thermal_size)).tolist()


def _add_region_routes(app: flask.Flask, session: Session, say: Callable[[str], None]) -> None:
    config = session.config
    path = session.regions_path
    assert config and path
    segmenter = cache(lambda: _CachingSegmenter(OnnxSegmenter(config.model.path)))
    one_at_a_time = threading.Lock()

    def posted_shapes() -> list[PageShape]:
        return validate(PageShapes, flask.request.get_json(), None).shapes

    @app.get("/regions")
    def regions() -> Response:
        with one_at_a_time:
            drawing = session.stored_drawing()
            differs_in_size = drawing is not None and drawing.visible_size != session.shot.frames.photo.size
            return flask.jsonify(
                version=version_of(path),
                shapes=_as_json(stored_shapes(session)),
                is_rescaled=differs_in_size and not session.foreign_photo(),
            )

    @app.post("/regions")
    def try_regions() -> Response:
        with one_at_a_time:
            trial = try_shapes(posted_shapes(), session, segmenter())
        return flask.jsonify(
            drawn=list(map(asdict, trial.drawn)),
            configured=list(map(asdict, trial.configured)),
            refusal=trial.refusal,
            thermal_edge=_thermal_edge(session),
        )

    @app.put("/regions")
    def save_regions() -> Response:
        shapes = posted_shapes()
        with one_at_a_time:
            trial = try_shapes(shapes, session, segmenter())
            if trial.drawing != session.stored_drawing():  # A repeated save is no conflict.
                require_version(version_of(path))
            if trial.refusal:
                raise InputError(trial.refusal)
            assert trial.drawing
            save_json(trial.drawing, path)
            say(f"Wrote {path}.")
            return flask.jsonify(version=version_of(path))
