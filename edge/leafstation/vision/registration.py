"""Find how far one photo of a scene is turned from another, though the light and the foliage differ."""

from typing import NamedTuple

import cv2
import numpy as np

from leafstation.support.arrays import Array, size_of
from leafstation.support.geometry import resize

WIDTH_PX = 256
BLUR_PX = 3
MIN_CONTRAST_LEVELS = 4
REACH_SHARE = 0.3
"""Of the width and the height: how far a view may have shifted and still be found."""
WHITENING = 0.8
"""Near 1, a wire or a post gives a peak instead of a ridge. At 1, the noise counts as much as the scene."""
NEAR_PX = 2


class Match(NamedTuple):
    shift_px: Array
    sigmas: float
    """How far the peak stands above what chance gives."""


def structure_of(pixels: Array) -> Array:
    """A small grey picture of the fine detail, which is equally strong in sun and in shade."""
    width, height = size_of(pixels)
    small = resize(pixels, (WIDTH_PX, round(WIDTH_PX * height / width)))
    grey = cv2.cvtColor(small, cv2.COLOR_BGR2GRAY).astype(np.float32)
    detail = grey - cv2.GaussianBlur(grey, (0, 0), BLUR_PX)
    contrast = np.sqrt(cv2.GaussianBlur(detail * detail, (0, 0), 2 * BLUR_PX))
    return np.asarray(detail / (contrast + MIN_CONTRAST_LEVELS))


def spectrum_of(structure: Array) -> Array:
    width, height = size_of(structure)
    padded = [cv2.getOptimalDFTSize(round((1 + REACH_SHARE) * side)) for side in (height, width)]
    spectrum = np.fft.rfft2(structure, [side + side % 2 for side in padded])
    return np.asarray(spectrum / (np.abs(spectrum) + 1e-3) ** WHITENING)


def matches(before: Array, after: Array) -> tuple[Match, Match]:
    """The best shift from one spectrum to the other, and the best of those that are hardly any (phase correlation)."""
    surface = np.fft.fftshift(np.fft.irfft2(after * before.conj()))
    surface /= surface.std() + 1e-12
    centre = np.array(size_of(surface)) // 2
    reach_px = (2 * centre * REACH_SHARE / (1 + REACH_SHARE)).astype(int)
    return _peak(surface, centre, reach_px), _peak(surface, centre, np.array([NEAR_PX, NEAR_PX]))


def _peak(surface: Array, centre: Array, reach_px: Array) -> Match:
    (left, top), (right, bottom) = centre - reach_px, centre + reach_px + 1
    _, sigmas, _, (x, y) = cv2.minMaxLoc(surface[top:bottom, left:right])
    around = np.maximum(surface[top + y - 1 : top + y + 2, left + x - 1 : left + x + 2], 0) ** 2 + 1e-9
    fraction_px = np.array([around.sum(axis=0) @ [-1, 0, 1], around.sum(axis=1) @ [-1, 0, 1]]) / around.sum()
    return Match(np.array([x, y]) - reach_px + fraction_px, sigmas)
