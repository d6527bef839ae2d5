"""A clear, dry summer day, and the errors of the instruments that watch it."""

import math
from dataclasses import astuple, dataclass
from datetime import datetime

import numpy as np

from leafstation.physics import sun
from leafstation.physics.air import Weather, saturation_vapour_pressure_kpa

DEW_POINT_C = 11.0


@dataclass(frozen=True)
class SimulatedSun:
    longitude: float
    stands_at_hour: float | None
    """None if it follows the clock."""

    def hour_at(self, time: datetime) -> float:
        return sun.solar_hour(time, self.longitude) if self.stands_at_hour is None else self.stands_at_hour


def daylight(solar_hour: float) -> float:
    """0 at night, 1 at noon, over a 14-hour day."""
    return max(0.0, math.cos(math.pi * (solar_hour - 12) / 14))


def eddy_at(time: datetime) -> float:
    """From -1 to 1. It keeps the air from being the same twice, which would look like a frozen sensor."""
    return math.sin(time.timestamp() / 7) * math.sin(time.timestamp() / 53)


def true_weather(solar_hour: float, eddy: float) -> Weather:
    air_c = 25.5 + 7 * math.cos(2 * math.pi * (solar_hour - 15) / 24) + 0.3 * eddy
    return Weather(
        air_temp_c=air_c,
        humidity_pct=100 * saturation_vapour_pressure_kpa(DEW_POINT_C) / saturation_vapour_pressure_kpa(air_c),
        wind_m_s=1 + 1.2 * daylight(solar_hour) - 0.3 * eddy,
        irradiance_w_m2=930 * daylight(solar_hour),
        recently_wet=False,
        simulated=True,
    )


@dataclass(frozen=True)
class InstrumentErrors:
    """One installation's errors, or the standard deviations that those are drawn from."""

    camera_k: float
    plate_k: float = 0
    air_k: float = 0
    humidity_pct: float = 0
    gain: float = 0
    """The share by which the camera overstates a surface's distance from the air's temperature."""
    reflected_k: float = 0

    def drawn(self, seed: int) -> "InstrumentErrors":
        sds = astuple(self)
        return InstrumentErrors(*np.random.default_rng(seed).normal(scale=sds).tolist())
