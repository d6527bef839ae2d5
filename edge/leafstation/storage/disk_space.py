"""Whether the card will fill. Pictures give way to readings, but readings are never deleted."""

import shutil
from pathlib import Path

from leafstation.storage.archive import KEEP_FREE_BYTES

BYTES_PER_READING = 1400
"""With its index entry, and what is left over in the store's pages."""
CAPTURING_S_PER_DAY = 14 * 3600
SHORTEST_LASTING_INTERVAL_S = 60
"""A shorter interval is taken for a trial that will not go on for months."""
WARN_DAYS_AHEAD = 180


def disk_free_mb(folder: Path) -> int | None:
    try:
        return shutil.disk_usage(folder).free // 10**6
    except OSError:
        return None


def disk_warning(free_mb: int | None, archive_bytes: int, trees: int, interval_s: float) -> str | None:
    if free_mb is None:
        return None
    bytes_per_day = trees * BYTES_PER_READING * CAPTURING_S_PER_DAY / max(interval_s, SHORTEST_LASTING_INTERVAL_S)
    room_bytes = free_mb * 1e6 + archive_bytes - KEEP_FREE_BYTES
    days_left = room_bytes / bytes_per_day
    if days_left > WARN_DAYS_AHEAD:
        return None
    when = "is nearly full" if days_left < 10 else f"will be full of readings in about {round(days_left, -1):.0f} days"
    return f"the card {when}; free some space or fit a larger one"
