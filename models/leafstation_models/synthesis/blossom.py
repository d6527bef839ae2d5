"""Trees in flower, which have no leaf that could be measured."""

import cv2
import numpy as np

from leafstation.simulation.canvas import Surface, fractal_noise
from leafstation.simulation.plant_parts import bark_texture
from leafstation.simulation.tree import grow, paint_limbs
from leafstation.support.arrays import Array, pick, size_of
from leafstation_models.synthesis import palette
from leafstation_models.synthesis.layers import SIDE_PX, Layer, blank_canvas, direction
from leafstation_models.synthesis.palette import vary
from leafstation_models.synthesis.trees import clothe, foliage_clumps, skeleton
from leafstation_models.synthesis.wood import branches
from leafstation_models.training.augment import log_uniform
from leafstation_models.training.examples import Example

CLUMP_PX = 128


def blossom_clumps(rng: np.random.Generator) -> list[Array]:
    """Sprays of five-petalled flowers along a twig, as BGR and alpha."""
    petal = vary(rng, palette.BLOSSOM, 0.06)
    radius_px = log_uniform(rng, 2, 14)
    shoot_share = pick(rng, [0, 0, 0.1, 0.25])
    petal_turns = np.arange(5) * 2 * np.pi / 5
    clumps = []
    for _ in range(6):
        clump = np.full((CLUMP_PX, CLUMP_PX, 4), (*petal, 0), np.float32)
        twig = CLUMP_PX * rng.uniform(0.2, 0.8, (3, 2))
        cv2.polylines(clump, [twig.astype(np.int32)], False, (*vary(rng, palette.BARK[:2]), 1), 2)
        for light in np.linspace(0.55, 1.05, int(rng.uniform(150, 450) / radius_px**1.2)):
            along = rng.random()
            centre = along * twig[1] + (1 - along) * twig[pick(rng, [0, 2])] + rng.normal(0, 10, 2)
            colour = np.array(vary(rng, palette.YOUNG_SHOOTS) if rng.random() < shoot_share else petal) * light
            for turn in petal_turns + rng.uniform(0, 2):
                spot = centre + 0.6 * radius_px * np.array([np.cos(turn), np.sin(turn)])
                shade = (colour * rng.uniform(0.88, 1.05)).tolist()
                cv2.circle(clump, spot.astype(int).tolist(), round(0.45 * radius_px), (*shade, 1), -1)
            heart = vary(rng, [(90, 70, 180), (70, 170, 190)])
            cv2.circle(clump, centre.astype(int).tolist(), int(0.22 * radius_px), (*heart, 1), -1)
        clumps.append(clump)
    return clumps


def in_blossom(rng: np.random.Generator, tree: Example) -> Example:
    """The photo with its leaves turned to petals and bronze shoots, so that the network cannot go by 'looks drawn'."""
    crown = cv2.dilate(tree.leaf, np.ones((5, 5), np.uint8))
    blue, green, _ = cv2.split(tree.photo.astype(np.float32))
    relief = green / (cv2.mean(green, (tree.leaf > 127).astype(np.uint8))[0] + 1)
    specks = fractal_noise(rng, *size_of(tree.leaf), rng.uniform(3, 9), 1.0)
    is_petal = np.clip(2 * (relief - 1) + specks + rng.uniform(0.1, 1.8), 0, 1)[..., None]
    colour = is_petal * vary(rng, palette.BLOSSOM, 0.06) + (1 - is_petal) * vary(rng, palette.YOUNG_SHOOTS)
    lit = colour * np.minimum(relief ** rng.uniform(0.5, 1.1) * rng.uniform(0.65, 0.95), 1.1)[..., None]
    is_sky = (blue > 140) & (blue > green)
    share = (crown / 255 * ~is_sky).astype(np.float32)
    photo = cv2.blendLinear(cv2.convertScaleAbs(lit), tree.photo, share, 1 - share)
    return Example(photo, np.zeros_like(tree.leaf), fruit=tree.leaf)


def flower_sprays_layer(rng: np.random.Generator) -> Layer:
    """Drawn sprays of flowers, on a whole tree or on branches close by."""
    clump_px = int(log_uniform(rng, 28, 180))
    limbs = branches(rng, 2, log_uniform(rng, 5, 20), forks=3) if clump_px > 90 else skeleton(rng, 4)
    count = int(log_uniform(rng, 90, 500) * (70 / clump_px) ** 1.4)
    return clothe(rng, limbs, blossom_clumps(rng), clump_px, count, Surface.FRUIT)


