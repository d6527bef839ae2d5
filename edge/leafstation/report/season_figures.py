"""What a span of days came to for one tree: its days in each state, its summed stress, and its irrigations."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import date, timedelta, tzinfo
from itertools import groupby

from leafstation.records.irrigation import MAX_HOURS, Irrigation
from leafstation.records.message import parse_utc, utc_text
from leafstation.records.recovery import COMPARED_WITHIN, Effect, effects_of, is_measured
from leafstation.records.summary import DailySummary
from leafstation.report.local_time import at_hour
from leafstation.settings.alerts import Alerts, Levels
from leafstation.storage.migration import with_alert_levels
from leafstation.storage.store import Store

MARGIN = timedelta(days=1, hours=MAX_HOURS) + COMPARED_WITHIN
"""An irrigation near either end of a span is measured by days outside it."""


@dataclass(frozen=True)
class Tally:
    first: date
    last: date
    days_by_look: Mapping[str, int]
    """By state, or `dormant`. A day without a summary is `unknown`, so the counts add up to the days."""
    measured_days: int
    stress_sum: float
    """Of the indices of the measured days."""

    @property
    def mean_index(self) -> float | None:
        return self.stress_sum / self.measured_days if self.measured_days else None


@dataclass(frozen=True)
class Period:
    """A run of days under the same alert levels."""

    on_above: float
    off_below: float
    tally: Tally


@dataclass(frozen=True)
class Watering:
    """One day's irrigations that the same middays measured. A valve may open many times a day."""

    irrigations: list[Irrigation]
    effect: Effect | None


@dataclass(frozen=True)
class TreeSeason:
    days: list[DailySummary]
    total: Tally
    periods: list[Period]
    waterings: list[Watering]

    @property
    def irrigations(self) -> list[Irrigation]:
        return [one for watering in self.waterings for one in watering.irrigations]


def tree_season(store: Store, tree: str, first: date, last: date, alerts: Alerts, zone: tzinfo) -> TreeSeason:
    """Both days are included. Once a span has real days, a trial run's are left out."""
    around = store.days(tree, (first - MARGIN).isoformat(), (last + MARGIN).isoformat())
    first_text, last_text = first.isoformat(), last.isoformat()
    if any(not day.simulated and first_text <= day.date <= last_text for day in around):
        around = [day for day in around if not day.simulated]
    days = [with_alert_levels(day, alerts) for day in around if first_text <= day.date <= last_text]
    by_date = {date.fromisoformat(day.date): day for day in days}
    dates = [first + timedelta(number) for number in range((last - first).days + 1)]

    start, end, horizon = (utc_text(at_hour(day, 0, zone)) for day in (first, last + timedelta(1), last + MARGIN))
    irrigations = store.irrigations(region=tree, since=start, until=horizon)
    effects = zip(irrigations, effects_of(irrigations, around), strict=True)
    return TreeSeason(
        days,
        _tally(dates, by_date),
        list(_periods(tree, dates, by_date, alerts)),
        list(_waterings([(one, effect) for one, effect in effects if one.time < end], zone)),
    )


def _look(day: DailySummary | None) -> str:
    if not day:
        return "unknown"
    return "dormant" if day.is_dormant else day.state


def _tally(dates: Sequence[date], by_date: Mapping[date, DailySummary]) -> Tally:
    days = list(map(by_date.get, dates))
    indices = [day.cwsi or 0 for day in days if day and is_measured(day)]
    return Tally(dates[0], dates[-1], Counter(map(_look, days)), len(indices), sum(indices))


def _periods(
    tree: str, dates: Sequence[date], by_date: Mapping[date, DailySummary], alerts: Alerts
) -> Iterator[Period]:
    """A day goes by the levels that it was judged by, which today's settings may no longer have.

    A day without a summary goes by the nearest one in the same period of the settings, or else by the settings.
    """
    for in_settings, run in groupby(dates, lambda day: alerts.levels_for(tree, day)):
        run_dates = list(run)
        levels = _levels(next(filter(None, map(by_date.get, run_dates)), in_settings))
        levels_by_date = {}
        for day in run_dates:
            levels = levels_by_date[day] = _levels(by_date[day]) if day in by_date else levels
        for (on_above, off_below), alike in groupby(run_dates, levels_by_date.__getitem__):
            yield Period(on_above, off_below, _tally(list(alike), by_date))


def _levels(holder: DailySummary | Levels) -> tuple[float, float]:
    assert holder.on_above is not None and holder.off_below is not None
    return holder.on_above, holder.off_below


def _waterings(effects: Sequence[tuple[Irrigation, Effect | None]], zone: tzinfo) -> Iterator[Watering]:
    def likeness(pair: tuple[Irrigation, Effect | None]) -> tuple[date, bool, Effect | None]:
        irrigation, effect = pair
        return parse_utc(irrigation.time).astimezone(zone).date(), irrigation.time_unknown, effect

    for (_, _, effect), alike in groupby(effects, likeness):
        yield Watering([irrigation for irrigation, _ in alike], effect)
