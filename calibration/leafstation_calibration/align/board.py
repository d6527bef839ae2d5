"""Find a checkerboard or circle grid in a photo or a coarse thermal frame."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

import cv2
import numpy as np

from leafstation.records.frames import Photo, ThermalFrame
from leafstation.support.arrays import Array, size_of
from leafstation.support.errors import InputError
from leafstation.support.geometry import fit_transform, project, rescaling
from leafstation.vision.align.edges import without_dead_pixels

SEARCH_SIDES_PX = (640, 960, 480)
"""The detectors want squares of a dozen pixels or more, so a thermal frame is enlarged."""
MAX_BEND_SQUARES = 0.2
SQUARE_PX = 24
MIN_PATTERN_MATCH = 0.6


@dataclass(frozen=True)
class Board:
    columns: int
    rows: int
    circles: bool = False

    @classmethod
    def parse(cls, text: str, circles: bool) -> "Board":
        found = re.fullmatch(r"\s*(\d\d?)\s*[x×X*,]\s*(\d\d?)\s*", text)
        columns, rows = map(int, found.groups()) if found else (0, 0)
        if min(columns, rows) < 3 or columns == rows:
            raise InputError(
                f"--board: '{text}' will not do; give two different counts of inner corners, 3 or more, such as 4x6"
            )
        return cls(columns, rows, circles)

    @property
    def options(self) -> str:
        """How to name this board on the command line."""
        size = f"--board {self.columns}x{self.rows}"
        return f"{size} --circles" if self.circles else size

    @property
    def points(self) -> Array:
        """The x and y of each inner corner, row by row, measured in squares."""
        return np.array([(column, row) for row in range(self.rows) for column in range(self.columns)], float)

    def in_photo(self, photo: Photo) -> Array | None:
        grey = cv2.cvtColor(photo.pixels, cv2.COLOR_BGR2GRAY)
        found = self._find(grey.astype(np.float32), (*SEARCH_SIDES_PX, max(grey.shape)))
        return None if found is None else project(rescaling(size_of(grey), photo.size), found)

    def in_thermal(self, thermal: ThermalFrame) -> Array | None:
        return self._find(without_dead_pixels(thermal.celsius), SEARCH_SIDES_PX)

    def near(self, thermal: ThermalFrame, expected: Array) -> Array | None:
        """Find a checkerboard too faint for the detector, by matching the whole pattern around where it should be."""
        if self.circles:
            return None
        rows, columns = np.indices(((self.rows + 1) * SQUARE_PX, (self.columns + 1) * SQUARE_PX)) // SQUARE_PX
        pattern = ((rows + columns) % 2).astype(np.float32)
        on_pattern = (self.points + 1) * SQUARE_PX - 0.5
        to_thermal = fit_transform(on_pattern, expected, "homography")
        values = without_dead_pixels(thermal.celsius)
        for _ in range(2):
            seen = cv2.warpPerspective(
                values,
                to_thermal,
                size_of(pattern),
                flags=cv2.INTER_CUBIC | cv2.WARP_INVERSE_MAP,
                borderMode=cv2.BORDER_REPLICATE,
            )
            seen = seen - cv2.blur(seen, (2 * SQUARE_PX, 2 * SQUARE_PX))
            polarity = np.sign(np.vdot(seen, pattern - 0.5))
            try:
                match, nudge = cv2.findTransformECC(
                    pattern, polarity * seen, np.eye(2, 3, dtype=np.float32), cv2.MOTION_AFFINE
                )
            except cv2.error:
                return None
            last_view = to_thermal
            to_thermal = last_view @ np.vstack([nudge, [0, 0, 1]])
        start = project(np.linalg.inv(last_view) @ to_thermal, on_pattern).astype(np.float32)
        corners = cv2.cornerSubPix(seen, start, (SQUARE_PX // 3,) * 2, (-1, -1), (cv2.TERM_CRITERIA_COUNT, 10, 0))
        return project(last_view, corners.reshape(-1, 2)) if match > MIN_PATTERN_MATCH else None

    def _find(self, values: Array, sides_px: tuple[int, ...]) -> Array | None:
        """Returns the corners row by row and never mirrored. They may start at either of two opposite corners."""
        for image in _versions(values, sides_px):
            if self.circles:
                found, points = cv2.findCirclesGrid(image, (self.columns, self.rows))
            else:
                found, points = cv2.findChessboardCornersSB(
                    image, (self.columns, self.rows), flags=cv2.CALIB_CB_EXHAUSTIVE | cv2.CALIB_CB_ACCURACY
                )
            if not found:
                continue
            points = points.reshape(-1, 2).astype(float)
            if self._is_flat(points):
                grid = project(rescaling(size_of(image), size_of(values)), points).reshape(self.rows, self.columns, 2)
                mirrored = np.linalg.det([grid[0, -1] - grid[0, 0], grid[-1, 0] - grid[0, 0]]) < 0
                return (grid[:, ::-1] if mirrored else grid).reshape(-1, 2)
        return None

    def _is_flat(self, points: Array) -> bool:
        on_board = project(fit_transform(points, self.points, "homography"), points)
        return bool(np.abs(on_board - self.points).max() < MAX_BEND_SQUARES)


def _versions(values: Array, sides_px: tuple[int, ...]) -> Iterator[Array]:
    """Yields 8-bit pictures for the detectors: at each size, plain and with local contrast, and each in negative."""
    low, high = np.percentile(values, (0.5, 99.5))
    levels = np.clip((values - low) / (high - low + 1e-6) * 255, 0, 255).astype(np.float32)
    for side_px in dict.fromkeys(sides_px):
        scale = side_px / max(values.shape)
        size = round(values.shape[1] * scale), round(values.shape[0] * scale)
        image = np.clip(
            cv2.resize(levels, size, interpolation=cv2.INTER_CUBIC if scale > 1 else cv2.INTER_AREA), 0, 255
        ).astype(np.uint8)
        for version in (image, cv2.createCLAHE(3, (4, 4)).apply(image)):
            yield version
            yield 255 - version
