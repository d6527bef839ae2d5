"""The one chain that a series of captures goes through: watch, measure, add to the day, summarise.

The station, replay, `reprocess`, `analyze --daily` and the demo's history all feed it, so they cannot disagree.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from datetime import date, datetime, timedelta
from functools import partial

from leafstation.measuring.balance.days import MIDDAY_SOLAR_HOURS
from leafstation.measuring.balance.priors import line_of
from leafstation.measuring.measure import Measurement, measure
from leafstation.measuring.methods import LEARNED, method_entry
from leafstation.measuring.view import Alignment
from leafstation.physics.air import Weather
from leafstation.records.event import Event
from leafstation.records.frames import Capture
from leafstation.records.message import parse_utc
from leafstation.records.reading import Reading
from leafstation.records.reasons import Reason
from leafstation.records.summary import RIDE_OUT, DailySummary, State
from leafstation.settings.site import Lesson, Site
from leafstation.support.arrays import Array
from leafstation.support.clock import with_zone
from leafstation.verdicts.checks import failed_checks, left_out
from leafstation.verdicts.evidence import reference_is_dry, suspects
from leafstation.verdicts.learning import lesson
from leafstation.verdicts.record import Record, RecordInMemory
from leafstation.verdicts.rows import OpenDay, is_of_the_midday, solar_date
from leafstation.verdicts.season import Day, Season
from leafstation.verdicts.summaries import DAYS_REMEMBERED, FEWEST_DAYS_FOR_A_LINE, summarise
from leafstation.vision.segmenter import Segmenter, find_leaves
from leafstation.watch.watch import Watch

METHODS_WITH_A_LINE = ("idso", "reference-tree")


@dataclass
class Outcome:
    """What is to be stored and sent, in this order."""

    finals: list[DailySummary] = field(default_factory=list)
    """The final summaries of a midday that ended before these readings."""
    readings: list[Reading] = field(default_factory=list)
    summaries: list[DailySummary] = field(default_factory=list)
    """The open day's, as they stand after these readings."""


def last_summaries(outcomes: Iterable[Outcome]) -> Iterator[DailySummary]:
    """Each tree's summary of each day, once, as it stood in the end."""
    still_open: dict[str, DailySummary] = {}
    for outcome in outcomes:
        if outcome.finals:
            still_open.clear()
        yield from outcome.finals
        still_open |= {summary.region: summary for summary in outcome.summaries}
    yield from still_open.values()


def follows(time: datetime, earlier: datetime) -> bool:
    """Whether a capture is too near another to be dated a day out."""
    return abs(time - earlier) < timedelta(hours=12)


