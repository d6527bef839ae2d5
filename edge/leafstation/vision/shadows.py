"""Shadows in a photo: brighten a crown that is nearly black, and tell a crown from its shadow on the ground."""

import cv2
import numpy as np

from leafstation.support.arrays import Array, median

SAMPLE_STEP_PX = 6
SKY_BLUE_LEVEL = 180
"""Blue sky and cloud both have more blue than this; leaves and ground seldom do."""
WANTED_LEVEL = 90
MIN_GAMMA = 0.45
LEAF_GREENNESS = 0.08
SAME_GREENNESS = 0.03
"""Even grey and veiled leaves were 0.08 greener than their surroundings, and real shadows under 0.02."""


def with_lifted_shadows(pixels: Array) -> Array:
    """Apply the gamma that brings the median green of all but the sky to WANTED_LEVEL. It never darkens."""
    sample = pixels[::SAMPLE_STEP_PX, ::SAMPLE_STEP_PX]
    greens = sample[..., 1][sample[..., 0] < SKY_BLUE_LEVEL]
    level = max(1, median(greens)) if greens.size else WANTED_LEVEL
    if level >= WANTED_LEVEL:
        return pixels
    gamma = max(MIN_GAMMA, np.log(WANTED_LEVEL / 255) / np.log(level / 255))
    return cv2.LUT(pixels, np.round(255 * np.linspace(0, 1, 256) ** gamma).astype(np.uint8))


def _greenness(colour_bgr: Array) -> float:
    """Excess green, which shade leaves as it is."""
    blue, green, red = colour_bgr
    return float((2 * green - red - blue) / (blue + green + red + 1))


def mean_colour(colour: Array, where: Array) -> Array:
    """Of a BGR picture's pixels under a mask. It is black if there are none."""
    return np.array(cv2.mean(colour, where.view(np.uint8))[:3])


def is_shadow_on_soil(leaves: Array, around: Array) -> bool:
    """A crown's shadow has the shapes of leaves, and can fool the model, but it keeps the hue of the soil around it.

    `leaves` and `around` are the mean BGR colours of the supposed leaves and of their surroundings.
    """
    blue, green, red = around
    on_soil = red > green > blue
    is_darker = leaves.sum() < around.sum() / 2
    has_its_hue = _greenness(leaves) < min(LEAF_GREENNESS, _greenness(around) + SAME_GREENNESS)
    return bool(on_soil and is_darker and has_its_hue)
