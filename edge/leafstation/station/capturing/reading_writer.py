"""Get readings onto the disk, whatever state the disk and the clock are in."""

from collections import deque
from collections.abc import Sequence
from datetime import datetime, timedelta, timezone
from itertools import groupby

from leafstation.equipment.clock import Clock
from leafstation.records.reading import Reading
from leafstation.records.reasons import Reason
from leafstation.settings.config import StationConfig
from leafstation.station.capturing.held_readings import with_true_time
from leafstation.station.capturing.station_chain import StationChain
from leafstation.storage.shared_store import SharedStore
from leafstation.storage.store import Held, Store
from leafstation.verdicts.chain import Outcome

MAX_IN_MEMORY = 20_000
"""Months of one tree's readings, in about 45 MB."""


class ReadingWriter:
    """What the disk refuses waits in memory. Readings without a believable date wait on the disk, outside the chain."""

    def __init__(self, config: StationConfig, store: SharedStore, clock: Clock, chain: StationChain) -> None:
        self._config = config
        self._store = store
        self._clock = clock
        self._chain = chain
        self._dated: deque[tuple[Outcome, int]] = deque()
        """Each with the number of held readings that it settles."""
        self._undated: deque[Held] = deque(maxlen=MAX_IN_MEMORY)

    @property
    def in_memory(self) -> int:
        return sum(len(outcome.readings) for outcome, _ in self._dated) + len(self._undated)

    def accept(self, outcome: Outcome) -> None:
        if outcome.readings or outcome.finals or outcome.checkpoint:
            self._dated.append((outcome, 0))
        while self.in_memory > MAX_IN_MEMORY and len(self._dated) > 1:
            self._dated.popleft()

    def hold(self, readings: Sequence[Reading], since_boot: tuple[str, float]) -> None:
        """For readings whose date cannot be believed."""
        self._undated.extend(Held(*since_boot, reading) for reading in readings)

    def flush(self, give_up_on_clock: bool = False) -> None:
        """Raises sqlite3.Error while the disk refuses."""
        if self._undated:
            self._store.use(lambda store: store.hold(self._undated))
            self._undated.clear()
        already_settled = sum(settled for _, settled in self._dated)
        self._release(self._store.use(Store.held)[already_settled:], give_up_on_clock)
        while self._dated:
            self._store.use(lambda store: store.add(*self._dated[0]))
            self._dated.popleft()

    def _release(self, held: Sequence[Held], give_up: bool) -> None:
        """Pass on to the chain the first captures of `held` whose fate is settled."""
        if not held:
            return
        boot_id, now_s = self._clock.since_boot()
        now = datetime.now(timezone.utc)
        give_up = give_up or now_s > self._config.station.clock_wait_s
        for (its_boot_id, boot_s), entries in groupby(held, lambda entry: (entry.boot_id, entry.boot_s)):
            readings = [entry.reading for entry in entries]
            if its_boot_id == boot_id and self._clock.trusted():
                moment = now - timedelta(seconds=now_s - boot_s)
                readings = [with_true_time(reading, moment, self._chain.site) for reading in readings]
            elif its_boot_id != boot_id or give_up:
                readings = [reading.with_reason(Reason.CLOCK_UNVERIFIED) for reading in readings]
            else:
                return
            self._dated.append((self._chain.conclude(readings), len(readings)))
