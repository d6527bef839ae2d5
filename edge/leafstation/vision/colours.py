"""What a photo's colours say: whether they are corrupt, and whether a crown is green."""

import numpy as np

from leafstation.support.arrays import Array

SAMPLES_A_SIDE = 60
GREY_WITHIN_LEVELS = 4
DEAD_CHANNEL_SHARE = 0.2
MAGENTA_SHARE = 0.8
"""Real orchards' green is over 0.9 of the lesser of their red and blue, even in blossom."""
MAX_RED_OVER_GREEN = 1.08
PALE_SHARE = 0.88
PALE_LEVEL = 150


def sampled_colours(pixels: Array) -> Array:
    """Those of an even grid over the photo, one to a row."""
    step = max(1, len(pixels) // SAMPLES_A_SIDE)
    return pixels[::step, ::step].reshape(-1, 3)


def has_corrupt_colours(pixels: Array) -> bool:
    """Whether a BGR photo has no colour, has lost a channel, or is magenta all over, as without an infrared filter."""
    sample = sampled_colours(pixels).astype(np.float32)
    highlights = np.quantile(sample, 0.99, axis=0)
    blue, green, red = sample.mean(axis=0)
    is_grey = np.quantile(np.ptp(sample, axis=1), 0.99) <= GREY_WITHIN_LEVELS
    is_magenta = green < MAGENTA_SHARE * min(blue, red)
    return bool(is_grey or is_magenta or highlights.min() < DEAD_CHANNEL_SHARE * highlights.max())


def green_share(colours: Array) -> float:
    """Of these BGR colours, the share that is neither an autumn leaf's yellow or red nor a blossom's white or pink."""
    # numpy compares three long rows ten times faster than many short ones.
    channels = np.ascontiguousarray(colours.T, np.float32)
    _, green, red = channels
    is_pale = (channels.min(axis=0) > PALE_SHARE * channels.max(axis=0)) & (green > PALE_LEVEL)
    return float(np.mean((red <= MAX_RED_OVER_GREEN * green) & ~is_pale))
