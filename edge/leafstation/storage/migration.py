"""Bring a store of any earlier format up to date. Format 1 is that of release 0.1.0, and format 2 that of 0.2.0.

The tables are changed once. Payloads stay as they were written, since they are exported and sent again as they are,
so readings and daily summaries are completed each time that they are read.
"""

import json
import sqlite3
import zlib
from contextlib import suppress
from dataclasses import astuple, replace
from datetime import date, timedelta
from typing import Any

from leafstation.records.event import Event
from leafstation.records.message import parse_utc, utc_text
from leafstation.records.reading import Reading
from leafstation.records.reasons import FORMER_CODES, Reason, current_codes
from leafstation.records.summary import RIDE_OUT, DailySummary
from leafstation.settings.alerts import Alerts
from leafstation.settings.config import WHOLE_VIEW
from leafstation.storage.layout import (
    ADDED_IN_FORMAT_2,
    ADDED_IN_FORMAT_3,
    FORMAT_1,
    FORMAT_VERSION,
    IRRIGATION_COLUMNS_OF_FORMAT_3,
    OUTBOX_SIZE,
)

ANCHORED_BY_FORMAT_2 = timedelta(days=30)
"""Release 0.2.0 held the plate against the air over this many days."""
CLOUDY_CLEARNESS = 0.4
_NEWEST_FROM_FORMAT_1 = """
INSERT OR REPLACE INTO {database}.newest (kind, region, payload)
SELECT
    CASE WHEN subtopic LIKE '%/latest' THEN 'reading' ELSE 'summary' END,
    substr(subtopic, 1, instr(subtopic, '/') - 1),
    payload
FROM retained ORDER BY number;
"""


def upgrade(db: sqlite3.Connection, version: int) -> None:
    """Create the tables of a new store, or bring an earlier one up to date, all or nothing."""
    steps = FORMAT_1 + ADDED_IN_FORMAT_2 + ADDED_IN_FORMAT_3 + OUTBOX_SIZE
    if version == 1:
        steps += _NEWEST_FROM_FORMAT_1 + "DROP TABLE retained;"
    db.execute("PRAGMA journal_mode = WAL")
    with db:
        db.executescript(f"BEGIN IMMEDIATE; {steps.format(database='main')}")
        present = [name for (name,) in db.execute("SELECT name FROM pragma_table_info('irrigations')")]
        for column in IRRIGATION_COLUMNS_OF_FORMAT_3:
            if column not in present:  # Another process may have upgraded the store meanwhile.
                db.execute(f"ALTER TABLE irrigations ADD COLUMN {column} TEXT NOT NULL DEFAULT ''")
        db.execute("CREATE INDEX IF NOT EXISTS irrigations_by_tree ON irrigations (region, time)")
        db.execute("CREATE INDEX IF NOT EXISTS irrigations_by_people ON irrigations (recording) WHERE recording != ''")
        _keep_events_of_checkpoint(db)
        db.execute("DROP TABLE IF EXISTS checkpoint")
        db.execute(f"PRAGMA user_version = {FORMAT_VERSION}")


def view_earlier_format(db: sqlite3.Connection, version: int) -> None:
    """Let a command that only looks read an earlier store, without changing the file."""
    stored = "main.irrigations" if version == 2 else "(SELECT '' AS time, '' AS region LIMIT 0)"
    blanks = ", ".join(f"'' AS {column}" for column in IRRIGATION_COLUMNS_OF_FORMAT_3)
    steps = f"CREATE TEMP VIEW irrigations AS SELECT time, region, {blanks} FROM {stored};" + ADDED_IN_FORMAT_3
    steps += "CREATE TEMP VIEW outbox_size AS SELECT count(*) AS count FROM main.outbox;"
    if version == 1:
        steps += ADDED_IN_FORMAT_2 + _NEWEST_FROM_FORMAT_1
    db.execute("PRAGMA temp_store = MEMORY")
    db.executescript(steps.format(database="temp"))
    with db:
        _keep_events_of_checkpoint(db)


