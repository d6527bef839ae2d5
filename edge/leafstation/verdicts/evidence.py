"""What one day shows of one tree: its index, and what is wrong with the measurement."""

from dataclasses import replace

from leafstation.measuring.balance.days import ModelDay
from leafstation.measuring.balance.fitting import Question, day_stress, day_stresses
from leafstation.physics.stress import Stress
from leafstation.records.reasons import Reason, Severity
from leafstation.settings.site import Lesson
from leafstation.verdicts.checks import failed_checks
from leafstation.verdicts.foliage import has_lost_leaves, is_dormant
from leafstation.verdicts.judging import Midday
from leafstation.verdicts.learning import day_of_the_parts, lesson, model_day
from leafstation.verdicts.season import Day, remembered

DRY_REFERENCE_INDEX = 0.3
DRY_REFERENCE_SIGMAS = 1.2
PLAINLY_DRY = 1.7
"""A reference tree that is this many times past both is named at once, and any other on its second day."""
DOUBT_SHRINKING = 0.7


def midday(day: Day, tree: str) -> Midday | None:
    """None if the tree has no row."""
    return _middays(day).get(tree)


@remembered
def _middays(day: Day) -> dict[str, Midday]:
    """Of every tree at once, since the model takes little longer for many than for one."""
    trees = list(filter(day.row, day.site.region_names))
    seen = {tree: found for tree in trees if (found := model_day(day, tree))}
    stresses = day_stresses([_question(day, found, lesson(day, tree)) for tree, found in seen.items()])
    by_tree = dict(zip(seen, stresses, strict=True))
    return {tree: _midday(day, tree, seen.get(tree), by_tree.get(tree)) for tree in trees}


def _midday(day: Day, tree: str, seen: ModelDay | None, stress: Stress | None) -> Midday:
    row = day.row(tree)
    assert row
    reasons = faults(day, tree)
    is_broken = any(reason.severity >= Severity.FAILURE or reason == Reason.DORMANT for reason in reasons)
    unmeasured = Midday(day.date, row.time, day.site.settings.alerts.levels_for(tree, day.date), is_broken=is_broken)
    if not seen or not stress:
        return unmeasured
    return replace(
        unmeasured,
        index=round(stress.cwsi, 3),
        sd=round(stress.uncertainty, 3),
        span_k=stress.upper_limit_c - stress.lower_limit_c,
        can_clear=seen.sees_the_sun and Reason.CLOCK_UNVERIFIED not in reasons,
    )


def stress_by(day: Day, tree: str, taught: Lesson) -> Stress | None:
    seen = model_day(day, tree)
    return day_stress(*_question(day, seen, taught)) if seen else None


def _question(day: Day, seen: ModelDay, taught: Lesson) -> Question:
    own = _reference_stress(day)
    if reference_is_dry(day):
        seen = replace(seen, left_out=seen.left_out | {"reference_stress"})
    elif own and own.cwsi > 0:
        # The drier the reference looks, and the surer that is, the less it is believed.
        sureness = own.cwsi**2 / (own.cwsi**2 + DOUBT_SHRINKING * own.uncertainty**2)
        seen = replace(seen, reference_doubt=own.cwsi * sureness)
    return Question(taught.model, seen, taught.age_days)


def faults(day: Day, tree: str) -> list[Reason]:
    """The gravest first."""
    row = day.row(tree)
    assert row
    reasons = [*map(Reason.of, row.reasons), *suspects(day)]
    if is_dormant(day, tree):
        reasons = [reason for reason in reasons if reason != Reason.TOO_FEW_LEAVES]
        return [Reason.LEAF_LOSS] * has_lost_leaves(day, tree) + [Reason.DORMANT, *reasons]
    if day.site.reference_trees and day_of_the_parts(day) and not _reference_stress(day):
        reasons.append(Reason.NO_REFERENCE)
    if has_lost_leaves(day, tree):
        reasons.append(Reason.LEAF_LOSS)
    return sorted(reasons, key=lambda reason: -reason.severity)


def suspects(day: Day) -> list[Reason]:
    """The sensors and references that give plausible numbers which are wrong."""
    reasons = [check.reason for check in failed_checks(day) if check.named_if(check, day)]
    # One calm day can make a reference look a little dry, which is not worth a person's visit.
    if reference_is_dry(day) and (_dryness(day) > PLAINLY_DRY or all(map(reference_is_dry, day.last_days(2)))):
        reasons.append(Reason.REFERENCE_TREE_DRY)
    return reasons


def reference_is_dry(day: Day) -> bool:
    return _dryness(day) > 1


def _dryness(day: Day) -> float:
    own = _reference_stress(day)
    return own.cwsi / max(DRY_REFERENCE_INDEX, DRY_REFERENCE_SIGMAS * own.uncertainty) if own else 0


@remembered
def _reference_stress(day: Day) -> Stress | None:
    """The reference tree's own index, by what its first days taught."""
    seen = day_of_the_parts(day) if day.site.reference_trees else None
    if not seen or not seen.reference_above_k:
        return None
    taught = lesson(day, None)
    return day_stress(taught.model, seen, taught.age_days, "reference_stress")
