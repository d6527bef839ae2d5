"""The sensor checks, as one table. Each holds a residual against what physics and the first sound days say."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from statistics import median

from leafstation.physics.line_fit import robust_sd
from leafstation.records.reasons import Reason
from leafstation.records.tree_day import Hour
from leafstation.verdicts import residuals as seen
from leafstation.verdicts.season import Day, remembered

ANCHOR_DAYS = 14
FEWEST_ANCHOR_DAYS = 3
LASTING_DAYS = 7
RECENT_DAYS = 3
SUDDEN_SIGMAS = 4
LASTING_SIGMAS = 2
STILL_THERE_SHARE = 0.25
"""A fault that has been put right clears at once, though most of the week still shows it."""
SHARED_PART = 0.6
ANYTHING = (-math.inf, math.inf)

Residual = Callable[[Sequence[Hour]], float | None]
"""Of one day's hours. None if they cannot tell."""


@dataclass(frozen=True)
class Check:
    reason: Reason
    residual: Residual
    sound: tuple[float, float]
    """What physics allows. The anchor is the median of the first days, held within this."""
    parts: tuple[str, ...]
    """Mending one of these starts the anchor anew."""
    leaves_out: tuple[str, ...]
    """The model's unknowns that could be anything while the check fails."""
    sudden: float = math.inf
    """How far today may lie from the anchor."""
    lasting: float = math.inf
    """How far the last week may."""
    direction: int = 0
    """1 if only a rise is a fault, and -1 if only a fall."""
    of_the_week: Callable[[Sequence[float]], float] = median
    """Which of its days' values stands for the week."""
    shared_by: Residual | None = None
    """A second residual that must have moved along with the first, which tells whose fault it is."""
    lowest_anchor: float = -math.inf
    """The check is only for a station whose anchor is at least this."""
    relies_on: tuple[str, ...] = ()
    """The unknowns of other parts that the residual takes on trust."""
    named_if: Callable[["Check", Day], bool] = lambda check, day: True
    """Where a sound part can fail the check, what shows that it needs a person. It is left out either way."""

    def is_explained_by(self, other: "Check") -> bool:
        """Whether the fault that upset the other could upset this one too."""
        has_same_parts = bool(self.parts) and self.parts == other.parts
        return has_same_parts or not {*self.leaves_out, *self.relies_on}.isdisjoint(other.leaves_out)

    def fails(self, day: Day) -> bool:
        first_days, week = self._history(day, self.residual)
        first_days = self._sound_ones(first_days)
        has_anchor = len(first_days) >= FEWEST_ANCHOR_DAYS
        scatter = robust_sd(first_days) if has_anchor else 0
        tests = [(1, max(self.sudden, SUDDEN_SIGMAS * scatter))]
        if len(week) > LASTING_DAYS / 2:
            tests.append((LASTING_DAYS, max(self.lasting, LASTING_SIGMAS * scatter)))
        for day_count, tolerance in tests:
            value = self.of_the_week(week[-day_count:])
            low, high = self.sound
            anchor = min(max(median(first_days) if has_anchor else value, low), high)
            moved = value - anchor
            if (
                abs(moved) > tolerance
                and anchor >= self.lowest_anchor
                and moved * self.direction >= 0
                and (week[-1] - anchor) / moved > STILL_THERE_SHARE
            ):
                return (
                    not self.shared_by or _moved(*self._history(day, self.shared_by), day_count) / moved > SHARED_PART
                )
        return False

    def _history(self, day: Day, residual: Residual) -> tuple[list[float], list[float]]:
        """Its values on the first days since a part was last mended, and in the week up to this day."""
        since = day.season.timeline.last_mended(self.parts, day.date)
        needs_anchor = self.sound[0] < self.sound[1]
        first_days = day.first_days(
            ANCHOR_DAYS if needs_anchor else 0, since, lambda one: _value(one, residual) is not None
        )
        return _values(first_days, residual), _values(day.last_days(LASTING_DAYS, since), residual)

    def _sound_ones(self, first_days: list[float]) -> list[float]:
        """A fault that begins while the anchor is still being set does not become part of it."""
        tolerance = self.sudden if math.isfinite(self.sudden) else self.lasting
        start = median(first_days[: 2 * FEWEST_ANCHOR_DAYS - 1] or [0])
        return [value for value in first_days if abs(value - start) <= tolerance]


def _moved(first_days: Sequence[float], week: Sequence[float], day_count: int) -> float:
    return median(week[-day_count:]) - median(first_days) if first_days and week else 0


def _has_jumped(check: Check, day: Day) -> bool:
    """A sound camera's offset wanders by kelvins in a season, but never so far from one day to the next."""
    values = _values(day.last_days(ANCHOR_DAYS), check.residual)
    return any(abs(later - earlier) > min(check.sudden, check.lasting) for earlier, later in pairwise(values))


def _has_failed_before(check: Check, day: Day) -> bool:
    """One calm or dull day can do to a dry leaf what dirt or shade does."""
    return sum(check in failed_checks(one) for one in day.last_days(RECENT_DAYS)) > 1


ZERO = (0, 0)
CLEAR_SKY_SHARE = (0.75, 1)
POORLY_SHADED_K = 1.8
"""A plate that the sun warmed by this much at first may have been shaded since, which looks like heated air."""
DAWN_GAP_K = (-0.5, 1)
SUNNY_GAP_K = (0, 4)
DAWN_LEAVES_K = (-3, 2)
AIR_OR_PLATE = ("air-sensor", "plate")
CAMERA_OR_PLATE = ("camera", "plate")
WEATHER = ("air_k", "humidity", "camera_k", "dawn_k")
THERMOMETER = ("thermometer_k",)
BOTH_THERMOMETERS = ("air_k", "thermometer_k")
CAMERA = ("camera_k", "correction_k")
CAMERA_AND_DAWN = (*CAMERA, "dawn_k")
"""One dawn can be odd by itself, so dawns stand in for a suspect camera only once most of a week's agree."""
SLIPPED = Reason.PLATE_THERMOMETER_SLIPPED
DISAGREES = Reason.AIR_DISAGREES_WITH_PLATE

