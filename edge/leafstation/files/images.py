"""Open picture files safely and upright."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import datetime
from pathlib import Path
from typing import BinaryIO

import cv2
import numpy as np
from PIL import ExifTags, Image, UnidentifiedImageError

from leafstation.files.working_size import WORKING_SIDE_PX
from leafstation.records.frames import Photo
from leafstation.support.arrays import Array, Size
from leafstation.support.errors import InputError

MAX_MEGAPIXELS = 100
MAX_THERMAL_MEGAPIXELS = 25
"""Twenty times the finest camera's. Measuring keeps several copies of a frame, as floats."""
SPARE_DETAIL = 4
"""Formats other than JPEG are decoded whole. They are shrunk at once, to no less than this many working sides."""
PHOTO_SUFFIXES = (".jpg", ".jpeg", ".png", ".tif", ".tiff", ".bmp", ".webp")
_FLIR_SEQUENCE = (
    "a FLIR sequence, which is not read; save its frames as radiometric JPEGs or CSV with FLIR Tools or Thermal Studio"
)
UNREAD_FORMATS = {
    **dict.fromkeys((".seq", ".csq", ".fff", ".ats"), _FLIR_SEQUENCE),
    ".is2": "a Fluke picture, which is not read; export its temperatures as CSV with SmartView",
    ".bmt": "a Testo picture, which is not read; export its temperatures with IRSoft, and save them as CSV",
    ".heic": "a HEIC photo, which is not read; export it as JPEG",
}
DEEP_MODES = ("I;16", "I;16B", "I;16L", "I", "F")
"""Pillow's single-channel modes of more than 8 bits: thermal data, never a photo."""

# EXIF orientation: (transpose, then flip the rows, flip the columns).
_NO_STEPS = (False, False, False)
_UPRIGHT_STEPS = {
    2: (False, False, True),
    3: (False, True, True),
    4: (False, True, False),
    5: (True, False, False),
    6: (True, False, True),
    7: (True, True, True),
    8: (True, True, False),
}

warnings.filterwarnings("ignore", category=Image.DecompressionBombWarning)


@contextmanager
def open_image(path: Path, stream: BinaryIO | None = None) -> Iterator[Image.Image]:
    """Open `path`, or a `stream` taken from it. Whatever fails while it is decoded becomes an InputError."""
    too_large = InputError(f"{path}: over {MAX_MEGAPIXELS} megapixels; save a smaller copy")
    try:
        with Image.open(stream or path) as image:
            if image.width * image.height > MAX_MEGAPIXELS * 1e6:
                raise too_large
            yield image
    except InputError:
        raise
    except Image.DecompressionBombError:
        raise too_large from None
    except MemoryError:
        raise InputError(f"{path}: too large for this computer's memory; save a smaller copy") from None
    except UnidentifiedImageError:
        if path.suffix.lower() in UNREAD_FORMATS:
            raise InputError(f"{path}: {UNREAD_FORMATS[path.suffix.lower()]}") from None
        raise InputError(f"{path}: not a readable picture; use the camera's original JPEG, PNG or TIFF") from None
    except IsADirectoryError:
        raise InputError(f"{path}: no pictures in this folder; check the path") from None
    except (FileNotFoundError, PermissionError) as error:
        raise InputError(f"{path}: {error.strerror}; check the path and its permissions") from None
    except (OSError, SyntaxError, ValueError):
        raise InputError(f"{path}: the picture is truncated or damaged; copy it from the camera again") from None


def check_thermal_size(path: Path, pixel_count: int) -> None:
    if pixel_count > MAX_THERMAL_MEGAPIXELS * 1e6:
        raise InputError(f"{path}: a thermal frame of over {MAX_THERMAL_MEGAPIXELS} megapixels; cut it into parts")


def roughness(frame: Array) -> float:
    """The mean step between neighbours in a row."""
    return float(np.abs(np.diff(frame.astype(np.float32))).mean())


def orientation_of(image: Image.Image) -> int:
    """The EXIF turn still to be made. Pillow makes a TIFF's itself as it loads."""
    return 1 if image.format == "TIFF" else int(image.getexif().get(ExifTags.Base.Orientation, 1))


def upright(pixels: Array, orientation: int) -> Array:
    transpose, flip_rows, flip_columns = _UPRIGHT_STEPS.get(orientation, _NO_STEPS)
    pixels = pixels.swapaxes(0, 1) if transpose else pixels
    return np.ascontiguousarray(pixels[:: -1 if flip_rows else 1, :: -1 if flip_columns else 1])


def upright_transform(stored_size: Size, orientation: int) -> Array:
    """The 3×3 matrix that moves stored pixel coordinates where `upright` moves the pixels."""
    transpose, flip_rows, flip_columns = _UPRIGHT_STEPS.get(orientation, _NO_STEPS)
    width, height = stored_size[::-1] if transpose else stored_size
    matrix = np.eye(3)[[1, 0, 2] if transpose else [0, 1, 2]]
    for axis, flip, length in ((0, flip_columns, width), (1, flip_rows, height)):
        if flip:
            matrix[axis] = (length - 1) * matrix[2] - matrix[axis]
    return matrix


def decode_photo(image: Image.Image, orientation: int, min_side_px: int = WORKING_SIDE_PX) -> Photo:
    width, height = image.size
    image.draft("RGB", (min_side_px, min_side_px))
    image = image if image.mode == "RGB" else image.convert("RGB")
    factor = min(image.size) // (SPARE_DETAIL * min_side_px)
    rgb = np.asarray(image.reduce(factor) if factor > 1 else image)
    pixels = upright(cv2.cvtColor(rgb, cv2.COLOR_RGB2BGR), orientation)
    is_transposed, _, _ = _UPRIGHT_STEPS.get(orientation, _NO_STEPS)
    return Photo(pixels, (height, width) if is_transposed else (width, height))


def read_photo(path: Path, min_side_px: int = WORKING_SIDE_PX) -> Photo:
    with open_image(path) as image:
        if image.mode in DEEP_MODES:
            raise InputError(f"{path}: holds one 16-bit or float channel, as thermal data does; give a colour photo")
        return decode_photo(image, orientation_of(image), min_side_px)


def taken_at(image: Image.Image) -> datetime | None:
    """When the shutter fired, with its zone if the camera wrote one."""
    tags = image.getexif().get_ifd(ExifTags.IFD.Exif)
    local = str(tags.get(ExifTags.Base.DateTimeOriginal, "")).strip("\0 ")
    for text, layout in ((local + str(tags.get(ExifTags.Base.OffsetTimeOriginal)), "%z"), (local, "")):
        with suppress(ValueError):
            return datetime.strptime(text, "%Y:%m:%d %H:%M:%S" + layout)
    return None


def write_image(path: Path, pixels: Array) -> None:
    # Every PNG written here is a mask, which is both smaller and quicker without a filter.
    options = [cv2.IMWRITE_PNG_FILTER, cv2.IMWRITE_PNG_FILTER_NONE] if path.suffix == ".png" else []
    path.write_bytes(cv2.imencode(path.suffix, pixels, options)[1].tobytes())
