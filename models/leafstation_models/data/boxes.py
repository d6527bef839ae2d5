"""Rectangles that each show one kind of thing, such as leaf, fruit or grass."""

from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

from leafstation.support.arrays import Array
from leafstation.support.errors import InputError
from leafstation_models.data.datasets import photo_folder
from leafstation_models.data.tables import read_rows, whole_numbers

BOXES_FILE = "boxes.csv"
CORNER_COLUMNS = ("x0", "y0", "x1", "y1")


@dataclass(frozen=True)
class Box:
    label: str
    left: int
    top: int
    right: int
    bottom: int

    def within(self, mask: Array, photo_path: Path) -> Array:
        """The part of a photo's mask that the box covers."""
        part = mask[max(self.top, 0) : max(self.bottom, 0), max(self.left, 0) : max(self.right, 0)]
        if not part.size:
            raise InputError(
                f"{photo_path}: the {self.label} box at {self.left}, {self.top} covers none of its "
                f"{mask.shape[1]}×{mask.shape[0]} pixels; mend {BOXES_FILE}"
            )
        return part


def read_boxes(folder: Path) -> dict[Path, list[Box]]:
    """boxes.csv (image, x0, y0, x1, y1, label) by photo. The photos are beside it, or in images/."""
    path = folder / BOXES_FILE
    photos = photo_folder(folder)
    boxes = defaultdict(list)
    for row in read_rows(path, ("image", *CORNER_COLUMNS, "label")):
        x0, y0, x1, y1 = whole_numbers(path, row, CORNER_COLUMNS)
        box = Box(row["label"].lower(), min(x0, x1), min(y0, y1), max(x0, x1), max(y0, y1))
        boxes[photos / row["image"]].append(box)
    if not boxes:
        raise InputError(f"{path}: lists no box; add a row for each")
    return boxes
