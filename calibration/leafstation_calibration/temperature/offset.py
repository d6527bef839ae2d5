"""Measure how far the thermal camera reads off, against a surface of known temperature."""

import math
from collections.abc import Sequence
from datetime import date

import numpy as np

from leafstation.measuring.correction import MAX_PLATE_OFFSET_K, incoming_radiance
from leafstation.physics.radiometry import REFLECTED_SD_K
from leafstation.records.frames import ThermalFrame
from leafstation.settings.site import CameraOffset
from leafstation.support.errors import InputError
from leafstation.vision.canopy import surface_temp_c

EMISSIVITIES = {"bath": 0.98, "plate": 0.95}
EMISSIVITY_SD = 0.01
MAX_SPREAD_K = 0.5
PATCH_SHARE = 0.2
"""The middle of the frame is measured, over this share of each side."""


def camera_excess_k(
    thermal: ThermalFrame, true_c: float, emissivity: float, surroundings_c: float, window_transmission: float
) -> float:
    """How much too high the camera reads on the middle of this frame."""
    if not -10 <= true_c <= 70:
        raise InputError(f"a thermometer reading of {true_c:g} °C is outside -10 to 70; give it in °C")
    surface = thermal.radiometry.for_surface(emissivity, surroundings_c)
    apparent_c = surface.celsius(incoming_radiance(thermal, window_transmission, surroundings_c))
    rows, columns = (np.abs(np.linspace(-1, 1, side)) <= PATCH_SHARE for side in apparent_c.shape)
    seen = surface_temp_c(apparent_c, np.outer(rows, columns))
    seen_c, spread_k = seen or (math.nan, math.inf)
    if spread_k > MAX_SPREAD_K:
        raise InputError(
            "the middle of the thermal frame is not one even temperature; fill it with the surface, and stir a bath"
        )
    excess_k = seen_c - float(surface.celsius(surface.leaving_radiance(true_c)))
    if abs(excess_k) > MAX_PLATE_OFFSET_K:
        raise InputError(
            f"the camera sees {seen_c:.1f} °C, too far from {true_c:g} °C for an offset; check what it is aimed at"
        )
    return excess_k


def combine(excesses_k: Sequence[float], emissivity: float, contrast_k: float, thermometer_sd_k: float) -> CameraOffset:
    """`contrast_k` is the surface's excess over its surroundings. The camera's scatter does not average away."""
    scatter_k = float(np.std(excesses_k, ddof=1)) if len(excesses_k) > 1 else 0.5
    uncertainty_k = math.hypot(
        thermometer_sd_k, scatter_k, EMISSIVITY_SD * contrast_k, (1 - emissivity) * REFLECTED_SD_K
    )
    return CameraOffset(
        format=1,
        offset_k=round(float(np.mean(excesses_k)), 2),
        uncertainty_k=round(uncertainty_k, 2),
        date=date.today(),
    )
