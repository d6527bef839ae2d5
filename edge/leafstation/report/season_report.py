"""A season's report, for a consultant to hand to a client. It tells of that season only, and nothing of today."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import date, datetime, tzinfo

from dateutil.relativedelta import relativedelta

from leafstation.records.irrigation import Irrigation
from leafstation.records.recovery import scales_of
from leafstation.report.language import Language
from leafstation.report.local_time import local_now
from leafstation.report.pages import render
from leafstation.report.plots import plot_svg
from leafstation.report.rows import DORMANT_WORDS, STATE_WORDS, amounts_text, irrigation_text, shown_name
from leafstation.report.season_figures import TreeSeason, Watering, tree_season
from leafstation.report.tree_plots import day_and_month, season_plot
from leafstation.settings.site import Site
from leafstation.storage.store import Store
from leafstation.support.errors import InputError

MAX_YEARS = 10
EARLIEST_DAY = date(1971, 1, 1)
YEAR = relativedelta(years=1)
PLOT_SIZE_PX = (720, 190)
LOOK_WORDS = {
    **{state: STATE_WORDS[state] for state in ("stressed", "mild", "unstressed", "unknown")},
    "dormant": DORMANT_WORDS,
}


@dataclass(frozen=True)
class _Tree:
    name: str
    """In the reader's language."""
    season: TreeSeason
    year_before: TreeSeason | None
    plot: str
    """As SVG. It is empty if no midday gave an index."""
    has_mixed_scales: bool


def season_report(
    store: Store, site: Site, first: date, last: date, language: Language, now: datetime | None = None
) -> str:
    """One HTML file that needs nothing else. Both days are included, and days that are still to come are left out.

    Raises InputError if the days make no span, or one of over ten years.
    """
    now = now or local_now(site.settings.station)
    last = _checked_last_day(first, last, now.date())
    zone = now.tzinfo
    assert zone
    trees = [_tree(store, site, name, first, last, zone, language) for name in site.region_names]
    removed = (_tree(store, site, name, first, last, zone, language) for name in _removed_trees(store, site))
    trees += [tree for tree in removed if tree.season.days]
    seasons = [season for tree in trees for season in (tree.season, tree.year_before) if season]
    has_dormant_days = any(season.total.days_by_look["dormant"] for season in seasons)
    return render(
        "report/templates/season.html",
        language,
        title=site.settings.station.id,
        is_live=False,
        now=now,
        first=first,
        last=last,
        trees=trees,
        simulated=any(day.simulated for season in seasons for day in season.days),
        looks={look: words for look, words in LOOK_WORDS.items() if look != "dormant" or has_dormant_days},
        short_day=lambda summary: day_and_month(date.fromisoformat(summary.date), language),
        when_watered=lambda watering: _when_watered(watering, zone, language),
        water_given=lambda irrigations: _water_given(irrigations, language),
    )


def _checked_last_day(first: date, last: date, today: date) -> date:
    if first > last:
        raise InputError(f"the first day, {first}, is after the last, {last}; swap them")
    if first > today:
        raise InputError(f"the first day, {first}, is still to come")
    last = min(last, today)
    if first < EARLIEST_DAY or first + MAX_YEARS * YEAR <= last:
        raise InputError(
            f"a report covers at most {MAX_YEARS} years since {EARLIEST_DAY.year}; choose a later first day"
        )
    return last


def _removed_trees(store: Store, site: Site) -> list[str]:
    """A tree that was only renamed is found under its new name."""
    former_names = {event.detail for event in store.events("renamed")}
    return sorted(store.regions() - set(site.region_names) - former_names)


def _tree(store: Store, site: Site, name: str, first: date, last: date, zone: tzinfo, language: Language) -> _Tree:
    alerts = site.settings.alerts
    season = tree_season(store, name, first, last, alerts, zone)
    # A span of over a year would overlap the one before it.
    before = tree_season(store, name, first - YEAR, last - YEAR, alerts, zone) if last - YEAR < first else None
    plot = ""
    if any(day.cwsi is not None for day in season.days):
        drawn = season_plot(
            language.say("Index at midday"), season.days, season.irrigations, first, last, zone, language
        )
        plot = plot_svg(replace(drawn, size_px=PLOT_SIZE_PX), language)
    scales = scales_of([*season.days, *(before.days if before else [])])
    return _Tree(shown_name(name, language), season, before if before and before.days else None, plot, len(scales) > 1)


def _when_watered(watering: Watering, zone: tzinfo, language: Language) -> str:
    first, *others = watering.irrigations
    when = irrigation_text(replace(first, hours=None, mm=None), zone, language)
    return language.say("{when}, and {count} more that day", when=when, count=len(others)) if others else when


def _water_given(irrigations: Sequence[Irrigation], language: Language) -> str:
    hours = [one.hours for one in irrigations if one.hours]
    mm = [one.mm for one in irrigations if one.mm]
    amounts = amounts_text(sum(hours), sum(mm), language)
    is_partial = any(0 < len(known) < len(irrigations) for known in (hours, mm))
    return language.say("at least {amounts}", amounts=amounts) if is_partial else amounts
