"""Turn a camera's numbers into leaf temperatures, and say how far they can be trusted."""

import math
from dataclasses import dataclass
from typing import Literal

import numpy as np

from leafstation.physics.air import Weather
from leafstation.physics.idso import OFFSET_DRIFT_K
from leafstation.physics.radiometry import (
    LEAF_EMISSIVITY,
    REFLECTED_SD_K,
    TYPICAL_VAPOUR_KPA,
    Radiometry,
    before_window,
    surroundings_c,
)
from leafstation.records.frames import ThermalFrame
from leafstation.settings.config import Plate, Thermal
from leafstation.settings.site import Site
from leafstation.support.arrays import Array
from leafstation.vision.canopy import surface_temp_c

MAX_PLATE_OFFSET_K = 10
"""Twice a Lepton's rating. A larger gap is a loose thermometer or a plate out of place."""
MAX_PLATE_SPREAD_K = 1
GAIN_SD = 0.05
"""A Lepton is rated to 5 %. One plate corrects the offset, and leaves this share of its distance from the leaves."""
PLATE_EMISSIVITY_SD = 0.01
MIN_LEAF_EMISSIVITY = 0.89
MAX_OUTDOOR_REFLECTED_C = 70


@dataclass(frozen=True)
class Corrected:
    celsius: Array
    radiometry: Radiometry
    """The emissivity and surroundings that `celsius` assumes."""
    correction_k: float | None
    """What was added for the camera's offset."""
    corrected_by: Literal["plate", "offset"] | None
    ignored_own_settings: bool
    """Whether the frame came with an emissivity or surroundings that no leaf has."""


def _unusual_own_settings(own: Radiometry, thermal: Thermal) -> tuple[bool, bool]:
    """Whether the frame's emissivity, and its reflected temperature, would be used although they suit no leaf."""
    if own.reflected_c is None or not own.chosen:
        return False, False
    return (
        thermal.emissivity is None and own.emissivity < MIN_LEAF_EMISSIVITY,
        thermal.reflected_temp_c is None and own.reflected_c > MAX_OUTDOOR_REFLECTED_C,
    )


def leaf_radiometry(frame: ThermalFrame, site: Site, weather: Weather | None, plate_temp_c: float | None) -> Radiometry:
    """The user's settings, else the file's own if they suit a leaf, else leaves under a clear sky."""
    thermal = site.settings.thermal
    own = frame.radiometry
    has_own = own.reflected_c is not None and own.chosen
    odd_emissivity, odd_surroundings = _unusual_own_settings(own, thermal)
    emissivity = own.emissivity if has_own and not odd_emissivity else LEAF_EMISSIVITY
    reflected_c = None
    if thermal.reflected_temp_c is not None:
        reflected_c = thermal.reflected_temp_c
    elif has_own and not odd_surroundings:
        reflected_c = own.reflected_c
    elif weather:
        reflected_c = surroundings_c(weather.air_temp_c, weather.vapour_kpa)
    elif plate_temp_c is not None:
        # Without this, temperatures would jump whenever the weather drops out.
        reflected_c = surroundings_c(plate_temp_c, TYPICAL_VAPOUR_KPA)
    return own.for_surface(thermal.emissivity or emissivity, reflected_c)


def incoming_radiance(frame: ThermalFrame, window_transmission: float, air_c: float | None) -> Array:
    """What reached the enclosure, with the camera's own emissivity correction taken back out."""
    radiance = frame.radiometry.leaving_radiance(frame.celsius)
    if window_transmission == 1 or frame.radiometry.window_corrected:
        return radiance
    window_c = np.nanmedian(frame.celsius) if air_c is None else air_c
    return before_window(radiance, window_transmission, frame.radiometry.radiance(window_c))


def bare_camera_sd_k(site: Site) -> float:
    """How far the camera's offset may be from the stored one, or from none."""
    offset = site.camera_offset
    return math.hypot(offset.uncertainty_k, OFFSET_DRIFT_K) if offset else site.settings.thermal.uncertainty_k


def camera_sd_k(site: Site, leaf_c: float, plate_c: float | None, reflected_c: float | None) -> float:
    """The camera's share of a leaf temperature's uncertainty. `plate_c` is given if the plate corrected it."""
    thermal = site.settings.thermal
    leaf_emissivity = thermal.emissivity or LEAF_EMISSIVITY
    if plate_c is None:
        return math.hypot(bare_camera_sd_k(site), (1 - leaf_emissivity) * REFLECTED_SD_K)
    plate = site.settings.plate or Plate()
    return math.hypot(
        plate.uncertainty_k,
        GAIN_SD * (plate_c - leaf_c),
        PLATE_EMISSIVITY_SD * (0 if reflected_c is None else plate_c - reflected_c),
        # A wrong guess at the surroundings moves leaves and plate alike, so only their difference is left.
        (plate.emissivity - leaf_emissivity) * REFLECTED_SD_K,
    )


def _excess_by_plate_k(radiance: Array, leaf: Radiometry, plate: Plate, pixels: Array, plate_c: float) -> float | None:
    """What the camera reads too high, or None if the plate cannot be believed."""
    surface = leaf.for_surface(plate.emissivity, leaf.reflected_c)
    seen = surface_temp_c(surface.surface_c(radiance), pixels)
    if not seen:
        return None
    seen_c, spread_k = seen
    if abs(seen_c - plate_c) > MAX_PLATE_OFFSET_K or spread_k > MAX_PLATE_SPREAD_K:
        return None
    apparent_c = leaf.celsius(surface.leaving_radiance([seen_c, plate_c]))
    return float(apparent_c[0] - apparent_c[1])


def correct(
    frame: ThermalFrame, site: Site, weather: Weather | None, plate_pixels: Array | None, plate_temp_c: float | None
) -> Corrected:
    """Every correction starts again from the radiance that reached the camera, so none can be made twice."""
    settings = site.settings
    leaf = leaf_radiometry(frame, site, weather, plate_temp_c)
    ignored_own_settings = any(_unusual_own_settings(frame.radiometry, settings.thermal))
    has_camera_correction = settings.plate or site.camera_offset
    if leaf == frame.radiometry and settings.thermal.window_transmission == 1 and not has_camera_correction:
        return Corrected(frame.celsius, leaf, None, None, ignored_own_settings)
    radiance = incoming_radiance(frame, settings.thermal.window_transmission, weather.air_temp_c if weather else None)

    excess_k = None
    corrected_by: Literal["plate", "offset"] | None = None
    if settings.plate and plate_pixels is not None and plate_temp_c is not None:
        excess_k = _excess_by_plate_k(radiance, leaf, settings.plate, plate_pixels, plate_temp_c)
    if excess_k is not None:
        corrected_by = "plate"
    elif site.camera_offset:
        corrected_by = "offset"
        excess_k = site.camera_offset.offset_k
    if excess_k is not None:
        radiance = leaf.radiance(leaf.celsius(radiance) - excess_k)
    return Corrected(
        leaf.surface_c(radiance).astype(np.float32),
        leaf,
        None if excess_k is None else -excess_k,
        corrected_by,
        ignored_own_settings,
    )
