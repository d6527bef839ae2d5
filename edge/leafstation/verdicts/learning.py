"""What the days before a day have taught the model: the well-watered ones, and the first with each part in view."""

from collections.abc import Iterator
from dataclasses import replace
from datetime import date
from itertools import islice, takewhile
from statistics import median_low

from leafstation.measuring.balance.days import ModelDay, dawn_of, midday_of
from leafstation.measuring.balance.fitting import learn
from leafstation.measuring.balance.priors import prior_for
from leafstation.physics.tree_model import TreeModel
from leafstation.records.reasons import Reason
from leafstation.settings.site import Lesson
from leafstation.settings.watered_days import days_before
from leafstation.verdicts.checks import left_out
from leafstation.verdicts.foliage import has_young_leaves, is_dormant
from leafstation.verdicts.season import Day, Season, remembered
from leafstation.verdicts.sunshine import with_sunshine_by_exposure

WATERED_DAYS = 30
"""The last so many that the grower has vouched for are learned."""
FIRST_DAYS = 21
"""The first so many with a part in view show how it behaves. Later ones would let a slow fault become the usual."""
CHANGED_BY_MENDING = {
    "camera": "camera_k",
    "plate": "plate_k",
    "dry-leaf": "dry",
    "wet-reference": "wet",
    "reference-tree": "reference_stress",
}
"""The unknown of which the days before a part was mended say nothing."""
WEATHER = frozenset({"air_k", "humidity"})


def model_day(day: Day, tree: str) -> ModelDay | None:
    """None unless this day can show how the tree is."""
    row = day.row(tree)
    if not row or Reason.WRONG_LONGITUDE.code in row.reasons or is_dormant(day, tree):
        return None
    hours = row.hours
    if "sunshine" in left_out(day):
        hours = [hour._replace(irradiance_w_m2=None) for hour in hours]
    hours = with_sunshine_by_exposure(day, hours)
    midday = midday_of(hours)
    if not midday:
        return None
    leaf_c = {int(hour.solar_hour): hour.leaf_c for hour in midday}
    above_k = {at: reference_c - leaf_c[at] for at, reference_c in _reference_c(day).items() if at in leaf_c}
    in_doubt = left_out(day) - {"sunshine"}
    return ModelDay(midday, dawn_of(hours), above_k, in_doubt, has_young_leaves=has_young_leaves(day, tree))


@remembered
def day_of_the_parts(day: Day) -> ModelDay | None:
    """What this day shows of everything but a tree's own thirst."""
    trees = [*day.site.reference_trees, *day.site.region_names]
    seen = next(filter(None, (model_day(day, tree) for tree in trees)), None)
    return replace(seen, left_out=seen.left_out | {"stress"}) if seen else None


@remembered
def _reference_c(day: Day) -> dict[int, float]:
    """By solar hour. Of two trees the cooler counts, and of more the middle one, so one odd tree does no harm."""
    by_hour: dict[int, list[float]] = {}
    for tree in day.site.reference_trees:
        row = day.row(tree)
        for hour in midday_of(row.hours) if row and not is_dormant(day, tree) else ():
            by_hour.setdefault(int(hour.solar_hour), []).append(hour.leaf_c)
    return {solar_hour: median_low(values) for solar_hour, values in by_hour.items()}


@remembered
def lesson(day: Day, tree: str | None) -> Lesson:
    """Without a tree, the model knows only the station's parts and the reference tree."""
    watered = list(islice(_watered_days(day, tree), WATERED_DAYS)) if tree else []
    teachers = dict.fromkeys(_first_days_of_the_parts(day)) | dict.fromkeys(watered, tree)
    mended = tuple((part, day.season.timeline.last_mended([part], day.date)) for part in CHANGED_BY_MENDING)
    model = _fitted(day.season, tuple(sorted(teachers.items())), mended)
    return Lesson(model, (day.date - max(teachers, default=day.date)).days, len(watered))


def _watered_days(day: Day, tree: str) -> Iterator[date]:
    """Newest first."""
    first = next(day.season.dates(date.min, day.date), day.date)
    vouched = takewhile(lambda one: one >= first, days_before(day.site.settings.crop.well_watered, day.date))
    return (one for one in vouched if _shows_tree(day.season.day(one), tree))


@remembered
def _shows_tree(day: Day, tree: str) -> bool:
    return model_day(day, tree) is not None


@remembered
def _parts_seen(day: Day) -> frozenset[str]:
    seen = day_of_the_parts(day)
    return seen.parts if seen else frozenset()


@remembered
def _first_days_of_the_parts(day: Day) -> list[date]:
    def first_days_with(part: str) -> list[Day]:
        since = day.season.timeline.last_mended([part], day.date)
        return day.first_days(FIRST_DAYS, since, lambda earlier: part in _parts_seen(earlier))

    parts = {"camera", *day.site.parts_in_view, *_parts_seen(day)}
    return [earlier.date for part in parts for earlier in first_days_with(part)]


def _fitted(
    season: Season, teachers: tuple[tuple[date, str | None], ...], mended: tuple[tuple[str, date], ...]
) -> TreeModel:
    """Each teacher is a day, with the tree that was well watered on it, if one was."""
    if (teachers, mended) in season.models:
        return season.models[teachers, mended]
    last = max((day for day, _ in teachers), default=date.min)
    days = []
    ages_days = []
    for day, tree in teachers:
        seen = model_day(season.day(day), tree) if tree else day_of_the_parts(season.day(day))
        outdated = {CHANGED_BY_MENDING[part] for part, since in mended if day < since}
        if seen and not seen.left_out.issuperset(WEATHER):
            days.append(replace(seen, left_out=seen.left_out | outdated))
            ages_days.append((last - day).days)
    model = season.models[teachers, mended] = learn(prior_for(season.site), days, ages_days)
    return model
