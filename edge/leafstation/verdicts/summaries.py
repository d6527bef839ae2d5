"""A tree's daily summary: its verdict, the figures behind it, and why it has none if it has none."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import date
from statistics import median

from leafstation.measuring.balance.days import MIN_SUNSHINE_W_M2, has_weather, is_midday, is_too_humid, sunshine_w_m2
from leafstation.measuring.methods import model_label
from leafstation.measuring.validity import MAX_GOOD_UNCERTAINTY
from leafstation.physics.air import vpd_kpa
from leafstation.records.irrigation import Irrigation
from leafstation.records.reasons import Quality, Reason
from leafstation.records.recovery import Measured, with_irrigation
from leafstation.records.summary import RIDE_OUT, DailySummary, State
from leafstation.records.tree_day import Hour, TreeDay
from leafstation.verdicts.evidence import faults, midday
from leafstation.verdicts.judging import Midday, Verdict, is_irrigated_since, trend_per_day, verdict_after
from leafstation.verdicts.learning import lesson, model_day
from leafstation.verdicts.season import Day, Season

DAYS_REMEMBERED = 14
"""A state follows from this many days, so its cost does not grow with the years."""
IRRIGATIONS_REMEMBERED = 100
READINGS_TO_OVERTURN = 3
WAIT_TO_OVERTURN_S = 1800
USUAL_LEARNING_DAYS = 7
FEWEST_DAYS_FOR_A_LINE = 4
ON_THE_SCALE = (-0.5, 1.6)
DAYS_OFF_SCALE = 3
ALERT_BY_STATE: dict[State, bool | None] = {"unstressed": False, "mild": False, "stressed": True, "unknown": None}


def final_summaries(season: Season, first: date = date.min, end: date = date.max) -> Iterator[DailySummary]:
    """Of every day in the record from `first` on, and before `end`."""
    for day in season.dates(first, end):
        for tree in season.site.region_names:
            if season.day(day).row(tree):
                yield summarise(season.day(day), tree, is_final=True)


def progress(day_count: int) -> str:
    return f"{day_count} of about {USUAL_LEARNING_DAYS} sunny days"


def summarise(day: Day, tree: str, is_final: bool, so_far: State = "unknown") -> DailySummary:
    """The tree has a row on that day. `so_far` is what an open day has shown, which holds until it shows otherwise."""
    row = day.row(tree)
    assert row
    season = day.season
    settings = season.site.settings
    middays = list(filter(None, (midday(one, tree) for one in day.last_days(DAYS_REMEMBERED + 1))))
    seen = model_day(day, tree)
    hours = seen.midday if seen else []
    reading_count = sum(hour.readings for hour in hours)
    has_just_begun = not is_final and reading_count < min(
        READINGS_TO_OVERTURN, WAIT_TO_OVERTURN_S / settings.station.interval_s
    )
    today = middays[-1] = replace(middays[-1], has_just_begun=has_just_begun)
    irrigations = season.record.irrigations(tree, row.time, IRRIGATIONS_REMEMBERED)
    verdict = verdict_after(middays, irrigations, so_far)
    state = verdict.state if verdict else "unknown"
    is_measured = today.index is not None
    with_weather = [hour for hour in hours if has_weather(hour)]
    watered_days = lesson(day, tree).watered_days
    is_learning = bool(settings.crop.well_watered) and watered_days < USUAL_LEARNING_DAYS

    reasons = [*_about_the_verdict(day, tree, verdict, middays, irrigations), *faults(day, tree)]
    if _is_off_the_scale(middays):
        reasons.append(Reason.BASELINE_MISMATCH)
    summary = DailySummary(
        station=settings.station.id,
        region=tree,
        date=row.date,
        readings=reading_count,
        quality=_quality(today, reasons),
        cwsi=today.index,
        cwsi_uncertainty=today.sd if is_measured else None,
        canopy_temp_c=_typical([hour.canopy_c for hour in hours]),
        vpd_kpa=_typical([vpd_kpa(hour.air_c or 0, hour.humidity_pct or 0) for hour in with_weather]),
        method="energy-balance",
        trend_per_day=trend_per_day(middays) if is_measured else None,
        alert=ALERT_BY_STATE[state],
        alert_date=verdict.evidence.date.isoformat() if verdict else None,
        simulated=row.simulated,
        state=state,
        reasons=[reason.code for reason in dict.fromkeys(reasons)],
        above_watered_k=None if today.index is None else round(today.index * today.span_k, 2),
        canopy_minus_air_k=_typical([hour.canopy_c - (hour.air_c or 0) for hour in with_weather]),
        on_above=today.levels.on_above,
        off_below=today.levels.off_below,
        valid_until=(verdict.evidence.date + RIDE_OUT).isoformat() if verdict else None,
        time=row.time,
        final=is_final,
        crop=settings.crop.name,
        baseline=model_label(season.site, watered_days),
        learning=progress(watered_days) if is_learning else None,
        watered_cwsi=0.0,
    )
    earlier = [Measured(one.time, one.index) for one in middays[:-1] if one.index is not None and not one.is_broken]
    return with_irrigation(summary, irrigations[-1] if irrigations else None, earlier)


def _about_the_verdict(
    day: Day, tree: str, verdict: Verdict | None, middays: Sequence[Midday], irrigations: Sequence[Irrigation]
) -> list[Reason]:
    today = middays[-1]
    reasons = [Reason.NO_RECOVERY] if verdict and verdict.has_not_recovered else []
    if verdict and verdict.evidence is today:
        return reasons
    if today.is_broken:
        return []
    if verdict and today.has_just_begun and today.index is not None:
        return [*reasons, Reason.EARLIER_VERDICT]
    if verdict:
        return [*reasons, Reason.EARLIER_VERDICT, _why_undecided(day, tree)]
    earlier = verdict_after(middays[:-1], irrigations)
    if earlier and today.date - earlier.evidence.date <= RIDE_OUT and is_irrigated_since(earlier, today, irrigations):
        reasons.append(Reason.IRRIGATED_SINCE)
    return [*reasons, _why_undecided(day, tree)]


def _why_undecided(day: Day, tree: str) -> Reason:
    site = day.site
    seen = model_day(day, tree)
    row = day.row(tree)
    assert row
    if not seen:
        return _unfit_weather(row)
    if not seen.sees_the_sun:
        has_sky_in_view = any(hour.clearness for one in day.last_days(DAYS_REMEMBERED) for hour in one.station_hours())
        return Reason.CLOUD if has_sky_in_view else Reason.SUNSHINE_UNKNOWN
    if Reason.CLOCK_UNVERIFIED.code in row.reasons:
        return Reason.CLOCK_UNVERIFIED
    if site.reference_trees or lesson(day, tree).watered_days >= USUAL_LEARNING_DAYS:
        return Reason.TOO_UNCERTAIN
    return Reason.LEARNING_BASELINE if site.settings.crop.well_watered else Reason.NO_WATERED_LEVEL


def _unfit_weather(row: TreeDay) -> Reason:
    def objection(hour: Hour) -> Reason:
        if hour.wetness:
            return Reason.WET_LEAVES
        is_sunny = sunshine_w_m2(hour) >= MIN_SUNSHINE_W_M2
        return Reason.LOW_VPD if is_sunny and is_too_humid(hour) else Reason.CLOUD

    objections = [objection(hour) for hour in row.hours if is_midday(hour.solar_hour)]
    return max(objections, key=objections.count, default=Reason.of(row.reasons[0]) if row.reasons else Reason.CLOUD)


def _is_off_the_scale(middays: Sequence[Midday]) -> bool:
    """Whether the tree has lately been far cooler than a watered one can be, or far warmer than a closed one."""
    last = [one for one in middays if one.index is not None][-DAYS_OFF_SCALE:]
    low, high = ON_THE_SCALE
    beyond = [max(low - (one.index or 0), (one.index or 0) - high) > one.sd for one in last]
    return len(beyond) == DAYS_OFF_SCALE and all(beyond)


def _quality(today: Midday, reasons: Sequence[Reason]) -> Quality:
    if today.index is None:
        return "invalid"
    is_in_doubt = any(reason != Reason.NO_RECOVERY for reason in reasons)
    return "indicative" if is_in_doubt or today.sd > MAX_GOOD_UNCERTAINTY else "good"


def _typical(values: Sequence[float]) -> float | None:
    return round(median(values), 3) if values else None
