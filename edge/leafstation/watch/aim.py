"""Whether the housing, with both cameras in it, has been turned away from what it was aimed at."""

import base64
import math

import cv2
import numpy as np
from pydantic import BaseModel, field_validator

from leafstation.support.arrays import Array
from leafstation.support.geometry import resize

THUMBNAIL_SIZE = (64, 48)
SAME_SCENE_CORRELATION = 0.5
FAINT_CORRELATION = 0.1
SHIFT_TOLERATED_WITH_POLYGONS = 0.04
"""As a share of the photo's width."""
SHIFT_TOLERATED_WITHOUT = 0.15
SETTLED_SHARE = 0.02
CAPTURES_TO_REPORT = 3
LOST_AFTER_S = 25 * 3600
NIGHT_S = 16 * 3600
"""A longer gap counts only this much, since it gave no chance to recognise the scene."""
LONGEST_GAP_S = 4 * 24 * 3600
SNOW_LEVEL = 200
SNOW_SHARE = 0.4
"""Of the lower half of the photo, where there is no sky."""


def _decoded(reference: str) -> Array:
    width, height = THUMBNAIL_SIZE
    return np.frombuffer(base64.b64decode(reference, validate=True), np.uint8).reshape(height, width)


def _fine_structure(thumbnail: Array) -> Array:
    grey = thumbnail.astype(np.float32)
    return np.asarray(grey - cv2.blur(grey, (7, 7)))


class Aim(BaseModel):
    """Each photo is compared with the last one that was in place, so growth and the seasons do not add up to a move."""

    reference: str = ""
    """A grey thumbnail, in Base64."""
    shift: tuple[float, float] = (0, 0)
    captures_shifted: int = 0
    last_judged_s: float | None = None
    """The time of the last capture that was in place, or that should have been recognised and was not."""
    unrecognised_for_s: float = 0
    captures_unrecognised: int = 0

    @field_validator("reference")
    @classmethod
    def _is_a_thumbnail(cls, reference: str) -> str:
        if reference:
            _decoded(reference)
        return reference

    @property
    def moved(self) -> bool:
        return self.captures_shifted >= CAPTURES_TO_REPORT or self.is_lost

    @property
    def is_lost(self) -> bool:
        return self.unrecognised_for_s > LOST_AFTER_S and self.captures_unrecognised >= CAPTURES_TO_REPORT

    def observe(self, pixels: Array, time_s: float | None, has_polygons: bool, shows_leaves: bool) -> None:
        thumbnail = cv2.cvtColor(resize(pixels, THUMBNAIL_SIZE), cv2.COLOR_BGR2GRAY)
        tolerated_share = SHIFT_TOLERATED_WITH_POLYGONS if has_polygons else SHIFT_TOLERATED_WITHOUT
        shift = self._shift_to(thumbnail) if self.reference else np.zeros(2)
        if shift is None:
            if has_polygons and time_s is not None:
                self._handle_unrecognised_scene(thumbnail, time_s, shows_leaves)
            elif not self.moved:  # Without outlines, no tree can be taken for another.
                self._adopt(thumbnail, time_s)
        elif np.hypot(*shift) <= tolerated_share:
            self._adopt(thumbnail, time_s)
        elif not self.moved:
            is_settled = np.hypot(*(shift - self.shift)) < SETTLED_SHARE
            self.captures_shifted = self.captures_shifted + 1 if is_settled else 1
            right, down = shift.tolist()
            self.shift = (right, down)

    def _adopt(self, thumbnail: Array, time_s: float | None) -> None:
        self.reference = base64.b64encode(thumbnail.tobytes()).decode()
        self.shift = (0, 0)
        self.captures_shifted = 0
        self.last_judged_s = time_s
        self.unrecognised_for_s = 0
        self.captures_unrecognised = 0

    def _handle_unrecognised_scene(self, thumbnail: Array, time_s: float, shows_leaves: bool) -> None:
        """For a scene that is not recognised. Another light may be the cause, and each light returns within a day."""
        is_under_snow = np.mean(thumbnail[len(thumbnail) // 2 :] > SNOW_LEVEL) > SNOW_SHARE
        if self.moved or is_under_snow or not shows_leaves:
            return
        gap_s = math.inf if self.last_judged_s is None else time_s - self.last_judged_s
        if not 0 <= gap_s <= LONGEST_GAP_S:  # The trees may have grown out of recognition meanwhile.
            self._adopt(thumbnail, time_s)
            return
        if self.captures_unrecognised:
            self.unrecognised_for_s += min(gap_s, NIGHT_S)
        self.captures_unrecognised += 1
        self.last_judged_s = time_s

    def _shift_to(self, thumbnail: Array) -> Array | None:
        """As shares of the photo's width. None if the scene is not recognised."""
        width, height = THUMBNAIL_SIZE
        old = _fine_structure(_decoded(self.reference))
        new = _fine_structure(thumbnail)
        left = width // 4
        top = height // 4
        padded = cv2.copyMakeBorder(new, top, top, left, left, cv2.BORDER_CONSTANT)
        _, peak, _, (x, y) = cv2.minMaxLoc(cv2.matchTemplate(padded, old[top:-top, left:-left], cv2.TM_CCOEFF_NORMED))
        shift_px = np.array([x - 2 * left, y - 2 * top])
        if peak > SAME_SCENE_CORRELATION:
            return shift_px / width
        # In another light the likeness is faint. Chance would hardly make it strongest where nothing has moved.
        is_best_in_place = np.abs(shift_px).max() <= 1
        likeness = cv2.matchTemplate(new, old, cv2.TM_CCOEFF_NORMED).item()
        return np.zeros(2) if is_best_in_place and likeness > FAINT_CORRELATION else None
