"""Every reading, in the order measured."""

import json
import sqlite3
from collections.abc import Callable, Iterator, Sequence
from itertools import groupby, pairwise
from typing import Any

from leafstation.records.reading import Reading
from leafstation.storage.layout import is_corruption
from leafstation.storage.rows import reading_from
from leafstation.storage.tables.base import JSON_OR_NULL, LATEST, Tables

ROWS_PER_QUERY = 500
"""Long results come in parts, since a reader that stalls inside a query keeps the write-ahead log growing."""


class Readings(Tables):
    def last_number(self) -> int:
        return int(self._db.execute("SELECT coalesce(max(number), 0) FROM readings").fetchone()[0])

    def payloads(self, start: str | None = None, end: str | None = None, regions: Sequence[str] = ()) -> Iterator[str]:
        """Readings as JSON, in the order measured. Times are as `utc_text` writes them; `end` is left out."""
        values = {"start": start or "", "end": end or LATEST, "regions": json.dumps(regions)}
        in_span = "time >= :start AND time < :end"
        if start or end:
            query = f"SELECT min(number), max(number) FROM readings INDEXED BY readings_by_time WHERE {in_span}"
            first, last = self._db.execute(query, values).fetchone()
        else:
            first, last = 1, self.last_number()
        tests = [in_span] if start or end else []
        if regions:
            tests.append("region IN (SELECT value FROM json_each(:regions))")
        return self._payloads_between(first - 1, last, tests, values) if last else iter(())

    def readings(
        self, start: str | None = None, end: str | None = None, regions: Sequence[str] = ()
    ) -> Iterator[Reading]:
        return self._skip_damaged(map(reading_from, self.payloads(start, end, regions)))

    def captures(self, after: int, before: int | None = None) -> Iterator[list[Reading]]:
        """The readings between two row numbers, each capture's together."""
        last = before - 1 if before else self.last_number()
        readings = self._skip_damaged(map(reading_from, self._payloads_between(max(after, 0), last, [], {})))
        for _, of_one_time in groupby(readings, lambda reading: reading.time):
            capture: dict[str, Reading] = {}
            for reading in of_one_time:
                if reading.region in capture:  # A replay can give the same time twice running.
                    yield list(capture.values())
                    capture = {}
                capture[reading.region] = reading
            yield list(capture.values())

    def find(self, reading_id: str, time: str | None, after: int) -> tuple[int | None, Reading | None]:
        """A stored reading, after its row number. Without its `time`, the rows after `after` are searched."""
        where = "time = :time" if time else "number > :after"
        query = f"SELECT number, payload FROM readings WHERE id = :id AND {where} LIMIT 1"
        row = self._db.execute(query, {"id": reading_id, "time": time, "after": after}).fetchone()
        if not row:
            return None, None
        number, payload = row
        return number, reading_from(payload)

    def latest(self) -> list[Reading]:
        """Each region's last reading."""
        return self._records(reading_from, "SELECT payload FROM newest WHERE kind = 'reading' ORDER BY region")

    def last_measured_trees(self) -> list[str]:
        """Those of the newest capture."""
        latest = self.latest()
        newest_time = max((reading.time or "" for reading in latest), default="")
        return [reading.region for reading in latest if reading.time == newest_time]

    def _payloads_between(self, after: int, last: int, tests: list[str], values: dict[str, Any]) -> Iterator[str]:
        def rows(numbers: str, **bounds: int) -> list[tuple[int, str | None]]:
            where = " AND ".join([numbers, *tests])
            query = f"SELECT number, {JSON_OR_NULL} FROM readings NOT INDEXED WHERE {where} ORDER BY number LIMIT :most"
            found = self._db.execute(query, {**values, **bounds, "most": ROWS_PER_QUERY}).fetchall()
            if any(later <= earlier for (earlier, _), (later, _) in pairwise(found)):
                raise sqlite3.DatabaseError("its rows are out of order")
            return found

        while after < last:
            try:
                found = rows("number > :after AND number <= :last", after=after, last=last)
                reached = max((number for number, _ in found), default=last)
            except sqlite3.Error as error:
                reached = min(after + ROWS_PER_QUERY, last)
                numbers = range(after + 1, reached + 1)
                found = self._one_by_one(numbers, lambda number: rows("number = :number", number=number), error)
            yield from self._skip_damaged(payload for _, payload in found)
            after = max(reached, after + 1)

    @staticmethod
    def _one_by_one(
        numbers: range, read: Callable[[int], list[tuple[int, str | None]]], error: sqlite3.Error
    ) -> list[tuple[int, str | None]]:
        """So that a bad page costs only its own rows. If no row can be read, `error` is raised."""
        if not is_corruption(error):
            raise error
        found = []
        unreadable = 0
        for number in numbers:
            try:
                found += read(number)
            except sqlite3.DatabaseError:
                unreadable += 1
                found.append((number, None))
        if unreadable == ROWS_PER_QUERY:
            raise error
        return found
