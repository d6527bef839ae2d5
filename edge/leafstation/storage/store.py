"""A station's SQLite store: opening it, and adding to it. The queries are in `tables`."""

import os
import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, closing, contextmanager, nullcontext, suppress
from dataclasses import astuple, replace
from pathlib import Path
from typing import NamedTuple

from leafstation.records.event import EVERY_TREE, Event
from leafstation.records.irrigation import Irrigation
from leafstation.records.reading import Reading
from leafstation.records.summary import DailySummary
from leafstation.storage.layout import FORMAT_VERSION, STORE_FILE, connect, format_of, is_corruption
from leafstation.storage.migration import upgrade, view_earlier_format
from leafstation.storage.rows import irrigation_detail, reading_from, summary_from
from leafstation.storage.tables.days import Days
from leafstation.storage.tables.queues import Queues
from leafstation.storage.tables.readings import Readings
from leafstation.support.errors import InputError
from leafstation.verdicts.chain import Outcome


class Held(NamedTuple):
    """A reading that waits for the clock to be set."""

    boot_id: str
    boot_s: float
    reading: Reading


def check_format(folder: Path) -> None:
    """Refuse a later release's store. Any other trouble with it is for the running station to ride out."""
    if (folder / STORE_FILE).exists():
        with suppress(sqlite3.Error):
            Store(folder).close()


@contextmanager
def _open_with_clear_errors(folder: Path, create: bool) -> Iterator["Store"]:
    try:
        with closing(Store(folder, create)) as store:
            yield store
    except sqlite3.Error as error:
        if is_corruption(error):
            advice = "start or restart the station, which rescues what can be read"
        else:
            advice = "check the disk, and run this as the station's user"
        raise InputError(f"{folder / STORE_FILE}: {error}; {advice}") from None


def open_store_to_read(folder: Path) -> AbstractContextManager["Store"]:
    """For commands that only look."""
    return _open_with_clear_errors(folder, create=False)


def open_store_if_any(folder: Path) -> AbstractContextManager["Store | None"]:
    """The same for commands that also work before anything is stored."""
    return open_store_to_read(folder) if (folder / STORE_FILE).exists() else nullcontext()


def open_store_to_write(folder: Path) -> AbstractContextManager["Store"]:
    """For commands that add something, whether or not the station is running."""
    folder.mkdir(parents=True, exist_ok=True)
    return _open_with_clear_errors(folder, create=True)


