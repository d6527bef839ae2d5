"""The colours of drawn things, as blue, green and red."""

from collections.abc import Sequence

import numpy as np

from leafstation.simulation.backdrop import Colour
from leafstation.support.arrays import Array, pick

LEAF = [(45, 125, 80), (40, 85, 50), (60, 150, 125), (115, 140, 120), (75, 110, 80), (130, 175, 145), (70, 180, 130)]
GREY_LEAF = [(150, 175, 160), (170, 190, 175), (135, 170, 155), (175, 182, 172), (120, 155, 130)]
YELLOWED_LEAF = (60, 175, 185)
PALE_UNDERSIDE = (170, 185, 170)
BARK = [(70, 90, 115), (35, 42, 50), (135, 140, 145), (60, 85, 140), (120, 150, 175), (70, 95, 95), (185, 180, 185)]
MOSS = [(40, 110, 90), (35, 75, 55), (130, 160, 145), (50, 140, 140), (205, 205, 205), (25, 60, 65), (55, 95, 100)]
FLECKS = [(40, 110, 90), (35, 75, 55), (20, 70, 80), (30, 85, 115), (15, 45, 50), (45, 105, 110)]
RIPE_FRUIT = [(25, 140, 245), (50, 215, 235), (50, 45, 190), (75, 40, 40), (120, 110, 170), (70, 120, 160)]
GREEN_FRUIT = [(75, 170, 150), (60, 130, 95), (120, 175, 150), (110, 150, 140), (70, 160, 110), (100, 135, 140)]
BLOSSOM = [(235, 235, 240), (215, 195, 240), (185, 150, 230), (185, 215, 228), (165, 195, 210), (205, 215, 220)]
PALE_BLOSSOM = [(235, 235, 240), (185, 215, 228), (165, 200, 215), (205, 220, 228), (215, 210, 240)]
YOUNG_SHOOTS = [(50, 115, 140), (50, 85, 130), (70, 140, 160), (45, 70, 85)]
EQUIPMENT = [
    (25, 25, 25),
    (60, 60, 60),
    (110, 110, 110),
    (225, 225, 225),
    (130, 175, 225),
    (235, 215, 235),
    (170, 100, 50),
    (60, 90, 170),
    (40, 40, 190),
    (45, 120, 50),
    (40, 200, 230),
]
SKY = [(235, 160, 85), (250, 200, 150), (200, 110, 50), (225, 215, 210), (255, 255, 255), (255, 255, 255)]
CLOUD = [(250, 250, 250), (165, 150, 145), (105, 95, 90), (170, 190, 215), (190, 165, 175)]
SOIL = [(125, 160, 190), (70, 100, 145), (55, 70, 85), (150, 160, 175), (120, 165, 180), (200, 185, 205), (30, 38, 52)]
SUNLIT_SOIL = [(170, 180, 200), (195, 185, 210), (110, 150, 195), (140, 160, 175), (205, 195, 210), (85, 115, 150)]
GRASS = [(60, 140, 100), (45, 105, 65), (120, 175, 190), (70, 150, 140), (40, 155, 115), (25, 70, 55)]
HILLS = [(105, 128, 108), (140, 125, 105), (60, 80, 60)]


def vary(rng: np.random.Generator, palette: Sequence[Colour], spread: float = 0.1) -> Colour:
    """One of the colours, a little lighter or darker and a little off its hue."""
    blue, green, red = np.array(pick(rng, palette)) * np.exp(rng.normal(0, spread) + rng.normal(0, 0.05, 3))
    return float(blue), float(green), float(red)


def tinted(texture: Array, colour: Colour, contrast: float = 1) -> Array:
    """The texture with `colour` as its mean, in floats."""
    relief = texture.astype(np.float32) / (texture.mean(axis=(0, 1), dtype=np.float32) + 1)
    return np.asarray(np.array(colour, np.float32) * relief ** np.float32(contrast))
