"""A config file with the keeper's choices filled in, and the last good copy that a station falls back on."""

import os
from contextlib import suppress
from pathlib import Path

from leafstation.settings.choices import CHOICES_FILE, Tables, filled_in, stored_choices
from leafstation.settings.config import DEFAULT_DATA_DIR, Settings, StationConfig
from leafstation.settings.copies import last_good_path
from leafstation.support.atomic import write_if_changed
from leafstation.support.documents import parse_toml, read_text, read_toml, validate
from leafstation.support.errors import InputError


class NotSetUpError(InputError):
    """The file leaves the station to be set up on its pages, and that has not gone far enough to run it."""

    def __init__(self, path: Path, settings: Settings, folder: Path) -> None:
        super().__init__(f"{path}: the station is not set up yet; open the link that 'leafstation links' prints")
        self.settings = settings
        self.folder = folder


def is_left_to_the_pages(file: Tables) -> bool:
    """Whether the file only says where the pages are served, as the installer's does."""
    return "page" in file and "id" not in _table(file, "station")


def _table(tables: Tables, name: str) -> Tables:
    """Nothing has been checked yet, so a table may be any value."""
    table = tables.get(name)
    return table if isinstance(table, dict) else {}


def _data_folder(file: Tables, path: Path) -> Path:
    return path.parent / Path(str(_table(file, "station").get("data_dir", DEFAULT_DATA_DIR))).expanduser()


def _with_choices(file: Tables, path: Path) -> Tables:
    folder = _data_folder(file, path)
    choices_path = folder / CHOICES_FILE
    if not os.path.exists(choices_path) and not os.path.exists(last_good_path(choices_path)):
        return file
    return filled_in(file, stored_choices(folder), folder)


def read_config(path: Path) -> Tables:
    return _with_choices(read_toml(path), path)


def load_config(path: Path) -> StationConfig:
    return _station_config(read_toml(path), path)


def _names_both_cameras(tables: Tables) -> bool:
    return {"visible", "thermal"} <= _table(tables, "camera").keys()


def settings_so_far(tables: Tables, path: Path) -> Settings:
    """Of a station that is being set up. The other keys of [camera] wait until its cameras have been chosen."""
    ready = {name: table for name, table in tables.items() if name != "camera" or _names_both_cameras(tables)}
    return validate(Settings, ready, path)


def _station_config(file: Tables, path: Path) -> StationConfig:
    tables = _with_choices(file, path)
    can_run = {"id", "latitude"} <= _table(tables, "station").keys() and _names_both_cameras(tables)
    if is_left_to_the_pages(file) and not can_run:
        raise NotSetUpError(path, settings_so_far(tables, path), _data_folder(file, path))
    return validate(StationConfig, tables, path)


def copy_path(config_path: Path) -> Path:
    """The copy cannot lie in the data folder, since only the config says where that is."""
    # Under systemd the config's own folder is read-only, and this variable names one that is not.
    state_folder = os.environ.get("STATE_DIRECTORY", "").partition(":")[0]
    return Path(state_folder or config_path.parent) / f".{config_path.name}.last-good"


class ConfigFile:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._copy = copy_path(path)
        self._text_in_use = ""
        self._refused_text: str | None = None
        self._refusal = ""
        self.is_on_copy = False

    @property
    def has_copy(self) -> bool:
        """Whether a station has ever started with this config."""
        return os.path.exists(self._copy)

    def load(self) -> StationConfig:
        self.is_on_copy = False
        self._text_in_use = read_text(self.path)
        return self._parse(self._text_in_use)

    def load_or_fall_back(self) -> StationConfig:
        try:
            return self.load()
        except InputError as error:
            return self.fall_back(error)

    @property
    def tables(self) -> Tables:
        """What the text in use gives by itself."""
        return parse_toml(self._text_in_use, self.path)

    def has_changed_from(self, in_use: StationConfig) -> bool:
        """Whether a start now would give another config, or end the use of the last good copy."""
        with suppress(InputError):
            if self.damage():
                return self._parse(self._text_in_use) != in_use
            return self.is_on_copy or self._parse(read_text(self.path)) != in_use
        return False

    def differs_from_good_copy(self) -> bool:
        try:
            text = read_text(self._copy)
            self._parse(text)
        except InputError:
            return False
        return text != self._text_in_use

    def fall_back(self, error: InputError) -> StationConfig:
        """The last good copy. Without a sound one, `error` is raised."""
        try:
            text = read_text(self._copy)
            config = self._parse(text)
        except InputError:
            raise error from None
        self._refused_text = self._text_in_use if self._text_in_use != text else None
        self._refusal = str(error)
        self._text_in_use = text
        self.is_on_copy = True
        return config

    def keep_copy(self) -> None:
        """To be called once the config has proved good. A disk that refuses the copy is reported by other parts."""
        with suppress(OSError):
            write_if_changed(self._copy, self._text_in_use.encode(), private=True)  # It may hold an address.

    def damage(self) -> str | None:
        """What is wrong with the file as it is now."""
        try:
            text = read_text(self.path)
            self._parse(text)
        except InputError as error:
            return f"{error} (the last good config is in use)"
        if self.is_on_copy and text == self._refused_text:
            return f"{self._refusal} (the last good config is in use until the next edit or restart)"
        return None

    def _parse(self, text: str) -> StationConfig:
        """Paths in the copy, too, count from the config's own folder."""
        return _station_config(parse_toml(text, self.path), self.path)
