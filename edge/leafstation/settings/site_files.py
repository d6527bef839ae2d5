"""The calibration files, and the last good copies that the station falls back on."""

import os
import zlib
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from pydantic import BaseModel

from leafstation.settings.calibration import Calibration
from leafstation.settings.choices import CHOICES_FILE, Choices
from leafstation.settings.config import StationConfig
from leafstation.settings.copies import LAST_GOOD_FOLDER, last_good_path
from leafstation.settings.remote_changes import CHANGES_FILE, RemoteChanges
from leafstation.settings.site import (
    BASELINE_FILE,
    CALIBRATION_FILE,
    OFFSET_FILE,
    REGIONS_FILE,
    CameraOffset,
    Drawing,
    LocalBaseline,
)
from leafstation.support.atomic import write_if_changed
from leafstation.support.documents import load_json
from leafstation.support.errors import InputError


class SiteFile(NamedTuple):
    path: Path
    kind: type[BaseModel]
    copy: Path
    may_be_deleted: bool
    """Whether deleting it is a way to undo it. Nobody gains by deleting the others, so their loss is damage."""

    def damage(self) -> str | None:
        if not os.path.lexists(self.path):
            if self.may_be_deleted or not os.path.exists(self.copy):
                return None
            return f"{self.path}: has vanished; copy {self.copy} back, or delete that too to do without it"
        return _why_unreadable(self.kind, self.path)

    def problem(self) -> str | None:
        """The damage, and what the station does about it."""
        damage = self.damage()
        if damage is None:
            return None
        if self.has_good_copy:
            return f"{damage} (its last good copy is in use)"
        if self.is_needed:
            return f"{damage} (nothing is measured until it is mended)"
        return f"{damage} (the config's own settings apply, so set the others again)"

    @property
    def is_needed(self) -> bool:
        """The station does not start without the choices that it needs, and has defaults for the changes."""
        return self.kind not in (Choices, RemoteChanges)

    @property
    def has_good_copy(self) -> bool:
        return _why_unreadable(self.kind, self.copy) is None

    def update_copy(self) -> None:
        """For a file without damage. A disk that refuses the copy is reported by other parts."""
        with suppress(OSError):
            if self.path.exists():
                content = self.path.read_bytes()
                # An editor may have been halfway through saving it.
                if self.damage() is None and content == self.path.read_bytes():
                    write_if_changed(self.copy, content)
            else:
                self.copy.unlink(missing_ok=True)


def _why_unreadable(kind: type[BaseModel], path: Path) -> str | None:
    try:
        load_json(kind, path)
    except InputError as error:
        return str(error)
    return None


def copy_of_named_baseline(config: StationConfig) -> Path:
    """Named after its whole path, so that the copy of one file never stands in for another."""
    checksum = zlib.crc32(os.fsencode(os.path.abspath(config.crop.baseline or "")))
    return config.station.data_dir / LAST_GOOD_FOLDER / f"baseline-{checksum:08x}.json"


def site_files(config: StationConfig) -> list[SiteFile]:
    folder = config.station.data_dir

    def in_data_folder(name: str, kind: type[BaseModel], may_be_deleted: bool) -> SiteFile:
        return SiteFile(folder / name, kind, last_good_path(folder / name), may_be_deleted)

    if config.crop.baseline:
        baseline = SiteFile(config.crop.baseline, LocalBaseline, copy_of_named_baseline(config), may_be_deleted=False)
    else:
        baseline = in_data_folder(BASELINE_FILE, LocalBaseline, may_be_deleted=True)
    return [
        in_data_folder(CALIBRATION_FILE, Calibration, may_be_deleted=False),
        in_data_folder(REGIONS_FILE, Drawing, may_be_deleted=False),
        in_data_folder(OFFSET_FILE, CameraOffset, may_be_deleted=True),
        in_data_folder(CHANGES_FILE, RemoteChanges, may_be_deleted=True),
        in_data_folder(CHOICES_FILE, Choices, may_be_deleted=False),
        baseline,
    ]


def config_on_copies(config: StationConfig) -> StationConfig:
    """The same config, with the last good copies in place of its calibration files."""
    station = config.station.model_copy(update={"data_dir": config.station.data_dir / LAST_GOOD_FOLDER})
    baseline = copy_of_named_baseline(config) if config.crop.baseline else None
    return config.with_crop(baseline=baseline).model_copy(update={"station": station})
