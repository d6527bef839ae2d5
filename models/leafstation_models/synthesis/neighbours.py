"""Foliage that touches a crown from behind. It has the crown's colour, so leaf size and place must tell them apart."""

from collections.abc import Sequence

import cv2
import numpy as np

from leafstation.simulation.canvas import Canvas, Surface
from leafstation.support.arrays import Array, pick, size_of
from leafstation.support.geometry import resize
from leafstation_models.synthesis import backgrounds
from leafstation_models.synthesis.layers import SIDE_PX, Layer, noise, overlay
from leafstation_models.training.augment import log_uniform, recolour
from leafstation_models.training.examples import Example

HORIZON_PX = int(0.66 * SIDE_PX)
HEDGE_CHANCE = 0.45
SAME_ROW_CHANCE = 0.15


def _leaf_colour(layer: Layer) -> Array:
    return np.array(cv2.mean(layer.photo, layer.leaf)[:3]) + 1


def _bush(rng: np.random.Generator, tree: Layer, near_colour: Array) -> tuple[Array, Array]:
    """The tree's crown as seen from two or three times as far: its colours, and where it covers."""
    left, top, width, height = cv2.boundingRect(tree.leaf)
    scale = log_uniform(rng, 0.35, 0.65)
    size = max(8, int(width * scale)), max(8, int(height * scale))
    colour, cover = (
        cv2.resize(image[top : top + height, left : left + width], size, interpolation=cv2.INTER_AREA)
        for image in (tree.photo, tree.cover)
    )
    likeness = rng.uniform(0.3, 1)
    gains = (near_colour / _leaf_colour(tree)) ** likeness * log_uniform(rng, 0.4, 1.35)
    colour = cv2.transform(colour, np.diag(gains)).astype(np.float32)
    cover = cover.astype(np.float32) / 255
    # Some bushes are crisper than the crown and some softer, so that sharpness does not give them away.
    sharpening = rng.uniform(-0.3, 0.7)
    colour = cv2.addWeighted(colour, 1 + sharpening, cv2.blur(colour, (5, 5)), -sharpening, 0)
    colour = colour * np.linspace(1.1, rng.uniform(0.45, 1.1), size[1], dtype=np.float32)[:, None, None]
    if rng.random() < 0.4:
        solid = cv2.morphologyEx(cover, cv2.MORPH_CLOSE, cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (5, 5)))
        colour = colour * (1 - 0.8 * (solid - cover))[..., None]
        cover = solid
    return colour, cover


def _with_next_in_row(rng: np.random.Generator, behind: Example, tree: Layer) -> Example:
    """A tree as near as the first is leaf too, though it stands to the side and perhaps in shade."""
    shift_px = SIDE_PX * pick(rng, [-1, 1]) * rng.uniform(0.35, 0.6)
    mirrored_and_moved = np.array([[-1, 0, SIDE_PX + shift_px], [0, 1, SIDE_PX * rng.uniform(0, 0.25)]])
    photo, marks = (
        cv2.warpAffine(image, mirrored_and_moved.round(), (SIDE_PX, SIDE_PX)) for image in (tree.photo, tree.marks)
    )
    return overlay(rng, behind, cv2.convertScaleAbs(photo, alpha=rng.uniform(0.4, 1.1)), marks)


def before_bushes(rng: np.random.Generator, meadow: Array, tree: Layer, others: Sequence[Layer]) -> Example:
    """`tree` on a meadow with its horizon at HORIZON_PX, before hedges and thickets."""
    canvas = Canvas(SIDE_PX, SIDE_PX)
    canvas.colour[:] = meadow
    near_colour = _leaf_colour(tree)
    for other in others:
        colour, cover = _bush(rng, tree if rng.random() < 0.2 else other, near_colour)
        width, height = size_of(cover)
        foot = np.array([SIDE_PX * rng.uniform(0, 1), HORIZON_PX + rng.uniform(10, 90)])
        if rng.random() < HEDGE_CHANCE:
            spread_px = SIDE_PX * rng.uniform(0.15, 0.4)
            rises_px = rng.uniform(0, 0.15 * height, rng.integers(3, 9))
        else:
            # Thickets stand taller towards the sides, because the middle is for the station's own tree.
            spread_px = 0.25 * width
            rises_px = np.arange(0, 1 + rng.uniform(0.3, 1.2) * abs(foot[0] - SIDE_PX / 2), 0.2 * height)
        for rise_px in np.sort(rises_px)[::-1]:
            corner = int(foot[0] + rng.normal(0, spread_px) - width / 2), int(foot[1] - rise_px - height)
            canvas.paint(colour, cover, Surface.FAR_FOLIAGE, corner)
            colour, cover = colour[:, ::-1], cover[:, ::-1]
    behind = Example(canvas.photo(), np.zeros((SIDE_PX, SIDE_PX), np.uint8))
    if rng.random() < SAME_ROW_CHANCE:
        behind = _with_next_in_row(rng, behind, tree)
    return overlay(rng, behind, tree.photo, tree.marks)


def _gaps(rng: np.random.Generator, photo: Array) -> Array:
    """From 0 to 1: upright openings, as between the trees of a row, whose rims tend to run between leaves."""
    openings = cv2.resize(noise(rng, rng.uniform(60, 130), 0.5)[: int(SIDE_PX / rng.uniform(1.2, 3))], size_of(photo))
    green = cv2.GaussianBlur(photo[..., 1], (0, 0), 1.5).astype(np.float32) + 1
    relief = np.clip(green / cv2.blur(green, (41, 41)) - 1, -0.4, 0.4)
    return np.asarray(np.clip(12 * (openings - openings.mean() - 1.2 * relief - rng.uniform(0.3, 0.9)), 0, 1))


def with_next_row_in_gaps(rng: np.random.Generator, foliage: Example) -> Example:
    """A wall of leaves, through whose gaps the same photo shows from further off."""
    size = size_of(foliage.photo)
    shrink = log_uniform(rng, 2.3, 4.5)
    row = backgrounds.mosaic(rng, foliage.photo, int(SIDE_PX / shrink))
    row = recolour(rng, resize(row, size), 0.3)
    gaps = _gaps(rng, foliage.photo)
    near = cv2.convertScaleAbs(1 - gaps, alpha=255)
    fruit = None if foliage.fruit is None else cv2.min(foliage.fruit, near)
    return Example(cv2.blendLinear(row, foliage.photo, gaps, 1 - gaps), cv2.min(foliage.leaf, near), fruit=fruit)
