"""The station's chain, carried on across restarts, damaged settings and its own errors."""

import logging
import sqlite3
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from datetime import datetime
from pathlib import Path
from typing import TypeVar

from leafstation.measuring.measure import Measurement, unmeasured
from leafstation.physics.air import Weather
from leafstation.records.frames import Capture
from leafstation.records.message import Message, utc_text
from leafstation.records.reading import Reading
from leafstation.records.reasons import Reason
from leafstation.settings.site import Site
from leafstation.station.capturing.setup import Setup
from leafstation.station.problems import Problems
from leafstation.storage.resuming import MAX_IRRIGATIONS, rebuild, resume
from leafstation.storage.shared_store import SharedStore
from leafstation.storage.store import Store
from leafstation.verdicts.chain import Chain, Outcome
from leafstation.watch.watch import Watch

log = logging.getLogger(__name__)
Result = TypeVar("Result", Measurement, Outcome)


def _check_serializable(result: Result) -> Result:
    """Raises ValueError for a number that JSON cannot hold. In the writer, it would block all that follows."""
    messages: list[Message] = [*result.readings]
    if isinstance(result, Outcome):
        messages += [*result.finals, *result.summaries]
    for message in messages:
        message.to_json()
    return result


class StationChain:
    """None of its steps raises. One that fails gives readings with the reason `software_error`.

    A chain forgets what it has learned when its site changes. While the setup is incomplete, or the store cannot be
    read, a fallback chain therefore takes its place, which saves no checkpoint.
    """

    def __init__(
        self, folder: Path, setup: Setup, store: SharedStore, problems: Problems, heartbeat: Callable[[], object]
    ) -> None:
        """`heartbeat` is called often during long work."""
        self._folder = folder
        self._setup = setup
        self._store = store
        self._problems = problems
        self._heartbeat = heartbeat
        self._chain = Chain(setup.site, setup.segmenter)
        self._is_resumed = False
        self._built_as_complete: bool | None = None
        """What `setup.is_complete` was when the chain in use was built."""
        self._failing_steps: set[str] = set()

    @property
    def site(self) -> Site:
        return self._chain.site

    @property
    def watch(self) -> Watch:
        return self._chain.watch

    def follow_setup(self) -> None:
        self._problems.attempt("season", self._follow_setup)

    def measure(self, capture: Capture, weather: Weather | None) -> Measurement:
        if not self._setup.is_complete:
            return unmeasured(capture, self._setup.site, Reason.DAMAGED_SETTINGS)
        measurement = self._run_step("measuring", lambda chain: _check_serializable(chain.measure(capture, weather)))
        return measurement or unmeasured(capture, self.site, Reason.SOFTWARE_ERROR)

    def conclude(self, readings: Sequence[Reading]) -> Outcome:
        outcome = self._run_step("verdicts", lambda chain: _check_serializable(chain.conclude(readings)))
        return outcome or Outcome(readings=[reading.with_reason(Reason.SOFTWARE_ERROR) for reading in readings])

    def end_day(self) -> Outcome:
        return self._run_step("verdicts", lambda chain: _check_serializable(chain.end_day())) or Outcome()

    def _follow_setup(self) -> None:
        setup = self._setup
        if not self._is_resumed or self._built_as_complete != setup.is_complete:
            try:
                self._chain = self._restore_chain(resume, Watch(self._folder))
            except Exception:
                self._use_fallback_chain()
                raise
            self._is_resumed = True
            self._built_as_complete = setup.is_complete
        self._chain.follow(setup.site)
        self._chain.irrigations = self._store.use(lambda store: store.irrigations(MAX_IRRIGATIONS))

    def _use_fallback_chain(self) -> None:
        """Carry on without the past."""
        setup = self._setup
        self._is_resumed = False
        if self._built_as_complete != setup.is_complete:
            self._built_as_complete = setup.is_complete
            self._chain = Chain(setup.site, setup.segmenter, self._watch_for(Watch(self._folder)))
        self._chain.follow(setup.site)

    def _watch_for(self, watch: Watch) -> Watch:
        return watch if self._setup.is_complete else Watch()

    def _restore_chain(self, restore: Callable[[Chain, Store, Callable[[], object]], None], watch: Watch) -> Chain:
        setup = self._setup
        recall = self._read_stored if setup.is_complete else None
        chain = Chain(setup.site, setup.segmenter, self._watch_for(watch), recall=recall)
        # The shared connection creates or mends the store. The long read has its own, so that sending goes on.
        self._store.use(Store.checkpoint)
        with closing(Store(self._folder)) as store:
            restore(chain, store, self._heartbeat)
        return chain

    def _read_stored(self, start: datetime, end: datetime) -> Iterator[Reading]:
        self._heartbeat()
        with closing(Store(self._folder)) as store:
            yield from store.readings(utc_text(start), utc_text(end))

    def _run_step(self, part: str, step: Callable[[Chain], Result]) -> Result | None:
        try:
            result: Result | None = step(self._chain)
        except Exception as error:
            self._problems.report_error(part, error)
            result = None if part in self._failing_steps else self._retry_with_rebuilt_state(step)
        if result is None:
            self._failing_steps.add(part)
        else:
            self._failing_steps.discard(part)
            self._problems.report(part, None)
        return result

    def _retry_with_rebuilt_state(self, step: Callable[[Chain], Result]) -> Result | None:
        """The cause may lie in what the chain remembers. That is given up only if the step then works."""
        for restore, watch in (
            (resume, self.watch),
            (rebuild, self.watch),
            (resume, Watch.without_memory(self._folder)),
        ):
            try:
                chain = self._restore_chain(restore, watch)
                result = step(chain)
            except sqlite3.Error:
                return None
            except Exception:
                continue
            log.warning("what the station remembers between captures was rebuilt after an error")
            self._chain = chain
            return result
        return None