CHECKS = (
    Check(
        Reason.LOGGER_CLOCK, seen.beyond_clear_sky_w_m2, (-1000, 0), (), (*WEATHER, "sunshine"), 350, 200, direction=1
    ),
    Check(Reason.LOGGER_CLOCK, seen.clear_sky_in_the_dark_w_m2, ZERO, (), (*WEATHER, "sunshine"), 500, 350),
    Check(
        Reason.LOGGER_CLOCK,
        seen.share_of_clear_sky,
        CLEAR_SKY_SHARE,
        ("air-sensor",),
        ("sunshine",),
        lasting=0.23,
        of_the_week=max,
        direction=-1,
    ),
    Check(Reason.AIR_FROZEN, seen.air_stuck_k, ZERO, (), WEATHER, 4),
    Check(Reason.AIR_FROZEN, seen.humidity_stuck_k, ZERO, (), ("humidity",), 4),
    Check(Reason.AIR_FROZEN, seen.bright_and_saturated_share, ZERO, (), ("humidity",), 0.5),
    Check(Reason.WIND_SENSOR_STUCK, seen.wind_is_steady, ZERO, ("wind-sensor",), ("wind",), lasting=0.5),
    Check(SLIPPED, seen.plate_stuck_k, ZERO, (), (*THERMOMETER, "shield_k", "dawn_k"), 4),
    Check(Reason.PLATE_HOT, seen.sunshine_gap_k, SUNNY_GAP_K, AIR_OR_PLATE, ("plate_k", "dawn_k"), 2, 1.2, direction=1),
    Check(
        DISAGREES,
        seen.sunshine_gap_k,
        SUNNY_GAP_K,
        AIR_OR_PLATE,
        ("air_k", "shield_k", "plate_k"),
        1.6,
        0.7,
        direction=-1,
        lowest_anchor=POORLY_SHADED_K,
    ),
    Check(SLIPPED, seen.dawn_gap_k, DAWN_GAP_K, AIR_OR_PLATE, THERMOMETER, 1.8, 0.8, shared_by=seen.correction_k),
    Check(DISAGREES, seen.dawn_gap_k, DAWN_GAP_K, AIR_OR_PLATE, BOTH_THERMOMETERS, 1.8, 0.8),
    Check(
        Reason.AIR_HEATED, seen.sunshine_gap_k, SUNNY_GAP_K, AIR_OR_PLATE, ("air_k", "shield_k"), 1.6, 0.7, direction=-1
    ),
    Check(SLIPPED, seen.midday_gap_k, SUNNY_GAP_K, AIR_OR_PLATE, THERMOMETER, 2, 1.1, shared_by=seen.correction_k),
    Check(DISAGREES, seen.midday_gap_k, SUNNY_GAP_K, AIR_OR_PLATE, (*BOTH_THERMOMETERS, "plate_k"), 2, 1.1),
    Check(DISAGREES, seen.midday_gap_k, ZERO, (), (*BOTH_THERMOMETERS, "shield_k"), 1, 0.7, direction=-1),
    Check(Reason.CAMERA_JUMPED, seen.dawn_above_plate_k, DAWN_LEAVES_K, CAMERA_OR_PLATE, CAMERA, lasting=1.8),
    Check(Reason.CAMERA_JUMPED, seen.dawn_above_plate_k, DAWN_LEAVES_K, CAMERA_OR_PLATE, CAMERA_AND_DAWN, 2.2),
    Check(Reason.CAMERA_JUMPED, seen.correction_since_dawn_k, ANYTHING, CAMERA_OR_PLATE, CAMERA_AND_DAWN, 1.6),
    Check(
        Reason.CAMERA_JUMPED,
        seen.bare_dawn_above_air_k,
        ANYTHING,
        ("camera",),
        CAMERA,
        lasting=1.8,
        named_if=_has_jumped,
    ),
    Check(
        Reason.CAMERA_JUMPED,
        seen.bare_dawn_above_air_k,
        ANYTHING,
        ("camera",),
        CAMERA_AND_DAWN,
        1.8,
        named_if=_has_jumped,
    ),
    Check(
        Reason.DRY_LEAF_CHANGED,
        seen.dry_leaf_warmth_k,
        (1, 12),
        ("dry-leaf", "plate"),
        ("dry",),
        2.5,
        1.1,
        relies_on=("sunshine",),
        named_if=_has_failed_before,
    ),
    Check(Reason.WET_REFERENCE_DRY, seen.wet_cooling_k, (4, 40), ("wet-reference",), ("wet",), 4, 3, direction=-1),
)
"""Each row gives the fields of `Check` in order. The two numbers are today's tolerance and the week's."""


@remembered
def failed_checks(day: Day) -> list[Check]:
    """One fault upsets several checks, so the first to fail speaks for the later ones."""
    failed: list[Check] = []
    for check in CHECKS if day.season.has_sensors else ():
        is_explained = any(map(check.is_explained_by, failed))
        if not is_explained and _value(day, check.residual) is not None and check.fails(day):
            failed.append(check)
    return failed


def left_out(day: Day) -> frozenset[str]:
    return frozenset(name for check in failed_checks(day) for name in check.leaves_out)


def _values(days: Iterable[Day], residual: Residual) -> list[float]:
    return [value for day in days if (value := _value(day, residual)) is not None]


@remembered
def _value(day: Day, residual: Residual) -> float | None:
    return residual(day.station_hours())
