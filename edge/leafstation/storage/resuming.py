"""Bring a chain to where the station left off, from what it has stored. No stored summary is changed."""

import logging
import sqlite3
from collections.abc import Callable, Iterator
from datetime import datetime, timezone

from leafstation.records.reading import Reading
from leafstation.storage.migration import is_of_format_1
from leafstation.storage.store import Store
from leafstation.verdicts.chain import Chain
from leafstation.verdicts.season import solar_date

log = logging.getLogger(__name__)

MAX_READINGS_REPLAYED = 20_000
"""Some months of one tree, or two days of 64."""
MAX_IRRIGATIONS = 2000

Heartbeat = Callable[[], object]
"""Called for each capture that is replayed."""


def resume(chain: Chain, store: Store, heartbeat: Heartbeat = lambda: None) -> None:
    """From the season's checkpoint, or from the last readings if there is no sound one."""
    checkpoint = store.checkpoint()
    if not checkpoint or not _replay(chain, store, checkpoint.season, checkpoint.after_number, heartbeat):
        rebuild(chain, store, heartbeat)


def rebuild(chain: Chain, store: Store, heartbeat: Heartbeat = lambda: None) -> None:
    """From the last readings alone. The chain also recalls the days that the grower has vouched for."""
    if not _replay(chain, store, None, 0, heartbeat):
        chain.resume(None, [])
    was_just_upgraded = any(map(is_of_format_1, store.latest_days()))
    if was_just_upgraded and chain.open_day != solar_date(datetime.now(timezone.utc), chain.site):
        chain.end_day()


def _replay(chain: Chain, store: Store, season: str | None, after_number: int, heartbeat: Heartbeat) -> bool:
    """False if the season or the readings turned out to be damaged."""

    def captures() -> Iterator[list[Reading]]:
        for readings in store.captures(after=max(after_number, store.last_number() - MAX_READINGS_REPLAYED)):
            heartbeat()
            yield readings

    chain.irrigations = store.irrigations(MAX_IRRIGATIONS)
    try:
        chain.resume(season, captures())
    except (sqlite3.Error, OSError):
        raise
    except Exception as error:  # Damaged state can fail in any way.
        log.warning("what the station had stored of the season is damaged (%s)", type(error).__name__)
        return False
    return True
