"""Whole trees, built from clumps of photographed foliage or of drawn blossom."""

from collections.abc import Sequence

import cv2
import numpy as np

from leafstation.simulation.canvas import Canvas, Surface, fractal_noise
from leafstation.simulation.plant_parts import bark_texture
from leafstation.simulation.tree import Limb, grow, paint_foliage, paint_limbs
from leafstation.support.arrays import Array, pick, size_of
from leafstation_models.synthesis import palette
from leafstation_models.synthesis.layers import SIDE_PX, Layer, blank_canvas
from leafstation_models.synthesis.palette import vary
from leafstation_models.synthesis.wood import branches
from leafstation_models.training.augment import log_uniform
from leafstation_models.training.examples import Example


def solid_leaf(example: Example) -> Array:
    """The leaves as 0 or 255, without specks, and eroded so that no rim of the old background travels with them."""
    leaf = 255 * (example.leaf > 127).astype(np.uint8)
    return cv2.morphologyEx(cv2.erode(leaf, np.ones((3, 3), np.uint8)), cv2.MORPH_OPEN, np.ones((2, 2), np.uint8))


def leaves_alone(rng: np.random.Generator, example: Example) -> Array:
    """The photo at a random exposure, and leaf-coloured around its plant, so that shrinking mixes no sky in.

    Many close-ups are dark, and at their own exposure a network would learn that dark means near.
    """
    plant = example.leaf > 100 if example.fruit is None else (example.leaf > 100) | (example.fruit > 0)
    blue, green, red, _ = cv2.mean(example.photo, plant.view(np.uint8))
    around = np.tile(np.array([blue, green, red], np.uint8), (*plant.shape, 1))
    photo = cv2.copyTo(example.photo, plant.view(np.uint8), around)
    return cv2.convertScaleAbs(photo, alpha=np.clip(rng.uniform(55, 170) / (green + 1), 0.6, 2.8))


