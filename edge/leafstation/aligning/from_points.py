"""Calibrate on points picked in both views."""

from dataclasses import replace
from functools import lru_cache

import numpy as np

from leafstation.aligning.frames import Frames
from leafstation.aligning.result import Result
from leafstation.support.arrays import Array, Size
from leafstation.support.errors import InputError
from leafstation.support.geometry import corners, fit_transform, lepton_px, project
from leafstation.vision.align.aligner import align
from leafstation.vision.align.edges import Scene
from leafstation.vision.align.refine import TRANSFORMS, Fit
from leafstation.vision.segmenter import Segmenter, find_leaves
from leafstation.watch.drift import MAX_CORRECTED_PX, gap_px

MIN_POINTS = {"similarity": 4, "affine": 5, "homography": 7}
"""Enough to fit it with one left out, and still have something to check it by."""
MAX_POINTS = 100
PICKING_SD_LEPTON_PX = 0.5
MIN_BREADTH = 0.06
"""The points' spread across their longest direction, as a share of the frame."""
CLEARLY_BETTER = 0.75
STRAY_FACTOR = 4
"""A point is named as wrong if it misses by this many times what the others do."""
TRIALS = 100
FEW_POINTS_SPARE_VALUES = 4
"""The scatter of few points understates their error. With this many values to spare, its square is doubled."""


def _left_out_errors_px(visible: Array, thermal: Array, transform: str) -> Array:
    others = ~np.eye(len(visible), dtype=bool)
    predicted = [project(fit_transform(visible[keep], thermal[keep], transform), visible[~keep])[0] for keep in others]
    return np.asarray(np.linalg.norm(predicted - thermal, axis=1))


def _rms(values: Array) -> float:
    return float(np.sqrt(np.mean(np.square(values))))


def _require_spread(points: Array, frame_size: Size, share: float) -> None:
    narrowest_px = np.linalg.svd(points - points.mean(axis=0))[1][-1] / np.sqrt(len(points))
    if narrowest_px < share * min(frame_size):
        raise InputError("the points lie in a line or a huddle; add some towards the other corners")


def _simplest_transform(visible: Array, thermal: Array, picking_px: float) -> str:
    """A freer transform is taken only if it predicts left-out points clearly better."""
    possible = [name for name, needed in MIN_POINTS.items() if len(visible) >= needed]
    missed_px = {name: _rms(_left_out_errors_px(visible, thermal, name)) for name in possible}
    chosen = possible[0]
    for name in possible[1:]:
        if max(missed_px[name], picking_px) < CLEARLY_BETTER * missed_px[chosen]:
            chosen = name
    return chosen


def _corner_error_px(
    homography: Array, visible: Array, sd_px: float, transform: str, thermal: Array, size: Size
) -> float:
    """Points that fit well say little about the corners. Picking them again, as carelessly, shows how little."""
    # The trials use the next freer transform, because these points cannot rule that one out.
    freer = "affine" if transform == "similarity" else "homography"
    rng = np.random.default_rng(0)
    visible_corners = project(np.linalg.inv(homography), corners(size))
    trials = [
        project(fit_transform(visible, thermal + rng.normal(0, sd_px, thermal.shape), freer), visible_corners)
        for _ in range(TRIALS)
    ]
    return float(np.sqrt(np.mean(np.sum((trials - corners(size)) ** 2, axis=2), axis=0)).max())


def _advice(visible: Array, thermal: Array, picking_px: float) -> str:
    """Names the point without which the others agree best, if it lies well away from where they put it."""
    transform = "affine" if len(visible) > MIN_POINTS["affine"] else "similarity"
    suspects = []
    for index in range(len(visible)):
        others = np.arange(len(visible)) != index
        homography = fit_transform(visible[others], thermal[others], transform)
        missed_px = np.linalg.norm(project(homography, visible) - thermal, axis=1)
        suspects.append((_rms(missed_px[others]), index, missed_px[index]))
    others_px, index, own_px = min(suspects)
    if own_px > STRAY_FACTOR * max(picking_px, others_px):
        return f"point {index + 1} is {own_px:.0f} px from where the others put it, so drag it or remove it"
    return "add points near the corners, all at the canopy's distance"


def fit_points(frames: Frames, visible: Array, thermal: Array) -> Result:
    if not MIN_POINTS["similarity"] <= len(visible) <= MAX_POINTS:
        raise InputError(f"pick {MIN_POINTS['similarity']} to {MAX_POINTS} pairs of points; there are {len(visible)}")
    size = frames.thermal.size
    _require_spread(thermal, size, MIN_BREADTH)
    _require_spread(visible, frames.photo.size, MIN_BREADTH / 4)

    picking_px = PICKING_SD_LEPTON_PX * lepton_px(size)
    transform = _simplest_transform(visible, thermal, picking_px)
    homography = fit_transform(visible, thermal, transform)
    spare_values = thermal.size - TRANSFORMS[transform]
    sd_px = max(picking_px, float(np.sqrt(np.sum((project(homography, visible) - thermal) ** 2) / spare_values)))
    sd_px *= np.sqrt(1 + FEW_POINTS_SPARE_VALUES / spare_values)
    error_px = _corner_error_px(homography, visible, sd_px, transform, thermal, size)
    missed_px = _rms(_left_out_errors_px(visible, thermal, transform))
    note = f"Each of the {len(visible)} points, left out in turn, is missed by {missed_px:.1f} px."
    result = Result(homography, transform, error_px, "points", frames, (note,))
    return result.accepted(_advice(visible, thermal, picking_px))


@lru_cache(maxsize=1)
def _scene_and_its_own_fit(frames: Frames, segmenter: Segmenter) -> tuple[Scene, Fit | None]:
    """Every change of a point is tried on the same frames."""
    scene = Scene(frames.photo, find_leaves(segmenter, frames.photo), frames.thermal)
    return scene, align([scene])


def checked_by_scene(result: Result, segmenter: Segmenter) -> Result:
    """Points can agree with each other and still be wrong together, as when each is on the next post of a row."""
    size = result.frames.thermal.size
    scene, own_fit = _scene_and_its_own_fit(result.frames, segmenter)  # type: ignore[arg-type]
    fits = filter(None, (align([scene], result.homography), own_fit))
    seen = max(fits, key=lambda fit: fit.significance, default=None)
    if not seen:
        note = "The scene itself cannot confirm them, so slide Blend and look closely."
        return replace(result, notes=(*result.notes, note))
    off_px = gap_px(result.homography, seen.homography, size)
    if off_px > MAX_CORRECTED_PX * lepton_px(size):
        raise InputError(
            f"the points agree with each other, but lie {off_px:.0f} px from where the pictures themselves line up; "
            "pick them again, or align by the scene"
        )
    return replace(result, error_px=max(result.error_px, off_px))
