"""Fit a straight line that a few odd points do not pull."""

from collections.abc import Sequence

import numpy as np

from leafstation.support.arrays import Array

PAIRS_TRIED = 20_000
MIN_PAIR_GAP = 0.2
POLISHING_ROUNDS = 10
TUKEY_SIGMAS = 4.685
SD_PER_MEDIAN_DEVIATION = 1.4826


def robust_sd(values: Array | Sequence[float]) -> float:
    """The standard deviation that the median absolute deviation implies for normal errors: 1.4826·MAD."""
    return SD_PER_MEDIAN_DEVIATION * float(np.median(np.abs(np.asarray(values) - np.median(values))))


def robust_line(x: Array, y: Array) -> tuple[float, float]:
    """The intercept and slope, in the units of `x` and `y`. The values of `x` must spread well over 0.2.

    It starts from the median slope between pairs of points (Theil 1950, Sen 1968), and polishes that by least squares
    with Tukey's biweight, w = (1 - (miss / 4.685·sd)²)².
    """
    first, second = np.random.default_rng(0).integers(len(x), size=(2, min(PAIRS_TRIED, len(x) ** 2)))
    apart = np.abs(x[first] - x[second]) > MIN_PAIR_GAP
    slope = float(np.median((y[first] - y[second])[apart] / (x[first] - x[second])[apart]))
    intercept = float(np.median(y - slope * x))
    for _ in range(POLISHING_ROUNDS):
        misses = y - intercept - slope * x
        weights = np.maximum(0, 1 - (misses / (TUKEY_SIGMAS * max(robust_sd(misses), 0.01))) ** 2) ** 2
        mean_x = np.average(x, weights=weights)
        spread = np.sum(weights * (x - mean_x) ** 2)
        if spread > 0:
            slope = float(np.sum(weights * (x - mean_x) * y) / spread)
        intercept = float(np.average(y - slope * x, weights=weights))
    return intercept, slope
