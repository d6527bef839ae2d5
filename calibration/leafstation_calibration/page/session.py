"""The frames that the page shows, and the station that they belong to."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

from leafstation.equipment.factory import cameras_class
from leafstation.equipment.site import station_site
from leafstation.files.captures import read_capture
from leafstation.files.pairs import Pair
from leafstation.physics.air import Weather
from leafstation.records.frames import Capture
from leafstation.settings.calibration import Calibration
from leafstation.settings.config import StationConfig
from leafstation.settings.site import REGIONS_FILE, Drawing, Site
from leafstation.support.documents import load_json
from leafstation.support.errors import InputError
from leafstation.weather.source import WeatherSource
from leafstation.web.editor import fingerprint
from leafstation_calibration.frames import Frames, read_frames


@dataclass(frozen=True)
class Shot:
    frames: Frames
    capture: Capture
    """It lacks the thermal frame if that is a false-colour picture, which holds no temperatures."""
    weather: Weather | None = None


def shot_from_files(pair: Pair) -> Shot:
    frames = read_frames(pair)
    try:
        return Shot(frames, read_capture(pair))
    except InputError:
        return Shot(frames, Capture(frames.photo, None, None))


def shot_from_cameras(grab: Callable[[], Capture], weather: WeatherSource) -> Shot:
    capture = grab()
    frames = Frames.of(capture, "the cameras")
    try:
        return Shot(frames, capture, weather.at(capture.time))
    except InputError:
        return Shot(frames, capture)  # shapes can be tried without weather, and `doctor` reports on it


def without_method(config: StationConfig) -> StationConfig:
    """A site cannot be loaded while its method lacks the very shapes that are about to be drawn."""
    return config.model_copy(update={"crop": config.crop.model_copy(update={"method": "auto"})})


class Session:
    """The shot on the page, and the files that it edits. Without a `config`, only points can be picked."""

    def __init__(self, grab: Callable[[], Shot], config: StationConfig | None, out: Path, is_live: bool) -> None:
        self._grab = grab
        self.config = config
        self.out = out
        self.is_live = is_live
        self.regions_path = config.station.data_dir / REGIONS_FILE if config else None
        self.shot = grab()

    def take_new_shot(self) -> None:
        self.shot = self._grab()

    @property
    def picture_id(self) -> str:
        """Fixed cameras show the same view in every shot, so work on one shot holds for the next."""
        frames = self.shot.frames
        view = repr((self.out.resolve(), frames.photo.size, frames.thermal.size, frames.camera_mode))
        if self.is_live:
            return fingerprint(view)
        return fingerprint(view, frames.photo.pixels.tobytes(), frames.thermal.celsius.tobytes())

    def stored_drawing(self) -> Drawing | None:
        if not self.regions_path or not self.regions_path.exists():
            return None
        try:
            return load_json(Drawing, self.regions_path)
        except InputError as error:
            raise InputError(f"{error}. To draw afresh, delete the file") from None

    def stored_site(self) -> Site:
        assert self.config
        return station_site(without_method(self.config))

    def site_with(self, drawing: Drawing) -> Site:
        """The site as the station would load it once `drawing` is saved."""
        assert self.config
        site = replace(self.stored_site(), settings=drawing.added_to(self.config), drawn_on=drawing.visible_size)
        return cameras_class(self.config.camera).complete_site(site)

    def calibration(self) -> Calibration | None:
        alignment = self.stored_site().alignment if self.config else None
        return alignment if isinstance(alignment, Calibration) else None

    def foreign_photo(self) -> str | None:
        """Why nothing made on this photo would suit the station, if it is a file of another size than the camera's."""
        if self.is_live or not self.config:
            return None
        known = self.calibration() or self.stored_drawing()
        width, height = self.shot.frames.photo.size
        if not known or known.visible_size == (width, height):
            return None
        return (
            f"this photo is {width}×{height}, but the station's are {known.visible_size[0]}×{known.visible_size[1]}; "
            "give one of the station's own, or no file at all to use its cameras"
        )
