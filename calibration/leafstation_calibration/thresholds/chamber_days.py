"""Pair each day's pressure-chamber values with the index that the station stored for that tree and day."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from statistics import median
from typing import NamedTuple

from leafstation.records.reasons import Reason, Severity
from leafstation.records.summary import DailySummary
from leafstation.settings.config import WHOLE_VIEW
from leafstation.support.errors import InputError
from leafstation_calibration.left_out import Cause, LeftOut
from leafstation_calibration.thresholds.chamber_columns import spell
from leafstation_calibration.thresholds.chamber_table import Leaf

DISQUALIFYING_REASONS = (Reason.CLOCK_UNVERIFIED, Reason.TOO_FEW_READINGS, Reason.EARLIER_VERDICT)
"""With these a day may have an index, but too weak a one to fit to."""
NOT_MIDDAY = Cause("not taken around midday", "the index can only be compared with midday values")


class Scale(NamedTuple):
    """Indices can be compared only within one scale."""

    crop: str | None
    method: str | None
    baseline: str | None
    simulated: bool

    @classmethod
    def of(cls, day: DailySummary) -> "Scale":
        return cls(day.crop, day.method, day.baseline, day.simulated)

    def __str__(self) -> str:
        words = f"method {self.method}, baseline {self.baseline or 'none'}"
        return f"{words}, simulated" if self.simulated else words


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
    scale: Scale
    left_out: LeftOut
    """Counts leaves."""


def pair_with_days(leaves: Sequence[Leaf], stored: Mapping[str, Sequence[DailySummary]], region: str | None) -> Pairing:
    """`stored` holds each of the station's trees with its days, oldest first. `region` picks one tree."""
    left_out = LeftOut()
    potentials_mpa = _by_tree_and_day(leaves, list(stored), region, left_out)
    trees = sorted({tree for tree, _ in potentials_mpa})
    if not trees:
        raise InputError(f"none of the table's values can be used: {left_out.explained(kept=0, otherwise='add some')}")
    newest = {tree: _newest_with_index(tree, stored[tree]) for tree in trees}
    scale = _shared_scale(newest)
    by_date = {(tree, day.date): day for tree in trees for day in stored[tree]}

    tree_days = []
    for (tree, day), values_mpa in sorted(potentials_mpa.items()):
        summary = by_date.get((tree, day.isoformat()))
        cause = _why_unusable(summary, scale) if summary else _no_such_day(stored[tree])
        if cause:
            left_out.add(cause, len(values_mpa))
        else:
            assert summary and summary.cwsi is not None
            watered = newest[tree].watered_cwsi or 0
            tree_days.append(TreeDay(tree, day, median(values_mpa), (summary.cwsi - watered) / (1 - watered)))
    return Pairing(tree_days, scale, left_out)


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


def _newest_with_index(tree: str, days: Sequence[DailySummary]) -> DailySummary:
    newest = next((day for day in reversed(days) if day.cwsi is not None), None)
    if not newest:
        raise InputError(f"the station has stored no day with an index for {tree}; 'leafstation doctor' says why")
    if Reason.NO_WATERED_LEVEL in newest.causes or (newest.learning and newest.watered_cwsi is None):
        raise InputError(
            f"{tree} gets no verdict by method {newest.method} until its well-watered level is known, "
            "so alert levels would not be used; list days under crop.well_watered, and wait for it to be learned"
        )
    return newest


def _shared_scale(newest: Mapping[str, DailySummary]) -> Scale:
    """The levels will judge the days to come, so they are fitted on the scale that the station uses now."""
    scales = {tree: Scale.of(day) for tree, day in newest.items()}
    if len(set(scales.values())) > 1:
        listed = "; ".join(f"{tree} by {scale}" for tree, scale in scales.items())
        raise InputError(f"the trees are not measured alike ({listed}); fit one at a time with --region NAME")
    return next(iter(scales.values()))


def _no_such_day(days: Sequence[DailySummary]) -> Cause:
    return Cause("on days that are not stored", f"check the dates: the station has {days[0].date} to {days[-1].date}")


def _why_unusable(day: DailySummary, scale: Scale) -> Cause | None:
    for reason in day.causes:
        if reason.severity >= Severity.FAILURE or reason == Reason.PLATE_FAULT:
            return Cause.of(reason)
    if day.cwsi is None or day.quality == "invalid":
        return Cause("on days without an index", "measure on clear, dry middays")
    if Scale.of(day) != scale:
        return Cause(f"on days of another scale ({Scale.of(day)})", f"add values taken under the present one ({scale})")
    return next((Cause.of(reason) for reason in day.causes if reason in DISQUALIFYING_REASONS), None)
