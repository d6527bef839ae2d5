"""Irrigations and other events, and the names that each tree has had."""

from leafstation.records.event import EVERY_TREE, Event, Kind
from leafstation.records.irrigation import Irrigation
from leafstation.storage.rows import event_from, irrigation_from
from leafstation.storage.tables.base import LATEST, Tables


class Events(Tables):
    def irrigations(
        self, limit: int = -1, region: str | None = None, until: str = LATEST, since: str = ""
    ) -> list[Irrigation]:
        """The last `limit` of them, or all, oldest first. With `region`, those that reached it under any name."""
        query = "SELECT time, region, detail FROM irrigations WHERE {} time BETWEEN ? AND ? ORDER BY time DESC LIMIT ?"
        if region is None:
            rows = self._db.execute(query.format(""), (since, until, limit)).fetchall()
        else:
            of_one_name = query.format("region = ? AND")
            names = [(EVERY_TREE, "", LATEST), *(self._widened(*name) for name in self._names(region))]
            rows = [
                row
                for name, start, end in names
                for row in self._db.execute(of_one_name, (name, max(start, since), min(end, until), limit))
            ]
        found = sorted(
            self._skip_damaged(irrigation_from(*row) for row in dict.fromkeys(rows)), key=lambda one: one.time
        )
        return found[-limit:] if limit > 0 else found

    def last_irrigation(self, region: str, until: str) -> Irrigation | None:
        return next(iter(self.irrigations(1, region, until)), None)

    def events(self, kind: Kind | None = None) -> list[Event]:
        """Of one kind or of all, oldest first."""
        query = "SELECT time, kind, subject, detail FROM events WHERE ?1 IS NULL OR kind = ?1 ORDER BY time"
        rows = self._db.execute(query, (kind,)).fetchall()
        return list(self._skip_damaged(event_from(*row) for row in rows))

    def name_at(self, region: str, time: str) -> str:
        """What a tree of today was called then. It is empty if the tree was not yet drawn."""
        return next(name for name, start, _ in self._names(region) if start <= time)

    def _names(self, region: str) -> list[tuple[str, str, str]]:
        """Each name that a tree has had, newest first, with the times from which and until which it had it."""
        query = "SELECT time, detail FROM events WHERE kind = 'renamed' AND subject = ? AND time < ? ORDER BY time DESC"
        names = []
        end = LATEST
        while renaming := self._db.execute(query, (region, end)).fetchone():
            names.append((region, renaming[0], end))
            end, region = renaming
        return [*names, (region, "", end)]

    def _widened(self, name: str, start: str, end: str) -> tuple[str, str, str]:
        """A name also holds before and after its time, unless another tree had it then.

        People record yesterday's irrigation under today's name, and a renaming is dated back to the last reading.
        """
        if (start, end) == ("", LATEST):
            return name, start, end
        query = """
            SELECT
                max(subject = ?1 AND time < ?2 OR kind = 'renamed' AND detail = ?1 AND time <= ?2),
                max(subject = ?1 AND time >= ?3)
            FROM events WHERE kind IN ('renamed', 'drawn')"""
        was_used_before, is_used_after = self._db.execute(query, (name, start, end)).fetchone()
        return name, start if was_used_before else "", end if is_used_after else LATEST
