"""Find leaves only in the part of a photo that the thermal camera sees."""

import math

import numpy as np

from leafstation.support.arrays import Array
from leafstation.vision.segmenter import SIDE_MULTIPLE_PX, OnnxSegmenter

MIN_SIDE_SHARE = 0.5
"""The network tells a tree from the grass by what lies around it, so it is never shown less than this."""
POOLED_CELL_PX = 4
"""A part that starts on this grid has the same max-pool switches as the whole photo."""


def _covering(shares: Array, side_px: int) -> slice:
    """The shortest run along one side that holds these shares of it, and whose length the network takes."""
    start = max(min(shares.min(), 1 - MIN_SIDE_SHARE), 0)
    end = min(max(shares.max(), start + MIN_SIDE_SHARE), 1)
    start_px = math.floor(start * side_px / POOLED_CELL_PX) * POOLED_CELL_PX
    length_px = math.ceil((end * side_px - start_px) / SIDE_MULTIPLE_PX) * SIDE_MULTIPLE_PX
    start_px = min(start_px, side_px - length_px)
    return slice(start_px, start_px + length_px)


class PartSegmenter:
    """It runs the network on a box around `outline`, at the scale of the whole photo, and finds no leaves outside.

    `outline` holds x, y as shares of the photo's width and height.
    """

    def __init__(self, segmenter: OnnxSegmenter, outline: Array) -> None:
        self.name = segmenter.name
        self.threshold = segmenter.threshold
        self._segmenter = segmenter
        self._outline = outline

    def leaf_probability(self, pixels: Array) -> Array:
        tensor = self._segmenter.input.tensor(pixels)
        height, width = tensor.shape[2:]
        rows = _covering(self._outline[:, 1], height)
        columns = _covering(self._outline[:, 0], width)
        part = self._segmenter.run(np.ascontiguousarray(tensor[:, :, rows, columns]))

        # Some models answer at a fraction of their input's size.
        step = (rows.stop - rows.start) // len(part)
        above_and_below = rows.start // step, (height - rows.stop) // step
        left_and_right = columns.start // step, (width - columns.stop) // step
        return np.pad(part, (above_and_below, left_and_right))
