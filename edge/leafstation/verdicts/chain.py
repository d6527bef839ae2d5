"""The one chain that a series of captures goes through: watch, measure, cross-check, learn, summarise.

The station, replay, `reprocess`, `analyze --daily` and the demo's history all feed it, so they cannot disagree.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from datetime import date, datetime, time, timedelta, timezone
from functools import cache, partial

from pydantic import TypeAdapter

from leafstation.measuring.index import rounded
from leafstation.measuring.measure import Measurement, measure, sun_for
from leafstation.measuring.view import Alignment
from leafstation.physics.air import Weather
from leafstation.records.frames import Capture
from leafstation.records.irrigation import Irrigation
from leafstation.records.message import parse_utc
from leafstation.records.reading import Reading
from leafstation.records.reasons import Reason
from leafstation.records.summary import DailySummary
from leafstation.settings.site import Site
from leafstation.support.arrays import Array
from leafstation.support.clock import with_zone
from leafstation.verdicts.season import Season, solar_date
from leafstation.vision.segmenter import Segmenter, find_leaves
from leafstation.watch.watch import Watch

VOUCHED_DAYS_RECALLED = 45
Recall = Callable[[datetime, datetime], Iterable[Reading]]
"""Gives the stored readings from one time up to another, in order."""


@dataclass
class Outcome:
    """What is to be stored and sent, in this order."""

    finals: list[DailySummary] = field(default_factory=list)
    """The final summaries of a midday that ended before these readings."""
    checkpoint: str | None = None
    """The season as it stood at that end. With the readings that follow it, `Chain.resume` carries on from there."""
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


@cache
def _season_json() -> TypeAdapter[Season]:
    return TypeAdapter(Season)


class Chain:
    """Feed it one fixed camera's captures in time order, from one thread. The site needs a longitude."""

    def __init__(
        self,
        site: Site,
        segmenter: Segmenter,
        watch: Watch | None = None,
        *,
        recall: Recall | None = None,
        has_sensors: bool = True,
    ) -> None:
        """With `recall`, days that are vouched for afterwards are learned too, and each day ends in a checkpoint.

        `has_sensors` is false for weather that a person typed.
        """
        self.watch = watch or Watch()
        self.irrigations: Sequence[Irrigation] = []
        """Oldest first. Those after a capture are ignored for it."""
        self._segmenter = segmenter
        self._recall = recall
        self._has_sensors = has_sensors
        self._season = Season()
        self._today = date.min
        """The solar day of the last capture, by which a baseline's age is told."""
        self._pending = Outcome()
        self._plain_site = site
        self.site = site
        """The site, with what has been learned so far."""
        self._follow_site()

    @property
    def open_day(self) -> date | None:
        """The solar day whose summaries may still change."""
        return None if self._season.day_is_over else self._season.day

    def follow(self, site: Site) -> None:
        """Take up changed settings or calibration files."""
        self._plain_site = site
        self._follow_site()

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
        self._keep_simulated_and_real_apart(capture.simulated or bool(weather and weather.simulated), bool(weather))
        if capture.time and capture.time_is_trusted:
            moment = with_zone(capture.time, self.site.settings.station.timezone)
            # It is rounded as in the reading, or the two could fall on either side of the midday's end.
            self._advance(moment, rounded(sun_for(capture, self.site).hour))
        if recorded:
            site = replace(self.site, alignment="by-scene")
            return measure(capture, weather, site, self._segmenter, lambda *_: recorded, leaf_probability)
        locate = partial(self.watch.locate, time=capture.time)
        return measure(capture, weather, self.site, self._segmenter, locate, leaf_probability)

    def conclude(self, readings: Sequence[Reading]) -> Outcome:
        """The second half of `take`: one capture's dated readings, cross-checked and summarised."""
        marked = self._add(readings)
        outcome = self._take_pending()
        outcome.readings = marked
        outcome.summaries = [
            summary for summary in self._season.summaries(self.site, self.irrigations) if summary.time == marked[0].time
        ]
        return outcome

    def end_day(self) -> Outcome:
        """For nightfall, or the end of a series: close the midday that is still open."""
        self._close_day()
        return self._take_pending()

    def resume(self, checkpoint: str | None, captures: Iterable[Sequence[Reading]]) -> None:
        """Carry on from a checkpoint and the stored readings after it. Raises ValueError if it is damaged."""
        self._season = _season_json().validate_json(checkpoint) if checkpoint else Season()
        self._today = self._season.day or date.min
        self._follow_site()
        for readings in captures:
            self.conclude(readings)

    def _add(self, readings: Sequence[Reading]) -> list[Reading]:
        first = readings[0]
        assert first.time
        self._keep_simulated_and_real_apart(first.simulated, first.air_temp_c is not None)
        self._advance(parse_utc(first.time), first.solar_hour)
        return self._season.add(readings, self.site, self._has_sensors)

    def _keep_simulated_and_real_apart(self, simulated: bool, has_weather: bool) -> None:
        """Start anew when a trial run turns real, or the reverse. A capture without weather may not show which."""
        season = self._season
        if season.simulated == simulated or (season.simulated and not has_weather):
            return
        if season.simulated is not None:
            self._close_day()
        self._season = Season(simulated)
        self._follow_site()

    def _advance(self, moment: datetime, solar_hour: float | None) -> None:
        day = solar_date(moment, self.site)
        if self._season.has_midday_ended(day, solar_hour):
            self._close_day()
        if day != self._today:
            self._today = day
            self._follow_site()

    def _close_day(self) -> None:
        if not self.open_day:
            return
        self._pending.finals += self._season.close_day(self.site, self.irrigations)
        if self._recall:
            self._pending.checkpoint = _season_json().dump_json(self._season).decode()
        self._follow_site()

    def _take_pending(self) -> Outcome:
        outcome = self._pending
        self._pending = Outcome()
        return outcome

    def _follow_site(self) -> None:
        site = self._plain_site
        season = self._season
        self.watch.follow(site)
        season.follow(site, self._segmenter.name)
        if season.simulated is not None and season.learner.vouched != site.settings.crop.well_watered:
            season.relearn(site, self._vouched_readings(site))
        self.site = replace(site, lessons=season.lessons(site, self._today))

    def _vouched_readings(self, site: Site) -> Iterable[Reading]:
        if not self._recall:
            return
        today = date.today()
        days: set[date] = set()
        for first, last in site.settings.crop.well_watered:
            last = min(last, today)
            length = min((last - first).days + 1, VOUCHED_DAYS_RECALLED)
            days.update(last - timedelta(back) for back in range(length))
        behind_utc = timedelta(hours=(site.settings.station.longitude or 0) / 15)
        for day in sorted(days)[-VOUCHED_DAYS_RECALLED:]:
            solar_midnight = datetime.combine(day, time(), timezone.utc) - behind_utc
            yield from self._recall(solar_midnight, solar_midnight + timedelta(1))