def _keep_events_of_checkpoint(db: sqlite3.Connection) -> None:
    """All else that format 2's checkpoint held follows from the readings, so a damaged one costs little."""
    events = []
    with suppress(sqlite3.OperationalError, ValueError, TypeError, KeyError, AttributeError):
        after_number, text, checksum = db.execute("SELECT after_number, season, checksum FROM checkpoint").fetchone()
        if zlib.crc32(f"{after_number} {text}".encode()) != checksum:
            return
        season = json.loads(text)
        (time,) = db.execute(
            "SELECT time FROM readings WHERE number <= ? ORDER BY number DESC", (after_number,)
        ).fetchone()
        events.append(Event(utc_text(parse_utc(time) - ANCHORED_BY_FORMAT_2), "mended", "air-sensor"))
        events.append(Event(time, "set_up", detail=json.dumps({"trees": season["outlines"] or {WHOLE_VIEW: None}})))
        events += _renamings(db, season["new_names"])
    db.executemany("INSERT OR IGNORE INTO events VALUES (?, ?, ?, ?)", map(astuple, events))


def _renamings(db: sqlite3.Connection, new_names: dict[str, str]) -> list[Event]:
    """Format 2 kept only what each former name has become. The last day under a name tells when it ended."""
    query = "SELECT payload FROM days WHERE region = ? ORDER BY date DESC"
    last_days = [(db.execute(query, (former,)).fetchone(), former) for former in new_names]
    endings = [(json.loads(row[0]).get("time"), former) for row, former in last_days if row]
    next_names = {name: name for name in new_names.values()}
    events = []
    for time, former in sorted((ending for ending in endings if ending[0]), reverse=True):
        evening = utc_text(parse_utc(time) + timedelta(hours=6))
        events.append(Event(evening, "renamed", next_names[new_names[former]], former))
        next_names[new_names[former]] = former
    return events


def upgrade_reading(reading: Reading) -> Reading:
    """Give a reading of an earlier release today's reasons, and the fields that follow from those it has."""
    changes: dict[str, Any] = {}
    if not FORMER_CODES.keys().isdisjoint(reading.reasons):
        changes["reasons"] = current_codes(reading.reasons)
    if reading.method == "references" and reading.dry_temp_c is None:
        changes |= {"dry_temp_c": reading.upper_limit_c, "wet_temp_c": reading.lower_limit_c}
    has_seen_the_sky = reading.canopy_temp_c is not None and "cloud" not in reading.checks_skipped
    if has_seen_the_sky and reading.irradiance_w_m2 is None and reading.clearness is None:
        changes["clearness"] = CLOUDY_CLEARNESS if Reason.CLOUD.code in reading.reasons else 1
    return replace(reading, **changes) if changes else reading


def upgrade_summary(summary: DailySummary) -> DailySummary:
    """Give a summary today's reasons, and one of format 1 the state and expiry that follow from its alert."""
    if summary.time is not None:  # Format 1 did not store it.
        is_current = FORMER_CODES.keys().isdisjoint(summary.reasons)
        return summary if is_current else replace(summary, reasons=current_codes(summary.reasons))
    if summary.alert is None or not summary.alert_date:
        is_rough_guide = summary.quality == "indicative"
        return summary if is_rough_guide else replace(summary, reasons=[Reason.TOO_UNCERTAIN.code])
    is_carried_over = summary.alert_date != summary.date
    return replace(
        summary,
        state="stressed" if summary.alert else "unstressed",
        valid_until=(date.fromisoformat(summary.alert_date) + RIDE_OUT).isoformat(),
        reasons=[Reason.EARLIER_VERDICT.code] if is_carried_over else [],
    )


def with_alert_levels(summary: DailySummary, alerts: Alerts) -> DailySummary:
    """Format 1 did not store a day's levels, so today's settings stand in."""
    if summary.on_above is not None and summary.off_below is not None:
        return summary
    levels = alerts.levels_for(summary.region, date.fromisoformat(summary.date))
    return replace(summary, on_above=levels.on_above, off_below=levels.off_below)
