"""Open a backup. Nothing in it is believed before it has been checked."""

import json
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path, PurePosixPath

from pydantic import TypeAdapter

from leafstation.backup import layout
from leafstation.backup.layout import Contents
from leafstation.storage.layout import FORMAT_VERSION
from leafstation.support.documents import MAX_DOCUMENT_BYTES
from leafstation.support.errors import InputError

MAX_CONTENTS_BYTES = 10_000_000
PLACES = ("config", "elsewhere", "data")
SQLITE_SIGNATURE = b"SQLite format 3\0"
STORE_FORMAT_BYTES = slice(60, 64)
DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, KeyError, OSError, OverflowError, RuntimeError, ValueError)
"""What zipfile, json and pydantic raise on bytes that make no sense."""


class Backup:
    def __init__(self, path: Path, archive: zipfile.ZipFile) -> None:
        self.path = path
        self._archive = archive
        with _damage_explained(path):
            self.contents = self._read_contents()
            self._check_members()
            self._check_store()
            self.config_text = self._read_small(self.contents.config_member, MAX_DOCUMENT_BYTES).decode("utf-8-sig")

    def size_bytes(self, member: str) -> int:
        return self._archive.getinfo(member).file_size

    def chunks(self, member: str) -> Iterator[bytes]:
        """Never more than `size_bytes`. The checksum is tested with the last one."""
        with _damage_explained(self.path), self._archive.open(member) as file:
            yield from iter(lambda: file.read(layout.CHUNK_BYTES), b"")

    def is_same_as(self, member: str, path: Path) -> bool:
        if not path.is_file() or path.stat().st_size != self.size_bytes(member):
            return False
        with path.open("rb") as file:
            return all(chunk == file.read(len(chunk)) for chunk in self.chunks(member))

    def _read_small(self, member: str, max_bytes: int) -> bytes:
        if self.size_bytes(member) > max_bytes:
            raise ValueError
        return b"".join(self.chunks(member))

    def _read_contents(self) -> Contents:
        if any(
            entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) for entry in self._archive.filelist
        ):
            raise ValueError
        listed = json.loads(self._read_small(layout.CONTENTS_MEMBER, MAX_CONTENTS_BYTES))
        if TypeAdapter(dict[str, object]).validate_python(listed)["format"] != layout.FORMAT:
            raise InputError(f"{self.path}: made by a newer leafstation; upgrade this one first")
        return TypeAdapter(Contents).validate_python(listed)

    def _check_members(self) -> None:
        files = self.contents.files
        small_bytes = sum(self.size_bytes(member) for member in files if not member.startswith(layout.STORE_MEMBER))
        is_too_large = len(files) > layout.MAX_FILES or small_bytes > layout.MAX_FILES_BYTES
        is_complete = {self.contents.config_member, *self.contents.named.values()} <= files.keys()
        if is_too_large or not is_complete or not all(map(_stays_in_its_place, files)):
            raise ValueError

    def _check_store(self) -> None:
        if layout.STORE_MEMBER not in self.contents.files:
            return
        header = next(self.chunks(layout.STORE_MEMBER), b"")
        if not header.startswith(SQLITE_SIGNATURE):
            raise ValueError
        if int.from_bytes(header[STORE_FORMAT_BYTES], "big") > FORMAT_VERSION:
            raise InputError(f"{self.path}: its store is of a newer leafstation; upgrade this one first")


def _stays_in_its_place(member: str) -> bool:
    path = PurePosixPath(member)
    return str(path) == member and len(path.parts) > 1 and path.parts[0] in PLACES and ".." not in path.parts


@contextmanager
def _damage_explained(path: Path) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except DAMAGE:
        raise InputError(f"{path}: the backup is damaged or cut short; copy it again, or use an earlier one") from None


@contextmanager
def open_backup(path: Path) -> Iterator[Backup]:
    if not path.exists():
        raise InputError(f"{path}: no such file; check the path")
    if not layout.is_backup(path):
        raise InputError(f"{path}: not a leafstation backup; give a file just as 'leafstation backup' wrote it")
    with _damage_explained(path):
        archive = zipfile.ZipFile(path)
    with archive:
        yield Backup(path, archive)
