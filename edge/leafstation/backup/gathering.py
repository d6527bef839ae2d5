"""Find the files that make up a station, other than its store."""

import os
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from leafstation.backup.config_paths import (
    CREDENTIALS,
    absolute,
    data_dir_value,
    is_station_config,
    located,
    named_files,
)
from leafstation.backup.data_folder import state_in
from leafstation.backup.layout import MAX_FILES, MAX_FILES_BYTES
from leafstation.settings.config_file import ConfigFile, copy_path
from leafstation.storage.layout import STORE_FILE
from leafstation.support.documents import read_toml
from leafstation.support.errors import InputError


@dataclass
class Gathered:
    config_path: Path
    data_dir: Path
    sources: dict[str, Path] = field(default_factory=dict)
    """By member of the backup."""
    named: dict[str, str] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)
    size_bytes: int = 0

    def add(self, member: str, path: Path) -> None:
        """Whatever is taken here is within the limits of a restore."""
        if member in self.sources:
            return
        with path.open("rb") as file:
            self.size_bytes += os.fstat(file.fileno()).st_size
        self.sources[member] = path
        if len(self.sources) >= MAX_FILES or self.size_bytes > MAX_FILES_BYTES:
            raise InputError(
                f"{path}: a backup holds up to {MAX_FILES} files and {MAX_FILES_BYTES // 10**6} MB besides the store; "
                f"move what is not the station's out of {self.data_dir}"
            )


def gather(config_path: Path) -> Gathered:
    config_file = ConfigFile(config_path)
    with suppress(InputError):  # Without a good copy, it is enough that the file says where the data is.
        config_file.load_or_fall_back()
    config_in_use = copy_path(config_path) if config_file.is_on_copy else config_path
    tables = read_toml(config_in_use)
    if not is_station_config(tables):
        raise InputError(f"{config_path}: has no [station] table; give a station's config")
    config_path = absolute(config_path)
    found = Gathered(config_path, located(data_dir_value(tables), config_path))
    if config_file.is_on_copy:
        found.warnings.append(f"{config_path}: is broken, so its last good copy was taken")
    try:
        found.add(f"config/{config_path.name}", config_in_use)
        _add_credentials(found)
        _add_data(found, found.data_dir)
        for key, value in named_files(tables).items():
            _add_named(found, key, located(value, config_path))
        if (found.data_dir / STORE_FILE).exists():
            return found
    except PermissionError as error:
        raise InputError(f"{error.filename}: may not be read; run 'leafstation backup' with sudo") from None
    found.warnings.append(f"{found.data_dir}: has no store, so the backup holds no readings")
    return found


def _add_credentials(found: Gathered) -> None:
    """The service may not read the files themselves, so it takes the copies that systemd has handed it."""
    folder = Path(os.environ.get("CREDENTIALS_DIRECTORY") or found.config_path.parent)
    for path in (folder / name for name in CREDENTIALS):
        # The service does not start without both files, so an empty one is taken too, though never insisted on.
        if path.is_file() and (path.stat().st_size or os.access(path, os.R_OK)):
            found.add(f"config/{path.name}", path)


def _add_data(found: Gathered, folder: Path) -> None:
    for entry in state_in(folder):
        member = f"data/{entry.relative_to(found.data_dir)}"
        if entry.name.startswith(STORE_FILE) or entry.name.endswith(".last-good"):
            continue  # The store is taken as a snapshot, and a restored config must not fall back on an older one.
        with suppress(FileNotFoundError):  # The running station has just removed it.
            if not member.isprintable():
                found.warnings.append(f"{entry}: left out, since its name is not plain text")
            elif entry.is_symlink() and (entry.is_dir() or entry.lstat().st_uid not in (0, os.geteuid())):
                # Another user's link could have root hand over any file.
                found.warnings.append(f"{entry}: left out, since it is a link")
            elif entry.is_dir():
                _add_data(found, entry)
            else:
                found.add(member, entry)


def _add_named(found: Gathered, key: str, path: Path) -> None:
    if not path.is_file():
        found.warnings.append(f"{key}: left out, since the file that it names is not there")
        return
    member = f"elsewhere/{key}/{path.name}"
    if path.is_relative_to(found.data_dir):
        member = f"data/{path.relative_to(found.data_dir)}"
    elif path.is_relative_to(found.config_path.parent):
        member = f"config/{path.relative_to(found.config_path.parent)}"
    found.add(member, path)
    found.named[key] = member
