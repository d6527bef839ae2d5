"""Read loose files as shots, with the time, weather and masks that go with them."""

from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path

from leafstation.files.archived import is_archived, read_facts
from leafstation.files.captures import read_capture
from leafstation.files.pairs import Pair
from leafstation.offline.drawn_masks import DrawnMasks, with_masks_on_photo
from leafstation.offline.reprocessing import recorded_alignment
from leafstation.offline.shots import Shot
from leafstation.physics.air import Weather
from leafstation.records.frames import Capture
from leafstation.settings.calibration import Calibration
from leafstation.settings.config import Settings
from leafstation.settings.site import Site, load_site
from leafstation.support.arrays import Array
from leafstation.support.documents import load_json
from leafstation.support.errors import InputError
from leafstation.weather.logger.file import LoggerFile


@dataclass(frozen=True)
class Conditions:
    """The time and weather that the user gave. They win over what a file or a logger says."""

    time: datetime | None = None
    weather: Weather | None = None
    plate_temp_c: float | None = None


class ShotReader:
    """Reads files as shots, by one set of settings. It may be used from several threads."""

    def __init__(self, settings: Settings, calibration: Path | None, aligned: bool) -> None:
        self._method = settings.crop.method
        if settings.crop.method == "references":  # Its surfaces may come only with a mask.
            settings = settings.without_method()
        site = load_site(settings).aligned_by_scene_if_uncalibrated()
        if calibration:
            site = replace(site, alignment=load_json(Calibration, calibration))
        self.site = replace(site, alignment="same-view") if aligned else site
        self._alignment_was_chosen = bool(calibration or aligned)
        self.logger: LoggerFile | None = None

    def open_logger(self) -> None:
        """Read the logger file that the settings name, if they name one."""
        settings = self.site.settings
        if settings.weather.source == "file" and settings.weather.path:
            logger = LoggerFile(settings.weather.path, settings.weather, settings.station.timezone)
            logger.refresh()
            self.logger = logger

    def site_with(self, masks: dict[str, Array] | None) -> Site:
        return replace(self.site, settings=self.site.settings.with_crop(method=self._method), masks=masks)

    def read(self, pair: Pair, output_stem: str, conditions: Conditions, masks: DrawnMasks | None) -> Shot:
        capture = read_capture(pair, self.site.settings.thermal)
        shot = self.complete(capture, conditions, masks.of(pair, capture, output_stem) if masks else None)
        if masks and masks.are_on_photo(shot):
            shot = replace(shot, site=with_masks_on_photo(shot.site))
        elif masks and conditions.plate_temp_c is not None:
            raise InputError("--plate-temp: does nothing with a mask on the thermal frame; draw the mask on the photo")
        if not is_archived(pair.path):
            return shot
        facts = read_facts(pair.path)
        recorded = None if self._alignment_was_chosen else recorded_alignment(facts)
        return replace(shot, weather=shot.weather or facts.weather, recorded=recorded)

    def complete(self, capture: Capture, conditions: Conditions, masks: dict[str, Array] | None = None) -> Shot:
        if conditions.time:
            capture = replace(capture, time=conditions.time)
        if conditions.plate_temp_c is not None:
            capture = replace(capture, plate_temp_c=conditions.plate_temp_c)
        if conditions.weather or not self.logger:
            return Shot(capture, conditions.weather, self.site_with(masks))
        if not capture.time:
            raise InputError(
                f"{capture.source or 'time'}: does not say when it was taken, which the weather file needs; give --time"
            )
        weather = self.logger.at(capture.time)
        return Shot(replace(capture, time=self.logger.with_zone(capture.time)), weather, self.site_with(masks))
