"""The shipped model's F1 when the same photos are taken differently.

python benchmarks/robustness.py MASK_SET...
"""

import sys
from pathlib import Path

import cv2
import numpy as np

from leafstation.records.frames import Photo
from leafstation.support.arrays import Array, size_of
from leafstation.support.geometry import resize
from leafstation.vision.segmenter import OnnxSegmenter
from leafstation_models.data.datasets import labelled_photos
from leafstation_models.scoring.evaluation import score_masks


def tinted(*gains_bgr: float):
    return lambda pixels, leaf: (cv2.transform(pixels, np.diag(gains_bgr)), leaf)


def with_long_side(side_px: int):
    def change(pixels: Array, leaf: Array):
        size = tuple(round(side * side_px / max(leaf.shape)) for side in size_of(leaf))
        return resize(pixels, size), resize(255 * leaf.astype(np.uint8), size) > 127

    return change


def closer(pixels: Array, leaf: Array):
    height, width = leaf.shape
    middle = np.s_[height // 4 : -height // 4, width // 4 : -width // 4]
    return np.ascontiguousarray(pixels[middle]), leaf[middle]


def further(pixels: Array, leaf: Array):
    """Three times the width of the row in view, by mirroring."""
    return tuple(np.hstack([image[:, ::-1], image, image[:, ::-1]]) for image in (pixels, leaf))


CHANGES = {
    "as taken": tinted(1, 1, 1),
    "640 px": with_long_side(640),
    "4000 px": with_long_side(4000),
    "twice as close": closer,
    "three times as wide": further,
    "half as bright": tinted(0.5, 0.5, 0.5),
    "1.4 times as bright": tinted(1.4, 1.4, 1.4),
    "cool": tinted(1.2, 1, 0.8),
    "warm": tinted(0.8, 1, 1.2),
}


def main(folders: list[Path]) -> None:
    segmenter = OnnxSegmenter()
    sets = [[item.load() for item in labelled_photos(folder)] for folder in folders]
    for name, change in CHANGES.items():
        scores = []
        for labelled in sets:
            changed = (change(resize(photo.pixels, photo.size), leaf) for photo, leaf in labelled)
            scores.append(score_masks(segmenter, ((Photo.of(pixels), leaf) for pixels, leaf in changed)).f1)
        print(f"{name:<22}{np.mean(scores):.1f}  ({', '.join(f'{score:.1f}' for score in scores)})", flush=True)


if __name__ == "__main__":
    main([Path(argument) for argument in sys.argv[1:]])