class Store(Readings, Days, Queues):
    def __init__(self, folder: Path, create: bool = False) -> None:
        path = folder / STORE_FILE
        if not create and not path.exists():
            raise InputError(f"{path}: nothing is stored yet; start the station with 'leafstation run'")
        super().__init__(connect(path))
        try:
            self._file_status = path.stat()
            version = format_of(self._db)
            if version > FORMAT_VERSION:
                raise InputError(f"{path}: written by a newer leafstation (format {version}); upgrade this one")
            if create and version < FORMAT_VERSION:
                upgrade(self._db, version)
            elif version == 0:
                raise InputError(f"{path}: nothing is stored yet; start the station with 'leafstation run'")
            elif version < FORMAT_VERSION:
                view_earlier_format(self._db, version)
        except BaseException:
            self._db.close()
            raise

    @property
    def connection(self) -> sqlite3.Connection:
        """For checking or rescuing the file as a whole."""
        return self._db

    def is_still_at(self, path: Path) -> bool:
        """False once the file that is open has been removed or replaced."""
        return path.exists() and os.path.samestat(self._file_status, path.stat())

    def close(self) -> None:
        self._db.close()

    def add(self, outcome: Outcome, released_count: int = 0) -> None:
        """Store and queue it, and drop the first `released_count` held readings: all or nothing."""
        with self._db:
            for summary in outcome.finals:
                if self._save_day(summary):
                    self._db.execute("INSERT INTO summary_outbox (payload) VALUES (?)", (summary.to_json(),))
            for reading in outcome.readings:
                self._save_reading(reading)
            for summary in outcome.summaries:
                self._save_day(summary)
            self._db.execute(
                "DELETE FROM held WHERE rowid IN (SELECT rowid FROM held ORDER BY rowid LIMIT ?)", (released_count,)
            )

    def hold(self, readings: Iterable[Held]) -> None:
        rows = [(held.boot_id, held.boot_s, held.reading.to_json()) for held in readings]
        with self._db:
            self._db.executemany("INSERT INTO held VALUES (?, ?, ?)", rows)

    def held(self) -> list[Held]:
        """Oldest first. Damaged ones are deleted, so that `add` can count the others off."""
        held = []
        query = "SELECT rowid, boot_id, CAST(boot_s AS REAL), payload FROM held ORDER BY rowid"
        for rowid, boot_id, boot_s, payload in self._db.execute(query).fetchall():
            reading = reading_from(payload)
            if reading and boot_s is not None:
                held.append(Held(boot_id, boot_s, reading))
            else:
                self._drop_damaged("held", rowid)
        return held

    def add_revised(self, summaries: Iterable[DailySummary], last_revision: int) -> None:
        """They become the trees' current summaries. The final ones on record stay as they were."""
        with self._db:
            self._db.execute("DELETE FROM revisions WHERE number <= ?", (last_revision,))
            for summary in summaries:
                self._make_current(summary)

    def add_irrigations(self, irrigations: Iterable[Irrigation], recording_id: str = "") -> None:
        """Each takes the place of any with its time and tree, but a valve's never takes that of a person's."""
        query = """
            INSERT INTO irrigations VALUES (?1, ?2, ?3, ?4) ON CONFLICT (time, region)
            DO UPDATE SET detail = ?3, recording = ?4 WHERE ?4 != '' OR recording = ''
        """
        rows = [(one.time, one.region or EVERY_TREE, irrigation_detail(one), recording_id) for one in irrigations]
        with self.changing_the_record() as db:
            db.executemany(query, rows)
            self.ask_for_revision(time for time, *_ in rows)

    def add_events(self, events: Sequence[Event]) -> None:
        """A renamed tree's last summary becomes that of its new name, so that its alert stands."""
        last_days = {day.region: day for day in self.latest_days()}
        with self._db:
            self._db.executemany("INSERT OR REPLACE INTO events VALUES (?, ?, ?, ?)", map(astuple, events))
            self.ask_for_revision(event.time for event in events if event.is_by_a_person)
            for event in events:
                if event.kind == "renamed" and event.detail in last_days:
                    renamed = replace(last_days[event.detail], region=event.subject)
                    self._make_newest("summary", event.subject, renamed.to_json())
                elif event.kind == "renamed" and not event.detail:
                    self._db.execute("DELETE FROM newest WHERE kind = 'summary' AND region = ?", (event.subject,))

    @contextmanager
    def changing_the_record(self) -> Iterator[sqlite3.Connection]:
        """One transaction, after which each tree's current summary tells of its last irrigation."""
        self._db.execute("PRAGMA secure_delete = ON")  # Or a rescue could find an undone row in a freed page.
        with self._db:
            self._db.execute("BEGIN IMMEDIATE")
            yield self._db
            self.renew_irrigations_told()

    def renew_irrigations_told(self) -> None:
        """Within a transaction: renew each current summary that does not tell of its tree's last irrigation."""
        for day in self._records(summary_from, "SELECT payload FROM newest WHERE kind = 'summary'"):
            if self.with_last_irrigation(day) != day:
                self._make_current(day)

    def ask_for_revision(self, times: Iterable[str]) -> None:
        """Within a transaction: leave word for the station that its verdicts since these times may be outdated."""
        if earliest := min(times, default=None):
            self._db.execute("INSERT INTO revisions (time) VALUES (?)", (earliest,))

    def _save_reading(self, reading: Reading) -> None:
        payload = reading.to_json()
        row = self._db.execute(
            "INSERT INTO readings (id, region, time, payload) VALUES (?, ?, ?, ?)",
            (reading.id, reading.region, reading.time, payload),
        )
        self._db.execute("INSERT INTO outbox VALUES (?)", (row.lastrowid,))
        self._make_newest("reading", reading.region, payload)

    def _save_day(self, summary: DailySummary) -> bool:
        """False if that day's is final already, for a final summary is never rewritten."""
        query = "SELECT payload FROM days WHERE region = ? AND date = ?"
        if any(day.final for day in self._records(summary_from, query, summary.region, summary.date)):
            return False
        row = summary.region, summary.date, summary.to_json()
        self._db.execute("INSERT OR REPLACE INTO days VALUES (?, ?, ?)", row)
        self._make_current(summary)
        return True

    def _make_current(self, summary: DailySummary) -> None:
        self._make_newest("summary", summary.region, self.with_last_irrigation(summary).to_json())

    def _make_newest(self, kind: str, region: str, payload: str) -> None:
        query = "INSERT OR REPLACE INTO newest (kind, region, payload) VALUES (?, ?, ?)"
        self._db.execute(query, (kind, region, payload))
