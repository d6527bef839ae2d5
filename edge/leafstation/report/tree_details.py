"""Gather one tree's facts, plots and table of days, for the part of a page below the overview."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import date, datetime, timedelta

from leafstation.records.event import CLOCKS_MAY_DIFFER_BY
from leafstation.records.irrigation import Irrigation
from leafstation.records.message import parse_utc, utc_text
from leafstation.records.reading import Reading
from leafstation.records.summary import DailySummary
from leafstation.report.language import Language
from leafstation.report.local_time import at_hour, on_clock_of
from leafstation.report.overview import SEASON, Tree, days_until_now
from leafstation.report.plots import Plot, plot_svg
from leafstation.report.rows import STATE_WORDS, TreeRow, index_text, notes_of
from leafstation.report.tree_facts import Fact, tree_facts
from leafstation.report.tree_plots import day_plots, season_plot
from leafstation.settings.site import Site
from leafstation.storage.migration import with_alert_levels
from leafstation.storage.store import Store

RECENT = timedelta(weeks=4)
MAX_IRRIGATIONS = 800
DAY_PLOT_STEP_S = 240
"""Readings that are closer together than this would cover each other on a phone."""


@dataclass(frozen=True)
class DayRow:
    """One line of a report's table."""

    day: str
    state: str
    headline: str
    index: str
    remarks: str


@dataclass(frozen=True)
class TreeDetails:
    row: TreeRow
    facts: list[Fact]
    plots: list[str]
    """As SVG."""
    table: list[DayRow]
    has_earlier_days: bool
    """Whether the year before the table's first day holds any."""


def tree_details(
    store: Store, site: Site, trees: Sequence[Tree], now: datetime, language: Language, table_days: int = 0
) -> Iterator[TreeDetails]:
    """One tree's season is in memory at a time. `table_days` is how far back the table of days goes."""
    day_shown = max((on_clock_of(now, tree.reading.time or "") for tree in trees if tree.reading), default=now).date()
    readings = _readings_of_day(store, [tree.row.name for tree in trees], day_shown, now)
    for tree in trees:
        name = tree.row.name
        last_day = date.fromisoformat(tree.summary.date) if tree.summary else now.date()
        first_day = last_day - max(SEASON, timedelta(table_days))
        days = days_until_now(store, name, first_day.isoformat(), now)
        season = [
            with_alert_levels(day, site.settings.alerts) for day in days if day.date > (last_day - SEASON).isoformat()
        ]
        since, until = utc_text(at_hour(first_day, 0, now.tzinfo)), utc_text(now + CLOCKS_MAY_DIFFER_BY)
        irrigations = store.irrigations(MAX_IRRIGATIONS, name, until, since)
        plots = _season_plots(season, irrigations, now, language)
        plots += day_plots(readings[name], day_shown, now, language)
        yield TreeDetails(
            tree.row,
            list(tree_facts(tree, season, irrigations, site, now, language)),
            [plot_svg(plot, language) for plot in plots],
            _table(days, irrigations, now, language) if table_days else [],
            bool(table_days) and _has_days_before(store, name, first_day),
        )


def _has_days_before(store: Store, region: str, day: date) -> bool:
    """Whether the year before `day` holds any. Trying the day before first usually spares reading that year."""
    last = (day - timedelta(1)).isoformat()
    return any(store.days(region, first, last) for first in (last, (day - SEASON).isoformat()))


def _readings_of_day(store: Store, regions: list[str], day: date, now: datetime) -> dict[str, list[Reading]]:
    start, end = (utc_text(at_hour(day, hour, now.tzinfo)) for hour in (0, 24))
    by_step: dict[str, dict[float, Reading]] = {region: {} for region in regions}
    for reading in store.readings(start, end, regions):
        by_step[reading.region][parse_utc(reading.time or "").timestamp() // DAY_PLOT_STEP_S] = reading
    return {region: list(readings.values()) for region, readings in by_step.items()}


def _season_plots(
    days: list[DailySummary], irrigations: list[Irrigation], now: datetime, language: Language
) -> list[Plot]:
    """A long season leaves a day less than a pixel or two, so its last weeks get a plot of their own."""
    today = now.date()
    spans = {language.say("The season: index at midday"): days}
    if days and days[0].date < (today - 2 * RECENT).isoformat():
        recent = [day for day in days if day.date >= (today - RECENT).isoformat()]
        spans = {language.say("The last four weeks: index at midday"): recent, **spans}
    return [
        season_plot(title, span, irrigations, date.fromisoformat(span[0].date), today, now.tzinfo, language)
        for title, span in spans.items()
        if any(day.cwsi is not None for day in span)
    ]


def _table(days: list[DailySummary], irrigations: list[Irrigation], now: datetime, language: Language) -> list[DayRow]:
    """Newest first."""
    remarks = defaultdict(list)
    for day, time_unknown in sorted({(on_clock_of(now, one.time).date(), one.time_unknown) for one in irrigations}):
        words = language.say("Irrigation, some time before") if time_unknown else language.say("Irrigated")
        remarks[day.isoformat()].append(words)
    return [
        DayRow(
            language.day(date.fromisoformat(day.date)),
            day.state,
            language.say(STATE_WORDS[day.state]),
            index_text(day.cwsi, day.cwsi_uncertainty, language),
            ". ".join([note.words for note in notes_of(day, language)] + remarks[day.date]),
        )
        for day in reversed(days)
    ]
