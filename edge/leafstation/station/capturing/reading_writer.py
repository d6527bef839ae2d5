"""Write readings to the store. What the disk refuses waits in memory, in order."""

from collections import deque
from collections.abc import Iterable
from typing import NamedTuple

from leafstation.storage.shared_store import SharedStore
from leafstation.storage.store import Held, Store
from leafstation.verdicts.chain import Outcome

MAX_IN_MEMORY = 20_000
"""Months of one tree's readings, in about 45 MB."""


class _Unwritten(NamedTuple):
    outcome: Outcome
    released_count: int
    """How many of the store's held readings it replaces."""


class ReadingWriter:
    def __init__(self, store: SharedStore) -> None:
        self._store = store
        self._outcomes: deque[_Unwritten] = deque()
        self._to_hold: deque[Held] = deque(maxlen=MAX_IN_MEMORY)

    @property
    def in_memory(self) -> int:
        return sum(len(unwritten.outcome.readings) for unwritten in self._outcomes) + len(self._to_hold)

    def add(self, outcome: Outcome) -> None:
        if outcome.readings or outcome.finals:
            self._outcomes.append(_Unwritten(outcome, released_count=0))
        self._drop_oldest_beyond_limit()

    def add_released(self, outcome: Outcome) -> None:
        """For the oldest readings that `held` gave. They stop being held in the commit that stores them."""
        self._outcomes.append(_Unwritten(outcome, released_count=len(outcome.readings)))

    def hold(self, readings: Iterable[Held]) -> None:
        """For readings whose date cannot be trusted yet."""
        self._to_hold.extend(readings)

    def held(self) -> list[Held]:
        """The readings that still wait for the clock, oldest first. Raises sqlite3.Error while the disk refuses."""
        if self._to_hold:
            self._store.use(lambda store: store.hold(self._to_hold))
            self._to_hold.clear()
        already_released = sum(unwritten.released_count for unwritten in self._outcomes)
        return self._store.use(Store.held)[already_released:]

    def write(self) -> None:
        """Raises sqlite3.Error while the disk refuses."""
        while self._outcomes:
            self._store.use(lambda store: store.add(*self._outcomes[0]))
            self._outcomes.popleft()

    def _drop_oldest_beyond_limit(self) -> None:
        """Released readings stay. The store counts them off from its oldest held one, so none may be skipped."""
        while self.in_memory > MAX_IN_MEMORY:
            droppable = [at for at, unwritten in enumerate(self._outcomes) if not unwritten.released_count]
            if len(droppable) <= 1:
                return
            del self._outcomes[droppable[0]]
