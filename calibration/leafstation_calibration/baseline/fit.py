"""Fit the station's model of the tree to well-watered days, and write it down as a line."""

import math
from collections import defaultdict
from dataclasses import replace

import numpy as np

from leafstation.measuring.balance.days import ModelDay
from leafstation.measuring.balance.fitting import learn
from leafstation.measuring.balance.priors import line_of, prior_for
from leafstation.physics.idso import Baseline, Line
from leafstation.physics.line_fit import robust_line, robust_sd
from leafstation.records.tree_day import Hour
from leafstation.settings.config import Settings
from leafstation.settings.site import Site
from leafstation.support.errors import InputError
from leafstation.verdicts.rows import medians_of
from leafstation_calibration.baseline.observations import MIN_LESSON_VPD_KPA, Observations, Record

MIN_VPD_SPAN_KPA = 1.0
MIN_OBSERVATIONS = 12
VPD_MARGIN_KPA = 0.3
MIN_SCATTER_K = 0.2
OUTLIER_SIGMAS = 3
MAX_SCATTER_K = 3
"""Leaves that lie further than this from the model are not those of a well-watered tree."""
FLATTEST_SLOPE_K_KPA = -0.05


def fit_baseline(record: Record, settings: Settings, upper_k: float | None) -> tuple[Baseline, Observations]:
    """Returns the baseline and the observations behind it. Without `upper_k`, the model gives the upper limit.

    True temperatures are used if there are enough of them. Otherwise the line is for what the camera reads bare,
    because a line through both kinds would hold part of the camera's offset.
    """
    used = record.observations.in_true_temperatures()
    is_bare = _shortfall(used) is not None
    if is_bare:
        used = record.observations.as_the_camera_read()
    shortfall = _shortfall(used)
    if shortfall:
        problem, remedy = shortfall
        raise InputError(f"{record.source}: {problem}; {record.left_out.explained(len(used), otherwise=remedy)}")
    intercept_k, slope_k_kpa = robust_line(used.vpd_kpa, used.above_air_k)
    if slope_k_kpa >= FLATTEST_SLOPE_K_KPA:
        raise InputError(
            f"{record.source}: the leaves do not cool as the air dries (slope {slope_k_kpa:+.2f} K/kPa); "
            "use only days when the tree was well watered"
        )

    # A passing cloud or a sprinkler cools single readings by several kelvin.
    from_trend_k = used.above_air_k - intercept_k - slope_k_kpa * used.vpd_kpa
    is_usual = np.abs(from_trend_k) <= OUTLIER_SIGMAS * max(robust_sd(from_trend_k), MIN_SCATTER_K)
    days = _model_days(used.where(is_usual), is_bare)
    model = learn(prior_for(Site(settings.without_method())), days, [0] * len(days))
    source = f"fitted to {len(used)} observations over {len(days)} days, from {record.source}"
    baseline = line_of(model, is_bare, source, [hour for day in days for hour in day.midday])
    (line,) = baseline.lines
    misses_k = used.above_air_k - line.intercept_k - line.slope_k_kpa * used.vpd_kpa
    scatter_k = math.hypot(robust_sd(misses_k), float(np.median(misses_k)))
    if not scatter_k < MAX_SCATTER_K or line.slope_k_kpa >= FLATTEST_SLOPE_K_KPA:
        raise InputError(
            f"{record.source}: no watered leaves behave like these; check which columns were read, and their units"
        )
    if upper_k is not None:
        line = replace(line, upper_intercept_k=upper_k, upper_slope_k_kpa=0)
    low_kpa, high_kpa = np.percentile(used.vpd_kpa, (1, 99))
    vpd_range_kpa = round(max(MIN_LESSON_VPD_KPA, low_kpa - VPD_MARGIN_KPA), 2), round(high_kpa + VPD_MARGIN_KPA, 2)
    scatter_k = round(max(MIN_SCATTER_K, scatter_k), 2)
    return replace(
        baseline, lines=(line,), leaves=record.leaves, vpd_range_kpa=vpd_range_kpa, lower_sd_k=scatter_k
    ), used


def _model_days(seen: Observations, is_bare: bool) -> list[ModelDay]:
    by_day_and_hour: dict[float, dict[int, list[Hour]]] = defaultdict(lambda: defaultdict(list))
    columns = seen.day, seen.hour, seen.leaf_c, seen.air_c, seen.humidity_pct, seen.wind_m_s, seen.irradiance_w_m2
    for day, solar_hour, leaf_c, *weather in np.column_stack(columns).tolist():
        air_c, humidity_pct, wind_m_s, irradiance_w_m2 = (None if math.isnan(value) else value for value in weather)
        hour = Hour(solar_hour, 1, leaf_c, leaf_c, air_c, humidity_pct, wind_m_s, irradiance_w_m2)
        by_day_and_hour[day][int(solar_hour)].append(hour._replace(correction_k=None if is_bare else 0))
    return [ModelDay([medians_of(readings) for readings in hours.values()]) for hours in by_day_and_hour.values()]


def _shortfall(observations: Observations) -> tuple[str, str] | None:
    """Why these are too few for a line, and what would mend that if little was left out."""
    if len(observations) < MIN_OBSERVATIONS:
        return (
            f"only {len(observations)} observations can be used, and a line needs {MIN_OBSERVATIONS}",
            "add more days",
        )
    span_kpa = _vpd_span_kpa(observations)
    if span_kpa < MIN_VPD_SPAN_KPA:
        problem = f"VPD spans only {span_kpa:.1f} kPa, and a line needs {MIN_VPD_SPAN_KPA:g}"
        return problem, "add both mild and hot, dry days"
    return None


def _vpd_span_kpa(observations: Observations) -> float:
    return float(np.ptp(np.percentile(observations.vpd_kpa, (5, 95))))


def equation(line: Line) -> str:
    return f"leaf - air = {line.intercept_k:.2f} - {-line.slope_k_kpa:.2f} × VPD"
