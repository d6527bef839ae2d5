"""The rendered tree at a moment: its true temperatures, and what the two cameras make of them."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime

import cv2
import numpy as np

from leafstation.physics.air import Weather
from leafstation.physics.radiometry import LEAF_EMISSIVITY, ZERO_C_IN_K, Radiometry, clear_sky_c, surroundings_c
from leafstation.simulation import rig
from leafstation.simulation.canvas import Surface
from leafstation.simulation.climate import daylight, eddy_at, true_weather
from leafstation.simulation.planting import Planting
from leafstation.simulation.row import render_row, strips
from leafstation.support.arrays import Array
from leafstation.support.geometry import polygon_mask, warp_by_area

SUN_OVER_SHADE_LEAF_K = 2.5
SUNLIT_ABOVE = 0.55
# Surface: K above the air in shade, and the K that full sun adds.
HEATING_K = {
    Surface.SOIL: (-8, 28),
    Surface.GRASS: (-3, 7),
    Surface.FAR_FOLIAGE: (0, 2),
    Surface.WOOD: (1, 9),
    Surface.FRUIT: (1, 7),
}
PLATE_HEATING_K = 1.5
"""In full sun, for a shaded and ventilated plate."""
PLATE_EMISSIVITY = 0.95
LENS_BLUR_PX = 0.7
NOISE_K = 0.05
GUST_K = 0.15
DEAD_PIXELS = 3


@dataclass(frozen=True)
class Truth:
    weather: Weather
    solar_hour: float
    cwsi: float
    canopy_temp_c: float
    sunlit_temp_c: float
    plate_temp_c: float
    apparent_radiance: Array
    """On the thermal grid, before the camera's faults."""


class SimulatedOrchard:
    def __init__(self, planting: Planting) -> None:
        self._planting = planting
        self.errors = planting.error_sds.drawn(planting.seed)
        self._rng = np.random.default_rng([planting.seed, 1])
        self.canvas = render_row(rig.VISIBLE_SIZE, seed=0, tree_count=len(planting.row_cwsi) or 1)
        self._plate = self._mount(rig.PLATE_POLYGON if planting.has_plate else None, grey=70)
        self._wet = self._mount(rig.WET_POLYGON, grey=110)
        self._dry = self._mount(rig.DRY_POLYGON, grey=170)
        self._photo = self.canvas.photo()
        # Nothing more is painted, so the canvas can give up the precision that takes most of its memory.
        self.canvas.colour = self._photo
        self.canvas.sunlight = self.canvas.sunlight.astype(np.float16)
        self._dead = self._rng.integers(math.prod(rig.THERMAL_SIZE), size=DEAD_PIXELS)

    def truth(self, time: datetime, cwsi: float | None = None, by_region: Mapping[str, float] = {}) -> Truth:
        """`by_region` gives the leaves inside those regions a stress of their own. A reference tree has none."""
        cwsi = self._planting.cwsi if cwsi is None else cwsi
        hour = self._planting.sun.hour_at(time)
        weather = true_weather(hour, eddy_at(time))
        sunshine = daylight(hour)
        air_c = weather.air_temp_c
        surface = self.canvas.surface
        light = self.canvas.sunlight.astype(np.float32)
        heating_k = np.array([HEATING_K.get(kind, (0, 0)) for kind in Surface], np.float32)
        celsius = air_c + sunshine * (heating_k[surface, 0] + heating_k[surface, 1] * light)

        lower_k, upper_k, dry_k = self._planting.limits.at(hour, eddy_at(time))
        leaf = surface == Surface.LEAF
        warmth_k = SUN_OVER_SHADE_LEAF_K * sunshine * light[leaf]
        sunlit = light[leaf] > SUNLIT_ABOVE
        indexed_k = warmth_k[sunlit] if self._planting.limits_are_of_sunlit_leaves else warmth_k
        stress_k = self._stress_map(cwsi, by_region)[leaf] * (upper_k - lower_k)
        leaves_c = air_c + lower_k + stress_k + warmth_k - indexed_k.mean()
        celsius[leaf] = leaves_c
        celsius[self._wet] = air_c - rig.WET_BELOW_AIR_K
        celsius[self._dry] = air_c + dry_k

        reflected_c = surroundings_c(air_c, weather.vapour_kpa) + self.errors.reflected_k
        plate_c = air_c + PLATE_HEATING_K * sunshine
        radiance = Radiometry(LEAF_EMISSIVITY, reflected_c).leaving_radiance(celsius)
        radiance[self._plate] = Radiometry(PLATE_EMISSIVITY, reflected_c).leaving_radiance(plate_c)
        sky_c = np.linspace(clear_sky_c(air_c, weather.vapour_kpa), air_c + 8, len(celsius))[:, None]
        radiance = np.where(surface == Surface.SKY, Radiometry().radiance(sky_c), radiance).astype(np.float32)
        seen = warp_by_area(radiance, rig.VISIBLE_SIZE, rig.HOMOGRAPHY, rig.THERMAL_SIZE)
        clear = self._planting.window_transmission
        seen = cv2.GaussianBlur(seen, (0, 0), LENS_BLUR_PX) * clear + (1 - clear) * Radiometry().radiance(air_c)
        return Truth(
            weather,
            hour,
            cwsi,
            float(leaves_c.mean()),
            float(leaves_c[sunlit].mean()),
            plate_c,
            seen,
        )

    def photo(self, truth: Truth) -> Array:
        """Auto-exposure keeps the picture bright until dusk."""
        lit = cv2.convertScaleAbs(self._photo, alpha=min(1, 6 * daylight(truth.solar_hour)))
        return cv2.add(lit, np.asarray(self._rng.integers(4, size=lit.shape, dtype=np.uint8)))

    def thermal_centikelvin(self, truth: Truth) -> Array:
        """One frame as a Lepton sends it, with its offset, noise and dead pixels."""
        celsius = Radiometry().celsius(truth.apparent_radiance)
        celsius += self.errors.gain * (celsius - truth.weather.air_temp_c)
        celsius += self.errors.camera_k + self._rng.normal(0, GUST_K)
        counts = np.round(100 * (celsius + ZERO_C_IN_K + self._rng.normal(0, NOISE_K, celsius.shape))).astype(np.uint16)
        counts.flat[self._dead] = 0
        return np.asarray(counts)

    def _stress_map(self, cwsi: float, by_region: Mapping[str, float]) -> Array:
        stress = np.full(rig.VISIBLE_SIZE[::-1], cwsi, np.float32)
        row_cwsi = self._planting.row_cwsi
        for strip, tree_cwsi in zip(strips(stress.shape[1], len(row_cwsi)), row_cwsi, strict=True):
            stress[:, strip] = tree_cwsi
        for name, outline in self._planting.outlines.items():
            if name in by_region or name in self._planting.reference_trees:
                stress[polygon_mask(outline, rig.VISIBLE_SIZE)] = by_region.get(name, 0)
        return stress

    def _mount(self, polygon: list[tuple[float, float]] | None, grey: int) -> tuple[Array, ...]:
        """Paint a flat reference surface, and return its pixels' rows and columns."""
        inside = (
            polygon_mask(np.array(polygon), rig.VISIBLE_SIZE) if polygon else np.zeros(rig.VISIBLE_SIZE[::-1], bool)
        )
        self.canvas.colour[inside], self.canvas.surface[inside] = grey, Surface.WOOD
        return np.nonzero(inside)
