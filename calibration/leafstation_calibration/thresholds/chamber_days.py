"""Pair each day's pressure-chamber values with that day's index, by the model that the station has now."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from statistics import median
from typing import NamedTuple

from leafstation.records.reasons import Reason, Severity
from leafstation.settings.config import WHOLE_VIEW
from leafstation.settings.site import Lesson
from leafstation.support.errors import InputError
from leafstation.verdicts.evidence import faults, stress_by
from leafstation.verdicts.learning import lesson
from leafstation.verdicts.readiness import needs_of
from leafstation.verdicts.season import Day, Season
from leafstation_calibration.left_out import Cause, LeftOut
from leafstation_calibration.thresholds.chamber_columns import spell
from leafstation_calibration.thresholds.chamber_table import Leaf

NOT_MIDDAY = Cause("not taken around midday", "the index can only be compared with midday values")


class TreeDay(NamedTuple):
    tree: str
    day: date
    potential_mpa: float
    """The median of that day's leaves."""
    cwsi: float
    """On the scale of the config's alert levels, where a well-watered tree reads 0."""


@dataclass(frozen=True)
class Pairing:
    tree_days: list[TreeDay]
    left_out: LeftOut
    """Counts leaves."""


def pair_with_days(leaves: Sequence[Leaf], season: Season, today: date, region: str | None) -> Pairing:
    """The levels will judge the days to come, so each day is put on today's scale. `region` picks one tree."""
    left_out = LeftOut()
    potentials_mpa = _by_tree_and_day(leaves, season.site.region_names, region, left_out)
    if not potentials_mpa:
        raise InputError(f"none of the table's values can be used: {left_out.explained(kept=0, otherwise='add some')}")
    for need in needs_of(season.site):
        if need.reason == Reason.NO_WATERED_LEVEL:
            raise InputError(
                f"the station does not know a well-watered tree yet, so its scale will change; {need.advice}"
            )
    first_day = next(season.record.dates(date.min), today)
    not_stored = Cause("on days that are not stored", f"check the dates: the station has {first_day} to {today}")

    tree_days = []
    for (tree, day), values_mpa in sorted(potentials_mpa.items()):
        is_stored = day <= today and season.day(day).row(tree)
        index = _index(season.day(day), tree, lesson(season.day(today), tree)) if is_stored else not_stored
        if isinstance(index, Cause):
            left_out.add(index, len(values_mpa))
        else:
            tree_days.append(TreeDay(tree, day, median(values_mpa), index))
    return Pairing(tree_days, left_out)


def _index(day: Day, tree: str, taught: Lesson) -> float | Cause:
    for reason in faults(day, tree):
        if reason.severity >= Severity.FAILURE or reason == Reason.PLATE_FAULT:
            return Cause.of(reason)
    stress = stress_by(day, tree, taught)
    return stress.cwsi if stress else Cause("on days without an index", "measure on clear, dry middays")


def _by_tree_and_day(
    leaves: Sequence[Leaf], trees: Sequence[str], region: str | None, left_out: LeftOut
) -> dict[tuple[str, date], list[float]]:
    meanings = _match_tree_names({leaf.tree for leaf in leaves}, trees, region)
    potentials_mpa = defaultdict(list)
    for leaf in leaves:
        tree = meanings.get(leaf.tree)
        if not tree:
            unknown = f"of '{(leaf.tree or '')[:30]}', which is no tree of this station"
            left_out.add(Cause(unknown, f"name the trees {' or '.join(trees)}"))
        elif region and tree != region:
            left_out.add(Cause("of other trees", "choose a tree that the table has"))
        elif not leaf.is_midday:
            left_out.add(NOT_MIDDAY)
        else:
            potentials_mpa[tree, leaf.day].append(leaf.potential_mpa)
    return potentials_mpa


def _match_tree_names(names: set[str | None], trees: Sequence[str], region: str | None) -> dict[str | None, str]:
    """Which of the station's trees each name in the table stands for. Case, accents and punctuation may differ."""
    by_spelling = {spell(tree): tree for tree in trees}
    is_spelling_enough = len(by_spelling) == len(trees) and "" not in by_spelling
    meanings: dict[str | None, str] = {}
    for name in filter(None, names):
        if name in trees:
            meanings[name] = name
        elif is_spelling_enough and spell(name) in by_spelling:
            meanings[name] = by_spelling[spell(name)]
    if meanings:
        return meanings
    written = sorted(filter(None, names))
    only_tree = trees[0] if len(trees) == 1 else None
    # Several unknown names may be several trees of the station, so they are pooled only if it has just one.
    if region and (only_tree or len(written) <= 1):
        return dict.fromkeys(names, region)
    if only_tree and (not written or (len(written) == 1 and only_tree == WHOLE_VIEW)):
        return dict.fromkeys(names, only_tree)
    problem = "it does not say which tree was measured"
    if written:
        problem = f"its trees ({', '.join(written)[:100]}) are not the station's"
    remedy = f"write {' or '.join(trees)} in a column named 'tree'"
    if only_tree or len(written) <= 1:
        remedy += f", or give --region {only_tree or 'NAME'} if every value stands for that tree"
    raise InputError(f"{problem}; {remedy}")
