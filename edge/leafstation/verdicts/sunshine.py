"""The sunshine of a station without a sensor for it, by its photos' exposure. The brightest recent days were clear."""

import math
from collections.abc import Sequence

from leafstation.measuring.balance.days import CLEAR_NOON_W_M2, is_midday
from leafstation.measuring.validity import MIN_CLEARNESS, SUNNY_EV100
from leafstation.records.tree_day import Hour
from leafstation.verdicts.season import Day, remembered

DAYS_COMPARED = 21
FEWEST_DAYS = 4


def with_sunshine_by_exposure(day: Day, hours: Sequence[Hour]) -> list[Hour]:
    """Until there are days to compare with, each hour keeps the clearness that its own pictures gave it."""
    brightnesses = [_brightness(hour) if hour.irradiance_w_m2 is None else None for hour in hours]
    clear = _clear_brightness(day) if any(brightnesses) else None
    return [
        hour._replace(clearness=min(max(brightness / clear, MIN_CLEARNESS), 1)) if clear and brightness else hour
        for hour, brightness in zip(hours, brightnesses, strict=True)
    ]


def _brightness(hour: Hour) -> float | None:
    """The scene's light for each W/m² that a clear sky would give."""
    if hour.exposure_ev100 is None or not hour.clear_sky_w_m2:
        return None
    return math.pow(2, hour.exposure_ev100) / hour.clear_sky_w_m2


@remembered
def _brightest_hour(day: Day) -> float:
    return max((_brightness(hour) or 0 for hour in day.station_hours() if is_midday(hour.solar_hour)), default=0)


@remembered
def _clear_brightness(day: Day) -> float | None:
    """The upper quartile of the days, since bright clouds can beat a clear sky. Weeks of overcast do not lower it."""
    days = sorted(filter(None, map(_brightest_hour, day.last_days(DAYS_COMPARED))))
    if len(days) < FEWEST_DAYS:
        return None
    return max(days[3 * (len(days) - 1) // 4], math.pow(2, SUNNY_EV100 - 0.5) / CLEAR_NOON_W_M2)
