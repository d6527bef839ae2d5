"""A fitted mapping: whether to stand behind it, a picture to check it by, and its file."""

from dataclasses import dataclass
from datetime import datetime, timezone
from pathlib import Path

import cv2
import numpy as np
from pydantic import ValidationError

from leafstation.aligning.frames import Frames
from leafstation.records.message import utc_text
from leafstation.settings.calibration import Calibration
from leafstation.settings.copies import save_keeping_previous
from leafstation.support.arrays import Array, Size, size_of
from leafstation.support.atomic import write_atomically
from leafstation.support.errors import InputError
from leafstation.support.geometry import lepton_px, rescaling
from leafstation.vision.align.edges import even_tones, without_dead_pixels

MAX_ERROR_LEPTON_PX = 2.5
PICTURE_SIDE_PX = 640
CHECKER_PX = 80


@dataclass(frozen=True)
class Result:
    homography: Array
    transform: str
    error_px: float
    """The error to expect at the thermal frame's corners, away from whatever was fitted."""
    method: str
    frames: Frames
    """The pair to draw it on."""
    notes: tuple[str, ...] = ()
    distance_m: float | None = None
    shown_homography: Array | None = None
    """The mapping to draw, if that pair's subject is at another distance than the calibration is for."""

    def accepted(self, advice: str) -> "Result":
        """Returns itself, or refuses with `advice` if it is too loose to measure by."""
        limit_px = MAX_ERROR_LEPTON_PX * lepton_px(self.frames.thermal.size)
        if not self.error_px <= limit_px:
            raise InputError(
                f"the fit could be {self.error_px:.1f} px out at the corners, over the limit of {limit_px:g}; {advice}"
            )
        self.calibration()
        return self

    def calibration(self) -> Calibration:
        try:
            return Calibration.of(
                self.homography / self.homography[2, 2],
                self.frames.photo.size,
                self.frames.thermal.size,
                self.error_px,
                camera_mode=self.frames.camera_mode,
                method=self.method,
                transform=self.transform,
                distance_m=self.distance_m,
                made=utc_text(datetime.now(timezone.utc)),
            )
        except ValidationError:
            raise InputError("the fit folds the picture or misses the photo; check that the pairs match") from None

    @property
    def summary(self) -> str:
        return f"Aligned by the {self.method}, within about {self.error_px:.1f} thermal px at the corners."

    def save(self, path: Path) -> Path:
        """Write the calibration and a picture to check it by. Returns the picture's path."""
        shown = self.homography if self.shown_homography is None else self.shown_homography
        picture_path = path.with_suffix(".check.jpg")
        write_atomically(picture_path, cv2.imencode(".jpg", check_picture(self.frames, shown))[1].tobytes())
        save_keeping_previous(self.calibration(), path)
        return picture_path


def display_size(thermal_size: Size) -> Size:
    scale = PICTURE_SIDE_PX / max(thermal_size)
    return round(scale * thermal_size[0]), round(scale * thermal_size[1])


def thermal_picture(frames: Frames) -> Array:
    tones = cv2.resize(
        even_tones(without_dead_pixels(frames.thermal.celsius)),
        display_size(frames.thermal.size),
        interpolation=cv2.INTER_CUBIC,
    )
    return cv2.applyColorMap(np.clip(255 * tones, 0, 255).astype(np.uint8), cv2.COLORMAP_INFERNO)


def warped_photo(frames: Frames, homography: Array) -> Array:
    """The photo as the thermal camera would see it."""
    size = display_size(frames.thermal.size)
    to_picture = (
        rescaling(frames.thermal.size, size) @ homography @ rescaling(size_of(frames.photo.pixels), frames.photo.size)
    )
    return cv2.warpPerspective(frames.photo.pixels, to_picture, size)


def check_picture(frames: Frames, homography: Array) -> Array:
    """Draw the two views in alternate squares on the left, and the photo's edges over the thermal frame beside it."""
    photo = warped_photo(frames, homography)
    thermal = thermal_picture(frames)
    rows, columns = np.indices(photo.shape[:2]) // CHECKER_PX
    squares = np.where(((rows + columns) % 2 == 0)[..., None], photo, thermal)
    thermal[cv2.Canny(cv2.GaussianBlur(photo, (0, 0), 2.5), 30, 70) > 0] = (255, 255, 0)
    return np.hstack([squares, thermal])
