"""Try every plausible zoom, roll and offset on a coarse grid."""

from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np

from leafstation.support.arrays import Array, Size, size_of
from leafstation.support.geometry import centred_similarity, corners, polygon_mask, project, rescaling
from leafstation.vision.align.edges import Scene, edge_field

COARSE_SIDE_PX = 56
ZOOMS = tuple(0.9 * 1.06**step for step in range(23))
"""How many times narrower the thermal view is than the photo's: 0.9 to 3.2."""
ROLLS_DEG = (-4.5, 0, 4.5)
ZOOMS_NEAR_NOMINAL = (0.89, 0.945, 1, 1.06, 1.12)
OVERHANG = 0.2
"""The share of the thermal frame's side that may lie outside the photo."""
PARALLAX_REACH = 0.3
"""How far, as a share of the thermal frame's side, parallax can move it from its nominal place."""
REPEAT_REACH = 0.6
"""How far, as a share of the thermal frame's side, the next repeat of a pattern is looked for."""


class Candidate(NamedTuple):
    score: float
    homography: Array
    """From visible to thermal pixels."""


def _shift(x: float, y: float) -> Array:
    return np.array([[1, 0, x], [0, 1, y], [0, 0, 1]])


def _widened(grid: Size, reach: float) -> Size:
    """With a margin all round, of that share of its longer side."""
    margin_px = round(reach * max(grid))
    return grid[0] + 2 * margin_px, grid[1] + 2 * margin_px


def _scores_by_offset(photo_fields: Sequence[Array], thermal_fields: Sequence[Array]) -> Array:
    """How well the thermal edges match with their top left corner on each pixel of the photo's edges."""
    scores = np.zeros(1, np.float32)
    for photo, thermal in zip(photo_fields, thermal_fields, strict=True):
        match = cv2.matchTemplate(photo, thermal, cv2.TM_CCORR)
        squares = cv2.transform(photo * photo, np.ones((1, 2), np.float32))
        energy = cv2.boxFilter(squares, -1, size_of(thermal), anchor=(0, 0), normalize=False)
        energy = np.maximum(energy[: len(match), : match.shape[1]], 0)
        scores = scores + match / (np.sqrt(energy + 0.2 * energy.max()) * cv2.norm(thermal) + 1e-6)
    return scores / len(photo_fields)


def _best_offset(photo_fields: Sequence[Array], thermal_fields: Sequence[Array]) -> tuple[float, Array]:
    _, score, _, (x, y) = cv2.minMaxLoc(_scores_by_offset(photo_fields, thermal_fields))
    return score, _shift(-x, -y)


def search_widely(scenes: Sequence[Scene], quarter_turns: Sequence[int]) -> list[Candidate]:
    """The best offset at each zoom and roll, for cameras that are only known to look the same way."""
    visible_size = scenes[0].visible_size
    thermal_size = scenes[0].thermal_size
    grid = scenes[0].grid(COARSE_SIDE_PX)
    tones = [scene.thermal_tones(grid) for scene in scenes]
    templates: list[tuple[Array, list[Array]]] = []
    for turns in quarter_turns:
        turned: Size = grid[::-1] if turns % 2 else grid
        for roll_deg in ROLLS_DEG:
            turn = centred_similarity(grid, turned, 1, roll_deg=90 * turns + roll_deg)
            views = (cv2.warpPerspective(tone, turn, turned, borderMode=cv2.BORDER_REPLICATE) for tone in tones)
            templates.append(
                (rescaling(grid, thermal_size) @ np.linalg.inv(turn), [edge_field(view) for view in views])
            )

    candidates = []
    margin = round(OVERHANG * max(grid))
    for zoom in ZOOMS:
        scale = zoom * max(grid) / max(visible_size)
        size = max(8, round(visible_size[0] * scale)), max(8, round(visible_size[1] * scale))
        to_grid = centred_similarity(visible_size, size, scale)
        pad_x, pad_y = (margin + max(0, max(grid) - side) // 2 for side in size)
        fields = [
            cv2.copyMakeBorder(scene.photo_edges(to_grid, size), pad_y, pad_y, pad_x, pad_x, cv2.BORDER_CONSTANT)
            for scene in scenes
        ]
        for to_thermal, thermal_fields in templates:
            score, offset = _best_offset(fields, thermal_fields)
            candidates.append(Candidate(score, to_thermal @ offset @ _shift(pad_x, pad_y) @ to_grid))
    return candidates


def search_near(scenes: Sequence[Scene], nominal: Array) -> list[Candidate]:
    """The best offset at each zoom, around a mapping that is right but for parallax or drift."""
    thermal_size = scenes[0].thermal_size
    grid = scenes[0].grid(COARSE_SIDE_PX)
    thermal_fields = [scene.thermal_edges(grid) for scene in scenes]
    wide = _widened(grid, PARALLAX_REACH)
    candidates = []
    for zoom in ZOOMS_NEAR_NOMINAL:
        to_wide = centred_similarity(grid, wide, zoom) @ rescaling(thermal_size, grid) @ nominal
        score, offset = _best_offset([scene.photo_edges(to_wide, wide) for scene in scenes], thermal_fields)
        candidates.append(Candidate(score, rescaling(grid, thermal_size) @ offset @ to_wide))
    return candidates


def search_repeats(
    scenes: Sequence[Scene], homography: Array, quarter_turns: Sequence[int], side_px: int, most: int
) -> list[Candidate]:
    """The best few offsets at the zoom and roll of `homography`, best first. A pattern has one for each repeat."""
    thermal_size = scenes[0].thermal_size
    grid = scenes[0].grid(side_px)
    thermal_fields = [scene.thermal_edges(grid) for scene in scenes]
    wide = _widened(grid, REPEAT_REACH)
    candidates = []
    for turns in quarter_turns:
        to_wide = centred_similarity(grid, wide, 1, roll_deg=90 * turns) @ rescaling(thermal_size, grid) @ homography
        in_photo = polygon_mask(project(to_wide, corners(scenes[0].visible_size)), wide)[..., None]
        scores = _scores_by_offset([scene.photo_edges(to_wide, wide) * in_photo for scene in scenes], thermal_fields)
        rows, columns = np.nonzero(scores == cv2.dilate(scores, np.ones((3, 3), np.uint8)))
        for peak in np.argsort(-scores[rows, columns])[:most]:
            to_thermal = rescaling(grid, thermal_size) @ _shift(-columns[peak], -rows[peak]) @ to_wide
            candidates.append(Candidate(float(scores[rows[peak], columns[peak]]), to_thermal))
    return sorted(candidates, key=lambda candidate: -candidate.score)[:most]