class Chain:
    """Feed it one fixed camera's captures in time order, from one thread. The site needs a longitude.

    All that it knows is in the record, but for the readings of the day that is still open.
    """

    def __init__(
        self,
        site: Site,
        segmenter: Segmenter,
        watch: Watch | None = None,
        record: Record | None = None,
        has_sensors: bool = True,
    ) -> None:
        """`has_sensors` is false for weather that a person typed."""
        self.watch = watch or Watch()
        self.record = record or RecordInMemory()
        self.site = replace(site, lessons={})
        """The site, with what the record has taught."""
        self._segmenter = segmenter
        self._has_sensors = has_sensors
        self._seasons: dict[bool, Season] = {}
        self._basis: object = None
        self._events: list[Event] = []
        self._open: OpenDay | None = None
        self._last_day: Day | None = None
        self._last_rows: object = None
        self._states: dict[str, State] = {}
        self._alerted: set[str] = set()
        self._undated: OpenDay | None = None
        self._last_time: datetime | None = None
        self._doubted: Sequence[Reading] = ()
        self._finals: list[DailySummary] = []
        self.follow(site)

    def follow(self, site: Site) -> None:
        """Take up changed settings, calibration files and events."""
        self.site = replace(site, lessons=self.site.lessons)
        self.watch.follow(site)
        events = list(self.record.events())
        if events != self._events:
            self._events = events
            self._states = {}  # What the open day has shown so far may rest on an event that was undone.
        basis = site.settings, site.local_baseline, site.camera_offset, site.region_names, events
        if basis != self._basis:
            self._basis = basis
            self._seasons = {}

    def reopen(
        self, day: OpenDay, summaries: Sequence[DailySummary], last_time: datetime, doubted: Sequence[Reading]
    ) -> None:
        """Carry on with a day that was open when the station stopped, and with any capture whose date was in doubt."""
        self._open = None if self.record.has_ended(day.day) else day
        if self._open:
            self._states = {one.region: one.state for one in summaries if one.date == day.day.isoformat()}
        self._alerted = {summary.region for summary in summaries if summary.alert}
        self._last_time = last_time
        self._doubted = doubted

    def revise(self, summaries: Sequence[DailySummary]) -> list[DailySummary]:
        """For when a person has recorded or undone something: those that are final, as they would be made now."""
        revised = []
        for summary in summaries:
            day = self._season(summary.simulated).day(date.fromisoformat(summary.date))
            if summary.final and summary.region in self.site.region_names and day.row(summary.region):
                revised.append(summarise(day, summary.region, is_final=True))
        self._alerted -= {summary.region for summary in revised}
        self._alerted |= {summary.region for summary in revised if summary.alert}
        return revised

    def find_leaves(self, capture: Capture) -> Array | None:
        """The slow step, which keeps no state. Other threads may do it ahead, and pass the result to `take`."""
        return find_leaves(self._segmenter, capture.photo) if capture.photo and not self.site.masks else None

    def take(
        self,
        capture: Capture,
        weather: Weather | None,
        leaf_probability: Array | None = None,
        recorded: Alignment | Reason | None = None,
    ) -> tuple[Measurement, Outcome]:
        """One capture through the whole chain. `recorded` stands in for the watch where its findings are on record."""
        measurement = self.measure(capture, weather, leaf_probability, recorded)
        outcome = self.conclude(measurement.readings)
        return replace(measurement, readings=outcome.readings), outcome

    def measure(
        self,
        capture: Capture,
        weather: Weather | None,
        leaf_probability: Array | None = None,
        recorded: Alignment | Reason | None = None,
    ) -> Measurement:
        """The first half of `take`, for a capture whose readings may have to wait for their date."""
        if capture.time:
            today = solar_date(with_zone(capture.time, self.site.settings.station.timezone), self.site)
            simulated = capture.simulated or bool(weather and weather.simulated)
            self.site = replace(self.site, lessons=self._lessons(today, simulated))
        if recorded:
            site = replace(self.site, alignment="by-scene")
            return measure(capture, weather, site, self._segmenter, lambda *_: recorded, leaf_probability)
        locate = partial(self.watch.locate, time=capture.time)
        return measure(capture, weather, self.site, self._segmenter, locate, leaf_probability)

    def conclude(self, readings: Sequence[Reading]) -> Outcome:
        """The second half of `take`: one capture's dated readings, summarised and marked with any suspect sensor."""
        first = readings[0]
        time = parse_utc(first.time or "")
        today = solar_date(time, self.site)
        if Reason.CLOCK_UNVERIFIED in first.causes:
            return Outcome(readings=list(readings), summaries=self._undated_summaries(readings, today))
        summaries = []
        if not self._is_believed(readings, time):
            summaries = self._doubted_summaries(readings, time)
        else:
            self.take_in(readings)
            if self._open and any(map(is_of_the_midday, readings)):
                summaries = self._summaries(self._open, is_final=False)
                self._states = {summary.region: summary.state for summary in summaries}
                self._alerted = {summary.region for summary in summaries if summary.alert}
        latest = self._latest_day(today, first.simulated)
        return Outcome(self._take_finals(), [self._marked(reading, latest) for reading in readings], summaries)

    def end_day(self) -> Outcome:
        """For nightfall: close the midday that is still open."""
        self._close()
        return Outcome(self._take_finals())

    def end_series(self) -> Outcome:
        """No capture will follow to bear the last one's date out, so it is taken as it is."""
        self._believe_the_doubted()
        return self.end_day()

    def _is_believed(self, readings: Sequence[Reading], time: datetime) -> bool:
        """A capture far from the last may be misdated, so it counts only once the next one has followed it."""
        is_near = self._last_time is None or self._is_next(time, self._last_time)
        if self._doubted and not is_near and time >= parse_utc(self._doubted[0].time or ""):
            is_near = self._is_next(time, parse_utc(self._doubted[0].time or ""))
            self._believe_the_doubted()
        self._doubted = () if is_near else readings
        return not self._doubted

    def _is_next(self, time: datetime, earlier: datetime) -> bool:
        is_on_time = 0 < (time - earlier).total_seconds() < 2 * self.site.settings.station.interval_s
        return is_on_time or follows(time, earlier)

    def _doubted_summaries(self, readings: Sequence[Reading], time: datetime) -> list[DailySummary]:
        """After a long stop it may well be rightly dated, so it gives any verdict or fault that ends no alert."""
        if self._last_time and time < self._last_time:
            return []
        alone = OpenDay(solar_date(time, self.site))
        alone.add(readings, self.site)
        summaries = self._summaries(alone, is_final=False)
        telling = [one for one in summaries if one.alert is not None or any(cause.part for cause in one.causes)]
        return [one for one in telling if one.alert or one.region not in self._alerted]

    def _believe_the_doubted(self) -> None:
        doubted = self._doubted
        self._doubted = ()
        if doubted:
            self.take_in(doubted)

    def take_in(self, readings: Sequence[Reading]) -> None:
        """Add one capture's dated readings to their day, and end the day before it. They bear out a doubted one."""
        self._believe_the_doubted()
        time = self._last_time = parse_utc(readings[0].time or "")
        today = solar_date(time, self.site)
        is_afternoon = (readings[0].solar_hour or 0) >= MIDDAY_SOLAR_HOURS[1]
        if self._open and today < self._open.day:
            self._open = None  # The clock was ahead, and that day is still to come.
            self._states = {}
        if self._open and (self._open.day != today or is_afternoon):
            self._close()
        if not self._open and not is_afternoon and not self.record.has_ended(today):
            self._open = OpenDay(today)
        if self._open:
            self._open.add(readings, self.site)

    def _close(self) -> None:
        rows = self._open.rows() if self._open else {}
        if self._open and rows:
            self._states = {}
            self._finals += self._summaries(self._open, is_final=True)
            self.record.end_day(self._open.day, rows.values())
            for season in self._seasons.values():
                season.keep_only(self._open.day - timedelta(DAYS_REMEMBERED), self._open.day)
        self._open = None

    def _take_finals(self) -> list[DailySummary]:
        finals = self._finals
        self._finals = []
        return finals

    def _season(self, simulated: bool) -> Season:
        if simulated not in self._seasons:
            self._seasons[simulated] = Season(self.record, self.site, simulated, self._has_sensors)
        return self._seasons[simulated]

    def _day(self, open_day: OpenDay) -> Day:
        """It is asked for several times between two captures, and keeps its findings until its rows change."""
        rows = open_day.rows()
        season = self._season(open_day.is_simulated)
        if not self._last_day or self._last_day.season is not season or self._last_rows is not rows:
            self._last_day = Day(season, open_day.day, sorted(rows), rows.get)
            self._last_rows = rows
        return self._last_day

    def _summaries(self, open_day: OpenDay, is_final: bool) -> list[DailySummary]:
        day = self._day(open_day)
        trees = filter(day.row, self.site.region_names)
        return [summarise(day, tree, is_final, self._states.get(tree, "unknown")) for tree in trees]

    def _undated_summaries(self, readings: Sequence[Reading], today: date) -> list[DailySummary]:
        """Readings from before the clock was set speak only where they can spoil no verdict, and are never final."""
        if self._open or any(self.record.has_ended(today - timedelta(back)) for back in range(RIDE_OUT.days + 1)):
            return []
        if not self._undated or self._undated.day != today:
            self._undated = OpenDay(today)
        self._undated.add(readings, self.site)
        return self._summaries(self._undated, is_final=False)

    def _latest_day(self, today: date, simulated: bool) -> Day:
        """Today once its midday has begun, and until then yesterday."""
        if self._open and self._open.rows():
            return self._day(self._open)
        return self._season(simulated).day(today if self.record.has_ended(today) else today - timedelta(1))

    def _lessons(self, today: date, simulated: bool) -> dict[str, Lesson]:
        site = self.site
        latest = self._latest_day(today, simulated)
        day = latest if latest.date == today else Day(self._season(simulated), today, [], lambda name: None)
        in_doubt = left_out(latest) | ({"reference_stress"} if reference_is_dry(latest) else set())
        lessons = {}
        for tree in site.region_names:
            taught = lesson(day, tree)
            knows_a_line = taught.watered_days >= FEWEST_DAYS_FOR_A_LINE or site.method == "reference-tree"
            line = None
            if knows_a_line and site.settings.crop.method in METHODS_WITH_A_LINE:
                line = line_of(taught.model, not site.settings.plate, LEARNED)
            lessons[tree] = replace(taught, left_out=in_doubt, line=line)
        return lessons

    def _marked(self, reading: Reading, day: Day) -> Reading:
        """A part that is left out without being named is still a fault to a method that cannot do without it."""
        method = method_entry(self.site, reading.region)
        spoilt_by = method.spoilt_by if method else frozenset()
        reasons = suspects(day) + [check.reason for check in failed_checks(day) if check.reason in spoilt_by]
        for reason in dict.fromkeys(reasons):
            reading = reading.with_reason(reason)
        return reading if spoilt_by.isdisjoint(reasons) else reading.without_index()
