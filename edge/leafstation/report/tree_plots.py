"""A tree's season and its day, as plots."""

import math
from collections.abc import Sequence
from datetime import date, datetime, timedelta, tzinfo
from itertools import groupby, pairwise

from leafstation.records.irrigation import Irrigation
from leafstation.records.message import parse_utc
from leafstation.records.reading import Reading
from leafstation.records.summary import DailySummary
from leafstation.report.language import Language
from leafstation.report.local_time import at_hour
from leafstation.report.plots import Axis, Dot, Marks, Plot, Point, Trace
from leafstation.report.rows import STATE_WORDS

RED = "#b3261e"
AMBER = "#b87d00"
GREEN = "#2f6b2a"
GREY = "#5d6470"
BLUE = "#1f62b0"
PURPLE = "#7b3fa0"
STATE_COLOURS = {"stressed": RED, "mild": AMBER, "unstressed": GREEN, "unknown": GREY}
DATE_STEPS = 4
MIN_DAYS_SHOWN = 8
YEARS_SHOWN_FROM_DAYS = 300
DAY_TICK_HOURS = (0, 6, 12, 18, 24)


def season_plot(
    title: str,
    days: Sequence[DailySummary],
    irrigations: Sequence[Irrigation],
    first: date,
    last: date,
    zone: tzinfo | None,
    language: Language,
) -> Plot:
    """`days` are oldest first. The plot runs from `first` to `last`, so that a gap at either end shows."""
    axis = _date_axis(first, last, language)
    points = [
        Point(_place(day), day.cwsi, day.cwsi_uncertainty or 0, _kind(day)) for day in days if day.cwsi is not None
    ]
    dots: dict[str, Dot] = {
        state: Dot(STATE_COLOURS[state], state == "unknown", language.say(words))
        for state, words in STATE_WORDS.items()
    }
    watered: dict[bool, list[float]] = {False: [], True: []}
    for irrigation in irrigations:
        place = _place_of_moment(parse_utc(irrigation.time).astimezone(zone))
        if axis.low <= place <= axis.high:
            watered[irrigation.time_unknown].append(place)
    marks = [
        Marks(language.say("Irrigation"), BLUE, watered[False]),
        Marks(language.say("Irrigation, some time before"), BLUE, watered[True], dashed=True),
        Marks(language.say("New method or baseline"), PURPLE, _changes_of_scale(days), dashed=True),
    ]
    return Plot(title, points, dots, _level_traces(days, axis, language), marks, axis, y_includes=(0, 1))


def _place(day: DailySummary) -> float:
    """On the x axis, each day's noon is a whole number."""
    return date.fromisoformat(day.date).toordinal()


def _place_of_moment(moment: datetime) -> float:
    return moment.toordinal() + (moment.hour + moment.minute / 60 - 12) / 24


def _kind(day: DailySummary) -> str:
    """The state that colours a day's point. A day that only carried an earlier verdict is `unknown`."""
    return day.state if day.alert_date == day.date else "unknown"


def day_and_month(day: date, language: Language) -> str:
    return f"{day.day} {language.month(day)}"


def _date_axis(first: date, last: date, language: Language) -> Axis:
    span_days = max((last - first).days, MIN_DAYS_SHOWN)
    step_days = math.ceil(span_days / DATE_STEPS)
    ticks = []
    for back_days in range(0, span_days + 1, step_days):
        day = last - timedelta(back_days)
        is_long = span_days >= YEARS_SHOWN_FROM_DAYS
        label = f"{language.month(day)} {day.year}" if is_long else day_and_month(day, language)
        ticks.append((day.toordinal(), label))
    return Axis(last.toordinal() - span_days - 0.5, last.toordinal() + 0.5, ticks[::-1])


def _changes_of_scale(days: Sequence[DailySummary]) -> list[float]:
    """A day whose last capture could not be measured names no baseline, so only its method is compared."""
    changes = []
    for before, after in pairwise(day for day in days if day.cwsi is not None):
        has_new_baseline = before.baseline and after.baseline and before.baseline != after.baseline
        if before.method != after.method or has_new_baseline:
            changes.append(_place(after) - 0.5)
    return changes


def _level_traces(days: Sequence[DailySummary], axis: Axis, language: Language) -> list[Trace]:
    """Each level holds until the next day that has an index. A day without one may be on another scale."""
    indexed = [day for day in days if day.cwsi is not None] or days[:1]
    changes = [next(run) for _, run in groupby(indexed, lambda day: (day.on_above, day.off_below))]
    edges = [axis.low, *(_place(day) - 0.5 for day in changes[1:]), axis.high]
    on_line = []
    off_line = []
    for day, (start, end) in zip(changes, pairwise(edges), strict=True):
        assert day.on_above is not None and day.off_below is not None
        on_line += [(start, day.on_above), (end, day.on_above)]
        off_line += [(start, day.off_below), (end, day.off_below)]
    return [
        Trace(language.say("Alert starts"), RED, [on_line], dashed=True),
        Trace(language.say("Alert ends"), AMBER, [off_line], dashed=True),
    ]


def reading_plots(
    placed: Sequence[tuple[float, Reading]],
    index_title: str,
    warmth_title: str,
    x_axis: Axis,
    language: Language,
    x_title: str = "",
) -> list[Plot]:
    """The index and the temperatures of readings, each at its place on the x axis. An empty plot is left out."""
    indices = [Point(x, one.cwsi, one.cwsi_uncertainty or 0, one.quality) for x, one in placed if one.cwsi is not None]
    index_dots = {
        "good": Dot(GREY, label=language.say("Sound reading")),
        "indicative": Dot(GREY, is_hollow=True, label=language.say("Only a rough guide")),
    }
    air = [Point(x, one.air_temp_c, kind="air") for x, one in placed if one.air_temp_c is not None]
    leaves = [Point(x, one.canopy_temp_c, kind="leaves") for x, one in placed if one.canopy_temp_c is not None]
    warmth_dots = {"leaves": Dot(GREEN, label=language.say("Leaves")), "air": Dot(BLUE, label=language.say("Air"))}
    plots = [
        Plot(index_title, indices, index_dots, x_axis=x_axis, y_includes=(0, 1), x_title=x_title),
        Plot(warmth_title, air + leaves, warmth_dots, x_axis=x_axis, x_title=x_title),
    ]
    return [plot for plot in plots if plot.points]


def day_plots(readings: Sequence[Reading], day: date, now: datetime, language: Language) -> list[Plot]:
    """From one local midnight to the next, in the zone of `now`."""
    ticks = [(at_hour(day, hour, now.tzinfo).timestamp(), f"{hour}:00") for hour in DAY_TICK_HOURS]
    return reading_plots(
        [(parse_utc(reading.time).timestamp(), reading) for reading in readings if reading.time],
        language.say("{day}: index", day=language.day(day)),
        language.say("{day}: temperature, °C", day=language.day(day)),
        Axis(ticks[0][0], ticks[-1][0], ticks),
        language,
    )
