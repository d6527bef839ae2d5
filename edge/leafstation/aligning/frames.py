"""A pair of frames to calibrate on."""

from dataclasses import dataclass

from leafstation.records.frames import Capture, Photo, ThermalFrame
from leafstation.settings.calibration import Calibration
from leafstation.support.errors import InputError


@dataclass(frozen=True, eq=False)
class Frames:
    name: str
    photo: Photo
    thermal: ThermalFrame
    """For a false-colour picture, its brightness stands in for temperature."""
    camera_mode: str | None = None

    @classmethod
    def of(cls, capture: Capture, name: str) -> "Frames":
        if not capture.photo or not capture.thermal:
            raise InputError(f"{name}: has no photo; give a photo and its thermal frame")
        return cls(name, capture.photo, capture.thermal, capture.camera_mode)

    def mismatch_with(self, calibration: Calibration) -> str | None:
        return calibration.mismatch(self.photo.size, self.thermal.size, self.camera_mode)
