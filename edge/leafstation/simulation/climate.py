"""A clear, dry summer day, and the errors of the instruments that watch it."""

import math
from dataclasses import dataclass, replace
from datetime import datetime, timezone

import numpy as np

from leafstation.physics import sun
from leafstation.physics.air import Weather, saturation_vapour_pressure_kpa
from leafstation.physics.radiometry import REFLECTED_SD_K
from leafstation.settings.config import Plate, StationConfig

DEW_POINT_C = 11.0
CAMERA_GAIN_SD = 0.03


def simulated_hour(config: StationConfig, time: datetime) -> float:
    hour = config.simulator.solar_hour
    return sun.solar_hour(time, config.station.longitude) if hour == "clock" else hour


def daylight(solar_hour: float) -> float:
    """0 at night, 1 at noon, over a 14-hour day."""
    return max(0.0, math.cos(math.pi * (solar_hour - 12) / 14))


def true_weather(solar_hour: float, time: datetime) -> Weather:
    eddy = math.sin(time.timestamp() / 7) * math.sin(time.timestamp() / 53)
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
    """Fixed for one seed, as they would be for one installation."""

    camera_k: float
    plate_k: float = 0
    air_k: float = 0
    humidity_pct: float = 0
    reflected_k: float = 0
    gain: float = 0
    """The share by which the camera overstates a surface's distance from the air's temperature."""

    @classmethod
    def of(cls, config: StationConfig) -> "InstrumentErrors":
        camera, plate, air, humidity, gain, reflected = np.random.default_rng(config.simulator.seed).normal(size=6)
        camera_k = float(camera * config.thermal.uncertainty_k)
        if not config.simulator.imperfect_sensors:
            return cls(camera_k)
        return cls(
            camera_k,
            plate_k=float(plate * (config.plate or Plate()).uncertainty_k),
            air_k=float(air * config.weather.air_temp_uncertainty_k),
            humidity_pct=float(humidity * config.weather.humidity_uncertainty_pct),
            reflected_k=float(reflected * REFLECTED_SD_K),
            gain=float(gain * CAMERA_GAIN_SD),
        )


class SimulatedWeather:
    notice = None

    def __init__(self, config: StationConfig) -> None:
        self._config = config
        # Drawing errors loads numpy's generators, which take memory that a station with perfect sensors can spare.
        self._errors = InstrumentErrors.of(config) if config.simulator.imperfect_sensors else InstrumentErrors(0)

    def at(self, time: datetime | None) -> Weather:
        time = time or datetime.now(timezone.utc)
        truth = true_weather(simulated_hour(self._config, time), time)
        return replace(
            truth,
            air_temp_c=truth.air_temp_c + self._errors.air_k,
            humidity_pct=float(np.clip(truth.humidity_pct + self._errors.humidity_pct, 1, 100)),
        )

    def close(self) -> None:
        """Nothing is held open."""
