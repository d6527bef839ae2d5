"""What the model believes of a tree before it has seen it: from the crop, and from any line that holds for it."""

import math
from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from leafstation.measuring.balance.days import CLEAR_NOON_W_M2, STIRRING_M_S, ModelDay
from leafstation.measuring.balance.fitting import learn, usual_limits_k
from leafstation.measuring.correction import bare_camera_sd_k
from leafstation.physics import air, stress
from leafstation.physics.crops import FOLIAGE
from leafstation.physics.estimation import Belief
from leafstation.physics.idso import TYPICAL_INTERCEPT_K, Baseline, Line
from leafstation.physics.stress import Atmosphere, Estimate
from leafstation.physics.tree_model import USUAL_WIND_M_S, TreeModel, Unknowns
from leafstation.records.tree_day import Hour
from leafstation.settings.config import Plate
from leafstation.settings.site import Site

NO_LASTING_PART_SD = 1e-3
DAWN_SD_SHARE = 0.8
"""Assumed: of a bare camera's uncertainty, how much its offset differs between dawn and midday."""
LINE_WEATHER = ((24, 50), (30, 35), (35, 25))
"""The air temperatures and humidities at which a line is read: VPDs of 1.5, 2.8 and 4.2 kPa."""
LINE_SOLAR_HOUR = 12.5
LINE_READINGS = 100
LINE_SD_K = 0.5
ASSUMED_HEIGHT_M = 3
OF_THE_TREE = ("conductance", "closing", "coupling")


def prior_for(site: Site) -> TreeModel:
    settings = site.settings
    foliage = FOLIAGE[settings.crop.name or "other"]
    camera_sd_k = bare_camera_sd_k(site)
    assumed = {
        "conductance": (math.log(foliage.conductance_m_s), foliage.log_sd),
        "closing": (foliage.closing, 0.15),
        "coupling": (foliage.coupling, 0.2),
        "humidity": (0, settings.weather.humidity_uncertainty_pct / 40),
        "air_k": (0, settings.weather.air_temp_uncertainty_k),
        "camera_k": (site.camera_offset.offset_k if site.camera_offset else 0, camera_sd_k),
        "correction_k": (0, 0.2),
        "thermometer_k": (0, (settings.plate or Plate()).uncertainty_k),
        "dawn_k": (0, math.hypot(0.7, DAWN_SD_SHARE * camera_sd_k)),
        "plate_k": (1.2, 1),
        "own_level": (0, 0.12 if site.reference_trees else 0),
        "dry": (0, 0.25),
        "wet": (0, 0.7),
    }
    estimates = tuple(assumed.get(name, (0, 0)) for name in Unknowns._fields)
    pressure_kpa = air.pressure_at_kpa(settings.station.elevation_m)
    own_line = site.local_baseline or _jackson_line(site)
    prior = _prior(estimates, pressure_kpa, camera_sd_k, own_line or site.baseline)
    return prior if own_line else prior._replace(untaught_sd_k=foliage.untaught_sd_k)


def goes_by_all_leaves(site: Site) -> bool:
    """Whether the prior is a line for all leaves, which are cooler than the sunlit ones."""
    return site.local_baseline is not None and site.local_baseline.leaves == "all"


@lru_cache(maxsize=8)
def _prior(
    estimates: Sequence[tuple[float, float]], pressure_kpa: float, camera_sd_k: float, line: Baseline | None
) -> TreeModel:
    mean, sd = np.array(estimates).T
    model = TreeModel(Belief(mean, np.diag(np.maximum(sd, NO_LASTING_PART_SD) ** 2)), pressure_kpa, camera_sd_k)
    return _taught_by(line, model) if line else model


