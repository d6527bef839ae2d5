"""Cameras that play a folder of pairs, round and round."""

from collections.abc import Callable
from dataclasses import replace
from datetime import datetime, timezone
from functools import partial
from itertools import cycle

from leafstation.cameras.base import Cameras
from leafstation.files.captures import read_capture
from leafstation.files.pairs import find_pairs
from leafstation.records.frames import Capture
from leafstation.settings.config import StationConfig
from leafstation.settings.site import Site
from leafstation.support.errors import InputError


class ReplayCameras(Cameras):
    def __init__(self, config: StationConfig) -> None:
        assert config.camera.replay_dir
        self._thermal_settings = config.thermal
        self._pairs = cycle(find_pairs([config.camera.replay_dir]))

    @classmethod
    def opener(cls, config: StationConfig) -> Callable[[], Cameras]:
        return partial(cls, config)

    @staticmethod
    def check(config: StationConfig) -> None:
        folder = config.camera.replay_dir
        if not folder or not find_pairs([folder])[0].path.is_file():
            raise InputError(f"camera.replay_dir: no pairs in {folder}; check the path")

    @staticmethod
    def complete_site(site: Site) -> Site:
        """Without a calibration file, each pair is aligned by its own scene."""
        return site.aligned_by_scene_if_uncalibrated()

    @staticmethod
    def is_day(config: StationConfig, now: datetime) -> bool:
        return True

    def capture(self) -> Capture:
        """A picture keeps the time at which it was taken, so that it never passes for today's tree."""
        capture = read_capture(next(self._pairs), self._thermal_settings)
        return capture if capture.time else replace(capture, time=datetime.now(timezone.utc))
