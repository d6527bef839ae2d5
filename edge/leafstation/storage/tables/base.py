"""What all parts of the store share."""

import sqlite3
from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

LATEST = "9999"
"""Later than any time or date, as text."""
JSON_OR_NULL = "CASE WHEN typeof(payload) = 'text' AND json_valid(payload) THEN payload END"

Record = TypeVar("Record")


class Tables:
    """A damaged row is left out of whatever is read, and counted in `damaged_rows`."""

    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db
        self.damaged_rows = 0

    def _records(self, parse: Callable[[str], Record | None], query: str, *values: str) -> list[Record]:
        return list(self._skip_damaged(parse(payload) for (payload,) in self._db.execute(query, values)))

    def _skip_damaged(self, records: Iterable[Record | None]) -> Iterator[Record]:
        for record in records:
            if record is None:
                self.damaged_rows += 1
            else:
                yield record

    def _drop_damaged(self, table: str, rowid: int) -> None:
        self.damaged_rows += 1
        with self._db:
            self._db.execute(f"DELETE FROM {table} WHERE rowid = ?", (rowid,))
