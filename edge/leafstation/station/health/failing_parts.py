"""Which parts the latest readings and summaries blame, and why trees have no verdict."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from datetime import date

from leafstation.records.reading import Reading
from leafstation.records.reasons import Reason
from leafstation.records.summary import DailySummary

SHOWN_BY_EVERY_CAPTURE = {
    Reason.CAMERA_FAULT,
    Reason.NO_WEATHER,
    Reason.SOFTWARE_ERROR,
    Reason.DAMAGED_SETTINGS,
}
"""Faults that show in every reading while they last, even in the dark."""
SHOWN_BY_EVERY_PICTURE = {
    Reason.WRONG_COLOURS,
    Reason.LENS_BLOCKED,
    Reason.LENS_FOGGED,
    Reason.LENS_DIRTY,
    Reason.CAMERA_MOVED,
    Reason.MISALIGNED,
    Reason.NOT_CALIBRATED,
    Reason.PLATE_FAULT,
    Reason.PLATE_COVERED,
}
"""Faults that show in every reading that has seen leaves. Any other shows only at certain hours."""


@dataclass
class _Tree:
    blamed: set[Reason] = field(default_factory=set)
    """By its last reading, and by earlier ones for what the last could not show."""
    ruled_out: set[Reason] = field(default_factory=set)
    """Each was absent from the last reading that would have shown it."""

    def observe(self, reading: Reading) -> None:
        causes = set(reading.causes)
        has_seen_leaves = reading.canopy_temp_c is not None
        would_show = SHOWN_BY_EVERY_CAPTURE | SHOWN_BY_EVERY_PICTURE if has_seen_leaves else set(SHOWN_BY_EVERY_CAPTURE)
        if Reason.NO_WEATHER in self.blamed and Reason.NO_WEATHER not in causes:
            would_show.add(Reason.LOGGER_CLOCK)
        self.blamed = causes if has_seen_leaves else causes | (self.blamed - would_show)
        self.ruled_out = (self.ruled_out | would_show) - causes


class FailingParts:
    """A fault stays named through dusk and night, until a reading or summary that would have shown it does not."""

    def __init__(self) -> None:
        self._trees: dict[str, _Tree] = {}

    def observe(self, readings: Iterable[Reading]) -> None:
        for reading in readings:
            self._trees.setdefault(reading.region, _Tree()).observe(reading)

    def reasons(self, regions: Sequence[str], summaries: Iterable[DailySummary]) -> list[Reason]:
        """Those that name a part, the gravest first. `summaries` are the latest of `regions`."""
        trees = {region: self._trees.get(region, _Tree()) for region in regions}
        blamed = {reason for tree in trees.values() for reason in tree.blamed}
        for summary in summaries:
            blamed |= set(summary.causes) - trees[summary.region].ruled_out
        return sorted((reason for reason in blamed if reason.part), key=lambda reason: (-reason.severity, reason.code))


def why_no_verdict(summaries: Iterable[DailySummary], today: date) -> list[Reason]:
    """Of the trees whose latest summary has no verdict, or one that has expired."""
    reasons = []
    for summary in summaries:
        if summary.state == "unknown":
            reasons += summary.causes
        elif summary.valid_until and summary.valid_until < today.isoformat():
            reasons.append(Reason.VERDICT_EXPIRED)
    return reasons
