"""When an index counts, and why not."""

from dataclasses import dataclass, field

from leafstation.physics.air import Weather, saturation_vapour_pressure_kpa
from leafstation.physics.stress import Stress
from leafstation.records.reasons import Quality, Reason, quality_of

MIN_IRRADIANCE_W_M2 = 600
MAX_CLOUD_COVER = 0.3
SUNNY_EV100 = 13
OVERCAST_EV100 = 11.5
MIN_CLEARNESS = 0.05
WIND_RANGE_M_S = (0.5, 5.0)
MAX_GOOD_UNCERTAINTY = 0.25
MAX_SIGMAS_OFF_SCALE = 4
"""An index further than this outside 0 to 1 is a broken sensor or the wrong baseline, not a tree."""
ALWAYS_ALLOWED_OFF_SCALE = 0.5
NEVER_ALLOWED_OFF_SCALE = 2.5
ALWAYS_ALLOWED_ABOVE_K = 5
"""A flat baseline puts its upper limit only a kelvin or two above the lower, and a dry tree goes well past that."""


@dataclass
class Checks:
    """What the checks of one reading have found, and which of them had no input."""

    reasons: list[Reason] = field(default_factory=list)
    skipped: list[str] = field(default_factory=list)
    spoilt_by: frozenset[Reason] = frozenset()
    """The suspect inputs that the method cannot do without."""
    is_vague: bool = False

    def check(self, name: str, failed: bool | None, reason: Reason) -> None:
        """`failed` is None when the check had no input."""
        if failed is None:
            if name not in self.skipped:
                self.skipped.append(name)
        elif failed:
            self.reasons.append(reason)

    @property
    def quality(self) -> Quality:
        if not self.spoilt_by.isdisjoint(self.reasons):
            return "invalid"
        quality = quality_of(self.reasons)
        return "indicative" if quality == "good" and self.is_vague else quality


def clearness_of(cloud_cover: float | None, exposure_ev100: float | None) -> float | None:
    """The share of a clear sky's sunshine that the pictures show, by the sky in view and the photo's exposure.

    Cloud cover N lets 1 - 0.75·N^3.4 through (Kasten and Czeplak 1980). Each step of exposure is half the light.
    """
    shares = []
    if cloud_cover is not None:
        shares.append(1 - 0.75 * cloud_cover**3.4)
    if exposure_ev100 is not None:
        shares.append(max(2 ** min(exposure_ev100 - SUNNY_EV100, 0), MIN_CLEARNESS))
    return min(shares, default=None)


def is_cloudy(weather: Weather | None, cloud_cover: float | None, exposure_ev100: float | None) -> bool | None:
    """Whether the sun is hidden, by the best witness: a sunshine sensor, the sky in view, or the exposure."""
    if weather and weather.irradiance_w_m2 is not None:
        lowest = weather.lowest_recent_irradiance_w_m2
        return min(weather.irradiance_w_m2, weather.irradiance_w_m2 if lowest is None else lowest) < MIN_IRRADIANCE_W_M2
    if cloud_cover is not None:
        return cloud_cover > MAX_CLOUD_COVER
    if exposure_ev100 is not None and not OVERCAST_EV100 <= exposure_ev100 < SUNNY_EV100:
        return exposure_ev100 < OVERCAST_EV100
    return None


def _outside(value: float | None, low: float = float("-inf"), high: float = float("inf")) -> bool | None:
    return None if value is None else not low <= value <= high


def check_conditions(
    checks: Checks,
    weather: Weather | None,
    cloudy: bool | None,
    solar_hour: float | None,
    solar_hours: tuple[float, float],
    vpd_range_kpa: tuple[float, float],
) -> None:
    vpd_kpa, wind_m_s = (weather.vpd_kpa, weather.wind_m_s) if weather else (None, None)
    checks.check("solar_window", _outside(solar_hour, *solar_hours), Reason.OUTSIDE_SOLAR_WINDOW)
    checks.check("vpd", _outside(vpd_kpa, low=vpd_range_kpa[0]), Reason.LOW_VPD)
    checks.check("vpd", _outside(vpd_kpa, high=vpd_range_kpa[1]), Reason.HIGH_VPD)
    checks.check("cloud", cloudy, Reason.CLOUD)
    checks.check("wind", _outside(wind_m_s, low=WIND_RANGE_M_S[0]), Reason.CALM)
    checks.check("wind", _outside(wind_m_s, high=WIND_RANGE_M_S[1]), Reason.WINDY)


def check_wetness(checks: Checks, weather: Weather | None, leaf_c: float | None) -> None:
    wet = weather.recently_wet if weather else None
    if weather and leaf_c is not None and saturation_vapour_pressure_kpa(leaf_c) <= weather.vapour_kpa:
        wet = True
    checks.check("wet_leaves", wet, Reason.WET_LEAVES)


def check_index(checks: Checks, stress: Stress, min_span_k: float, cloudy: bool | None) -> None:
    span_k = stress.upper_limit_c - stress.lower_limit_c
    if span_k < min_span_k and checks.quality != "invalid":
        checks.reasons.append(Reason.LOW_VPD)
    elif checks.quality != "invalid" and not _is_plausible(stress, span_k):
        checks.reasons.append(Reason.IMPLAUSIBLE_INDEX)
    if checks.quality != "invalid":
        checks.is_vague = stress.uncertainty > MAX_GOOD_UNCERTAINTY
        if cloudy is None:
            checks.reasons.append(Reason.SUNSHINE_UNKNOWN)


def _is_plausible(stress: Stress, span_k: float) -> bool:
    allowed = min(max(MAX_SIGMAS_OFF_SCALE * stress.uncertainty, ALWAYS_ALLOWED_OFF_SCALE), NEVER_ALLOWED_OFF_SCALE)
    return -allowed <= stress.cwsi <= 1 + max(allowed, ALWAYS_ALLOWED_ABOVE_K / span_k)
