"""What has been heard from a fleet, as one row for each tree, worst first."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from typing import Any

from leafstation.fleet.stations import StationMessages
from leafstation.records.message import utc_text
from leafstation.records.reasons import Reason, Severity
from leafstation.records.summary import DailySummary
from leafstation.report.failing_parts import failing_words
from leafstation.report.language import Language
from leafstation.report.rows import CLOCKS_MAY_DIFFER_BY, STATE_WORDS, TreeRow, as_of, note_of, tree_row
from leafstation.support.command_line import printable

SILENT_AFTER = timedelta(hours=3)
"""A broker that crashed never sends a station's last will, so `online` alone cannot be believed for ever."""
FAULT_CODES = {reason.code for reason in Reason if reason.severity >= Severity.FAILURE}


@dataclass(frozen=True)
class FleetRow:
    station: str
    region: str | None
    """None for a station that has told of no tree."""
    tree: TreeRow
    summary: DailySummary | None
    """As it may be acted on now."""
    is_online: bool
    is_simulated: bool
    last_heard: datetime | None
    last_heard_words: str
    faults: list[str]
    version: str | None

    def to_dict(self) -> dict[str, Any]:
        summary = self.summary
        is_known = summary is not None and summary.state != "unknown"
        return {
            "station": self.station,
            "region": self.region,
            "state": self.tree.state,
            "online": self.is_online,
            "alert": self.tree.state == "stressed" if is_known else None,
            "cwsi": self.tree.cwsi,
            "cwsi_uncertainty": summary.cwsi_uncertainty if summary and self.tree.cwsi is not None else None,
            "trend_per_day": summary.trend_per_day if summary else None,
            "date": summary.date if summary else None,
            "valid_until": summary.valid_until if summary and is_known else None,
            "reasons": summary.reasons if summary else [],
            "last_heard": utc_text(self.last_heard) if self.last_heard else None,
            "fault": "; ".join(self.faults) or None,
            "simulated": self.is_simulated,
            "version": self.version,
        }


def fleet_rows(stations: Mapping[str, StationMessages], now: datetime, language: Language) -> list[FleetRow]:
    rows = [row for name, station in stations.items() for row in _rows_of(name, station, now, language)]
    return sorted(rows, key=_worst_first)


def _worst_first(row: FleetRow) -> tuple[int, bool, float, str]:
    """A fault makes a tree's good state less sure, so it moves the tree up among its equals."""
    is_reassuring = row.tree.state != "stressed" and not row.faults
    return list(STATE_WORDS).index(row.tree.state), is_reassuring, -(row.tree.cwsi or 0), row.tree.name


def _rows_of(station_id: str, station: StationMessages, now: datetime, language: Language) -> Iterator[FleetRow]:
    last_heard = _last_heard(station, now)
    regions: list[str | None] = list(station.regions) or [None]
    for region in regions:
        day = station.days.get(region or "")
        reading = station.readings.get(region or "")
        summary = day.as_summary(station_id, region or "") if day else None
        tree = tree_row(printable(f"{station_id} / {region}" if region else station_id), summary, now, language)
        if summary is None and (station.unreadable or not station.subtopics):
            tree = replace(tree, notes=[])  # It may well have measured a midday, and its fault says more.
        faults = list(_station_faults(station, last_heard, now, language))
        parts = _failing_parts(station, summary)
        if parts:
            faults.append(failing_words(parts, language))
        codes = [code for code in reading.reasons if code in FAULT_CODES] if reading else []
        if codes:
            faults.append(note_of(codes[0], language).words)
        yield FleetRow(
            station=station_id,
            region=region,
            tree=tree,
            summary=as_of(summary, now) if summary else None,
            is_online=station.is_online,
            is_simulated=any(message and message.simulated for message in (day, reading)),
            last_heard=last_heard,
            last_heard_words=_ago(last_heard, now, language),
            faults=faults,
            version=station.health.version if station.health else None,
        )


def _last_heard(station: StationMessages, now: datetime) -> datetime | None:
    """A time from a clock that runs ahead is left out, or its station would seem fresh for ever."""
    messages = [station.health, *station.readings.values(), *station.days.values()]
    times = [station.last_live_message_at, *(message.time for message in messages if message)]
    return max((time for time in times if time and time <= now + CLOCKS_MAY_DIFFER_BY), default=None)


def _station_faults(
    station: StationMessages, last_heard: datetime | None, now: datetime, language: Language
) -> Iterator[str]:
    if not station.subtopics:
        yield language.say("Never heard: check its name")
    elif not station.is_online:
        yield language.say("Offline")
    elif last_heard and now - last_heard > SILENT_AFTER:
        yield language.say("Silent")
    if station.unreadable:
        yield language.say("Sends messages that cannot be read")


def _failing_parts(station: StationMessages, summary: DailySummary | None) -> list[str]:
    """Those that concern the tree of this summary. Health names irrigation if any one tree has not recovered."""
    if not station.health:
        return []
    parts = list(station.health.problems)
    if station.health.cameras == "fault" and "camera" not in parts:
        parts.append("camera")
    if summary and Reason.NO_RECOVERY.code not in summary.reasons:
        parts = [part for part in parts if part != Reason.NO_RECOVERY.part]
    return parts


def _ago(moment: datetime | None, now: datetime, language: Language) -> str:
    if moment is None:
        return language.say("time unknown")
    age = max(now - moment, timedelta())
    if age < timedelta(hours=2):
        return language.say("{count} min ago", count=age // timedelta(minutes=1))
    if age < timedelta(days=2):
        return language.say("{count} h ago", count=age // timedelta(hours=1))
    return language.say("{count} days ago", count=age.days)
