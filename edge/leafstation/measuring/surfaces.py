"""Read the reference surfaces in view, and tell when one is not what it should be."""

from dataclasses import dataclass

import cv2
import numpy as np

from leafstation.physics.air import Weather, wet_bulb_c
from leafstation.physics.stress import Estimate
from leafstation.records.reasons import Reason
from leafstation.support.arrays import Array
from leafstation.vision.canopy import surface_temp_c

MIN_SURFACE_SD_K = 0.3
MAX_LEAF_SHARE_ON_PLATE = 0.2
LEAF_EXCESS_GREEN_SHARE = 0.08
COLOUR_NOISE_LEVELS = 6
EVEN_BRIGHTNESS_SD = 3
"""In byte levels. A bare plate is this even in the photo, and leaves never are."""
MAX_PLATE_ABOVE_AIR_K = 8
MAX_PLATE_ABOVE_LEAVES_K = 6
SWAPPED_BEYOND_K = 1
BELOW_WET_BULB_K = 1.5
"""A wet cloth that faces a cold sky can be this much colder than the wet bulb."""
MIN_COOLING_SHARE = 0.55
"""Of the wet-bulb depression. By Jones's leaf balance, a wet surface lies about the whole of it below a dry one."""
CAMERA_SIGMAS = 2


@dataclass(frozen=True)
class Surfaces:
    """None is one that is not in view, or cannot be read."""

    wet_c: Estimate | None = None
    dry_c: Estimate | None = None


def read_surfaces(celsius: Array, wet_pixels: Array | None, dry_pixels: Array | None) -> Surfaces:
    def read(pixels: Array | None) -> Estimate | None:
        seen = None if pixels is None else surface_temp_c(celsius, pixels)
        return seen and Estimate(seen[0], max(seen[1], MIN_SURFACE_SD_K))

    return Surfaces(read(wet_pixels), read(dry_pixels))


def is_overgrown(plate_pixels: Array, leaf_share: Array, colour: Array) -> bool:
    """Whether the mask, or their green, shows leaves on the plate. `colour` is BGR on the thermal grid.

    An even surface is the plate itself, whatever the mask says.
    """
    core = cv2.erode(plate_pixels.astype(np.uint8), np.ones((3, 3), np.uint8)).astype(bool)
    if not core.any():
        return False
    blue, green, red = colour[core].astype(np.float32).T
    is_green = 2 * green - blue - red > LEAF_EXCESS_GREEN_SHARE * (blue + green + red) + COLOUR_NOISE_LEVELS
    looks_leafy = np.mean((leaf_share[core] > 0.5) | is_green) > MAX_LEAF_SHARE_ON_PLATE
    return bool(looks_leafy and green.std() > EVEN_BRIGHTNESS_SD)


def plate_is_hot(plate_c: float, leaf_c: float, weather: Weather | None) -> bool:
    """Whether the camera's gain error, over the distance from plate to leaves, could hide a drought."""
    is_above_air = weather is None or plate_c - weather.air_temp_c > MAX_PLATE_ABOVE_AIR_K
    return is_above_air and plate_c - leaf_c > MAX_PLATE_ABOVE_LEAVES_K


def surface_fault(
    surfaces: Surfaces, weather: Weather | None, pressure_kpa: float, camera_sd_k: float
) -> Reason | None:
    """What is wrong with the wet and dry surfaces, if anything. The conditions must be fit for an index."""
    if not surfaces.wet_c or not surfaces.dry_c:
        return None
    wet_c = surfaces.wet_c.value
    cooling_k = surfaces.dry_c.value - wet_c
    if cooling_k < -SWAPPED_BEYOND_K:
        return Reason.REFERENCES_FAULT
    if not weather:
        return None
    bulb_c = wet_bulb_c(weather.air_temp_c, weather.humidity_pct, pressure_kpa)
    leeway_k = CAMERA_SIGMAS * camera_sd_k
    if wet_c < bulb_c - BELOW_WET_BULB_K - leeway_k:
        return Reason.REFERENCES_FAULT
    if cooling_k < MIN_COOLING_SHARE * (weather.air_temp_c - bulb_c) or wet_c > weather.air_temp_c + leeway_k:
        return Reason.WET_REFERENCE_DRY
    return None