def line_of(model: TreeModel, is_bare: bool, source: str, hours: Sequence[Hour] = ()) -> Baseline:
    """The model as the straight lines that are closest to it in these hours' weather, or else on clear middays."""
    hours = hours or [_day_at(air_c, humidity_pct, 0, 0, is_bare).midday[0] for air_c, humidity_pct in LINE_WEATHER]
    hours = [hour._replace(correction_k=None if is_bare else 0) for hour in hours]
    deficits_kpa = np.array([air.vpd_kpa(hour.air_c or 0, hour.humidity_pct or 0) for hour in hours])
    lower_k, upper_k = usual_limits_k(model, ModelDay(hours))
    if is_bare:
        # A bare camera's lower limit is used at a typical intercept, so the upper one has to be placed by that.
        upper_k = upper_k + TYPICAL_INTERCEPT_K - Line.through(deficits_kpa, lower_k, upper_k).intercept_k
    line = Line.through(deficits_kpa, lower_k, upper_k)
    return Baseline((line,), source, lower_sd_k=LINE_SD_K * model.scatter, camera="bare" if is_bare else "corrected")


def _taught_by(line: Baseline, model: TreeModel) -> TreeModel:
    """A line is learned like days that lie on it. Other instruments saw them, so only the tree's part is kept."""
    is_bare = line.camera == "bare"
    days = []
    for air_c, humidity_pct in LINE_WEATHER:
        lower_k, upper_k = line.limits_k(air_c, humidity_pct, LINE_SOLAR_HOUR)
        days.append(_day_at(air_c, humidity_pct, lower_k, 0, is_bare))
        if not is_bare and all(one.upper_intercept_k is not None for one in line.lines):
            days.append(_day_at(air_c, humidity_pct, upper_k, 1, is_bare))
    thermometer, camera = (Unknowns._fields.index(name) for name in ("thermometer_k", "camera_k"))
    covariance = model.belief.covariance.copy()
    covariance[thermometer, thermometer] = max(line.limit_sds_k(*LINE_WEATHER[1], LINE_SOLAR_HOUR)[0], 0.1) ** 2
    taught = learn(model._replace(belief=Belief(model.belief.mean, covariance)), days, [0] * len(days)).belief

    is_kept = np.isin(Unknowns._fields, [*OF_THE_TREE, "camera_k"] if is_bare else OF_THE_TREE)
    mean = np.where(is_kept, taught.mean, model.belief.mean)
    covariance = np.where(np.outer(is_kept, is_kept), taught.covariance, model.belief.covariance)
    if is_bare:
        covariance[camera, camera] += line.camera_drift_k**2
    return model._replace(belief=Belief(mean, covariance))


def _day_at(air_c: float, humidity_pct: float, above_air_k: float, index: float, is_bare: bool) -> ModelDay:
    leaf_c = air_c + above_air_k
    wind_m_s = math.sqrt(USUAL_WIND_M_S**2 - STIRRING_M_S**2)
    hour = Hour(LINE_SOLAR_HOUR, LINE_READINGS, leaf_c, leaf_c, air_c, humidity_pct, wind_m_s, CLEAR_NOON_W_M2)
    return ModelDay([hour._replace(correction_k=None if is_bare else 0)], stress=index)


def _jackson_line(site: Site) -> Baseline | None:
    """The limits that a configured canopy resistance implies."""
    crop = site.settings.crop
    if crop.unstressed_resistance_s_m is None:
        return None
    height_m = Estimate(crop.height_m or ASSUMED_HEIGHT_M, 0)
    limits = []
    for air_c, humidity_pct in LINE_WEATHER:
        wind, sunshine = Estimate(USUAL_WIND_M_S, 0), Estimate(CLEAR_NOON_W_M2, 0)
        atmosphere = Atmosphere(Estimate(air_c, 0), Estimate(humidity_pct, 0), wind, sunshine, air.SEA_LEVEL_KPA)
        index = stress.by_jackson(Estimate(air_c, 0), atmosphere, height_m, Estimate(crop.unstressed_resistance_s_m, 0))
        limits.append((air.vpd_kpa(air_c, humidity_pct), index.lower_limit_c - air_c, index.upper_limit_c - air_c))
    return Baseline((Line.through(*np.array(limits).T),))
