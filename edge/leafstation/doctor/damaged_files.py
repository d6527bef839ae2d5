"""Every file that the station reads, checked without changing any. For `leafstation doctor`."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

from leafstation.settings.config import StationConfig
from leafstation.settings.site_files import site_files
from leafstation.storage.layout import STORE_FILE
from leafstation.storage.store import Store
from leafstation.support.errors import InputError
from leafstation.watch.memory import WATCH_FILE, load_memory

LAST_READINGS_CHECKED = 20_000
MAX_CHECKED_WHOLE_BYTES = 200_000_000
"""A card reads this in about ten seconds. Of a larger store, only what the station itself reads is checked."""


class DamagedFile(NamedTuple):
    problem: str
    """One line that names the file, and says what the station does meanwhile and how to mend it."""
    stops_measuring: bool
    needs_mending: bool = True
    """False for old stored rows, which nobody can mend and which harm no new reading."""


def damaged_files(config: StationConfig) -> list[DamagedFile]:
    """The calibration files, the watch's file and the store. The config, model and broker have checks of their own."""
    folder = config.station.data_dir
    found = list(_check_site_files(config))
    for path, check in ((folder / WATCH_FILE, _check_watch_file), (folder / STORE_FILE, _check_store)):
        if path.exists():
            found += check(path)
    return found


def _check_watch_file(path: Path) -> Iterator[DamagedFile]:
    try:
        load_memory(path)
    except InputError as error:
        yield DamagedFile(str(error), stops_measuring=False)


def _check_site_files(config: StationConfig) -> Iterator[DamagedFile]:
    for file in site_files(config):
        problem = file.problem()
        if problem:
            yield DamagedFile(problem, stops_measuring=file.is_needed and not file.has_good_copy)


def _check_store(path: Path) -> Iterator[DamagedFile]:
    try:
        with closing(Store(path.parent)) as store:
            _read_startup_rows(store)
            is_small = path.stat().st_size <= MAX_CHECKED_WHOLE_BYTES
            has_bad_pages = is_small and store.connection.execute("PRAGMA quick_check(1)").fetchone() != ("ok",)
    except sqlite3.Error as error:
        problem = f"{path}: {error}; the station rescues what can be read when it next meets this"
        yield DamagedFile(problem, stops_measuring=False)
    except InputError as error:  # It is empty, or from a later release.
        yield DamagedFile(str(error), stops_measuring=False)
    else:
        if has_bad_pages or store.damaged_rows:
            problem = f"{path}: some rows are damaged and are left out; if their number grows, replace the card"
            yield DamagedFile(problem, stops_measuring=False, needs_mending=False)


def _read_startup_rows(store: Store) -> None:
    store.events()
    store.latest()
    store.latest_days()
    store.irrigations()
    store.backlog()
    for _ in store.captures(after=store.last_number() - LAST_READINGS_CHECKED):
        pass
