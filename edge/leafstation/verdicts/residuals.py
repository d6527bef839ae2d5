"""What the sensor checks look at: numbers from one day's hours that should be much the same on every day.

Each is None if the hours cannot tell.
"""

from collections.abc import Callable, Sequence
from itertools import groupby
from operator import attrgetter
from statistics import median

from leafstation.measuring.balance.days import (
    MIDDAY_SOLAR_HOURS,
    dawn_of,
    has_weather,
    is_midday,
    midday_of,
    sunshine_w_m2,
)
from leafstation.physics.air import vpd_kpa
from leafstation.physics.tree_model import FULL_SUN_W_M2
from leafstation.records.tree_day import Hour

STUCK_HOURS = 4.5
HARMLESS_WIND_M_S = (1, 3)
"""A constant within this, as some tables have, is about what would be assumed without it."""
SATURATED_PCT = 95
BRIGHT_W_M2 = 600
SUNNY_W_M2 = 450
BRIGHT_CLOUD_GAIN = 1.15
NIGHT_W_M2 = 3
DRY_KPA = 1.5


def _moved_while_stuck_k(hours: Sequence[Hour], sensor: str, witness: str) -> float | None:
    """How far another temperature moved while a sensor kept one value for hours. Both are fields of `Hour`."""
    measured = [hour for hour in hours if getattr(hour, sensor) is not None and getattr(hour, witness) is not None]
    runs = [list(run) for _, run in groupby(measured, attrgetter(sensor))]
    long_runs = [run for run in runs if len(run) > 2 and run[-1].solar_hour - run[0].solar_hour >= STUCK_HOURS]
    witnessed_c = [[getattr(hour, witness) for hour in run] for run in long_runs]
    return max((max(values) - min(values) for values in witnessed_c), default=0) if measured else None


def air_stuck_k(hours: Sequence[Hour]) -> float | None:
    return _moved_while_stuck_k(hours, "air_c", "leaf_c")


def plate_stuck_k(hours: Sequence[Hour]) -> float | None:
    return _moved_while_stuck_k(hours, "plate_c", "air_c")


def humidity_stuck_k(hours: Sequence[Hour]) -> float | None:
    """Fog keeps the air saturated while it warms, so that alone proves nothing."""
    unsaturated = [hour for hour in hours if (hour.humidity_pct or 0) < SATURATED_PCT]
    return _moved_while_stuck_k(unsaturated, "humidity_pct", "air_c")


def bright_and_saturated_share(hours: Sequence[Hour]) -> float:
    """Of the midday's hours from the first that was seen, since a station that sleeps sees only the last ones."""
    midday = [hour for hour in hours if is_midday(hour.solar_hour)]
    bright = [hour for hour in midday if (hour.irradiance_w_m2 or 0) > BRIGHT_W_M2]
    saturated_count = sum((hour.humidity_pct or 0) >= SATURATED_PCT for hour in bright)
    if saturated_count < 2:
        return 0
    return saturated_count / (MIDDAY_SOLAR_HOURS[1] - int(midday[0].solar_hour))


def wind_is_steady(hours: Sequence[Hour]) -> float | None:
    measured = [hour for hour in hours if hour.wind_m_s is not None]
    if len(measured) <= 2 or int(measured[-1].solar_hour) + 1 - int(measured[0].solar_hour) < STUCK_HOURS:
        return None
    speeds = [hour.wind_m_s or 0 for hour in measured]
    return float(len(set(speeds)) == 1 and not HARMLESS_WIND_M_S[0] <= speeds[0] <= HARMLESS_WIND_M_S[1])


def beyond_clear_sky_w_m2(hours: Sequence[Hour]) -> float | None:
    """Weather from another time of day brings sunshine that the sun's position does not allow."""
    excesses = [
        hour.irradiance_w_m2 - BRIGHT_CLOUD_GAIN * hour.clear_sky_w_m2
        for hour in hours
        if hour.irradiance_w_m2 is not None and hour.clear_sky_w_m2 is not None
    ]
    return max(excesses, default=None)


