"""The days on which a grower vouches that every tree was well watered."""

from collections.abc import Iterator
from datetime import date
from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator, Field

MAX_SPANS = 200
ADVICE = "write it like [[2026-06-01, 2026-06-14]], with the first and last day of each span"


def _as_spans(value: Any) -> Any:
    """A span of one day may be written as that day alone, in its own brackets."""
    if not isinstance(value, list) or not all(isinstance(span, list | tuple) for span in value):
        raise ValueError(ADVICE)
    if not all(len(span) in (1, 2) for span in value):
        raise ValueError(ADVICE)
    return [(_as_date(span[0]), _as_date(span[-1])) for span in value]


def _as_date(value: Any) -> date:
    try:
        return date.fromisoformat(str(value).strip()[: len("2026-06-01")])
    except ValueError:
        raise ValueError(f"'{str(value)[:20]}' is no date in year-month-day order; {ADVICE}") from None


def _in_order(spans: list[tuple[date, date]]) -> list[tuple[date, date]]:
    for first, last in spans:
        if first > last:
            raise ValueError(f"{first} is after {last}; swap them")
    return sorted(spans)


WateredDays = Annotated[
    list[tuple[date, date]], Field(max_length=MAX_SPANS), BeforeValidator(_as_spans), AfterValidator(_in_order)
]


def days_before(spans: WateredDays, end: date) -> Iterator[date]:
    """Each day of the spans once, newest first."""
    for first, last in sorted(spans, key=lambda span: span[1], reverse=True):
        for ordinal in range(min(last.toordinal(), end.toordinal() - 1), first.toordinal() - 1, -1):
            yield date.fromordinal(ordinal)
        end = min(end, first)
