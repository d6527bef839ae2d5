"""Empirical baselines (Idso et al. 1981): leaf minus air temperature as a line in VPD."""

import math
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from leafstation.physics.air import saturation_vapour_pressure_kpa, vpd_kpa
from leafstation.support.arrays import Array

Leaves = Literal["sunlit", "all"]
Limits = tuple[float, float]
"""The lower and the upper limit."""

MIDDAY_SOLAR_HOURS = (11.0, 15.0)
NOON = 12
MIN_VPD_KPA = 1.5
TYPICAL_INTERCEPT_K = 2.5
"""Within the 0.8 to 3.4 K of the published midday lines. It stands in where a camera's offset hides the true one."""
OFFSET_DRIFT_K = 1.0
"""Assumed: an uncooled camera wanders with sun and wind on its housing, which a stored offset cannot follow."""
OUT_OF_SEASON_SD_K = 1.5
"""Assumed, from a vine's lines in other growth stages, which lie up to a quarter of the scale away."""


@dataclass(frozen=True)
class Line:
    """The lower limit, for a well-watered tree, with the upper limit that belongs to it."""

    intercept_k: float
    slope_k_kpa: float
    upper_intercept_k: float | None = None
    """None takes the upper limit from the vapour pressure gradient."""
    upper_slope_k_kpa: float = 0.0
    solar_hour: float | None = None

    @classmethod
    def through(cls, deficit_kpa: Array, lower_k: Array, upper_k: Array) -> "Line":
        """The straight lines that are closest to limits which were worked out in another way."""
        (slope, upper_slope), (intercept_k, upper_intercept_k) = np.polyfit(deficit_kpa, np.c_[lower_k, upper_k], 1)
        return cls(*(round(float(value), 3) for value in (intercept_k, slope, upper_intercept_k, upper_slope)))

    def limits_k(self, air_c: float, humidity_pct: float) -> Limits:
        """Leaf minus air temperature of a well-watered and of a non-transpiring tree, in kelvin.

        lower = a + b·D, and upper = a + b·(es(T) - es(T + a)) unless the line has its own, with the VPD D and the
        saturation vapour pressure es in kPa (Idso et al. 1981).
        """
        deficit_kpa = vpd_kpa(air_c, humidity_pct)
        lower_k = self.intercept_k + self.slope_k_kpa * deficit_kpa
        if self.upper_intercept_k is not None:
            return lower_k, self.upper_intercept_k + self.upper_slope_k_kpa * deficit_kpa
        gradient_kpa = saturation_vapour_pressure_kpa(air_c) - saturation_vapour_pressure_kpa(air_c + self.intercept_k)
        return lower_k, self.intercept_k + self.slope_k_kpa * gradient_kpa


@dataclass(frozen=True)
class Baseline:
    """One line, a line for each hour, or several lines for one hour whose spread is uncertainty."""

    lines: tuple[Line, ...]
    source: str = "local"
    leaves: Leaves = "sunlit"
    solar_hours: tuple[float, float] = MIDDAY_SOLAR_HOURS
    vpd_range_kpa: tuple[float, float] = (MIN_VPD_KPA, 10.0)
    lower_sd_k: float = 0.5
    """How far a well-watered tree lies from the line. Assumed for published lines, which state none."""
    upper_sd_k: float = 1.0
    span_sd_share: float = 0.0
    """A further doubt about the upper limit, as a share of the distance between the limits."""
    camera: Literal["corrected", "bare"] = "corrected"
    """Whether the lines are in true temperatures, or in what one camera read without any correction."""
    camera_drift_k: float = OFFSET_DRIFT_K
    """For a bare camera, how far its offset may have moved since the fit."""
    northern_months: tuple[int, int] = (1, 12)
    """The first and last month of the growth stages that the lines were fitted in."""

    def in_month(self, northern_month: int | None) -> "Baseline":
        """The same baseline, with a less certain lower limit outside its months."""
        first, last = self.northern_months
        if northern_month is None or first <= northern_month <= last:
            return self
        return replace(self, lower_sd_k=math.hypot(self.lower_sd_k, OUT_OF_SEASON_SD_K))

    def limits_k(self, air_c: float, humidity_pct: float, solar_hour: float | None) -> Limits:
        """The lines' limits in kelvin above the air: interpolated by the hour if each has one, and else their mean."""
        if len(self.lines) == 1:
            return self.lines[0].limits_k(air_c, humidity_pct)
        by_hour = {line.solar_hour: line for line in self.lines if line.solar_hour is not None}
        if len(by_hour) < len(self.lines):
            lowers_k, uppers_k = zip(*(line.limits_k(air_c, humidity_pct) for line in self.lines), strict=True)
            return sum(lowers_k) / len(lowers_k), sum(uppers_k) / len(uppers_k)
        if solar_hour is None:
            solar_hour = min(by_hour, key=lambda hour: abs(hour - NOON))
        before = max((hour for hour in by_hour if hour <= solar_hour), default=min(by_hour))
        after = min((hour for hour in by_hour if hour >= solar_hour), default=max(by_hour))
        share = (solar_hour - before) / (after - before) if after > before else 0
        early_k = by_hour[before].limits_k(air_c, humidity_pct)
        late_k = by_hour[after].limits_k(air_c, humidity_pct)
        return early_k[0] + share * (late_k[0] - early_k[0]), early_k[1] + share * (late_k[1] - early_k[1])

    def limit_sds_k(self, air_c: float, humidity_pct: float, solar_hour: float | None) -> Limits:
        """Each limit's stated scatter in kelvin, with the lines' disagreement where the hour cannot choose one."""
        lower_k, upper_k = self.limits_k(air_c, humidity_pct, solar_hour)
        lower_sd_k = self.lower_sd_k
        upper_sd_k = math.hypot(self.upper_sd_k, self.span_sd_share * (upper_k - lower_k))
        if len(self.lines) > 1 and (solar_hour is None or any(line.solar_hour is None for line in self.lines)):
            lowers_k, uppers_k = zip(*(line.limits_k(air_c, humidity_pct) for line in self.lines), strict=True)
            return math.hypot(lower_sd_k, _sample_sd(lowers_k)), math.hypot(upper_sd_k, _sample_sd(uppers_k))
        return lower_sd_k, upper_sd_k

    @property
    def mean_intercept_k(self) -> float:
        return sum(line.intercept_k for line in self.lines) / len(self.lines)

    def raised_by(self, kelvin: float) -> "Baseline":
        """The same baseline with each lower limit moved. An upper limit of its own is in true temperature and stays."""
        return replace(self, lines=tuple(replace(line, intercept_k=line.intercept_k + kelvin) for line in self.lines))


def _sample_sd(values: tuple[float, ...]) -> float:
    mean = sum(values) / len(values)
    return math.sqrt(sum((value - mean) ** 2 for value in values) / (len(values) - 1))
