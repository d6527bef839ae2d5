"""Weather at a moment, from samples around it."""

from collections.abc import Mapping

import numpy as np

from leafstation.physics.air import Weather
from leafstation.support.arrays import Array

MAX_GAP_S = 90 * 60
STEPS_COMPARED = 5
STEADY_SUN_S = 10 * 60
DRYING_S = 2 * 60 * 60
DEW_HUMIDITY_PCT = 98
MAX_STEADY_RAIN_MM = 1.0
MAX_STEADY_RAIN_S = 24 * 60 * 60
MIN_STEADY_RAIN_HUMIDITY_PCT = 75
"""Assumed: rain that goes on leaves the air more humid than this."""
MIN_RESET_PERIOD_S = 12 * 60 * 60

Samples = tuple[Array, Array]
"""Rising times in seconds, and their values. A NaN is a gap that nothing may bridge."""


def _value_at(samples: Samples | None, time_s: float, max_age_s: float) -> float | None:
    """Interpolated across a short gap; otherwise the last sample, while it is fresh."""
    if samples is None:
        return None
    times, values = samples
    after = int(np.searchsorted(times, time_s, side="right"))
    if after == 0:
        return None
    age_s = time_s - times[after - 1]
    if age_s > 0 and after < len(times) and times[after] - times[after - 1] <= MAX_GAP_S:
        value = float(np.interp(time_s, times[after - 1 : after + 1], values[after - 1 : after + 1]))
    else:
        value = values[after - 1] if age_s <= max_age_s else np.nan
    return None if np.isnan(value) else float(value)


def _step_s(samples: Samples | None, max_age_s: float) -> float:
    """The time between a slow source's last samples, or 0 if they come within `max_age_s`."""
    steps_s = np.diff(samples[0][-STEPS_COMPARED - 1 :]) if samples else np.empty(0)
    step_s = float(np.median(steps_s)) if len(steps_s) else 0
    return step_s if max_age_s < step_s <= MAX_GAP_S else 0


def _age_s(samples: Samples, time_s: float) -> float:
    """0 between two samples that are near enough to be interpolated."""
    times = samples[0]
    after = int(np.searchsorted(times, time_s, side="right"))
    is_between = after < len(times) and times[after] - times[after - 1] <= MAX_GAP_S
    return 0 if is_between else float(time_s - times[after - 1])


def _recent(samples: Samples | None, time_s: float, span_s: float) -> Samples:
    times, values = samples or (np.empty(0), np.empty(0))
    span = slice(np.searchsorted(times, time_s - span_s), np.searchsorted(times, time_s, side="right"))
    return times[span], values[span]


def rain_samples(gauge: Samples, humidity_pct: Array, kind: str | None) -> Samples:
    """Whether it rained before each of a gauge's samples. `kind` is "interval", "total", or None if not known.

    A value that stands still above zero is steady rain on an interval gauge, and no rain on a running total.
    Where the gauge does not show its kind, a small value that it did not climb to counts as rain for a day at most,
    and only in humid air. Dew often tips a daily total once, and it then stands still through a sunny midday.
    """
    times, values = gauge
    steps = np.diff(values, prepend=values[:1])
    falls_s = times[steps < 0]
    falls_often = np.count_nonzero(np.diff(falls_s) < MIN_RESET_PERIOD_S) > len(falls_s) / 3
    if kind == "interval" or (kind is None and falls_often and (values[steps < 0] == 0).any()):
        return times, values > 0
    if kind == "total":
        return times, steps > 0
    last_change = np.maximum.accumulate(np.where(steps != 0, np.arange(len(values)), 0))
    has_climbed = ((steps > 0) & (values > steps))[last_change]
    is_steady = (values <= MAX_STEADY_RAIN_MM) & ~has_climbed & (times - times[last_change] <= MAX_STEADY_RAIN_S)
    is_air_dry = humidity_pct < MIN_STEADY_RAIN_HUMIDITY_PCT
    return times, (values > 0) & ((steps != 0) | (is_steady & ~is_air_dry))


def with_gauge_read(series: dict[str, Samples], kind: str | None) -> dict[str, Samples]:
    """The same series, with whether it rained in place of the gauge's values."""
    if "rain" not in series or "humidity" not in series or not len(series["humidity"][0]):
        return series
    gauge = series["rain"]
    return {**series, "rain": rain_samples(gauge, np.interp(gauge[0], *series["humidity"]), kind)}


def last_wet_s(series: Mapping[str, Samples], time_s: float) -> float | None:
    """When the last sign of rain or dew came. None if leaves have had the time to dry since."""
    wet_s: list[float] = []
    for quantity in ("rain", "leaf_wetness", "humidity"):
        times, values = _recent(series.get(quantity), time_s, DRYING_S)
        wet_s.extend(times[values >= DEW_HUMIDITY_PCT if quantity == "humidity" else values > 0])
    return max(wet_s, default=None)


def _recently_wet(series: Mapping[str, Samples], time_s: float) -> bool | None:
    if last_wet_s(series, time_s) is not None:
        return True
    is_watched = any(_recent(series.get(quantity), time_s, DRYING_S)[0].size for quantity in ("rain", "leaf_wetness"))
    return False if is_watched else None


def weather_at(series: Mapping[str, Samples], time_s: float, max_age_s: float) -> Weather | None:
    """None unless both air temperature and humidity are known. The series come from `with_gauge_read`."""
    # An hourly logger is not late until its next row is. The plate corrects the camera, so its value has to be fresh.
    due_s = max_age_s + _step_s(series.get("air_temp"), max_age_s)
    air_c, humidity, wind, irradiance = (
        _value_at(series.get(name), time_s, due_s) for name in ("air_temp", "humidity", "wind", "irradiance")
    )
    if air_c is None or humidity is None:
        return None
    _, sunshine = _recent(series.get("irradiance"), time_s, STEADY_SUN_S)
    lowest = float(sunshine.min()) if sunshine.size else None
    plate_c = _value_at(series.get("plate_temp"), time_s, max_age_s)
    age_s = _age_s(series["air_temp"], time_s)
    wet = _recently_wet(series, time_s)
    return Weather(air_c, humidity, wind, irradiance, lowest, wet, plate_temp_c=plate_c, age_s=age_s)
