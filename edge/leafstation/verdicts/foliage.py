"""How much of its leaf area a tree has."""

from datetime import date, timedelta
from statistics import median, median_low

from leafstation.measuring.balance.days import is_midday
from leafstation.verdicts.season import Day, remembered

THIN_SHARE = 0.75
DORMANT_SHARE = 0.45
FULLEST_WEEKS = 3
"""The full crown is the middle of this many of the leafiest weeks, so that one odd mask does not set it."""


def is_dormant(day: Day, tree: str) -> bool:
    return leaf_share(day, tree) < DORMANT_SHARE


def has_lost_leaves(day: Day, tree: str) -> bool:
    return DORMANT_SHARE <= leaf_share(day, tree) < THIN_SHARE


@remembered
def leaf_share(day: Day, tree: str) -> float:
    """Of its fullest since it was last pruned or drawn, within a year. Each Monday stands for its week."""
    model, fraction = _leaf_fraction(day, tree)
    if fraction is None:
        return 1
    since = max(day.season.timeline.last_reshaped(tree, day.date), day.date - timedelta(365))
    yesterday = day.date - timedelta(1)
    mondays = range(yesterday.toordinal() - yesterday.weekday(), since.toordinal() - 1, -7)
    earlier = (_leaf_fraction(day.season.day(date.fromordinal(monday)), tree) for monday in mondays)
    fullest = sorted(value for by_model, value in earlier if value and by_model == model)[-FULLEST_WEEKS:]
    return fraction / median_low(fullest) if fullest else 1


@remembered
def _leaf_fraction(day: Day, tree: str) -> tuple[str | None, float | None]:
    """After the leaf model that found it, since another model's is not comparable."""
    row = day.row(tree)
    hours = [hour for hour in row.hours if is_midday(hour.solar_hour)] if row else []
    fractions = [hour.leaf_fraction for hour in hours if hour.leaf_fraction is not None]
    return row.model if row else None, median(fractions) if fractions else None
