"""Irrigations and the other events as the rows of one table."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from leafstation.records.event import EVERY_TREE, Event
from leafstation.storage.store import Store
from leafstation.storage.tables.base import LATEST


@dataclass(frozen=True)
class EventRow:
    time: str
    event: str
    region: str | None = None
    """None for every tree, or for a part."""
    part: str | None = None
    hours: float | None = None
    mm: float | None = None
    time_unknown: bool = False
    former_name: str | None = None
    automatic: bool = False
    """Whether the station inferred it from a change in its set-up."""


def event_payloads(store: Store, start: str | None, end: str | None, regions: Sequence[str] = ()) -> Iterator[str]:
    """As JSON, oldest first, and without `end` itself. With `regions`, only what reached those trees."""
    start, end = start or "", end or LATEST
    trees: Sequence[str | None] = regions or [None]
    irrigations = dict.fromkeys(one for tree in trees for one in store.irrigations(-1, tree, end, start))
    rows = [
        EventRow(one.time, "irrigated", one.region, None, one.hours, one.mm, one.time_unknown) for one in irrigations
    ]
    rows += [
        _row(event)
        for event in store.events()
        if event.kind != "set_up" and (not regions or any(_concerns(event, tree, store) for tree in regions))
    ]
    in_order = sorted(rows, key=lambda row: (row.time, row.event, row.region or ""))
    return (json.dumps(vars(row), separators=(",", ":")) for row in in_order if start <= row.time < end)


def _concerns(event: Event, tree: str, store: Store) -> bool:
    return event.kind != "mended" and event.subject in (EVERY_TREE, store.name_at(tree, event.time))


def _row(event: Event) -> EventRow:
    is_of_a_part = event.kind == "mended"
    return EventRow(
        event.time,
        event.kind,
        region=None if is_of_a_part else event.subject or None,
        part=event.subject if is_of_a_part else None,
        former_name=event.detail or None if event.kind == "renamed" else None,
        automatic=not event.is_by_a_person,
    )
