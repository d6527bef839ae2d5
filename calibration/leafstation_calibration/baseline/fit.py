"""Fit a non-water-stressed baseline."""

from typing import Literal

import numpy as np

from leafstation.physics.idso import MIDDAY_SOLAR_HOURS, Baseline, Line
from leafstation.physics.line_fit import robust_line, robust_sd
from leafstation.support.arrays import Array
from leafstation.support.errors import InputError
from leafstation.verdicts.sampling import MIN_LESSON_VPD_KPA
from leafstation_calibration.baseline.observations import Observations, Record

MIN_VPD_SPAN_KPA = 1.0
MIN_OBSERVATIONS = 12
MIN_OBSERVATIONS_PER_HOUR = 20
MIN_DAYS_PER_HOUR = 5
MIN_HOURLY_GAIN = 0.05
"""Hourly lines are kept only if they cut the scatter by this share."""
HOURLY_GAIN_SIGMAS = 3
VPD_MARGIN_KPA = 0.3
MIN_SCATTER_K = 0.2
FLATTEST_SLOPE_K_KPA = -0.05
STEEPEST_SLOPE_K_KPA = -10
MAX_INTERCEPT_K = 30


def fit_baseline(record: Record, upper_k: float | None) -> tuple[Baseline, Observations]:
    """Returns the baseline and the observations behind it. Without `upper_k`, VPG gives the upper limit.

    True temperatures are used if there are enough of them. Otherwise the line is for what the camera reads bare,
    because a line through both kinds would hold part of the camera's offset.
    """
    camera: Literal["corrected", "bare"] = "corrected"
    used = record.observations.in_true_temperatures()
    if _shortfall(used):
        camera = "bare"
        used = record.observations.as_the_camera_read()
    shortfall = _shortfall(used)
    if shortfall:
        problem, remedy = shortfall
        raise InputError(f"{record.source}: {problem}; {record.left_out.explained(len(used), otherwise=remedy)}")

    lines = [_line_through(used, upper_k)]
    if not _is_plausible(lines[0]):
        raise InputError(f"{record.source}: {_why_implausible(lines[0])}")
    hourly = _hourly_lines(used, upper_k) if record.hours_are_solar else []
    if hourly and _is_clearly_closer(used, hourly, lines):
        lines = hourly
    low_kpa, high_kpa = np.percentile(used.vpd_kpa, (1, 99))
    baseline = Baseline(
        tuple(lines),
        source=f"fitted to {len(used)} observations over {_day_count(used)} days, from {record.source}",
        leaves=record.leaves,
        vpd_range_kpa=(
            round(max(MIN_LESSON_VPD_KPA, low_kpa - VPD_MARGIN_KPA), 2),
            round(high_kpa + VPD_MARGIN_KPA, 2),
        ),
        lower_sd_k=round(max(MIN_SCATTER_K, robust_sd(_misses_k(used, lines))), 2),
        camera=camera,
    )
    return baseline, used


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


def _day_count(observations: Observations) -> int:
    return len(np.unique(observations.day))


def _vpd_span_kpa(observations: Observations) -> float:
    return float(np.ptp(np.percentile(observations.vpd_kpa, (5, 95))))


def _line_through(observations: Observations, upper_k: float | None, solar_hour: float | None = None) -> Line:
    intercept_k, slope_k_kpa = robust_line(observations.vpd_kpa, observations.above_air_k)
    return Line(round(intercept_k, 3), round(slope_k_kpa, 3), upper_k, solar_hour=solar_hour)


def _is_plausible(line: Line) -> bool:
    return STEEPEST_SLOPE_K_KPA < line.slope_k_kpa < FLATTEST_SLOPE_K_KPA and abs(line.intercept_k) < MAX_INTERCEPT_K


def _why_implausible(line: Line) -> str:
    if line.slope_k_kpa >= FLATTEST_SLOPE_K_KPA:
        return (
            f"the leaves do not cool as the air dries (slope {line.slope_k_kpa:+.2f} K/kPa); "
            "use only days when the tree was well watered"
        )
    return f"no leaves follow '{equation(line)}'; check which columns were read, and their units"


def equation(line: Line) -> str:
    hour = "" if line.solar_hour is None else f"{line.solar_hour:g} h: "
    return f"{hour}leaf - air = {line.intercept_k:.2f} - {-line.slope_k_kpa:.2f} × VPD"


def _misses_k(observations: Observations, lines: list[Line]) -> Array:
    hours = [line.solar_hour or 0 for line in lines]
    intercept_k = np.interp(observations.hour, hours, [line.intercept_k for line in lines])
    slope_k_kpa = np.interp(observations.hour, hours, [line.slope_k_kpa for line in lines])
    return np.asarray(observations.above_air_k - intercept_k - slope_k_kpa * observations.vpd_kpa)


def _is_clearly_closer(observations: Observations, hourly: list[Line], single: list[Line]) -> bool:
    """More lines always fit a little better, so the misses must shrink by more than chance would shrink them."""
    single_k, hourly_k = (np.abs(_misses_k(observations, lines)) for lines in (single, hourly))
    gains_k = single_k - hourly_k
    is_beyond_chance = gains_k.mean() > HOURLY_GAIN_SIGMAS * gains_k.std() / np.sqrt(len(gains_k))
    return bool(is_beyond_chance and np.median(hourly_k) < (1 - MIN_HOURLY_GAIN) * np.median(single_k))


def _hourly_lines(observations: Observations, upper_k: float | None) -> list[Line]:
    """Empty unless every hour of the window has enough to stand on."""
    lines = []
    for hour in np.arange(*MIDDAY_SOLAR_HOURS) + 0.5:
        part = observations.where(np.abs(observations.hour - hour) <= 0.5)
        if len(part) < MIN_OBSERVATIONS_PER_HOUR or _day_count(part) < MIN_DAYS_PER_HOUR or _shortfall(part):
            return []
        lines.append(_line_through(part, upper_k, float(hour)))
    return lines if all(map(_is_plausible, lines)) else []
