"""Take a warm cast out of a photo, since under one the leaves look like dead ones."""

import cv2
import numpy as np

from leafstation.support.arrays import Array, quantile

SAMPLE_STEP_PX = 6
HIGHLIGHT_SHARE = 0.99
ORCHARD_RED_OVER_GREEN = 0.9
MAX_BLUE_GAIN = 1.3


def without_warm_cast(pixels: Array) -> Array:
    """Two signs must agree: yellow highlights alone may be sunlit leaves, and a red mean alone may be soil or bark."""
    blues, greens, reds = cv2.split(pixels[::SAMPLE_STEP_PX, ::SAMPLE_STEP_PX])
    top_blue, top_green = (quantile(levels, HIGHLIGHT_SHARE) + 1 for levels in (blues, greens))
    green, red = (levels.mean() + 1 for levels in (greens, reds))
    gain = min(top_green / top_blue, red / green / ORCHARD_RED_OVER_GREEN, MAX_BLUE_GAIN)
    return cv2.transform(pixels, np.diag([gain, 1, 1 / gain])) if gain > 1 else pixels
