"""The [alerts] table: the grower's own levels, through the year and by tree."""

import re
from collections import defaultdict
from datetime import date
from itertools import pairwise
from typing import Annotated, Any

from pydantic import AliasChoices, BeforeValidator, Field, model_validator

from leafstation.settings.fields import Names, Table

MAX_PERIODS = 200
LEAP_YEAR = 2028
EVERY_TREE = ""


def _month_and_day(value: Any) -> str:
    """As "MM-DD", which sorts as the days of a year do."""
    parts = re.fullmatch(r"(\d\d?)-(\d\d?)", str(value).strip())
    try:
        if parts:
            return f"{date(LEAP_YEAR, int(parts[1]), int(parts[2])):%m-%d}"
    except ValueError:
        pass
    raise ValueError(f"'{str(value)[:20]}' is no day of the year; write the month and then the day, like \"07-31\"")


DayOfYear = Annotated[str, BeforeValidator(_month_and_day)]
LOWEST_LEVEL = -0.5
HIGHEST_LEVEL = 1.5
Level = Annotated[float, Field(ge=LOWEST_LEVEL, le=HIGHEST_LEVEL)]
"""A slip such as 60 for 0.6 would silence every alert."""


class Levels(Table):
    on_above: Level
    off_below: Level

    @model_validator(mode="after")
    def _has_hysteresis(self) -> "Levels":
        if self.off_below >= self.on_above:
            raise ValueError("off_below must be less than on_above; lower it")
        return self


class Period(Levels):
    """Other levels for part of each year. A period may run over the new year."""

    first: DayOfYear = Field(alias="from")
    last: DayOfYear = Field(alias="to")
    regions: Names = Field(default=[], validation_alias=AliasChoices("region", "regions"))
    """Empty means every tree."""

    @property
    def spans(self) -> list[tuple[str, str]]:
        """The first and last day of each stretch that lies within one year."""
        return [(self.first, self.last)] if self.first <= self.last else [(self.first, "12-31"), ("01-01", self.last)]


class Alerts(Levels):
    on_above: Level = 0.6
    off_below: Level = 0.4
    periods: list[Period] = Field(default=[], max_length=MAX_PERIODS)

    @model_validator(mode="after")
    def _periods_are_apart(self) -> "Alerts":
        spans_by_tree: dict[str, list[tuple[str, str, str]]] = defaultdict(list)
        for period in self.periods:
            spans = [(first, last, period.first) for first, last in period.spans]
            for tree in set(period.regions) or [EVERY_TREE]:
                spans_by_tree[tree] += spans
        for spans in spans_by_tree.values():
            for (_, last, one), (next_first, _, other) in pairwise(sorted(spans)):
                if next_first <= last:
                    raise ValueError(f"the periods from {one} and from {other} overlap; shorten one")
        return self

    def levels_for(self, region: str, day: date) -> Levels:
        """A period that names the tree wins over one for every tree."""
        today = f"{day:%m-%d}"
        current = [period for period in self.periods if any(first <= today <= last for first, last in period.spans)]
        for_this_tree = [period for period in current if region in period.regions]
        for_every_tree = [period for period in current if not period.regions]
        return [*for_this_tree, *for_every_tree, self][0]
