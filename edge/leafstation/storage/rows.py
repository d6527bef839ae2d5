"""Stored rows as records. SQLite does not notice a flipped bit inside a row, so each is checked as it is read."""

import json
import zlib
from contextlib import suppress
from dataclasses import replace
from datetime import date
from typing import get_args

from leafstation.records.event import Event, Kind
from leafstation.records.irrigation import MAX_HOURS, MAX_MM, Irrigation
from leafstation.records.message import parse_utc
from leafstation.records.reading import Reading
from leafstation.records.reasons import Reason
from leafstation.records.summary import DailySummary
from leafstation.records.tree_day import Hour, TreeDay
from leafstation.storage.migration import upgrade_reading, upgrade_summary

DAMAGE_ERRORS = (ValueError, TypeError, KeyError, AttributeError)


def reading_from(payload: str) -> Reading | None:
    """None if the row is damaged."""
    with suppress(*DAMAGE_ERRORS):
        reading = upgrade_reading(Reading.from_json(payload.encode("ascii")))
        _check(reading.reasons, [reading.time or ""], [])
        return reading
    return None


def summary_from(payload: str) -> DailySummary | None:
    """None if the row is damaged."""
    with suppress(*DAMAGE_ERRORS):
        summary = DailySummary.from_json(payload.encode("ascii"))
        dates = [summary.date, summary.alert_date, summary.valid_until]
        summary = upgrade_summary(summary)
        _check(summary.reasons, [summary.time, summary.irrigated], dates)
        return summary
    return None


def irrigation_detail(irrigation: Irrigation) -> str:
    detail = {name: value for name in ("hours", "mm", "time_unknown") if (value := getattr(irrigation, name))}
    return json.dumps(detail) if detail else ""


def irrigation_from(time: str, region: str, detail: str) -> Irrigation | None:
    """None if the row is damaged."""
    with suppress(*DAMAGE_ERRORS):
        _check([], [time or ""], [])
        irrigation = Irrigation(time, region or None, **(json.loads(detail) if detail else {}))
        if 0 <= (irrigation.hours or 0) <= MAX_HOURS and 0 <= (irrigation.mm or 0) <= MAX_MM:
            return irrigation
    return None


def event_from(time: str, kind: Kind, subject: str, detail: str) -> Event | None:
    """None if the row is damaged."""
    with suppress(*DAMAGE_ERRORS):
        _check([], [time or ""], [])
        if kind == "set_up":
            dict(json.loads(detail)["trees"])
        return Event(time, kind, subject, detail) if kind in get_args(Kind) else None
    return None


def sealed(row: TreeDay) -> str:
    """With a checksum, since a digit that changed in a row would move every later verdict."""
    payload = row.to_json()
    return f"{zlib.crc32(payload.encode()):08x}{payload}"


def tree_day_from(sealed_payload: str) -> TreeDay | None:
    """None if the row is damaged."""
    with suppress(*DAMAGE_ERRORS):
        payload = sealed_payload[8:].encode()
        if int(sealed_payload[:8], 16) == zlib.crc32(payload):
            row = TreeDay.from_json(payload)
            return replace(row, hours=[Hour(*values) for values in row.hours])
    return None


def _check(codes: list[str], times: list[str | None], dates: list[str | None]) -> None:
    for code in codes:
        Reason.of(code)
    for time in times:
        if time is not None and not parse_utc(time).tzinfo:
            raise ValueError("a time has lost its zone")
    for day in dates:
        if day is not None:
            date.fromisoformat(day)
