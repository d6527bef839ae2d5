"""Which parts of a data folder are the station's state: all that is not named here."""

from contextlib import suppress
from pathlib import Path

from leafstation.backup.layout import is_backup
from leafstation.storage.layout import STORE_FILE

ASIDE_PREFIX = "before-restore-"
OTHER_FILES = ("broker_link.json", "clock_trusted_in_boot", "recent_rain.json", "wakes_at")
"""They hold for one boot, connection or shower, and would mislead at a later one."""
OTHER_FOLDERS = ("archive", "lost+found")
OTHER_FOLDER_PREFIXES = (".", "corrupt-", ASIDE_PREFIX)


def is_state(entry: Path) -> bool:
    """Pictures, what was set aside, unfinished writes, the control socket and earlier backups are not."""
    if entry.is_dir():
        return entry.name not in OTHER_FOLDERS and not entry.name.startswith(OTHER_FOLDER_PREFIXES)
    if entry.name in OTHER_FILES:
        return False
    if entry.name.startswith(STORE_FILE):
        return True  # Never look inside: to close a file drops all of this process's SQLite locks on it.
    with suppress(FileNotFoundError):  # The running station has just removed it.
        return entry.is_file() and not entry.name.endswith(("partial", ".backup")) and not is_backup(entry)
    return False


def state_in(folder: Path) -> list[Path]:
    """The files and folders directly inside it."""
    return sorted(filter(is_state, folder.iterdir())) if folder.exists() else []
