"""Stored rows as records. SQLite does not notice a flipped bit inside a row, so each is checked as it is read."""

from contextlib import suppress
from datetime import date

from leafstation.records.irrigation import Irrigation
from leafstation.records.message import parse_utc
from leafstation.records.reading import Reading
from leafstation.records.reasons import Reason
from leafstation.records.summary import DailySummary
from leafstation.settings.alerts import Alerts
from leafstation.storage.migration import upgrade_summary, with_alert_levels

DAMAGE_ERRORS = (ValueError, TypeError, KeyError, AttributeError)


def reading_from(payload: str) -> Reading | None:
    """None if the row is damaged."""
    with suppress(*DAMAGE_ERRORS):
        reading = Reading.from_json(payload.encode("ascii"))
        _check(reading.reasons, [reading.time or ""], [])
        return reading
    return None


def summary_from(payload: str, alerts: Alerts | None = None) -> DailySummary | None:
    """None if the row is damaged."""
    with suppress(*DAMAGE_ERRORS):
        summary = DailySummary.from_json(payload.encode("ascii"))
        dates = [summary.date, summary.alert_date, summary.valid_until]
        _check(summary.reasons, [summary.time, summary.irrigated], dates)
        summary = upgrade_summary(summary)
        return with_alert_levels(summary, alerts) if alerts else summary
    return None


def irrigation_from(time: str, region: str) -> Irrigation | None:
    """None if the row is damaged."""
    with suppress(*DAMAGE_ERRORS):
        _check([], [time or ""], [])
        return Irrigation(time, region or None)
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
