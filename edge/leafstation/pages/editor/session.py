"""The frames that the editor shows, and the station that they belong to."""

from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from leafstation.aligning.frames import Frames
from leafstation.equipment.factory import cameras_class
from leafstation.equipment.site import load_site_or_copies
from leafstation.physics.air import Weather
from leafstation.records.frames import Capture
from leafstation.settings.calibration import Calibration
from leafstation.settings.config import StationConfig
from leafstation.settings.copies import sound_path
from leafstation.settings.remote_changes import changes_in_force
from leafstation.settings.site import REGIONS_FILE, Drawing, Site
from leafstation.support.documents import load_json
from leafstation.web.editor import fingerprint


@dataclass(frozen=True)
class Shot:
    frames: Frames
    capture: Capture
    """It lacks the thermal frame if that is a false-colour picture, which holds no temperatures."""
    weather: Weather | None = None

    @classmethod
    def from_cameras(cls, capture: Capture, weather: Weather | None) -> "Shot":
        return cls(Frames.of(capture, "the cameras"), capture, weather)


def redrawn(site: Site, config: StationConfig, drawing: Drawing) -> Site:
    settings = changes_in_force(config).applied_to(drawing.added_to(config))
    return cameras_class(config.camera).complete_site(replace(site, settings=settings, drawn_on=drawing.visible_size))


@dataclass(frozen=True)
class Session:
    """The shot on the page and the files that it edits, as one request finds them."""

    shot: Shot
    config: StationConfig | None
    """Without it, only points can be picked."""
    calibration_path: Path
    is_live: bool

    @property
    def regions_path(self) -> Path:
        assert self.config
        return self.config.station.data_dir / REGIONS_FILE

    @property
    def picture_id(self) -> str:
        """Fixed cameras show the same view in every shot, so work on one shot holds for the next."""
        frames = self.shot.frames
        view = repr((self.calibration_path.resolve(), frames.photo.size, frames.thermal.size, frames.camera_mode))
        if self.is_live:
            return fingerprint(view)
        return fingerprint(view, frames.photo.pixels.tobytes(), frames.thermal.celsius.tobytes())

    def stored_drawing(self) -> Drawing | None:
        """The one that the station uses. A file that is damaged beyond its last good copy is drawn afresh."""
        path = self.config and sound_path(Drawing, self.regions_path)
        return load_json(Drawing, path) if path else None

    @cached_property
    def _stored_site(self) -> Site:
        assert self.config
        return load_site_or_copies(self.config.without_method()).site or Site()

    def site_with(self, drawing: Drawing) -> Site:
        """The site as the station would load it once `drawing` is saved."""
        assert self.config
        return redrawn(self._stored_site, self.config, drawing)

    def calibration(self) -> Calibration | None:
        alignment = self._stored_site.alignment if self.config else None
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
