"""The station's config, and the last good copy that an unattended station falls back on."""

import os
from contextlib import suppress
from pathlib import Path

from leafstation.settings.config import StationConfig
from leafstation.support.atomic import write_if_changed
from leafstation.support.documents import parse_toml, read_text, validate
from leafstation.support.errors import InputError


def _copy_path(config_path: Path) -> Path:
    """The copy cannot lie in the data folder, since only the config says where that is."""
    # Under systemd the config's own folder is read-only, and this variable names one that is not.
    state_folder = os.environ.get("STATE_DIRECTORY", "").partition(":")[0]
    return Path(state_folder or config_path.parent) / f".{config_path.name}.last-good"


class ConfigFile:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._copy = _copy_path(path)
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
            write_if_changed(self._copy, self._text_in_use.encode())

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
        return validate(StationConfig, parse_toml(text, self.path), self.path)
