"""One station to a data folder."""

import fcntl
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from leafstation.support.errors import InputError


@contextmanager
def lock_folder(folder: Path) -> Iterator[None]:
    """The folder itself is locked, which works on a full or read-only disk too."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        descriptor = os.open(folder, os.O_RDONLY)
    except OSError as error:
        raise InputError(f"station.data_dir: {folder}: {error.strerror}; choose a folder that can be written") from None
    try:
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise InputError(f"station.data_dir: another leafstation is running on {folder}; stop it first") from None
        yield
    finally:
        os.close(descriptor)
