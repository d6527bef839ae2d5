"""The station as one request finds it."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime
from functools import partial
from pathlib import Path

from leafstation.cameras.base import CameraError
from leafstation.equipment.clock import Clock
from leafstation.equipment.control_client import ask_last_seen, ask_status
from leafstation.equipment.live_cameras import capture_from_station
from leafstation.equipment.site import load_site_or_copies
from leafstation.measuring.measure import Measurement
from leafstation.records.frames import Capture
from leafstation.report.condition import Status
from leafstation.report.local_time import local_now
from leafstation.settings.choices import Tables
from leafstation.settings.config import Crop, Settings, StationConfig
from leafstation.settings.config_file import ConfigFile, NotSetUpError
from leafstation.settings.site import Site
from leafstation.support.errors import InputError

START_WITHIN_S = 60
START_CHECK_S = 0.5


@dataclass(frozen=True)
class Station:
    config_path: Path
    file: Tables
    """What the config file gives by itself."""
    settings: Settings
    """The file's and the keeper's together. They are a whole `StationConfig` once the station can run."""
    folder: Path
    site: Site
    status: Status
    """Empty while it is not running."""
    now: datetime
    last_seen: Callable[[], tuple[Capture, Measurement] | None]
    """Gives the last capture with frames since it started."""

    @property
    def name(self) -> str:
        return self.settings.station.id or "leafstation"

    @property
    def can_run(self) -> bool:
        return isinstance(self.settings, StationConfig)

    @property
    def config(self) -> StationConfig:
        assert isinstance(self.settings, StationConfig)
        return self.settings

    @property
    def lacks_clock(self) -> bool:
        return self.can_run and not Clock(self.config).trusted()

    def capture(self) -> Capture:
        """New frames. Only the station opens the cameras, so this waits while it takes up new settings."""
        deadline_s = time.monotonic() + START_WITHIN_S
        while time.monotonic() < deadline_s:
            try:
                capture = capture_from_station(self.config)
            except CameraError as error:
                raise InputError(str(error)) from None
            if capture:
                return capture
            time.sleep(START_CHECK_S)
        raise InputError("the station is not running; switch it off and on")


def read_station(config_path: Path) -> Station:
    config_file = ConfigFile(config_path)
    try:
        config = config_file.load_or_fall_back()
    except NotSetUpError as unfinished:
        settings = unfinished.settings
        now = local_now(settings.station)
        return Station(config_path, config_file.tables, settings, unfinished.folder, Site(), {}, now, lambda: None)
    folder = config.station.data_dir
    site = load_site_or_copies(config).site or Site(config.model_copy(update={"crop": Crop(name=config.crop.name)}))
    status = ask_status(folder) or {}
    now = local_now(config.station)
    return Station(config_path, config_file.tables, config, folder, site, status, now, partial(ask_last_seen, folder))
