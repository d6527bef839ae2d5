"""Small grey pictures as text, for JSON files."""

import base64
from typing import Annotated

import cv2
import numpy as np
from pydantic import AfterValidator

from leafstation.support.arrays import Array


def picture_text(levels: Array) -> str:
    """A PNG in Base64, of values from 0 to 255."""
    png = cv2.imencode(".png", np.clip(np.round(levels), 0, 255).astype(np.uint8))[1]
    return base64.b64encode(png.tobytes()).decode()


def picture_from(text: str) -> Array:
    """Raises ValueError if the text is no such picture."""
    png = np.frombuffer(base64.b64decode(text, validate=True), np.uint8)
    levels = cv2.imdecode(png, cv2.IMREAD_GRAYSCALE) if len(png) else None
    if levels is None:
        raise ValueError("is no picture")
    return levels.astype(np.float32)


def _checked(text: str) -> str:
    picture_from(text)
    return text


PictureText = Annotated[str, AfterValidator(_checked)]
