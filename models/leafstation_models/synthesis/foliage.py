"""Shoots and small plants, drawn leaf by leaf."""

from collections.abc import Sequence

import cv2
import numpy as np

from leafstation.simulation.backdrop import Colour
from leafstation.simulation.canvas import Canvas, Surface, fractal_noise
from leafstation.simulation.plant_parts import bark_texture, leaf_sprite, paint_leaf
from leafstation.simulation.tree import paint_foliage, paint_limbs
from leafstation.support.arrays import Array, pick
from leafstation_models.synthesis import palette
from leafstation_models.synthesis.layers import SIDE_PX, Layer, blank_canvas, direction, mottling, noise
from leafstation_models.synthesis.palette import vary
from leafstation_models.synthesis.wood import branches
from leafstation_models.training.augment import log_uniform
from leafstation_models.training.examples import Example

SPRITE_PX = 128


def cutout_sprite(cutout: Example) -> Array:
    """A photographed leaf as a sprite, long axis upright, with its mean colour at 1."""
    inside = cv2.erode(cutout.leaf, np.ones((3, 3), np.uint8)) > 127
    centre, (width, length), angle = cv2.minAreaRect(cv2.findNonZero(inside.astype(np.uint8)))
    if width > length:
        width, length = length, width
        angle += 90
    colour = np.where(inside[..., None], cutout.photo / cutout.photo[inside].mean(axis=0), 1)
    turn: Array = cv2.getRotationMatrix2D(centre, angle, 1)
    turn[:, 2] += np.array([width, length]) / 2 - centre
    sprite = cv2.warpAffine(
        np.dstack([colour, inside]).astype(np.float32), turn, (int(width), int(length)), borderValue=(1, 1, 1, 0)
    )
    return cv2.resize(sprite, None, fx=SPRITE_PX / length, fy=SPRITE_PX / length, interpolation=cv2.INTER_AREA)


def _coloured(sprite: Array, colour: Colour) -> Array:
    return sprite * np.array([*colour, 1], np.float32)


def _narrowed(sprite: Array, slenderness: float) -> Array:
    return cv2.resize(sprite, (int(SPRITE_PX / slenderness), SPRITE_PX))


def species(rng: np.random.Generator, cutouts: Sequence[Array]) -> list[Array]:
    """A few leaves of one plant: photographed, photographed and narrowed, drawn, or drawn with a vine's lobes."""
    colour = vary(rng, palette.LEAF)
    kind = rng.choice(["photographed", "narrowed", "drawn", "lobed"], p=[0.4, 0.15, 0.15, 0.3])
    slenderness = log_uniform(rng, 1.1, 5)
    yellowed_share = pick(rng, [0, 0.03, 0.1, 0.4])
    sprites = []
    for _ in range(10):
        tint = vary(rng, [palette.YELLOWED_LEAF if rng.random() < yellowed_share else colour], 0.12)
        if kind in ("drawn", "lobed"):
            sprite = leaf_sprite(rng, tint, slenderness, lobes=5 if kind == "lobed" else 0, side_px=96)
        else:
            sprite = _coloured(pick(rng, cutouts), tint)
        sprite[..., :3] *= np.exp(0.16 * fractal_noise(rng, sprite.shape[1], sprite.shape[0], 60))[..., None]
        sprites.append(_narrowed(sprite, slenderness) if kind == "narrowed" else sprite)
    return sprites


def leafy_layer(rng: np.random.Generator, cutouts: Sequence[Array]) -> Layer:
    canvas = blank_canvas()
    length_px = log_uniform(rng, 26, 170)
    limbs = branches(rng, int(rng.integers(1, 4)), log_uniform(rng, 3, 16), forks=2)
    sprites = species(rng, cutouts)
    count = int(min(350, len(limbs) * log_uniform(rng, 0.6, 4.5) * (70 / length_px) ** 1.6)) + 2
    brightest = rng.uniform(0.25, 1)
    paint_foliage(canvas, rng, limbs, sprites, count, length_px, (0, brightest * 0.6))
    paint_limbs(canvas, bark_texture(canvas, rng, vary(rng, palette.BARK)), limbs)
    paint_foliage(canvas, rng, limbs, sprites, count, length_px, (brightest * 0.5, brightest))
    return Layer.of(canvas, length_px)


