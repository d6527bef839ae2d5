"""Record an irrigation each time that a valve's MQTT topic says it has opened."""

import logging
import sqlite3
import threading
import time
from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta, timezone
from functools import partial
from typing import NamedTuple

from leafstation.equipment.clock import Clock
from leafstation.publishing.publisher_state import Subscription
from leafstation.records.irrigation import Irrigation
from leafstation.records.message import utc_text
from leafstation.settings.mqtt import Valve
from leafstation.station.remote.valve_payloads import is_open
from leafstation.storage.shared_store import SharedStore
from leafstation.storage.store import Store
from leafstation.support.errors import suggest

log = logging.getLogger(__name__)

SAME_IRRIGATION = timedelta(hours=6)
"""Without a closing in between, "open" within this time of the last is a repeat. Later, the closing was missed."""
MAX_UNRECORDED = 500
RECENT_IRRIGATIONS = 500
QUOTED_BYTES = 60


@dataclass
class _ValveState:
    valve: Valve
    is_open: bool | None = None
    open_heard_s: float = 0
    unusable: bytes | None = None
    """The start of the last payload, as long as none has been understood."""


class _Opening(NamedTuple):
    valve: Valve
    heard_s: float
    """By the monotonic clock, so that it can be dated later if the date is not set yet."""
    maybe_already_recorded: bool
    """The valve's state was unknown, so the station may have restarted during this irrigation."""


class Valves:
    def __init__(self, valves: Sequence[Valve], store: SharedStore, clock: Clock) -> None:
        self._states = [_ValveState(valve) for valve in valves]
        self._store = store
        self._clock = clock
        self._unrecorded: deque[_Opening] = deque(maxlen=MAX_UNRECORDED)
        self._recording = threading.Lock()

    def subscriptions(self) -> list[Subscription]:
        return [Subscription(state.valve.topic, partial(self._on_message, state)) for state in self._states]

    def problem(self, region_names: Sequence[str]) -> str | None:
        complaints = []
        for state in self._states:
            topic = state.valve.topic
            if state.unusable is not None:
                payload = state.unusable.decode(errors="replace")
                complaints.append(f"'{topic}' sends {payload!r}, which is neither open nor closed; check its field")
            for region in state.valve.regions:
                if region not in region_names:
                    complaints.append(f"'{topic}' waters '{region}', which is no tree; {suggest(region, region_names)}")
        return "; ".join(complaints) or None

    def record(self) -> None:
        """Store the openings heard so far. They wait while the date is unknown or the disk fails."""
        with self._recording:
            try:
                while self._unrecorded and self._clock.trusted():
                    self._store.use(partial(_add, self._unrecorded[0]))
                    self._unrecorded.popleft()
            except (sqlite3.Error, OSError) as error:
                log.error("an irrigation cannot be stored yet: %s", error)

    def _on_message(self, state: _ValveState, payload: bytes, is_retained: bool) -> None:
        if is_retained:  # It may be months old.
            return
        try:
            now_open = is_open(payload, state.valve.field)
        except ValueError:
            if state.is_open is None:  # A device may also report its battery and the like on this topic.
                state.unusable = payload[:QUOTED_BYTES]
            return
        if now_open is None:
            return
        if now_open:
            now_s = time.monotonic()
            if not state.is_open or now_s - state.open_heard_s > SAME_IRRIGATION.total_seconds():
                self._unrecorded.append(_Opening(state.valve, now_s, maybe_already_recorded=state.is_open is None))
            state.open_heard_s = now_s
        state.is_open = now_open
        state.unusable = None
        self.record()


def _add(opening: _Opening, store: Store) -> None:
    moment = datetime.now(timezone.utc) - timedelta(seconds=time.monotonic() - opening.heard_s)
    regions: list[str | None] = list(opening.valve.regions) or [None]
    if opening.maybe_already_recorded:
        earliest, latest = utc_text(moment - SAME_IRRIGATION), utc_text(moment)
        recorded = {one.region for one in store.irrigations(RECENT_IRRIGATIONS) if earliest <= one.time <= latest}
        regions = [region for region in regions if region not in recorded]
    store.add_irrigations(Irrigation(utc_text(moment), region) for region in regions)
    if regions:
        log.info("'%s' opened, so an irrigation was recorded", opening.valve.topic)
