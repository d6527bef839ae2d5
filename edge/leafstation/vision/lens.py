"""Tell from the pictures whether something is on a lens."""

import cv2
import numpy as np

from leafstation.support.arrays import Array, quantile
from leafstation.support.geometry import resize

WORKING_SIZE = (320, 240)
TILES = (8, 6)
MIN_DETAIL = 0.012
"""In the sharpest tiles. Photos of plants have ten times this."""
MIN_CONTRAST = 0.25
BLANK_SPREAD = 6
BLANK_THERMAL_SPREAD_K = 0.3


def small_grey(pixels: Array) -> Array:
    """A BGR photo as the grey picture that the functions below judge."""
    return resize(cv2.cvtColor(pixels, cv2.COLOR_BGR2GRAY), WORKING_SIZE).astype(np.float32)


def detail_by_tile(grey: Array) -> Array:
    """Fine structure over brightness, which exposure does not change."""
    smooth = cv2.GaussianBlur(grey, (3, 3), 0)
    fine = cv2.absdiff(smooth, cv2.blur(smooth, (5, 5)))
    return np.asarray(resize(fine, TILES) / (resize(smooth, TILES) + 20))


def is_blank(grey: Array) -> bool:
    return bool(cv2.blur(grey, (5, 5)).std() < BLANK_SPREAD)


def is_fogged(grey: Array) -> bool:
    """Nothing is sharp anywhere, or a veil has lifted all the shadows."""
    darkest, brightest = (quantile(grey[::2, ::2], share) for share in (0.005, 0.995))
    return quantile(detail_by_tile(grey), 0.9) < MIN_DETAIL or 1 - darkest / (brightest + 1) < MIN_CONTRAST


def is_thermal_blank(celsius: Array) -> bool:
    """Water, mud and a stuck shutter are all opaque in the infrared, and show as one even temperature."""
    coldest, warmest = np.nanpercentile(celsius[::2, ::2], (1, 99))
    return bool(warmest - coldest < BLANK_THERMAL_SPREAD_K)
