"""What is wrong just now. Each problem is logged when it starts and when it ends, not at every capture."""

import logging
import sqlite3
from collections.abc import Callable, Mapping
from typing import Generic, TypeVar

from leafstation.cameras.base import CameraError
from leafstation.support.errors import InputError

log = logging.getLogger(__name__)
Result = TypeVar("Result")
EXPECTED_ERRORS = (InputError, CameraError, OSError, sqlite3.Error)


class Problems:
    """A record for health to publish. Nothing may decide what to do by reading it."""

    def __init__(self) -> None:
        self._by_part: dict[str, str] = {}

    def snapshot(self) -> dict[str, str]:
        """What is wrong with each failing part."""
        return dict(self._by_part)

    def attempt(self, part: str, action: Callable[[], Result]) -> Result | None:
        """The action's result, or None if it failed. No failing part may stop the station."""
        try:
            result = action()
        except Exception as error:
            self.report_error(part, error)
            return None
        self.report(part, None)
        return result

    def report_error(self, part: str, error: Exception) -> None:
        """An error that no broken part explains is logged with its traceback."""
        if isinstance(error, EXPECTED_ERRORS):
            self.report(part, str(error) or repr(error))
        else:
            self.report(part, repr(error), trace=error)

    def report(self, part: str, problem: str | None, trace: Exception | None = None) -> None:
        """A problem of None says that the part works."""
        if problem is None:
            if self._by_part.pop(part, None):
                log.info("%s: working again", part, extra={"PART": part})
        elif self._by_part.get(part) != problem:
            self._by_part[part] = problem
            log.error("%s: %s", part, problem, exc_info=trace, extra={"PART": part})

    def report_each(self, by_part: Mapping[str, str | None]) -> None:
        for part, problem in by_part.items():
            self.report(part, problem)


class RetryingPart(Generic[Result]):
    """A part that may fail to open, such as one whose file is damaged. It is tried at each use until it opens."""

    def __init__(self, part: str, open_part: Callable[[], Result], problems: Problems) -> None:
        self._part = part
        self._open_part = open_part
        self._problems = problems
        self.opened: Result | None = None

    def get(self) -> Result | None:
        if self.opened is None:
            self.opened = self._problems.attempt(self._part, self._open_part)
        return self.opened

    def open_or_raise(self) -> None:
        """Open it now, and raise whatever prevents that."""
        self.opened = self._open_part()
