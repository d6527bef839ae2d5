"""Record an irrigation each time that a valve's MQTT topic says it has opened, and its hours once it has closed."""

import logging
import sqlite3
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta, timezone
from functools import partial

from leafstation.equipment.clock import Clock
from leafstation.publishing.link_memory import NEVER, LinkMemory, OpenValve, Switching
from leafstation.publishing.subscription import BRIEF_WAIT, Incoming, Subscription
from leafstation.records.irrigation import MAX_HOURS, Irrigation
from leafstation.records.message import utc_text
from leafstation.settings.mqtt import Valve
from leafstation.station.remote.valve_payloads import is_open
from leafstation.storage.shared_store import SharedStore
from leafstation.support.errors import suggest

log = logging.getLogger(__name__)

SAME_IRRIGATION = timedelta(hours=6)
"""Without a closing in between, "open" within this time of the last is a repeat. Later, the closing was missed."""
NOTE_REPEAT_EVERY_S = 900
"""A flow meter says "open" every few seconds, and each note is a write to the card."""
EXACT_WITHIN = timedelta(minutes=1)
"""A message that waited no longer than this, as through a change of settings, is exact enough to give hours."""
MAX_UNRECORDED = 500
QUOTED_BYTES = 60
SWITCHINGS_APART = timedelta(milliseconds=10)
"""The store keeps one irrigation for each time and tree, and openings that waited at the broker come together."""


@dataclass
class _ValveState:
    valve: Valve
    is_in_touch: bool
    """False from when a closing may have been missed until the valve is heard open again."""
    is_open: bool | None = None
    noted_s: float = 0
    unusable: bytes | None = None
    """The start of the last payload, as long as none has been understood."""

    def lose_touch(self) -> None:
        self.is_in_touch = False


class Valves:
    def __init__(self, valves: Sequence[Valve], store: SharedStore, clock: Clock, memory: LinkMemory) -> None:
        # A clock that is not set may have stood still while the board was off, and so shows too short an absence.
        self._states = [_ValveState(valve, is_in_touch=clock.trusted()) for valve in valves]
        self._store = store
        self._clock = clock
        self._memory = memory
        self._last_time = NEVER
        memory.open_valves = [one for one in memory.open_valves if one.opening.valve in valves]
        self.record()

    def subscriptions(self) -> list[Subscription]:
        return [
            Subscription(one.valve.topic, partial(self._on_message, one), waits=True, on_long_absence=one.lose_touch)
            for one in self._states
        ]

    def faults(self, region_names: Sequence[str]) -> Iterator[str]:
        for state in self._states:
            topic = state.valve.topic
            if state.unusable is not None:
                payload = state.unusable.decode(errors="replace")
                yield f"'{topic}' sends {payload!r}, which is neither open nor closed; check its field"
            for region in state.valve.regions:
                if region not in region_names:
                    yield f"'{topic}' waters '{region}', which is no tree; {suggest(region, region_names)}"

    def record(self) -> None:
        """Store the openings and closings heard so far. They wait while the date is unknown or the disk fails."""
        with self._memory.lock:
            waiting = self._memory.switchings
            if not waiting:
                return
            if self._clock.trusted():
                for switching in waiting:
                    switching.time = switching.time or self._date(switching)
            self._memory.save()  # With their times, so that to store one again after a power cut stores it once.
            try:
                while waiting and waiting[0].time:
                    self._follow(waiting[0], waiting[0].time)
                    del waiting[0]
            except (sqlite3.Error, OSError) as error:
                log.error("an irrigation cannot be stored yet: %s", error)
            self._memory.save()

    def _on_message(self, state: _ValveState, incoming: Incoming) -> None:
        try:
            now_open = is_open(incoming.payload, state.valve.field)
        except ValueError:
            if state.is_open is None and not incoming.is_retained:  # A device may also report its battery here.
                state.unusable = incoming.payload[:QUOTED_BYTES]
            return
        if incoming.is_retained or now_open is None:  # A retained message may be months old.
            state.is_in_touch = bool(now_open)
            return
        if now_open != state.is_open or (now_open and time.monotonic() - state.noted_s >= NOTE_REPEAT_EVERY_S):
            self._note(state, now_open, incoming)
        state.is_open = now_open
        state.is_in_touch = True
        state.unusable = None

    def _note(self, state: _ValveState, now_open: bool, incoming: Incoming) -> None:
        wait = timedelta()
        if incoming.waited_since:
            wait = abs(datetime.now(timezone.utc) - incoming.waited_since) if self._clock.trusted() else timedelta.max
        is_exact = wait <= EXACT_WITHIN and (now_open or state.is_in_touch)
        state.noted_s = time.monotonic()
        waiting = self._memory.switchings
        waiting.append(Switching(state.valve, now_open, is_exact, wait > BRIEF_WAIT, heard_s=state.noted_s))
        del waiting[:-MAX_UNRECORDED]
        self.record()

    def _date(self, switching: Switching) -> datetime:
        moment = datetime.now(timezone.utc)
        if switching.heard_s is None:  # An earlier run heard it, and never knew the date.
            switching.is_exact = False
            switching.time_unknown = True
        else:
            moment -= timedelta(seconds=time.monotonic() - switching.heard_s)
        self._last_time = max(moment, self._last_time + SWITCHINGS_APART)
        return self._last_time

    def _follow(self, switching: Switching, moment: datetime) -> None:
        open_valves = self._memory.open_valves
        under_way = next((one for one in open_valves if one.opening.valve == switching.valve), None)
        if switching.is_open and under_way and abs(moment - under_way.last_heard) <= SAME_IRRIGATION:
            under_way.last_heard = moment
            return
        if switching.is_open:
            self._store_irrigation(switching)
            open_valves.append(OpenValve(switching, moment))
        elif under_way and under_way.opening.is_exact and switching.is_exact:
            self._store_irrigation(under_way.opening, closed=moment)
        if under_way:
            open_valves.remove(under_way)

    def _store_irrigation(self, opening: Switching, closed: datetime | None = None) -> None:
        assert opening.time
        hours = round((closed - opening.time) / timedelta(hours=1), 4) if closed else 0
        known_hours = hours if 0 < hours <= MAX_HOURS else None
        regions: Sequence[str | None] = opening.valve.regions or [None]
        rows = [Irrigation(utc_text(opening.time), one, known_hours, None, opening.time_unknown) for one in regions]
        self._store.use(lambda store: store.add_irrigations(rows))
        log.info("'%s' %s, which was recorded", opening.valve.topic, "closed" if closed else "opened")
