"""The last few hours of a live source's samples."""

import json
import math
import threading
import time
from collections import defaultdict, deque
from contextlib import suppress
from pathlib import Path

import numpy as np

from leafstation.physics.air import Weather
from leafstation.support.atomic import write_atomically
from leafstation.weather import units
from leafstation.weather.series import DRYING_S, Samples, last_wet_s, weather_at, with_gauge_read

MAX_SAMPLES = 10_000
GAUGE_SAMPLES_SAVED = 500


class History:
    """Ages go by the monotonic clock, so that setting the date neither revives nor expires anything."""

    def __init__(self, max_age_s: float, gauge_kind: str | None = None) -> None:
        self._max_age_s = max_age_s
        self._gauge_kind = gauge_kind
        self._samples: dict[str, deque[tuple[float, float]]] = defaultdict(lambda: deque(maxlen=MAX_SAMPLES))
        self._started_s = time.monotonic()
        self._saved_news: object = (None, None)
        self._lock = threading.Lock()

    def add(self, quantity: str, value: float, unit: str | None = None) -> bool:
        """False if the quantity cannot take that value. The last good one then stands, unless it is the plate's."""
        if quantity == "humidity" and 0 < value <= 1.05:
            unit = "fraction"  # No air on Earth is under 1 %.
        converted = float(units.convert(quantity, np.array([value]), unit)[0])
        if not math.isnan(converted) or quantity == "plate_temp":
            with self._lock:
                self._append(quantity, converted)
        return not math.isnan(converted)

    def _append(self, quantity: str, value: float) -> None:
        samples = self._samples[quantity]
        now_s = time.monotonic()
        # A gauge shows its kind only over days, so its changes are kept, without the repeats between them.
        if quantity == "rain" and len(samples) > 1 and samples[-1][1] == samples[-2][1] == value:
            samples.pop()
        samples.append((now_s, value))
        while quantity != "rain" and samples[0][0] < now_s - 2 * DRYING_S:
            samples.popleft()

    def forget(self, quantity: str) -> None:
        with self._lock:
            self._samples.pop(quantity, None)

    def silence_s(self, quantity: str) -> float:
        """How long ago its last sample came or, if none has in this run, how long this has been waiting."""
        with self._lock:
            samples = self._samples.get(quantity)
            return time.monotonic() - max(samples[-1][0] if samples else -math.inf, self._started_s)

    def now(self) -> Weather | None:
        return weather_at(self._series(), time.monotonic(), self._max_age_s)

    def save_rain(self, path: Path) -> None:
        """Leave the next run what it needs to know that leaves are wet, if that has changed. Raises OSError."""
        series = self._series()
        if "humidity" not in series:  # The gauge cannot be read without it.
            return
        with self._lock:
            gauge = list(self._samples.get("rain", ()))[-GAUGE_SAMPLES_SAVED:]
        wet_s = last_wet_s(series, time.monotonic())
        news = (wet_s, gauge[-1][1] if gauge else None)
        if news != self._saved_news:
            rows = [("rain", *sample) for sample in gauge] + ([] if wet_s is None else [("leaf_wetness", wet_s, 1)])
            to_date_s = time.time() - time.monotonic()
            dated = [(quantity, round(time_s + to_date_s), value) for quantity, time_s, value in rows]
            write_atomically(path, json.dumps(dated).encode())
            self._saved_news = news

    def restore_rain(self, path: Path) -> None:
        """A running total that has risen since then shows rain that fell while the station was off."""
        with suppress(OSError, ValueError, TypeError), self._lock:
            rows = [
                (quantity, float(date_s), float(value)) for quantity, date_s, value in json.loads(path.read_bytes())
            ]
            # A clock that is not set yet may be behind.
            to_date_s = max([time.time(), *(date_s for _, date_s, _ in rows)]) - self._started_s
            for quantity, date_s, value in reversed(rows):
                self._samples[quantity].appendleft((date_s - to_date_s, value))

    def _series(self) -> dict[str, Samples]:
        with self._lock:
            tables = {quantity: np.array(samples) for quantity, samples in self._samples.items()}
        series = {quantity: (table[:, 0], table[:, 1]) for quantity, table in tables.items()}
        return with_gauge_read(series, self._gauge_kind)
