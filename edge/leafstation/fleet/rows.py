"""What has been heard from a fleet, as one row for each tree. Whatever needs a person comes first."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from datetime import datetime
from enum import IntEnum
from typing import Any

from leafstation.fleet.standing import Standing, standing_of
from leafstation.fleet.stations import StationMessages
from leafstation.notifying.tree_lines import needs_water
from leafstation.records.message import utc_text
from leafstation.records.reasons import Reason, Severity
from leafstation.records.summary import DailySummary
from leafstation.report.failing_parts import failing_words
from leafstation.report.language import Language
from leafstation.report.rows import Note, TreeRow, as_of, note_of, tree_row, with_earlier_index
from leafstation.support.command_line import printable

FAULT_CODES = {reason.code for reason in Reason if reason.severity >= Severity.FAILURE}


class Urgency(IntEnum):
    NEEDS_WATER = 0
    FAULT = 1
    NO_VERDICT = 2
    STRESSED_BUT_IRRIGATED = 3
    MILD = 4
    UNSTRESSED = 5
    DORMANT = 6


@dataclass(frozen=True)
class FleetRow:
    station: str
    region: str | None
    """None for a station that has told of no tree."""
    standing: Standing
    verdict: TreeRow
    """As the station's own page would give it."""
    summary: DailySummary | None
    """As it may be acted on now, with the index that its verdict rests on."""
    station_faults: list[str]
    tree_faults: list[str]
    failing_parts: list[str]
    """Of the whole station."""
    is_simulated: bool
    version: str | None
    language: Language

    @property
    def faults(self) -> list[str]:
        return [*self.station_faults, *self.tree_faults]

    @property
    def tree(self) -> TreeRow:
        """As it is shown. No tree of a lost or failing station passes for healthy, but stress stays on show."""
        verdict = self.verdict
        if not self.faults or verdict.look not in ("unstressed", "dormant"):
            return verdict
        last = Note(self.language.say("Last verdict: {state}", state=verdict.headline.lower()))
        headline = self.language.say("Check the station")
        return replace(verdict, state="unknown", is_dormant=False, headline=headline, notes=[last, *verdict.notes])

    @property
    def urgency(self) -> Urgency:
        if needs_water(self.verdict):
            return Urgency.NEEDS_WATER
        if self.faults:
            return Urgency.FAULT
        return {
            "unknown": Urgency.NO_VERDICT,
            "stressed": Urgency.STRESSED_BUT_IRRIGATED,
            "mild": Urgency.MILD,
            "unstressed": Urgency.UNSTRESSED,
            "dormant": Urgency.DORMANT,
        }[self.verdict.look]

    def to_dict(self) -> dict[str, Any]:
        summary = self.summary
        verdict = self.verdict
        standing = self.standing
        is_known = summary is not None and summary.state != "unknown"
        return {
            "station": self.station,
            "region": self.region,
            "state": verdict.state,
            "online": standing.presence in ("online", "silent"),
            "alert": verdict.state == "stressed" if is_known else None,
            "cwsi": verdict.cwsi,
            "cwsi_uncertainty": summary.cwsi_uncertainty if summary and verdict.cwsi is not None else None,
            "trend_per_day": summary.trend_per_day if summary else None,
            "date": summary.date if summary else None,
            "valid_until": summary.valid_until if summary and is_known else None,
            "reasons": summary.reasons if summary else [],
            "last_heard": utc_text(standing.last_heard) if standing.last_heard else None,
            "fault": "; ".join(self.faults) or None,
            "simulated": self.is_simulated,
            "version": self.version,
            "alert_date": summary.alert_date if summary and is_known else None,
            "irrigated": summary.irrigated if summary and verdict.irrigated else None,
            "asleep": standing.presence == "asleep",
            "wakes_at": utc_text(standing.wakes_at) if standing.wakes_at else None,
        }


def fleet_rows(stations: Mapping[str, StationMessages], now: datetime, language: Language) -> list[FleetRow]:
    rows = [row for name, station in stations.items() for row in _rows_of(name, station, now, language)]
    return sorted(rows, key=_most_urgent_first)


def _most_urgent_first(row: FleetRow) -> tuple[Urgency, bool, float, str, str]:
    is_lost = row.urgency == Urgency.FAULT and row.standing.is_lost
    return row.urgency, not is_lost, -(row.verdict.cwsi or 0), row.station, row.verdict.name


def _rows_of(station_id: str, station: StationMessages, now: datetime, language: Language) -> Iterator[FleetRow]:
    standing = standing_of(station, now)
    # Health names irrigation if any one tree has not recovered, which is no fault of the others.
    parts = [part for part in station.problems if part != Reason.NO_RECOVERY.part]
    station_faults = list(_station_faults(station, standing, parts, language))
    regions: list[str | None] = list(station.regions) or [None]
    for region in regions:
        verdict, summary = _verdict_of(station, region or "", standing.now, language)
        reading = station.readings.get(region or "")
        codes = [code for code in reading.reasons if code in FAULT_CODES] if reading else []
        tree_faults = [note_of(code, language).words for code in codes[:1]]
        if Reason.NO_RECOVERY.part in station.problems and summary and Reason.NO_RECOVERY.code in summary.reasons:
            tree_faults.insert(0, failing_words([str(Reason.NO_RECOVERY.part)], language))
        yield FleetRow(
            station=station_id,
            region=region,
            standing=standing,
            verdict=verdict,
            summary=summary,
            station_faults=station_faults,
            tree_faults=tree_faults,
            failing_parts=parts,
            is_simulated=any(message and message.simulated for message in (summary, reading)),
            version=station.health.version if station.health else None,
            language=language,
        )


def _verdict_of(
    station: StationMessages, region: str, now: datetime, language: Language
) -> tuple[TreeRow, DailySummary | None]:
    day = station.days.get(region)
    summary = day.as_summary(region) if day else None
    row = tree_row(printable(region) or "-", summary, now, language)
    if day is None or summary is None:
        may_have_measured = station.has_unreadable or not station.is_heard  # Its fault then says more.
        return replace(row, notes=[]) if may_have_measured else row, None

    summary = as_of(summary, now)
    evidence = station.evidence.get(region)
    if summary.state != "unknown" and evidence and evidence.date == day.alert_date != day.date:
        row = with_earlier_index(row, evidence.as_summary(region), language)
        summary = replace(summary, cwsi=evidence.cwsi, cwsi_uncertainty=evidence.cwsi_uncertainty)
    return row, summary


def _station_faults(
    station: StationMessages, standing: Standing, parts: list[str], language: Language
) -> Iterator[str]:
    if standing.is_lost:
        yield standing.words(language)
    if station.has_unreadable:
        yield language.say("Sends messages that cannot be read")
    if parts:
        yield failing_words(parts, language)
