"""Every tree of a station as it stands now. It reads only a few records a tree, however much is stored."""

from dataclasses import dataclass, replace
from datetime import datetime, timedelta

from leafstation.records.message import parse_utc, utc_text
from leafstation.records.reading import Reading
from leafstation.records.reasons import Reason
from leafstation.records.summary import RIDE_OUT, DailySummary
from leafstation.report.language import Language
from leafstation.report.rows import (
    MISDATED_BEYOND,
    TreeRow,
    as_of,
    irrigated_notice,
    is_from_the_future,
    severity_order,
    tree_row,
    with_earlier_index,
)
from leafstation.settings.site import Site
from leafstation.storage.store import Store

SEASON = timedelta(days=366)


@dataclass(frozen=True)
class Tree:
    row: TreeRow
    summary: DailySummary | None = None
    """Its newest daily summary that is not dated in the future, as stored."""
    evidence: DailySummary | None = None
    """The day whose index the row shows, if it shows one."""
    reading: Reading | None = None
    """Its newest reading, unless that is dated in the future."""
    has_misdated_day: bool = False


def current_trees(store: Store | None, site: Site, now: datetime, language: Language) -> list[Tree]:
    """Worst first. Trees that the site no longer has are left out."""
    if store is None:
        return [Tree(tree_row(name, None, now, language)) for name in site.region_names]
    readings = {
        reading.region: reading
        for reading in store.latest()
        if reading.time and parse_utc(reading.time) <= now + MISDATED_BEYOND
    }
    drawn_at = {event.subject: event.time for event in store.events("drawn")}
    newest_days = {
        day.region: _without_mended_causes(day, readings.get(day.region), drawn_at.get(day.region, ""))
        for day in store.latest_days()
    }
    trees = [
        replace(_tree(store, name, newest_days.get(name), now, language), reading=readings.get(name))
        for name in site.region_names
    ]
    return sorted(trees, key=lambda tree: severity_order(tree.row))


def days_until_now(store: Store, region: str, first: str, now: datetime) -> list[DailySummary]:
    """Oldest first, without those that were stored under a wrong clock."""
    tomorrow = now.date() + timedelta(1)
    return [day for day in store.days(region, first, tomorrow.isoformat()) if not is_from_the_future(day, now)]


def _without_mended_causes(day: DailySummary, newest: Reading | None, drawn_at: str) -> DailySummary | None:
    """A day keeps the causes from before the cameras were aligned or the tree was drawn. None if it has no more."""
    if not newest or newest.canopy_temp_c is None:
        return day
    mended = {Reason.NOT_CALIBRATED.code}
    if drawn_at >= day.date:
        mended.add(Reason.TOO_FEW_LEAVES.code)
    reasons = [code for code in day.reasons if code not in mended]
    has_nothing_to_say = day.state == "unknown" and day.reasons and not reasons
    return None if has_nothing_to_say else replace(day, reasons=reasons)


def _tree(store: Store, name: str, newest: DailySummary | None, now: datetime, language: Language) -> Tree:
    is_misdated = newest is not None and is_from_the_future(newest, now)
    summary = (_last_day_not_in_future(store, name, now) or newest) if is_misdated else newest
    if summary is None or is_from_the_future(summary, now):
        last = store.last_irrigation(name, utc_text(now + MISDATED_BEYOND))
        row = replace(tree_row(name, summary, now, language), irrigated=irrigated_notice(last, now, language))
        return Tree(row, has_misdated_day=is_misdated)

    summary = store.with_last_irrigation(summary, now)
    row = tree_row(name, summary, now, language)
    evidence = summary if row.cwsi is not None else None
    if as_of(summary, now).state != "unknown" and summary.alert_date and summary.alert_date != summary.date:
        evidence = next(iter(store.days(name, summary.alert_date, summary.alert_date)), None)
        if evidence:
            row = with_earlier_index(row, evidence, language)
    return Tree(row, summary, evidence, has_misdated_day=is_misdated)


def _last_day_not_in_future(store: Store, region: str, now: datetime) -> DailySummary | None:
    for reach in (RIDE_OUT, SEASON):
        days = days_until_now(store, region, (now.date() - reach).isoformat(), now)
        if days:
            return days[-1]
    return None