def clear_sky_in_the_dark_w_m2(hours: Sequence[Hour]) -> float | None:
    """It also brings night while the sun is high."""
    dark = [hour for hour in hours if hour.irradiance_w_m2 is not None and hour.irradiance_w_m2 < NIGHT_W_M2]
    return max((hour.clear_sky_w_m2 or 0 for hour in dark), default=0)


def share_of_clear_sky(hours: Sequence[Hour]) -> float | None:
    """In the sunniest hour with dry air. A whole week of it is hardly ever dull, unless the sensor is dirty."""
    shares = [
        hour.irradiance_w_m2 / hour.clear_sky_w_m2
        for hour in hours
        if hour.irradiance_w_m2 is not None and hour.clear_sky_w_m2 and is_midday(hour.solar_hour) and _is_dry(hour)
    ]
    return max(shares, default=None)


def _is_dry(hour: Hour) -> bool:
    return hour.air_c is not None and hour.humidity_pct is not None and vpd_kpa(hour.air_c, hour.humidity_pct) > DRY_KPA


def _sunny_median(hours: Sequence[Hour], value_of: Callable[[Hour], float | None]) -> float | None:
    values = [value_of(hour) for hour in midday_of(hours) if sunshine_w_m2(hour) >= SUNNY_W_M2]
    known = [value for value in values if value is not None]
    return median(known) if known else None


def _plate_above_air_k(hour: Hour | None) -> float | None:
    return None if not hour or hour.plate_c is None or hour.air_c is None else hour.plate_c - hour.air_c


def dawn_gap_k(hours: Sequence[Hour]) -> float | None:
    return _plate_above_air_k(dawn_of(hours))


def midday_gap_k(hours: Sequence[Hour]) -> float | None:
    return _sunny_median(hours, _plate_above_air_k)


def sunshine_gap_k(hours: Sequence[Hour]) -> float | None:
    """What the sun adds to plate minus air."""
    midday_k, dawn_k = midday_gap_k(hours), dawn_gap_k(hours)
    return None if midday_k is None or dawn_k is None else midday_k - dawn_k


def correction_k(hours: Sequence[Hour]) -> float | None:
    return _sunny_median(hours, lambda hour: hour.correction_k)


def correction_since_dawn_k(hours: Sequence[Hour]) -> float | None:
    dawn, midday_k = dawn_of(hours), correction_k(hours)
    return None if not dawn or dawn.correction_k is None or midday_k is None else midday_k - dawn.correction_k


def dawn_above_plate_k(hours: Sequence[Hour]) -> float | None:
    dawn = dawn_of(hours)
    return None if not dawn or dawn.correction_k is None or dawn.plate_c is None else dawn.leaf_c - dawn.plate_c


def bare_dawn_above_air_k(hours: Sequence[Hour]) -> float | None:
    dawn = dawn_of(hours)
    return None if not dawn or dawn.correction_k is not None or dawn.air_c is None else dawn.leaf_c - dawn.air_c


def _dry_leaf_above_k(hour: Hour | None) -> float | None:
    """Above the plate, or else the air."""
    if not hour or hour.dry_c is None or hour.air_c is None:
        return None
    return hour.dry_c - (hour.air_c if hour.plate_c is None else hour.plate_c)


def dry_leaf_warmth_k(hours: Sequence[Hour]) -> float | None:
    """As it would be in full sun. Dawn takes a bare camera's offset out of it."""
    offset_k = _dry_leaf_above_k(dawn_of(hours)) if correction_k(hours) is None else 0

    def in_full_sun_k(hour: Hour) -> float | None:
        above_k = _dry_leaf_above_k(hour)
        if above_k is None or offset_k is None:
            return None
        return (above_k - offset_k) * FULL_SUN_W_M2 / sunshine_w_m2(hour)

    return _sunny_median(hours, in_full_sun_k)


def wet_cooling_k(hours: Sequence[Hour]) -> float | None:
    """Only without weather. With it, each reading holds the wet surface against the wet bulb."""

    def cooling_k(hour: Hour) -> float | None:
        return None if has_weather(hour) or hour.dry_c is None or hour.wet_c is None else hour.dry_c - hour.wet_c

    return _sunny_median(hours, cooling_k)
