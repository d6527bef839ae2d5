"""Observations for a baseline, from a station's own stored readings."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import fields
from datetime import date, timedelta
from itertools import groupby

import numpy as np

from leafstation.physics.idso import MIDDAY_SOLAR_HOURS
from leafstation.records.message import parse_utc, utc_text
from leafstation.records.reading import Reading
from leafstation.records.reasons import Reason, Severity
from leafstation.settings.config import StationConfig
from leafstation.settings.site import Site
from leafstation.storage.store import open_store_to_read
from leafstation.storage.stored_record import EARLIEST_DAY
from leafstation.support.errors import InputError
from leafstation.verdicts.rows import solar_date, solar_midnight
from leafstation.weather.logger.timestamps import EPOCH
from leafstation_calibration.baseline.observations import (
    MIN_LESSON_VPD_KPA,
    NOT_MIDDAY,
    TOO_HUMID,
    Observations,
    Period,
    Record,
    may_have_plate,
    require_one_tree,
    was_plate_corrected,
    why_unusable,
)
from leafstation_calibration.left_out import Cause, LeftOut

SIMULATED = Cause("simulated", "add days of real readings", is_expected=True)
SUSPECT_READINGS = 2
LATEST_DAY = date(2999, 1, 1)


def from_store(config: StationConfig, region: str | None, period: Period) -> Record:
    site = Site(config.without_method())
    first = max(period.first or EARLIEST_DAY, EARLIEST_DAY)
    last = min(period.last or LATEST_DAY, LATEST_DAY)
    start, end = (utc_text(solar_midnight(day, site)) for day in (first, last + timedelta(1)))
    sieve = _ReadingFilter(site, may_have_plate(config))
    with open_store_to_read(config.station.data_dir) as store:
        latest = store.latest()
        require_one_tree({reading.region for reading in latest}, region)
        sieve.take(store.readings(start, end, [region] if region else []))
    if not sieve.rows and not sieve.left_out:
        newest = max((reading.time or "" for reading in latest), default="")[:10]
        hint = f"the newest is of {newest}" if newest else "there are none yet"
        raise InputError(f"--from and --to: the station has no readings on those days; {hint}")
    return sieve.record()


class _ReadingFilter:
    """Keeps the numbers of the readings that a line can be fitted to, and counts the rest."""

    def __init__(self, site: Site, site_has_plate: bool) -> None:
        self._site = site
        self._site_has_plate = site_has_plate
        self.rows: dict[bool, list[tuple[float | None, ...]]] = defaultdict(list)
        """By whether they are simulated. Each row holds the fields of `Observations`."""
        self.left_out = LeftOut()

    def take(self, readings: Iterable[Reading]) -> None:
        for day, of_one_day in groupby(readings, lambda one: solar_date(parse_utc(one.time or ""), self._site)):
            midday = []
            for reading in of_one_day:
                if MIDDAY_SOLAR_HOURS[0] <= (reading.solar_hour or 0) <= MIDDAY_SOLAR_HOURS[1]:
                    midday.append(reading)
                else:
                    self.left_out.add(NOT_MIDDAY)
            suspect = _suspect_sensor(midday)
            for reading in midday:
                cause = Cause.of(suspect) if suspect else _why_left_out(reading)
                if cause:
                    self.left_out.add(cause)
                else:
                    self.rows[reading.simulated].append(self._row((day - EPOCH).days, reading))

    def record(self) -> Record:
        real, simulated = self.rows[False], self.rows[True]
        if real:  # A trial run must not bend a real tree's line.
            self.left_out.add(SIMULATED, len(simulated))
        source = "simulated readings" if simulated and not real else "the station's readings"
        columns = np.array(real or simulated, float).reshape(-1, len(fields(Observations))).T
        return Record(Observations(*columns), self.left_out, "sunlit", hours_are_solar=True, source=source)

    def _row(self, day: float, reading: Reading) -> tuple[float | None, ...]:
        correction_k = reading.camera_correction_k
        by_plate = was_plate_corrected(reading.corrected_by, correction_k is not None, self._site_has_plate)
        weather = reading.air_temp_c, reading.humidity_pct, reading.wind_m_s, reading.irradiance_w_m2
        return day, reading.solar_hour, reading.leaf_temp_c, *weather, correction_k or 0, by_plate


def _suspect_sensor(midday: Sequence[Reading]) -> Reason | None:
    """A sensor that was caught giving wrong numbers was probably giving them all that day."""
    counts = Counter(reason for reading in midday for reason in reading.causes if reason.severity == Severity.SUSPECT)
    return next((reason for reason, count in counts.most_common() if count >= SUSPECT_READINGS), None)


def _why_left_out(reading: Reading) -> Cause | None:
    reason = why_unusable(reading.causes)
    if reason or reading.vpd_kpa is None or reading.leaf_temp_c is None:
        return Cause.of(reason or (Reason.NO_WEATHER if reading.vpd_kpa is None else Reason.TOO_FEW_LEAVES))
    return TOO_HUMID if reading.vpd_kpa < MIN_LESSON_VPD_KPA else None
