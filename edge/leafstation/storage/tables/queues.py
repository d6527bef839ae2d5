"""The messages that are still to be sent."""

from collections.abc import Callable, Sequence
from typing import Literal, NamedTuple

from leafstation.storage.rows import reading_from, summary_from
from leafstation.storage.tables.base import Tables


class Queued(NamedTuple):
    """A stored message that is waiting to be sent."""

    number: int
    payload: str


class Newest(NamedTuple):
    """A region's last reading or summary. `number` rises whenever either is replaced."""

    number: int
    kind: Literal["reading", "summary"]
    region: str
    payload: str


class Queues(Tables):
    def backlog(self) -> int:
        query = "SELECT (SELECT total(count) FROM outbox_size) + (SELECT count(*) FROM held)"
        return int(self._db.execute(query).fetchone()[0])

    def unsent(self, after: int, limit: int) -> list[Queued]:
        source = "outbox LEFT JOIN readings USING (number)"
        return self._queued("outbox", source, reading_from, after, limit)

    def unsent_summaries(self, after: int, limit: int) -> list[Queued]:
        return self._queued("summary_outbox", "summary_outbox", summary_from, after, limit)

    def newest(self, after: int) -> list[Newest]:
        query = "SELECT number, kind, region, payload FROM newest WHERE number > ? ORDER BY number"
        undamaged = []
        for row in map(Newest._make, self._db.execute(query, (after,)).fetchall()):
            record = reading_from(row.payload) if row.kind == "reading" else summary_from(row.payload)
            if record and record.region == row.region:
                undamaged.append(row)
            else:
                self._drop_damaged("newest", row.number)
        return undamaged

    def mark_sent(self, numbers: Sequence[int]) -> None:
        with self._db:
            self._db.executemany("DELETE FROM outbox WHERE number = ?", [(number,) for number in numbers])

    def mark_summaries_sent(self, numbers: Sequence[int]) -> None:
        with self._db:
            self._db.executemany("DELETE FROM summary_outbox WHERE number = ?", [(number,) for number in numbers])

    def requeue(self, start: str, end: str) -> int:
        with self._db:
            query = "INSERT OR IGNORE INTO outbox SELECT number FROM readings WHERE time >= ? AND time < ?"
            return self._db.execute(query, (start, end)).rowcount

    def forget_newest(self, region: str) -> None:
        """For a tree that is gone, once its subscribers have been told. Its readings and days stay."""
        with self._db:
            self._db.execute("DELETE FROM newest WHERE region = ?", (region,))

    def _queued(self, queue: str, source: str, parse: Callable[[str], object], after: int, limit: int) -> list[Queued]:
        """A damaged message leaves the queue, where it would otherwise stay for ever."""
        query = f"SELECT number, payload FROM {source} WHERE number > ? ORDER BY number LIMIT ?"
        undamaged: list[Queued] = []
        while not undamaged:
            rows = [Queued(*row) for row in self._db.execute(query, (after, limit))]
            if not rows or rows[-1].number <= after:
                break
            after = rows[-1].number
            for row in rows:
                if parse(row.payload):
                    undamaged.append(row)
                else:
                    self._drop_damaged(queue, row.number)
        return undamaged
