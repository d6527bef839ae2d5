"""What people record: an irrigation, a pruning or a mending. The commands and the page all come here.

Any process may call these while the station runs. The station takes each change up in its next cycle.
"""

import time
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime, timezone, tzinfo
from typing import Literal

from leafstation.records.event import CLOCKS_MAY_DIFFER_BY, EVERY_TREE, PARTS, Event
from leafstation.records.irrigation import MAX_HOURS, MAX_MM, Irrigation
from leafstation.records.message import parse_utc, utc_text
from leafstation.settings.site import Site
from leafstation.storage.rows import event_from, irrigation_from
from leafstation.storage.store import Store
from leafstation.support.errors import InputError, suggest
from leafstation.support.numbers import read_number

OTHER_NAMES_OF_PARTS = {
    "air": "air-sensor",
    "humidity-sensor": "air-sensor",
    "shield": "air-sensor",
    "wind": "wind-sensor",
    "thermal-camera": "camera",
    "plate-thermometer": "plate",
    "thermometer": "plate",
    "dry": "dry-leaf",
    "wet": "wet-reference",
    "reference": "reference-tree",
}
"""Health's names for them, and what people say."""
NAMES_OF_KINDS = {"irrigated": "an irrigation", "pruned": "a pruning", "mended": "the mending"}
EVENTS_BY_PEOPLE = "kind IN ('pruned', 'mended') AND detail != ''"


@dataclass(frozen=True)
class Recording:
    """One command or tap, for however many trees."""

    kind: Literal["irrigated", "pruned", "mended"]
    time: str
    """When it was done, in UTC."""
    subjects: tuple[str, ...]
    """The trees, or the part that was mended. Empty means every tree."""
    hours: float | None = None
    mm: float | None = None
    time_unknown: bool = False
    id: str = field(default_factory=lambda: f"{time.time_ns():019}")
    """Digits, which rise from one recording to the next."""

    @property
    def irrigations(self) -> list[Irrigation]:
        """One for each tree, and none if this is no irrigation."""
        if self.kind != "irrigated":
            return []
        regions: Sequence[str | None] = self.subjects or [None]
        return [Irrigation(self.time, region, self.hours, self.mm, self.time_unknown) for region in regions]

    def confirmation(self, zone: tzinfo | None) -> str:
        """In English, for a terminal or a reply."""
        amounts = [f"{value:g} {unit}" for value, unit in ((self.hours, "h"), (self.mm, "mm")) if value]
        what = NAMES_OF_KINDS[self.kind] + (f" ({', '.join(amounts)})" if amounts else "")
        when = f"{parse_utc(self.time).astimezone(zone):%Y-%m-%d %H:%M %Z}"
        if self.time_unknown:
            when = f"an unknown time before {when}"
        return f"Recorded {what} of {', '.join(self.subjects) or 'every tree'} at {when}."


def checked_irrigation(
    site: Site,
    regions: Sequence[str],
    moment: datetime,
    hours: float | str | None = None,
    mm: float | str | None = None,
    time_unknown: bool = False,
) -> Recording:
    """No `regions` means every tree, and `moment` has a zone. The amounts may be as typed, or blank."""
    return Recording(
        "irrigated",
        _checked_time(moment),
        _checked_trees(site, regions),
        _checked_amount("hours", hours, MAX_HOURS),
        _checked_amount("mm", mm, MAX_MM),
        time_unknown,
    )


def checked_pruning(site: Site, regions: Sequence[str], moment: datetime) -> Recording:
    return Recording("pruned", _checked_time(moment), _checked_trees(site, regions))


def checked_mending(name: str, moment: datetime) -> Recording:
    spelt = "-".join(name.lower().replace("_", " ").split())
    part = OTHER_NAMES_OF_PARTS.get(spelt, spelt)
    if part not in PARTS:
        raise InputError(f"part: '{name[:40]}' is no part that can be mended; choose from {', '.join(PARTS)}")
    return Recording("mended", _checked_time(moment), (part,))


def record(store: Store, recording: Recording) -> None:
    """It takes the place of an earlier recording of the same kind, time and tree."""
    if recording.kind == "irrigated":
        store.add_irrigations(recording.irrigations, recording.id)
    else:
        subjects = recording.subjects or [EVERY_TREE]
        store.add_events([Event(recording.time, recording.kind, subject, recording.id) for subject in subjects])


def recent_recordings(store: Store, most: int = 10) -> list[Recording]:
    """The last to be recorded comes first. What valves or the station itself recorded is left out."""
    query = f"""
        SELECT * FROM (SELECT DISTINCT recording FROM irrigations WHERE recording != '' ORDER BY 1 DESC LIMIT ?1)
        UNION SELECT detail FROM events WHERE {EVENTS_BY_PEOPLE}
        ORDER BY 1 DESC LIMIT ?1"""
    ids = [recording_id for (recording_id,) in store.connection.execute(query, (most,)).fetchall()]
    return list(filter(None, (_find(store, recording_id) for recording_id in ids)))


def undo(store: Store, recording_id: str) -> None:
    """Nothing happens if there is no such recording, as after a second tap."""
    recording = _find(store, recording_id)
    if recording:
        with store.changing_the_record() as db:
            db.execute("DELETE FROM irrigations WHERE recording != '' AND recording = ?", (recording_id,))
            db.execute(f"DELETE FROM events WHERE {EVENTS_BY_PEOPLE} AND detail = ?", (recording_id,))
            store.ask_for_revision([recording.time])


def _find(store: Store, recording_id: str) -> Recording | None:
    db = store.connection
    query = "SELECT time, region, detail FROM irrigations WHERE recording != '' AND recording = ? ORDER BY region"
    irrigations = list(filter(None, (irrigation_from(*row) for row in db.execute(query, (recording_id,)))))
    if irrigations:
        first = irrigations[0]
        trees = tuple(one.region for one in irrigations if one.region)
        return Recording("irrigated", first.time, trees, first.hours, first.mm, first.time_unknown, recording_id)
    query = f"SELECT time, kind, subject, detail FROM events WHERE {EVENTS_BY_PEOPLE} AND detail = ? ORDER BY subject"
    events = list(filter(None, (event_from(*row) for row in db.execute(query, (recording_id,)))))
    if events:
        subjects = tuple(event.subject for event in events if event.subject != EVERY_TREE)
        return Recording(
            "pruned" if events[0].kind == "pruned" else "mended", events[0].time, subjects, id=recording_id
        )
    return None


def _checked_trees(site: Site, regions: Sequence[str]) -> tuple[str, ...]:
    for region in regions:
        if region not in site.region_names:
            raise InputError(f"region: this station has no tree '{region}'; {suggest(region, site.region_names)}")
    return tuple(sorted(set(regions)))


def _checked_time(moment: datetime) -> str:
    if moment > datetime.now(timezone.utc) + CLOCKS_MAY_DIFFER_BY:
        raise InputError(f"time: {moment:%Y-%m-%d %H:%M %Z} is in the future; record it once it has begun")
    return utc_text(moment)


def _checked_amount(name: str, typed: float | str | None, most: float) -> float | None:
    text = "" if typed is None else str(typed).strip()
    if not text:
        return None
    amount = read_number(text)
    if amount is None:
        raise InputError(f"{name}: '{text[:40]}' is no number; write it like 2.5")
    if not 0 < amount <= most:
        raise InputError(f"{name}: must be more than 0 and at most {most}, not {text[:40]}")
    return amount
