"""The simulator as a station's config sets it up: its weather, its calibration and its trees."""

from dataclasses import replace
from datetime import datetime, timezone

import numpy as np

from leafstation.measuring.balance.days import MAX_DAWN_SUNSHINE_W_M2, ModelDay
from leafstation.measuring.balance.fitting import usual_limits_k
from leafstation.measuring.balance.priors import prior_for
from leafstation.measuring.index import conditions_for
from leafstation.measuring.methods import METHODS
from leafstation.measuring.situation import LeafTemperature, Situation, Sun
from leafstation.measuring.validity import MIN_IRRADIANCE_W_M2
from leafstation.physics.air import Weather
from leafstation.physics.radiometry import REFLECTED_SD_K
from leafstation.records.reasons import Reason
from leafstation.records.tree_day import Hour
from leafstation.settings.calibration import Calibration
from leafstation.settings.config import WHOLE_VIEW, Plate, StationConfig
from leafstation.settings.site import Site, load_site
from leafstation.simulation import rig
from leafstation.simulation.climate import InstrumentErrors, SimulatedSun, eddy_at, true_weather
from leafstation.simulation.planting import EDDIES, DayOfLimits, Limits, Planting

CAMERA_GAIN_SD = 0.03
EVERY_QUARTER_HOUR = np.linspace(0, 24, 97).tolist()


def sun_of(config: StationConfig) -> SimulatedSun:
    hour = config.simulator.solar_hour
    return SimulatedSun(config.station.longitude, None if hour == "clock" else hour)


def error_sds_of(config: StationConfig) -> InstrumentErrors:
    if not config.simulator.imperfect_sensors:
        return InstrumentErrors(config.thermal.uncertainty_k)
    return InstrumentErrors(
        config.thermal.uncertainty_k,
        plate_k=(config.plate or Plate()).uncertainty_k,
        air_k=config.weather.air_temp_uncertainty_k,
        humidity_pct=config.weather.humidity_uncertainty_pct,
        gain=CAMERA_GAIN_SD,
        reflected_k=REFLECTED_SD_K,
    )


class SimulatedWeather:
    notice = None

    def __init__(self, config: StationConfig) -> None:
        self._sun = sun_of(config)
        self._errors = InstrumentErrors(0)
        if config.simulator.imperfect_sensors:  # Drawing loads numpy's generators, which the others can spare.
            self._errors = error_sds_of(config).drawn(config.simulator.seed)

    def at(self, time: datetime | None) -> Weather:
        time = time or datetime.now(timezone.utc)
        truth = true_weather(self._sun.hour_at(time), eddy_at(time))
        return replace(
            truth,
            air_temp_c=truth.air_temp_c + self._errors.air_k,
            humidity_pct=float(np.clip(truth.humidity_pct + self._errors.humidity_pct, 1, 100)),
        )

    def close(self) -> None:
        """Nothing is held open."""


def rig_calibration() -> Calibration:
    return Calibration.of(rig.HOMOGRAPHY, rig.VISIBLE_SIZE, rig.THERMAL_SIZE, error_px=0)


def with_rig(site: Site) -> Site:
    """The simulated station comes calibrated, with its plate drawn. What the user has set or drawn is kept."""
    settings = site.settings
    plate = settings.plate or Plate()
    if settings.simulator.plate and not plate.polygon:
        settings = settings.model_copy(update={"plate": plate.model_copy(update={"polygon": rig.PLATE_POLYGON})})
    return replace(site, settings=settings, alignment=site.alignment or rig_calibration())


def planting_of(config: StationConfig) -> Planting:
    site = load_site(config)
    sun = sun_of(config)
    hours = EVERY_QUARTER_HOUR if sun.stands_at_hour is None else [sun.stands_at_hour]
    return Planting(
        seed=config.simulator.seed,
        sun=sun,
        cwsi=config.simulator.cwsi,
        row_cwsi=config.simulator.row_cwsi,
        outlines={region.name: np.array(region.polygon) for region in site.settings.regions},
        reference_trees=site.reference_trees,
        limits=DayOfLimits(hours, np.array([[_limits(site, hour, eddy) for eddy in EDDIES] for hour in hours])),
        limits_are_of_sunlit_leaves=conditions_for(site, WHOLE_VIEW).leaves == "sunlit",
        has_plate=config.simulator.plate,
        window_transmission=config.thermal.window_transmission,
        frames_per_capture=config.camera.frames,
        error_sds=error_sds_of(config),
    )


def _limits(site: Site, hour: float, eddy: float) -> Limits:
    """A method's limits hold only in the sunshine in which its readings count. Towards dawn the balance takes over."""
    weather = true_weather(hour, eddy)
    by_balance = _limits_by_balance(site, weather, hour)
    by_method = _limits_by_method(site, weather, hour, by_balance)
    method_share = np.interp(weather.irradiance_w_m2 or 0, (MAX_DAWN_SUNSHINE_W_M2, MIN_IRRADIANCE_W_M2), (0, 1))
    return Limits(*(method_share * np.array(by_method) + (1 - method_share) * np.array(by_balance)))


def _limits_by_balance(site: Site, weather: Weather, hour: float) -> Limits:
    """Of the tree that the model expects for this crop."""
    air_c = weather.air_temp_c
    now = Hour(hour, 1, air_c, air_c, air_c, weather.humidity_pct, weather.wind_m_s, weather.irradiance_w_m2)
    (watered_k,), (closed_k,) = usual_limits_k(prior_for(site), ModelDay([now._replace(correction_k=0)]))
    return Limits(watered_k, closed_k, dry_k=closed_k)


def _limits_by_method(site: Site, weather: Weather, hour: float, by_balance: Limits) -> Limits:
    """On the scale of the station's own method."""
    if site.method == "references":
        return by_balance._replace(lower_k=-rig.WET_BELOW_AIR_K)
    method = METHODS[site.method or "energy-balance"]
    has_a_line = site.method in ("idso", "idso-local") and site.baseline
    if not method.index or not (has_a_line or site.settings.crop.method in ("jackson", "jones")):
        return by_balance
    air_c = weather.air_temp_c
    leaves = LeafTemperature(air_c, air_c, 0, 0)
    index = method.index(air_c, leaves, Situation(site, weather, Sun(hour), False), site.baseline)
    assert not isinstance(index, Reason)
    upper_c = max(index.upper_limit_c, index.lower_limit_c)
    return by_balance._replace(lower_k=index.lower_limit_c - air_c, upper_k=upper_c - air_c)
