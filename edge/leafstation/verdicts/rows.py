"""Readings, in any order, to one row for each tree and day."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from datetime import date, datetime, timedelta, timezone
from statistics import median
from typing import NamedTuple

from leafstation.measuring.balance.days import MIDDAY_SOLAR_HOURS, is_midday, shows_sunshine
from leafstation.measuring.balance.hours import hour_of, without_plate
from leafstation.physics.sun import solar_time
from leafstation.records.message import parse_utc
from leafstation.records.reading import Reading
from leafstation.records.reasons import Reason
from leafstation.records.tree_day import Hour, TreeDay
from leafstation.settings.site import Site

SAMPLE_EVERY_S = 300
"""A station keeps one reading of each such span, so that its memory does not depend on the interval."""
COMMON_SHARE = 1 / 3
FRESH_WEATHER_S = 900
OF_MEASURING = frozenset(
    reason.code
    for reason in (
        Reason.CAMERA_FAULT,
        Reason.NO_PHOTO,
        Reason.DARK,
        Reason.LENS_BLOCKED,
        Reason.LENS_FOGGED,
        Reason.LENS_DIRTY,
        Reason.WRONG_COLOURS,
        Reason.VIEW_HIDDEN,
        Reason.CAMERA_MOVED,
        Reason.MISALIGNED,
        Reason.ALIGNMENT_UNVERIFIED,
        Reason.NOT_CALIBRATED,
        Reason.TOO_FEW_LEAVES,
        Reason.DOUBTFUL_MASK,
        Reason.UNUSUAL_RADIOMETRY,
        Reason.NO_WEATHER,
        Reason.PLATE_FAULT,
        Reason.PLATE_COVERED,
        Reason.PLATE_HOT,
        Reason.WET_REFERENCE_DRY,
        Reason.REFERENCES_FAULT,
        Reason.CLOCK_UNVERIFIED,
        Reason.WRONG_LONGITUDE,
        Reason.SOFTWARE_ERROR,
        Reason.DAMAGED_SETTINGS,
    )
)
"""The reasons that a row keeps. The others are about a reading's own index, or were drawn from the rows."""


def solar_date(time: datetime, site: Site) -> date:
    longitude_deg = site.settings.station.longitude
    assert longitude_deg is not None
    return solar_time(time, longitude_deg).date()


def solar_midnight(day: date, site: Site) -> datetime:
    """When that solar day begins."""
    longitude_deg = site.settings.station.longitude
    assert longitude_deg is not None
    midnight = datetime(day.year, day.month, day.day)
    guess = midnight.replace(tzinfo=timezone.utc) - timedelta(hours=longitude_deg / 15)
    return guess - (solar_time(guess, longitude_deg) - midnight)


def row_date(time: datetime, site: Site) -> date:
    """The day whose row is still to be written at this time."""
    if is_midday(site.settings.standing_solar_hour):
        return solar_date(time, site)
    return solar_date(time + timedelta(hours=24 - MIDDAY_SOLAR_HOURS[1]), site)


def first_whole_midday(time: datetime, site: Site) -> date:
    """The first day whose midday begins after this time."""
    return solar_date(time + timedelta(hours=24 - MIDDAY_SOLAR_HOURS[0]), site)


class _Sample(NamedTuple):
    time: str
    hour: Hour

    def rank(self) -> tuple[tuple[bool, ...], str, str]:
        """The values settle a tie, so that the order of the readings does not."""
        return _merit(self.hour), self.time, repr(self.hour._replace(readings=0))


