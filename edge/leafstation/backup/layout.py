"""A backup's file. It is a zip, so that any computer can open it.

leafstation-backup.txt    what this is; it comes first, and marks the file as a backup
config/                   the config, and those of its files that lay in its folder
elsewhere/                the other files that the config names
data/                     the data folder; the store has its log beside it if that could not be moved in
contents.json             the `Contents`
"""

from dataclasses import dataclass
from pathlib import Path

from leafstation.storage.layout import STORE_FILE

FORMAT = 1
MARK_MEMBER = "leafstation-backup.txt"
CONTENTS_MEMBER = "contents.json"
STORE_MEMBER = f"data/{STORE_FILE}"
SECRETS_WARNING = "It holds the station's secrets, such as passwords, keys and its pages' tokens. Keep it private."

MAX_FILES = 10_000
MAX_FILES_BYTES = 1_000_000_000
"""For all but the store, which only the disk limits."""
CHUNK_BYTES = 256 * 1024

ZIP_SIGNATURE = b"PK\x03\x04"
FIRST_NAME_OFFSET = 30


@dataclass(frozen=True)
class FileFacts:
    mode: int
    modified_s: int


@dataclass(frozen=True)
class Contents:
    format: int
    release: str
    taken_at: str
    config_path: str
    data_owner: str | None
    """The name of the user who owned the data folder. Numbers differ from card to card."""
    files: dict[str, FileFacts]
    """By member."""
    named: dict[str, str]
    """The member that holds each file which the config names, by its key, such as "model.path"."""
    warnings: list[str]
    """What is missing or damaged."""

    @property
    def config_member(self) -> str:
        return f"config/{Path(self.config_path).name}"


def is_backup(path: Path) -> bool:
    """By its first bytes alone, so a huge file of another kind costs nothing."""
    if not path.is_file():
        return False
    with path.open("rb") as file:
        head = file.read(FIRST_NAME_OFFSET + len(MARK_MEMBER))
    return head.startswith(ZIP_SIGNATURE) and head[FIRST_NAME_OFFSET:] == MARK_MEMBER.encode()
