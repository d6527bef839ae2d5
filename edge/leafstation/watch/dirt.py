"""Whether part of the photo has lost the detail that it used to have."""

from typing import Annotated

import numpy as np
from pydantic import BaseModel, Field, field_validator

from leafstation.support.arrays import Array
from leafstation.support.geometry import resize
from leafstation.vision.lens import MIN_DETAIL, TILES, detail_by_tile, small_grey
from leafstation.vision.shadows import SKY_BLUE_LEVEL

CLEAN_CAPTURES_KEPT = 6
LOST_BELOW_SHARE = 0.35
DIRTY_TILE_SHARE = 0.15
CAPTURES_TO_REPORT = 3
TILE_COUNT = TILES[0] * TILES[1]

DetailByTile = Annotated[list[float], Field(min_length=TILE_COUNT, max_length=TILE_COUNT)]


def _looks_like_sky(pixels: Array) -> Array:
    """By tile. Sky that a pruning or the autumn has uncovered has no detail either."""
    blue, green, _ = resize(pixels, TILES).reshape(-1, 3).astype(int).T
    return np.asarray((blue > SKY_BLUE_LEVEL) & (blue > green - 8))


class Dirt(BaseModel):
    clean: list[DetailByTile] = []
    """The last captures that showed no dirt."""
    captures_without_detail: list[int] = []
    """By tile, how many in a row."""

    @field_validator("captures_without_detail")
    @classmethod
    def _covers_every_tile(cls, runs: list[int]) -> list[int]:
        if len(runs) not in (0, TILE_COUNT):
            raise ValueError(f"needs {TILE_COUNT} tiles")
        return runs

    @property
    def dirty(self) -> bool:
        dirty_tiles = sum(run >= CAPTURES_TO_REPORT for run in self.captures_without_detail)
        return dirty_tiles / TILE_COUNT > DIRTY_TILE_SHARE

    def observe(self, pixels: Array) -> None:
        detail = detail_by_tile(small_grey(pixels)).ravel()
        lost = np.zeros(len(detail), bool)
        if len(self.clean) >= CAPTURES_TO_REPORT:
            usual = np.min(self.clean, axis=0)
            lost = (usual > 2 * MIN_DETAIL) & (detail < LOST_BELOW_SHARE * usual) & ~_looks_like_sky(pixels)
        runs = np.where(lost, np.array(self.captures_without_detail or [0]) + 1, 0)
        self.captures_without_detail = np.minimum(runs, CAPTURES_TO_REPORT).tolist()
        if lost.mean() <= DIRTY_TILE_SHARE:
            self.clean = [*self.clean, detail.astype(float).round(4).tolist()][-CLEAN_CAPTURES_KEPT:]
