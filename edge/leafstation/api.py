"""The Python interface: files or arrays in, readings out. docs/api.md explains it."""

from datetime import datetime
from pathlib import Path
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from leafstation.files.masks import parse_colour_names
from leafstation.files.thermal import checked_frame
from leafstation.offline.drawn_masks import DrawnMasks, files_to_measure
from leafstation.offline.shot_reader import Conditions, ShotReader
from leafstation.physics.air import Weather
from leafstation.records.frames import Capture, Photo
from leafstation.records.reading import Reading
from leafstation.settings.config import Settings
from leafstation.support.arrays import Array
from leafstation.support.documents import validate
from leafstation.support.errors import InputError
from leafstation.vision.segmenter import OnnxSegmenter, find_leaves, leaf_mask
from leafstation.weather.values import check_weather

__all__ = ["Analyzer", "InputError", "Reading", "Weather"]


def _photo(rgb: ArrayLike) -> Photo:
    pixels = np.asarray(rgb)
    if pixels.dtype != np.uint8 or pixels.ndim != 3 or pixels.shape[2] != 3 or not pixels.size:
        raise InputError(
            f"photo: is {pixels.dtype} of shape {pixels.shape}; give height × width × 3 bytes, in RGB order"
        )
    return Photo.of(np.ascontiguousarray(pixels[..., ::-1]))


def _conditions(time: datetime | None, weather: Weather | None, plate_temp_c: float | None) -> Conditions:
    if weather:
        check_weather(weather, lambda field: f"weather.{field}")
    return Conditions(time, weather, plate_temp_c)


class Analyzer:
    """Loads the model once. It may be used from several threads."""

    def __init__(
        self,
        crop: str | dict[str, Any] | None = None,
        *,
        calibration: str | Path | None = None,
        aligned: bool = False,
        **tables: Any,
    ) -> None:
        """`tables` are those of a config, such as `thermal={"emissivity": 0.97}`."""
        if calibration and aligned:
            raise InputError("calibration and aligned each say how the frames line up; give only one")
        settings = validate(Settings, {**tables, "crop": crop if isinstance(crop, dict) else {"name": crop}}, None)
        self._reader = ShotReader(settings, Path(calibration) if calibration else None, aligned)
        self._reader.open_logger()
        self._segmenter = OnnxSegmenter(settings.model.path, provider=settings.model.provider)

    def analyze(
        self,
        photo: ArrayLike,
        celsius: ArrayLike,
        weather: Weather | None = None,
        time: datetime | None = None,
        plate_temp_c: float | None = None,
    ) -> list[Reading]:
        """One reading for each region."""
        capture = Capture(_photo(photo), checked_frame("celsius", np.asarray(celsius, np.float32)), None)
        shot = self._reader.complete(capture, _conditions(time, weather, plate_temp_c))
        return shot.measure(self._segmenter).readings

    def analyze_file(
        self,
        path: str | Path,
        weather: Weather | None = None,
        time: datetime | None = None,
        plate_temp_c: float | None = None,
        *,
        thermal: str | Path | None = None,
        mask: str | Path | None = None,
        mask_colours: dict[str, str] | None = None,
        mask_on: Literal["photo", "thermal"] | None = None,
    ) -> list[Reading]:
        """What `leafstation analyze` gives for a file or a folder, except that the first bad file raises."""
        conditions = _conditions(time, weather, plate_temp_c)
        masks = DrawnMasks(Path(mask), parse_colour_names(mask_colours or {}), mask_on) if mask else None
        readings = []
        for pair, stem in files_to_measure([Path(path)], Path(thermal) if thermal else None, masks):
            shot = self._reader.read(pair, stem, conditions, masks)
            readings += shot.measure(self._segmenter).readings
        return readings

    def segment(self, photo: ArrayLike) -> Array:
        """True for leaf, at the photo's size."""
        picture = _photo(photo)
        return leaf_mask(find_leaves(self._segmenter, picture), picture.size) > 0
