"""Bring a store of any earlier format up to date. Format 1 is that of release 0.1.0.

Its tables are changed once. Its payloads stay as they were written, since they are exported and sent again as they
are, so its daily summaries are completed each time that they are read.
"""

import sqlite3
from dataclasses import replace
from datetime import date

from leafstation.records.reasons import Reason
from leafstation.records.summary import RIDE_OUT, DailySummary
from leafstation.settings.alerts import Alerts
from leafstation.storage.layout import ADDED_IN_FORMAT_2, FORMAT_1, FORMAT_VERSION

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
    steps = FORMAT_1 + ADDED_IN_FORMAT_2
    if version == 1:
        steps += _NEWEST_FROM_FORMAT_1 + "DROP TABLE retained;"
    db.execute("PRAGMA journal_mode = WAL")
    db.executescript(
        f"BEGIN IMMEDIATE; {steps.format(database='main')} PRAGMA user_version = {FORMAT_VERSION}; COMMIT;"
    )


def view_format_1(db: sqlite3.Connection) -> None:
    """Let a command that only looks read a store of format 1, without changing the file."""
    db.execute("PRAGMA temp_store = MEMORY")
    db.executescript((ADDED_IN_FORMAT_2 + _NEWEST_FROM_FORMAT_1).format(database="temp"))


def is_of_format_1(summary: DailySummary) -> bool:
    """Later summaries have the time of their newest capture."""
    return summary.time is None


def upgrade_summary(summary: DailySummary) -> DailySummary:
    """Give a summary of format 1 the state, expiry and reasons that follow from its alert."""
    if not is_of_format_1(summary):
        return summary
    if summary.alert is None or not summary.alert_date:
        is_rough_guide = summary.quality == "indicative"
        return summary if is_rough_guide else replace(summary, reasons=[Reason.TOO_FEW_READINGS.code])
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
