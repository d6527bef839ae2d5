"""The record, read day by day. Each day looks only at itself and at earlier ones, so what it finds never changes."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from datetime import date, timedelta
from functools import lru_cache, wraps
from itertools import islice, takewhile
from typing import Any, Concatenate, ParamSpec, TypeVar

from leafstation.measuring.balance.priors import goes_by_all_leaves
from leafstation.physics.tree_model import TreeModel
from leafstation.records.tree_day import Hour, TreeDay
from leafstation.settings.site import Site
from leafstation.verdicts.record import Record
from leafstation.verdicts.timeline import Timeline

ROWS_KEPT = 256

Arguments = ParamSpec("Arguments")
Finding = TypeVar("Finding")


class Season:
    """It remembers what has been worked out. When an event or a setting changes, make a new one."""

    def __init__(self, record: Record, site: Site, simulated: bool = False, has_sensors: bool = True) -> None:
        """Only the rows that are `simulated`, or only the others, count. Typed weather has no sensors to check."""
        self.record = record
        self.site = site
        self.has_sensors = has_sensors
        self.timeline = Timeline(record.events(), site)
        self.models: dict[object, TreeModel] = {}
        """By the days that each was fitted to."""
        self._simulated = simulated
        self._days: dict[date, Day] = {}
        self._row = lru_cache(ROWS_KEPT)(self._read_row)

    def day(self, day: date) -> "Day":
        if day not in self._days:
            self._days[day] = Day(self, day, self.record.trees(day), lambda name: self._row(name, day))
        return self._days[day]

    def keep_only(self, first: date, end: date) -> None:
        """For when the day `end` has been added to the record. Days before `first` are forgotten to spare memory."""
        self._days = {day: found for day, found in self._days.items() if first <= day < end}
        self._row.cache_clear()
        self.models.clear()

    def _read_row(self, name: str, day: date) -> TreeDay | None:
        row = self.record.row(name, day)
        return row if row and row.simulated == self._simulated else None


class Day:
    """One solar day of a station. Trees go by the names that they have now."""

    def __init__(
        self, season: Season, day: date, names: Sequence[str], row_of: Callable[[str], TreeDay | None]
    ) -> None:
        """`names` and `row_of` are by the names of that day."""
        self.season = season
        self.site = season.site
        self.date = day
        self.findings: dict[tuple[Any, ...], Any] = {}
        self._names = names
        self._row_of = row_of

    def row(self, tree: str) -> TreeDay | None:
        name = self.season.timeline.name_on(tree, self.date)
        row = (self._row_of(name) or self._row_of(tree)) if name else None
        if row and goes_by_all_leaves(self.site):
            return replace(row, hours=[hour._replace(leaf_c=hour.canopy_c) for hour in row.hours])
        return row

    def station_hours(self) -> list[Hour]:
        """The sensors serve every tree, so any tree that was seen can show them."""
        return next((row.hours for row in map(self._row_of, self._names) if row and row.hours), [])

    def last_days(self, count: int, since: date = date.min) -> Iterator["Day"]:
        """So many up to this one, oldest first."""
        for back in range(min(count - 1, (self.date - since).days), 0, -1):
            yield self.season.day(self.date - timedelta(back))
        yield self

    def first_days(self, count: int, since: date, is_wanted: Callable[["Day"], bool]) -> list["Day"]:
        """Only those before this one."""
        dates = takewhile(lambda day: day < self.date, self.season.record.dates(since))
        return list(islice(filter(is_wanted, map(self.season.day, dates)), count))


def remembered(find: Callable[Concatenate[Day, Arguments], Finding]) -> Callable[Concatenate[Day, Arguments], Finding]:
    """Work a finding about a day out once. Its other arguments are given by position."""

    @wraps(find)
    def find_once(day: Day, /, *arguments: Arguments.args, **keywords: Arguments.kwargs) -> Finding:
        key = (find, *arguments)
        if key not in day.findings:
            day.findings[key] = find(day, *arguments, **keywords)
        finding: Finding = day.findings[key]
        return finding

    return find_once