def recoloured_tree_layer(rng: np.random.Generator, foliage: Example) -> Layer:
    clump_px = int(log_uniform(rng, 28, 70))
    flowers = Example(in_blossom(rng, foliage).photo, foliage.leaf)
    clumps = foliage_clumps(rng, flowers, clump_px)
    for clump in clumps:
        clump[..., :3] *= rng.uniform(150, 200) / (clump[..., 1].mean() + 1)
    count = int(log_uniform(rng, 60, 260) * (70 / clump_px) ** 1.6)
    return clothe(rng, skeleton(rng, 4), clumps, clump_px, count, Surface.FRUIT)


def flowering_twigs_layer(rng: np.random.Generator) -> Layer:
    """From afar, flowers are specks along dark twigs, with sky between them."""
    canvas = blank_canvas()
    limbs = skeleton(rng, 5)
    paint_limbs(canvas, bark_texture(canvas, rng, vary(rng, palette.BARK[:2], 0.3)), limbs)
    twigs = np.array([limb.path for limb in limbs if limb.order >= 2])
    count = int(log_uniform(rng, 6000, 30000))
    chosen = twigs[rng.integers(len(twigs), size=count)]
    along = rng.uniform(0, 1.3, (count, 1))
    spots = chosen[:, 0] + along * (chosen[:, -1] - chosen[:, 0]) + rng.normal(0, rng.uniform(1.5, 6), (count, 2))
    petal = vary(rng, palette.BLOSSOM, 0.06)
    shoot = vary(rng, palette.YOUNG_SHOOTS)
    shoot_share = rng.uniform(0, 0.55)
    picture: Array = np.full((SIDE_PX, SIDE_PX, 4), (*petal, 0), np.float32)
    for batch in np.array_split(spots.astype(np.int32), 40):
        colour = np.array(shoot if rng.random() < shoot_share else petal) * rng.uniform(0.5, 1.1)
        dashes = np.stack([batch, batch + rng.integers(-1, 2, batch.shape, np.int32)], axis=1)
        cv2.polylines(picture, list(dashes), False, (*colour.tolist(), 1), pick(rng, [1, 1, 2]))
    picture = cv2.GaussianBlur(picture, (3, 3), 0.45)
    canvas.paint(picture[..., :3], picture[..., 3], Surface.FRUIT)
    paint_limbs(canvas, bark_texture(canvas, rng, vary(rng, palette.BARK[:2], 0.3)), limbs[::5])
    return Layer.of(canvas)


def full_bloom_layer(rng: np.random.Generator) -> Layer:
    """A round crown of thin shoots that fan out from the trunk, each furred with white or cream flowers."""
    canvas = blank_canvas()
    centre = SIDE_PX * rng.normal((0.5, 0.42), 0.05)
    radii_px = SIDE_PX * rng.uniform((0.22, 0.24), (0.45, 0.4))
    fork = centre + radii_px * (0, rng.uniform(0.6, 1))
    petal = np.array(vary(rng, palette.PALE_BLOSSOM, 0.06))
    shoot = np.array(vary(rng, palette.YOUNG_SHOOTS))
    shoot_share = rng.uniform(0.05, 0.45)
    bark = bark_texture(canvas, rng, vary(rng, palette.BARK[:2], 0.3))
    foot = np.add(fork, (0, 0.2 * SIDE_PX))
    limbs = list(grow(rng, foot, 0, 0.24 * SIDE_PX, log_uniform(rng, 8, 20), forks=3))
    picture: Array = np.full((SIDE_PX, SIDE_PX, 4), (*petal, 0), np.float32)
    for light in np.linspace(0.45, 1.1, int(radii_px.prod() * log_uniform(rng, 0.03, 0.16))):
        bearing_rad = rng.uniform(0, 2 * np.pi)
        tip = centre + radii_px * rng.random() ** 0.55 * direction(bearing_rad)
        heading = (tip - fork) / (np.linalg.norm(tip - fork) + 1) + rng.normal(0, 0.35, 2)
        base = tip - heading * rng.uniform(10, 35)
        cv2.line(picture, base.astype(int), tip.astype(int), (*(0.5 * light * shoot).tolist(), 1))
        spots = (base + rng.random((24, 1)) * (tip - base) + rng.normal(0, 0.9, (24, 2))).astype(np.int32)
        colour = (shoot if rng.random() < shoot_share else petal) * light * rng.uniform(0.85, 1.15)
        dashes = np.stack([spots, spots + np.array([1, 0], np.int32)], axis=1)
        cv2.polylines(picture, list(dashes), False, (*colour.tolist(), 1))
    picture = cv2.GaussianBlur(picture, (3, 3), 0.45)
    paint_limbs(canvas, bark, limbs)
    canvas.paint(picture[..., :3], picture[..., 3], Surface.FRUIT)
    paint_limbs(canvas, bark, limbs[::3])
    return Layer.of(canvas)
