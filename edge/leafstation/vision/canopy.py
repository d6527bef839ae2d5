"""Choose the thermal pixels that show leaf and nothing else, and reduce them to a temperature."""

from dataclasses import dataclass

import cv2
import numpy as np

from leafstation.support.arrays import Array, median, quantile, size_of
from leafstation.support.geometry import lepton_px

PURE_LEAF_SHARE = 0.85
MIN_LEAF_PIXELS = 20
MIN_LEAF_FRACTION = 0.02
"""Below this, what the model calls leaf is as likely to be its own mistakes."""
OUTLIER_SIGMAS = 3
MAX_RANKED_PIXELS = 10_000
MIN_SPREAD_K = 0.5
MAX_SPREAD_K = 5
"""Leaves of one tree never differ this much; a wider spread means that the mask lies on something else."""
UNSURE_SHARES = (0.25, 0.75)
"""Between these leaf shares the model is unsure of a pixel, or the pixel lies on an edge."""
HEALTHY_USED_SHARE = 0.35
"""A well-found crown keeps at least this share of its pixels, and usually over half."""
WORST_MASK_SD_K = 2
"""About what lies between a crown's mean and its coolest or warmest specks."""
DOUBTFUL_MASK_SD_K = 0.5


@dataclass(frozen=True)
class Canopy:
    temp_c: float
    sd_k: float
    sunlit_temp_c: float | None
    used: Array
    """The thermal pixels behind these figures."""


def pure_leaf_pixels(leaf_share: Array, celsius: Array, alignment_error_px: float) -> Array:
    """Those that would still be leaf if the mask were off by the alignment error and the lens's blur."""
    reach_px = max(1, round(max(alignment_error_px, lepton_px(size_of(leaf_share)) / 2)))
    disc = cv2.getStructuringElement(cv2.MORPH_ELLIPSE if reach_px > 1 else cv2.MORPH_RECT, (2 * reach_px + 1,) * 2)
    return np.asarray((leaf_share >= PURE_LEAF_SHARE) & (cv2.erode(leaf_share, disc) >= 0.5) & np.isfinite(celsius))


def _even_sample(values: Array) -> Array:
    """Enough of the values for a median. A fine camera gives ten times as many, and ranking them all is slow."""
    return values[:: len(values) // MAX_RANKED_PIXELS + 1]


def centre_and_spread(values: Array) -> tuple[float, float]:
    """The median, and the standard deviation that the median deviation implies."""
    values = _even_sample(values)
    centre = median(values)
    return centre, 1.4826 * median(np.abs(values - centre))


def measure_canopy(celsius: Array, pure: Array, brightness: Array) -> Canopy | None:
    """None if too few pixels are left. Only pixels that the photo calls leaf take part, whatever their temperature."""
    places = np.flatnonzero(pure)
    values = celsius.take(places)
    if len(values) < MIN_LEAF_PIXELS:
        return None
    # Sky gaps and twigs that the mask missed lie far from the leaves around them.
    kept = np.ones(len(values), bool)
    for _ in range(2):
        centre, spread = centre_and_spread(values[kept])
        kept = np.abs(values - centre) <= OUTLIER_SIGMAS * max(spread, MIN_SPREAD_K)
    if np.count_nonzero(kept) < MIN_LEAF_PIXELS:
        return None
    used = np.zeros_like(pure)
    places = places[kept]
    used.put(places, True)
    leaves = values[kept].astype(float)
    sunlit = leaves[_is_sunlit(brightness.take(places))]
    return Canopy(float(leaves.mean()), float(leaves.std()), float(sunlit.mean()), used)


def pixels_over(share: float, leaf_share: Array, area: Array) -> int:
    """How many of the pixels in `area` are leaf by more than that share."""
    return int(np.count_nonzero(area & (leaf_share > share)))


def mask_sd_k(leaf_share: Array, area: Array, used: Array) -> float:
    """What it adds to the uncertainty that only part of the crown in `area` was used, and that the model was unsure.

    The few pixels that an unsure model is sure of are no fair sample: they are the greenest, and often the coolest.
    """
    least_unsure, most_unsure = UNSURE_SHARES
    model_doubt = 1 - pixels_over(most_unsure, leaf_share, area) / pixels_over(least_unsure, leaf_share, area)
    used_share = np.count_nonzero(used) / pixels_over(0.5, leaf_share, area)
    shortfall = max(0, 1 - used_share / HEALTHY_USED_SHARE)
    return float(WORST_MASK_SD_K * shortfall * model_doubt)


def _is_sunlit(levels: Array) -> Array:
    """The brighter of the two groups that Otsu's threshold finds, and never under a fifth of the leaves."""
    threshold, _ = cv2.threshold(levels[None], 0, 1, cv2.THRESH_OTSU)
    return np.asarray(levels >= min(threshold + 1, quantile(_even_sample(levels), 0.8)))


def plain_mean(celsius: Array, mask: Array) -> Canopy | None:
    """For a mask that the user drew on the thermal frame: every live pixel counts."""
    used = mask & np.isfinite(celsius)
    leaves = celsius[used].astype(float)
    return Canopy(float(leaves.mean()), float(leaves.std()), None, used) if len(leaves) else None


def surface_temp_c(celsius: Array, outline: Array) -> tuple[float, float] | None:
    """The median and spread of a reference surface, away from its mixed rim."""
    core = cv2.erode(outline.astype(np.uint8), np.ones((3, 3), np.uint8)).astype(bool)
    values = celsius[core & np.isfinite(celsius)]
    return centre_and_spread(values) if len(values) >= 4 else None


def is_live(celsius: Array) -> bool:
    """A frame that is mostly dead pixels comes from a failing camera."""
    return bool(np.count_nonzero(np.isfinite(celsius)) >= celsius.size / 2)
