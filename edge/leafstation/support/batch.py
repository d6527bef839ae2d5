"""Work through many files on every core, reporting bad ones and going on."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from typing import Generic, TypeVar

from leafstation.support.command_line import print_error, progress_bar
from leafstation.support.errors import InputError
from leafstation.support.memory import reuse_freed_memory

MAX_WORKERS = 8
Item = TypeVar("Item")
Result = TypeVar("Result")


def usable_cores() -> int:
    return min(MAX_WORKERS, len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1)


def submitted_ahead(pool: Executor, work: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Future[Result]]:
    """Each item's outcome, in order. Only a few are under way at once, so memory does not grow with their number."""
    running: deque[Future[Result]] = deque()
    for item in items:
        running.append(pool.submit(work, item))
        if len(running) >= 2 * usable_cores():
            yield running.popleft()
    while running:
        yield running.popleft()


class Batch(Generic[Item]):
    def __init__(self, label: str, items: Sequence[Item]) -> None:
        self._label = label
        self._items = items
        self.problems: list[str] = []
        """The message of each item that failed."""

    @property
    def failures(self) -> int:
        return len(self.problems)

    @property
    def threads_per_item(self) -> int:
        return usable_cores() if len(self._items) == 1 else 1

    def fail(self, error: InputError) -> None:
        """Report a bad item, and go on."""
        self.problems.append(str(error))
        print_error(error)

    def results(self, work: Callable[[Item], Result]) -> Iterator[Result]:
        """The results in order, without those of items that failed."""
        reuse_freed_memory()
        with ThreadPoolExecutor(usable_cores()) as pool, progress_bar(self._label, len(self._items)) as show:
            for done, outcome in enumerate(submitted_ahead(pool, work, self._items)):
                try:
                    yield outcome.result()
                except InputError as error:
                    self.fail(error)
                show(done + 1)
