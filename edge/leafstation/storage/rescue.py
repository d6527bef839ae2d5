"""Copy all that can still be read from a corrupt or removed store into a new one."""

import shutil
import sqlite3
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from pathlib import Path
from typing import Any

from leafstation.storage.layout import connect
from leafstation.storage.migration import upgrade
from leafstation.storage.pages import text_rows
from leafstation.storage.store import Store
from leafstation.support.tables.text import in_batches

HISTORY_WITHIN_S = 45
"""Half of what systemd allows for a start. The oldest readings of a very large store stay in the corrupt file."""
KEEP_FREE_BYTES = 50_000_000
ROWS_PER_COMMIT = 2000
MAX_READINGS_RESENT = 20_000
MAX_SUMMARIES_RESENT = 2000
ORDER_BY_TABLE = {
    "outbox": "number",
    "summary_outbox": "number",
    "newest": "number",
    "held": "rowid",
    "irrigations": "time {direction}, region",
    "events": "time {direction}, kind",
    "days": "region {direction}, date",
}
UNREADABLE = (sqlite3.Error, UnicodeDecodeError, MemoryError)
"""SQLite quotes damaged bytes in its errors, and takes a damaged length for a lack of memory."""

REPAIRS_BY_TABLE = {
    # Which messages were sent is unknown, and sending one again does no harm.
    "outbox": f"""
        INSERT OR IGNORE INTO outbox
        SELECT number FROM readings ORDER BY number DESC LIMIT {MAX_READINGS_RESENT}""",
    "summary_outbox": f"""
        DELETE FROM summary_outbox;
        INSERT INTO summary_outbox (payload) SELECT payload FROM (
            SELECT * FROM days WHERE payload LIKE '%"final":true%' ORDER BY date DESC LIMIT {MAX_SUMMARIES_RESENT}
        ) ORDER BY date, region""",
    "newest": """
        INSERT OR IGNORE INTO newest (kind, region, payload)
        SELECT 'reading', region, payload FROM readings
        WHERE time = (SELECT time FROM readings ORDER BY number DESC LIMIT 1);
        INSERT OR IGNORE INTO newest (kind, region, payload)
        SELECT 'summary', region, payload FROM days WHERE date = (SELECT max(date) FROM days)""",
}
TIDY_UP = "DELETE FROM outbox WHERE number NOT IN (SELECT number FROM readings)"


def rescue(old: sqlite3.Connection, old_file: Path | None, new_file: Path) -> int:
    """Returns the number of readings in the new store. They keep their row numbers.

    Where a table cannot be read through `old`, the pages of `old_file` are searched for its rows.
    """
    with closing(connect(new_file)) as new:
        upgrade(new, version=0)
        copying = _RowCopier(old, new, new_file.parent)
        for table, order in ORDER_BY_TABLE.items():
            copying.from_both_ends(table, order)
        copying.readings_newest_first()
        if old_file and copying.incomplete & {"readings", "days", "irrigations", "events"}:
            copying.from_pages(old_file)
        copying.irrigations_from_their_index()
        for table, repair in REPAIRS_BY_TABLE.items():
            if table in copying.incomplete:
                new.executescript(repair)
        new.executescript(TIDY_UP)
    with closing(Store(new_file.parent)) as store, store.connection as db:
        store.renew_irrigations_told()
        return int(db.execute("SELECT count(*) FROM readings").fetchone()[0])


class _RowCopier:
    def __init__(self, old: sqlite3.Connection, new: sqlite3.Connection, folder: Path) -> None:
        self._old = old
        self._new = new
        self._folder = folder
        self._deadline_s = time.monotonic() + HISTORY_WITHIN_S
        self.incomplete: set[str] = set()

    def from_both_ends(self, table: str, order: str) -> None:
        """A bad page stops a query, so the rows beyond it are reached from the other end."""
        rows = list(self._read(table, order.format(direction="ASC") + " ASC"))
        if table in self.incomplete:
            rows += reversed(list(self._read(table, order.format(direction="DESC") + " DESC")))
        self._insert(table, dict.fromkeys(rows))

    def readings_newest_first(self) -> None:
        rows = self._read("readings", "number DESC")
        for chunk in self._chunks_within_limits(rows):
            self._insert("readings", chunk)

    def irrigations_from_their_index(self) -> None:
        """Where the table is lost, its index still holds their times and trees."""
        self._insert("irrigations", list(self._read("irrigations", "time, region", columns="time, region")))

    def from_pages(self, old_file: Path) -> None:
        """The tables are told apart by their columns. What is undone is wiped, so no row is stale."""
        for chunk in self._chunks_within_limits(text_rows(old_file)):
            with_rowid = [(rowid, *texts) for rowid, texts in chunk if rowid is not None]
            without_rowid = [texts for rowid, texts in chunk if rowid is None]
            self._insert("readings", [row for row in with_rowid if len(row) == 5 and row[-1].startswith("{")])
            self._insert("irrigations", [row[1:] for row in with_rowid if len(row) in (3, 5) and row[1].endswith("Z")])
            self._insert("days", [row for row in without_rowid if len(row) == 3 and row[-1].startswith("{")])
            self._insert("events", [row for row in without_rowid if len(row) == 4 and row[0].endswith("Z")])

    def _chunks_within_limits(self, rows: Iterator[Any]) -> Iterator[list[Any]]:
        """The first chunk is always taken, so that the newest readings are."""
        for chunk in in_batches(rows, ROWS_PER_COMMIT):
            yield chunk
            if time.monotonic() > self._deadline_s or shutil.disk_usage(self._folder).free < KEEP_FREE_BYTES:
                return

    def _columns(self, table: str) -> list[str]:
        return [name for (name,) in self._new.execute("SELECT name FROM pragma_table_info(?)", (table,))]

    def _read(self, table: str, order: str, columns: str = "*") -> Iterator[tuple[Any, ...]]:
        try:
            yield from self._old.execute(f"SELECT {columns} FROM {table} ORDER BY {order}")
        except UNREADABLE:
            self.incomplete.add(table)

    def _insert(self, table: str, rows: Iterable[Sequence[Any]]) -> None:
        """A row of an earlier format lacks the last columns, which stay empty."""
        count = len(self._columns(table))
        filled = ([*row, *[""] * count][:count] for row in rows)
        with self._new:
            self._new.executemany(f"INSERT OR IGNORE INTO {table} VALUES ({', '.join('?' * count)})", filled)
