"""The store's files, held still while they are read. That takes no room on the card, and the station goes on writing.

SQLite puts new rows in a log, and later moves them into the main file. While a reader is in a transaction, it moves
none that came after that began, and it does not restart a log that has rows to move. So the main file, with such a log
read after it, makes a whole store.
"""

import sqlite3
import subprocess
from collections.abc import Iterator
from contextlib import closing, contextmanager
from functools import partial
from pathlib import Path
from typing import NamedTuple

from leafstation.backup.layout import CHUNK_BYTES
from leafstation.storage.layout import connect, format_of, is_corruption
from leafstation.support.errors import InputError


class Snapshot(NamedTuple):
    has_log: bool
    """Whether the log has rows that the main file lacks, as on a card that takes no writes."""
    is_damaged: bool


def log_of(store: Path) -> Path:
    return store.with_name(f"{store.name}-wal")


@contextmanager
def snapshot(store: Path) -> Iterator[Snapshot]:
    with closing(connect(store)) as reader:
        if _begin_reading(reader, store):
            yield Snapshot(not _move_log_into(store) and log_of(store).exists(), _is_damaged(reader))
            return
    modified_ns = store.stat().st_mtime_ns
    yield Snapshot(log_of(store).exists(), is_damaged=False)
    if store.stat().st_mtime_ns != modified_ns:
        raise InputError(f"{store}: it changed while it was being read; try again")


def chunks_of(path: Path) -> Iterator[bytes]:
    """Another process reads it, since to close a store's file drops all of this process's SQLite locks on it."""
    with subprocess.Popen(["cat", path], stdout=subprocess.PIPE) as cat:
        assert cat.stdout
        yield from iter(partial(cat.stdout.read, CHUNK_BYTES), b"")
    if cat.returncode:
        raise InputError(f"{path}: cannot be read; check the disk")


def _begin_reading(reader: sqlite3.Connection, store: Path) -> bool:
    """False if the card refuses the files that SQLite makes beside a store. No station is then writing it either."""
    try:
        format_of(reader)
        reader.executescript("BEGIN; SELECT count(*) FROM sqlite_master")
    except sqlite3.Error as error:
        if is_corruption(error):
            raise InputError(f"{store}: {error}; restart the station, which rescues what can be read") from None
        return False
    return True


def _move_log_into(store: Path) -> bool:
    """Returns whether all of it could be moved."""
    try:
        with closing(connect(store)) as db:
            is_busy, pages_in_log, pages_moved = db.execute("PRAGMA wal_checkpoint(PASSIVE)").fetchone()
    except sqlite3.Error:
        return False
    return not is_busy and pages_moved == pages_in_log


def _is_damaged(db: sqlite3.Connection) -> bool:
    try:
        return bool(db.execute("PRAGMA quick_check(1)").fetchone() != ("ok",))
    except (sqlite3.DatabaseError, UnicodeDecodeError, MemoryError):
        return True
