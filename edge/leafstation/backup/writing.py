"""Make a backup, a piece at a time."""

import json
import stat
import zipfile
from collections.abc import Generator, Iterator
from contextlib import ExitStack, suppress
from dataclasses import asdict
from datetime import datetime, timezone
from importlib.metadata import version
from pathlib import Path

from leafstation.backup import layout
from leafstation.backup.gathering import Gathered
from leafstation.backup.layout import Contents, FileFacts
from leafstation.backup.snapshot import chunks_of, log_of, snapshot
from leafstation.records.message import utc_text
from leafstation.storage.layout import STORE_FILE

FASTEST_LEVEL = 1
MARK_TEXT = f"A backup of a leafstation. Put it back with: leafstation restore FILE\n{layout.SECRETS_WARNING}\n"


class _Output:
    """Keeps what the zip has written until it is taken."""

    def __init__(self) -> None:
        self._waiting: list[bytes] = []

    def write(self, content: bytes) -> int:
        self._waiting.append(content)
        return len(content)

    def flush(self) -> None: ...

    def close(self) -> None: ...

    def take(self) -> bytes:
        taken, self._waiting = self._waiting, []
        return b"".join(taken)


def backup_chunks(found: Gathered) -> Generator[bytes, None, None]:
    """It works while the station runs, in constant memory, and needs no room on the card. It may add a warning."""
    store = (found.data_dir / STORE_FILE).resolve()
    output = _Output()
    files: dict[str, FileFacts] = {}

    def add(member: str, path: Path, chunks: Iterator[bytes]) -> Iterator[bytes]:
        status = path.stat()
        with archive.open(member, "w", force_zip64=member.startswith(layout.STORE_MEMBER)) as packed:
            for chunk in chunks:
                packed.write(chunk)
                yield output.take()
        files[member] = FileFacts(stat.S_IMODE(status.st_mode), int(status.st_mtime))

    with ExitStack() as stack:
        held = stack.enter_context(snapshot(store)) if store.exists() else None
        archive = stack.enter_context(zipfile.ZipFile(output, "w", zipfile.ZIP_DEFLATED, compresslevel=FASTEST_LEVEL))
        archive.writestr(zipfile.ZipInfo(layout.MARK_MEMBER), MARK_TEXT)
        for member, path in found.sources.items():
            with suppress(FileNotFoundError), path.open("rb") as file:  # A waiting message may have been sent since.
                yield from add(member, path, iter(lambda: file.read(layout.CHUNK_BYTES), b""))
        if held:
            yield from add(layout.STORE_MEMBER, store, chunks_of(store))
            if held.has_log:
                yield from add(f"{layout.STORE_MEMBER}-wal", log_of(store), chunks_of(log_of(store)))
            if held.is_damaged:
                found.warnings.append(f"{store}: is damaged, and was taken as it is; keep your earlier backups too")
        with archive.open(layout.CONTENTS_MEMBER, "w") as listing:
            listing.write(json.dumps(asdict(_contents(found, files)), indent=1).encode())
    yield output.take()


def _contents(found: Gathered, files: dict[str, FileFacts]) -> Contents:
    owner = None
    with suppress(KeyError, FileNotFoundError):
        owner = found.data_dir.owner()
    return Contents(
        format=layout.FORMAT,
        release=version("leafstation"),
        taken_at=utc_text(datetime.now(timezone.utc)),
        config_path=str(found.config_path),
        data_owner=owner,
        files=files,
        named=found.named,
        warnings=found.warnings,
    )