def thicket_layer(rng: np.random.Generator, cutouts: Sequence[Array]) -> Layer:
    """A dense crown of narrow leaves with pale undersides, as on an olive or an almond."""
    canvas = blank_canvas()
    length_px = log_uniform(rng, 22, 110)
    limbs = branches(rng, 3, log_uniform(rng, 3, 9), forks=3)
    upper = vary(rng, palette.LEAF, 0.2)
    faces = [upper, upper, vary(rng, [palette.PALE_UNDERSIDE, upper])]
    slenderness = rng.uniform(2.5, 7)
    sprites = [leaf_sprite(rng, vary(rng, faces), slenderness) for _ in range(6)]
    sprites += [_narrowed(_coloured(pick(rng, cutouts), vary(rng, faces)), slenderness) for _ in range(4)]
    count = int(min(1100, rng.uniform(300, 900) * (50 / length_px) ** 2))
    paint_foliage(canvas, rng, limbs, sprites, count, length_px, (-0.2, 0.5))
    paint_limbs(canvas, bark_texture(canvas, rng, vary(rng, palette.BARK)), limbs[::2])
    paint_foliage(canvas, rng, limbs, sprites, count // 2, length_px, (0.3, 1))
    return Layer.of(canvas, length_px)


def _paint_rosette(
    canvas: Canvas,
    rng: np.random.Generator,
    sprites: Sequence[Array],
    root: Array,
    radius_px: float,
    length_px: float,
    crowding: float,
) -> None:
    for sunlight in np.linspace(0.1, 0.9, int(crowding * (radius_px / length_px) ** 2)):
        bearing_rad = rng.uniform(0, 2 * np.pi)
        lit = float(np.clip(sunlight + rng.normal(0, 0.2), 0, 1))
        centre = root - radius_px * rng.random() ** 0.6 * direction(bearing_rad)
        paint_leaf(canvas, rng, pick(rng, sprites), centre, length_px, lit, np.degrees(bearing_rad) + rng.normal(0, 25))


def shrub_layer(rng: np.random.Generator) -> Layer:
    """A cushion of grey needles, seen from above."""
    canvas = blank_canvas()
    radius_px = rng.uniform(70, 190)
    root = SIDE_PX * rng.uniform(0.4, 0.6, 2)
    colour = vary(rng, [(135, 160, 140), (170, 195, 175), (90, 140, 110), (170, 182, 172), (195, 210, 200)])
    rows, columns = np.mgrid[:SIDE_PX, :SIDE_PX]
    reach = np.hypot(columns - root[0], rows - root[1]) / radius_px + 0.12 * noise(rng, 70)
    depths = mottling(rng, 0.45, 10, 0.9) * np.array(colour) * rng.uniform(0.3, 0.8)
    canvas.paint(depths, reach < rng.uniform(0.55, 0.85), Surface.LEAF)
    sprites = [leaf_sprite(rng, vary(rng, [colour], 0.3), rng.uniform(5, 14)) for _ in range(6)]
    _paint_rosette(canvas, rng, sprites, root, radius_px, radius_px * rng.uniform(0.2, 0.45), rng.uniform(15, 50))
    return Layer.of(canvas)


def wiry_shrub_layer(rng: np.random.Generator) -> Layer:
    """A tangle of thin grey-green shoots, like lavender or rosemary, whose sunlit sides burn out to white."""
    radius_px = rng.uniform(60, 170)
    root = SIDE_PX * rng.uniform(0.35, 0.65, 2)
    colour = np.array(vary(rng, palette.GREY_LEAF, 0.06))
    thickness_px = pick(rng, [1, 1, 2])
    length_px = radius_px * rng.uniform(0.08, 0.22)
    count = int(rng.uniform(3.5, 7) * radius_px**2 / (length_px * (thickness_px + 1)))
    photo = np.full((SIDE_PX, SIDE_PX, 3), 0.3 * colour, np.uint8)
    cover = np.zeros((SIDE_PX, SIDE_PX), np.uint8)
    cv2.circle(cover, root.astype(int).tolist(), int(0.62 * radius_px), (255,), -1)
    lobes = rng.uniform(0.65, 1.05, 12)
    glare = rng.uniform(0.1, 0.6)
    sun = rng.normal(0, 0.25, 2) / radius_px
    for height in np.linspace(0.35, 1.35, count):
        bearing_rad = rng.uniform(0, 2 * np.pi)
        reach = rng.random() ** 0.6
        lobed_radius_px = radius_px * np.interp(bearing_rad, np.arange(12) * np.pi / 6, lobes, period=2 * np.pi)
        start = root + lobed_radius_px * reach * direction(bearing_rad)
        heading_rad = bearing_rad + rng.normal(0, 1.2 - 0.7 * reach)
        shoot = length_px * rng.uniform(0.3, 0.9 + reach) * direction(heading_rad)
        ends = start.astype(int), (start + shoot).astype(int)
        tint = colour * height * np.exp(sun @ (start - root) + rng.normal(0, 0.22) + rng.normal(0, (0.09, 0.01, 0.03)))
        cv2.line(photo, *ends, (0.55 * tint).tolist(), thickness_px + 1)
        cv2.line(photo, *ends, tint.tolist(), thickness_px)
        cv2.line(cover, *ends, (255,), thickness_px + 1)
        if rng.random() < glare * height**2:
            glint = (start + rng.uniform(0.2, 0.9) * shoot).astype(int)
            cv2.line(photo, glint, ends[1], (0.4 * tint + 170).tolist(), thickness_px)
    return Layer(cv2.GaussianBlur(photo, (3, 3), 0.5), np.dstack([cover, cover, np.zeros_like(cover)]))


def seedling_layer(rng: np.random.Generator, cutouts: Sequence[Array]) -> Layer:
    """Broad leaves that spring from one root, seen from above."""
    canvas = blank_canvas()
    radius_px = rng.uniform(45, 190)
    colour = vary(rng, [(75, 165, 125), (110, 175, 145), (40, 125, 60)])
    sprites = [_coloured(pick(rng, cutouts), colour) for _ in range(3)]
    sprites += [leaf_sprite(rng, colour, rng.uniform(1.1, 1.8)) for _ in range(3)]
    root = SIDE_PX * rng.uniform(0.4, 0.6, 2)
    _paint_rosette(canvas, rng, sprites, root, radius_px, radius_px * rng.uniform(0.5, 0.9), rng.uniform(4, 9))
    return Layer.of(canvas)
