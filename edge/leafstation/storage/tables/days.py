"""Each tree's daily summaries."""

import json
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from datetime import date, datetime, timezone

from leafstation.records.event import CLOCKS_MAY_DIFFER_BY
from leafstation.records.message import utc_text
from leafstation.records.recovery import AWAITED_FOR, last_irrigation, measured_on, time_of, with_irrigation
from leafstation.records.summary import DailySummary
from leafstation.storage.rows import summary_from
from leafstation.storage.tables.base import JSON_OR_NULL, LATEST
from leafstation.storage.tables.events import Events


class Days(Events):
    def days(self, region: str, first: str = "", last: str = LATEST) -> list[DailySummary]:
        """One tree's summaries from one date to another, both included, oldest first, whatever it was called then."""
        query = "SELECT payload FROM days WHERE region = ? AND date BETWEEN ? AND ? ORDER BY date"
        by_date = {}
        for name, start, end in reversed(self._names(region)):
            for day in self._records(summary_from, query, name, first, last):
                if start <= (day.time or day.date) < end:
                    by_date[day.date] = day if name == region else replace(day, region=region)
        return [by_date[day] for day in sorted(by_date)]

    def latest_days(self) -> list[DailySummary]:
        """Each region's last summary, which after a wrong clock need not be the one with the highest date."""
        return self._records(summary_from, "SELECT payload FROM newest WHERE kind = 'summary' ORDER BY region")

    def regions(self) -> set[str]:
        """Every tree that has a day or a latest reading, also those that the site no longer has."""
        query = """
            WITH RECURSIVE names (name) AS (
                SELECT min(region) FROM days
                UNION SELECT (SELECT min(region) FROM days WHERE region > name) FROM names
            )
            SELECT name FROM names WHERE name NOT NULL UNION SELECT region FROM newest"""
        return {region for (region,) in self._db.execute(query)}  # It leaps from name to name, past the years.

    def day_payloads(self, dates: Callable[[str], bool] = bool, regions: Sequence[str] = ()) -> Iterator[str]:
        """Summaries as JSON, by date and then by region. `dates` picks the dates, and `regions` the trees."""
        wanted = json.dumps(regions or [*map(str, self.regions())])
        query = f"""
            SELECT {JSON_OR_NULL} FROM days
            WHERE region IN (SELECT value FROM json_each(?)) AND date = ? ORDER BY region"""
        for (day,) in self._db.execute("SELECT DISTINCT date FROM days ORDER BY date").fetchall():
            if dates(day):
                yield from self._skip_damaged(
                    payload for (payload,) in self._db.execute(query, (wanted, day)).fetchall()
                )

    def with_last_irrigation(self, day: DailySummary, now: datetime | None = None) -> DailySummary:
        """The summary, telling of the tree's last irrigation even if that came after its midday."""
        until = utc_text((now or datetime.now(timezone.utc)) + CLOCKS_MAY_DIFFER_BY)
        last = self.last_irrigation(day.region, max(until, time_of(day)))
        if last_irrigation(day) == (last and replace(last, region=None)):
            return day
        first_date = date.fromisoformat(day.date) - AWAITED_FOR
        earlier = [one for one in self.days(day.region, first_date.isoformat(), day.date) if one.date < day.date]
        return with_irrigation(day, last, measured_on(earlier))