def foliage_clumps(rng: np.random.Generator, example: Example, side_px: int) -> list[Array]:
    """Ragged pieces of a photo's foliage, as BGR and alpha, shrunk to `side_px`."""
    whole = np.dstack([leaves_alone(rng, example), solid_leaf(example)])
    rows, columns = np.nonzero(example.leaf[::8, ::8] > 127)
    down, across = np.mgrid[-1 : 1 : side_px * 1j, -1 : 1 : side_px * 1j]
    window_px = int(min(example.leaf.shape) * rng.uniform(0.4, 0.95))
    clumps = []
    for index in rng.integers(len(rows), size=8):
        top = np.clip(8 * rows[index] - window_px // 2, 0, whole.shape[0] - window_px)
        left = np.clip(8 * columns[index] - window_px // 2, 0, whole.shape[1] - window_px)
        window = whole[top : top + window_px, left : left + window_px]
        clump = cv2.resize(window, (side_px, side_px), interpolation=cv2.INTER_AREA).astype(np.float32)
        # The rim follows the photo's own shadows, so it tends to run between leaves.
        relief = cv2.GaussianBlur(clump[..., 1], (0, 0), 1) / (clump[..., 1].mean() + 1) - 1
        ragged = 0.15 * fractal_noise(rng, side_px, side_px, side_px / 4, 0.8) - 0.25 * np.clip(relief, -0.6, 0.6)
        clump[..., 3] *= (np.hypot(down, across) + ragged < 0.75) / 255
        clumps.append(clump)
    return clumps


def stamp(
    canvas: Canvas,
    rng: np.random.Generator,
    sprite: Array,
    centre: Array,
    length_px: float,
    light: float,
    surface: Surface,
) -> None:
    """Paint a sprite of BGR and alpha, a little tilted and perhaps mirrored."""
    side = max(3, round(length_px))
    width = max(2, round(side * sprite.shape[1] / sprite.shape[0]))
    if sprite.shape[:2] != (side, width):
        sprite = cv2.resize(sprite, (width, side), interpolation=cv2.INTER_AREA)
    turn: Array = cv2.getRotationMatrix2D((width / 2, side / 2), rng.normal(0, 25), 1)
    turn[0, 2] += (side - width) / 2
    if rng.random() < 0.5:
        turn[0] = (0, 0, side - 1) - turn[0]
    colour = cv2.warpAffine(sprite[..., :3], turn, (side, side), borderMode=cv2.BORDER_REPLICATE)
    alpha = cv2.warpAffine(sprite[..., 3], turn, (side, side))
    left, top = (int(value) for value in centre - side / 2)
    canvas.paint(colour * np.float32(light), alpha, surface, (left, top))


def skeleton(rng: np.random.Generator, forks: int) -> list[Limb]:
    """A tree that stands near the bottom of the layer and fills from half of its height to more than all."""
    foot = SIDE_PX * np.array([rng.normal(0.5, 0.1), rng.uniform(0.82, 1.15)])
    limbs = list(grow(rng, foot, 0, SIDE_PX * rng.uniform(0.2, 0.36), log_uniform(rng, 6, 24), forks))
    widening = np.array([rng.uniform(0.6, 1.3), 1])
    return [Limb(foot + (limb.path - foot) * widening, limb.base_px, limb.order) for limb in limbs]


def clothe(
    rng: np.random.Generator, limbs: list[Limb], clumps: Sequence[Array], clump_px: int, count: int, surface: Surface
) -> Layer:
    """Shaded clumps, then the limbs, then sunlit clumps in front."""
    canvas = blank_canvas()
    nodes = [node for limb in limbs if limb.order >= 1 for node in limb.path[3:]]
    clumps = [cv2.resize(clump, (clump_px, clump_px), interpolation=cv2.INTER_AREA) for clump in clumps]
    deepest_shade = rng.uniform(0.3, 0.85) if surface == Surface.LEAF else rng.uniform(0.65, 0.95)

    def paint_clumps(lights: Array) -> None:
        for light in lights:
            centre = pick(rng, nodes) + rng.normal(0, 0.15 * clump_px, 2)
            stamp(canvas, rng, pick(rng, clumps), centre, clump_px, light * rng.uniform(0.85, 1.15), surface)

    behind, in_front = np.array_split(np.linspace(deepest_shade, 1.1, count), 2)
    paint_clumps(behind)
    paint_limbs(canvas, bark_texture(canvas, rng, vary(rng, palette.BARK, 0.2)), limbs)
    paint_clumps(in_front)
    return Layer.of(canvas)


def leafy_tree_layer(rng: np.random.Generator, foliage: Example) -> Layer:
    clump_px = int(log_uniform(rng, 40, 130))
    count = int(log_uniform(rng, 60, 260) * (70 / clump_px) ** 1.7)
    return clothe(rng, skeleton(rng, 3), foliage_clumps(rng, foliage, clump_px), clump_px, count, Surface.LEAF)


def canopy_layer(rng: np.random.Generator, close_up: Example) -> Layer:
    """Part of a crown from close by, made of one photo's leaves."""
    clump_px = int(log_uniform(rng, 150, 300))
    limbs = branches(rng, int(rng.integers(1, 4)), log_uniform(rng, 4, 18), forks=2)
    count = int(log_uniform(rng, 8, 30) * (200 / clump_px) ** 1.5) + 2
    return clothe(rng, limbs, foliage_clumps(rng, close_up, clump_px), clump_px, count, Surface.LEAF)


def young_tree_layer(rng: np.random.Generator, leaves: Sequence[Array]) -> Layer:
    """An open crown, drawn leaf by leaf."""
    canvas = blank_canvas()
    limbs = skeleton(rng, 3)
    shoots = [limb for limb in limbs if limb.order >= 1]
    length_px = log_uniform(rng, 11, 26)
    count = int(rng.uniform(250, 650) * (18 / length_px) ** 1.5)
    paint_foliage(canvas, rng, shoots, leaves, count, length_px, (-0.2, 0.5))
    paint_limbs(canvas, bark_texture(canvas, rng, vary(rng, palette.BARK, 0.2)), limbs)
    paint_foliage(canvas, rng, shoots, leaves, count, length_px, (0.2, 1))
    return Layer.of(canvas, length_px)


def bare_tree_layer(rng: np.random.Generator) -> Layer:
    canvas = blank_canvas()
    paint_limbs(canvas, bark_texture(canvas, rng, vary(rng, palette.BARK, 0.2)), skeleton(rng, 5))
    return Layer.of(canvas)


def crown_sprite(rng: np.random.Generator, tree: Example) -> Array:
    """The crown in a photo of a whole tree, as BGR and alpha, cut to its bounds."""
    leaf = solid_leaf(tree)
    left, top, width, height = cv2.boundingRect(leaf)
    sprite = np.dstack([leaves_alone(rng, tree), leaf / 255]).astype(np.float32)
    return sprite[top : top + height, left : left + width]


def photographed_tree_layer(rng: np.random.Generator, tree: Example) -> Layer:
    """A real crown on a drawn trunk."""
    canvas = blank_canvas()
    height_px = int(SIDE_PX * rng.uniform(0.42, 0.85))
    crown = cv2.resize(crown_sprite(rng, tree), (int(height_px * rng.uniform(0.65, 1.25)), height_px))
    foot = SIDE_PX * np.array([rng.normal(0.5, 0.1), rng.uniform(0.78, 1)])
    trunk_px = SIDE_PX * rng.uniform(0.08, 0.25)
    limbs = grow(rng, foot, 0, trunk_px + 0.15 * height_px, log_uniform(rng, 5, 20), forks=1)
    paint_limbs(canvas, bark_texture(canvas, rng, vary(rng, palette.BARK, 0.2)), list(limbs))
    corner = int(foot[0] - size_of(crown)[0] / 2), int(foot[1] - trunk_px - height_px)
    canvas.paint(crown[..., :3], crown[..., 3], Surface.LEAF, corner)
    return Layer.of(canvas)


def lifted_layer(rng: np.random.Generator, example: Example) -> Layer:
    """A photo's own leaves and marked fruit, without what stood behind them."""
    leaf = solid_leaf(example)
    fruit = np.zeros_like(leaf) if example.fruit is None else example.fruit
    return Layer(leaves_alone(rng, example), np.dstack([cv2.max(leaf, fruit), leaf, fruit]))