@dataclass
class OpenRow:
    """One tree's readings of one day, up to the end of its midday."""

    samples: dict[int, _Sample] = field(default_factory=dict)
    midday_count: int = 0
    reasons: Counter[str] = field(default_factory=Counter)
    newest: tuple[str, str] = ("", "")
    """The time of the last midday reading, and its leaf model."""

    def add(self, reading: Reading, time: datetime, site: Site, keeps_all: bool) -> None:
        assert reading.time
        if reading.solar_hour is not None and reading.solar_hour >= MIDDAY_SOLAR_HOURS[1]:
            return
        if is_of_the_midday(reading):
            self.midday_count += 1
            self.reasons.update(_measuring_reasons(reading))
            self.newest = max(self.newest, (reading.time, reading.model or ""))
        hour = hour_of(reading, site)
        if hour:
            slot = len(self.samples) if keeps_all else int(time.timestamp() // SAMPLE_EVERY_S)
            sample = _Sample(reading.time, hour)
            other = self.samples.get(slot)
            if other:
                best = max(sample, other, key=_Sample.rank)
                sample = _Sample(best.time, best.hour._replace(readings=other.hour.readings + 1))
            self.samples[slot] = sample

    def row(self, region: str, day: date, simulated: bool) -> TreeDay:
        by_hour: dict[int, list[Hour]] = defaultdict(list)
        for sample in self.samples.values():
            by_hour[int(sample.hour.solar_hour)].append(sample.hour)
        hours = [medians_of(by_hour[hour]) for hour in sorted(by_hour)]
        # A plate that failed at midday, as one in the sun does, is not believed at dawn either.
        has_plate = any(
            hour.plate_c is not None or hour.correction_k is not None for hour in hours if is_midday(hour.solar_hour)
        )
        common = [code for code, count in self.reasons.items() if count >= COMMON_SHARE * self.midday_count]
        return TreeDay(
            region=region,
            date=day.isoformat(),
            time=self.newest[0],
            simulated=simulated,
            model=self.newest[1] or None,
            reasons=sorted(common, key=lambda code: (-Reason.of(code).severity, -self.reasons[code], code)),
            hours=hours if has_plate else [without_plate(hour) for hour in hours],
        )


class OpenDay:
    """The readings of one solar day. Once it has real readings, a trial run's are left out."""

    def __init__(self, day: date, keeps_all: bool = False) -> None:
        """`keeps_all` is for a table, whose rows of one minute may be of different trees in a plot."""
        self.day = day
        self._keeps_all = keeps_all
        self._rows: dict[bool, dict[str, OpenRow]] = {False: defaultdict(OpenRow), True: defaultdict(OpenRow)}
        self._made: dict[str, TreeDay] | None = None

    def add(self, readings: Iterable[Reading], site: Site) -> None:
        for reading in readings:
            assert reading.time
            self._rows[reading.simulated][reading.region].add(reading, parse_utc(reading.time), site, self._keeps_all)
        self._made = None

    @property
    def is_simulated(self) -> bool:
        return bool(self._rows[True]) and not any(row.samples for row in self._rows[False].values())

    def rows(self) -> dict[str, TreeDay]:
        """Of the trees that have a reading of the midday."""
        if self._made is None:
            rows = self._rows[self.is_simulated].items()
            self._made = {name: row.row(name, self.day, self.is_simulated) for name, row in rows if row.midday_count}
        return self._made


def is_of_the_midday(reading: Reading) -> bool:
    """Without a clock the hour is unknown, and the weather has to pick out the midday."""
    return reading.solar_hour is None or is_midday(reading.solar_hour)


def _measuring_reasons(reading: Reading) -> frozenset[str]:
    codes = OF_MEASURING.intersection(reading.reasons)
    if reading.air_temp_c is None and Reason.LOGGER_CLOCK.code in reading.reasons:
        return codes | {Reason.LOGGER_CLOCK.code}
    return codes


def _merit(hour: Hour) -> tuple[bool, ...]:
    has_fresh_weather = hour.weather_age_s <= FRESH_WEATHER_S
    is_corrected = hour.correction_k is not None
    return not hour.wetness, hour.air_c is not None, is_corrected, has_fresh_weather, shows_sunshine(hour)


def medians_of(readings: Sequence[Hour]) -> Hour:
    """Of those readings that are of the best kind, so that each median is of like values."""
    if len(readings) == 1:  # A table of hourly rows has little else.
        return Hour._make([None if value is None else round(value, 3) for value in readings[0]])
    best = max(map(_merit, readings))
    alike = [hour for hour in readings if _merit(hour) == best]
    columns = ([value for value in column if value is not None] for column in zip(*alike, strict=True))
    medians = Hour._make(round(median(values), 3) if values else None for values in columns)
    return medians._replace(readings=sum(hour.readings for hour in alike))
