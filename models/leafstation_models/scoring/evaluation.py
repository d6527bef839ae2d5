"""Score a segmenter against labelled photos."""

import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from leafstation.files.images import read_photo
from leafstation.records.frames import Photo
from leafstation.support.arrays import Array, size_of
from leafstation.support.errors import InputError
from leafstation.support.geometry import resize
from leafstation.vision.segmenter import Segmenter, find_leaves, leaf_mask
from leafstation_models.data.boxes import read_boxes
from leafstation_models.data.datasets import read_points

FALSE_POSITIVE_BGR = (255, 0, 0)
FALSE_NEGATIVE_BGR = (0, 0, 255)


class Scores(NamedTuple):
    """Percentages, and the time to segment one decoded photo."""

    accuracy: float
    precision: float
    recall: float
    f1: float
    iou: float
    milliseconds: float

    @classmethod
    def of(cls, found: Array, truth: Array, milliseconds: float = 0) -> "Scores":
        """A ratio with nothing to count is 100: finding no leaves where there are none is right."""
        hits, claimed, real = (int(np.count_nonzero(mask)) for mask in (found & truth, found, truth))
        wrong = claimed + real - 2 * hits
        ratios = [
            (truth.size - wrong, truth.size),
            (hits, claimed or real),
            (hits, real),
            (2 * hits, claimed + real),
            (hits, hits + wrong),
        ]
        accuracy, precision, recall, f1, iou = (100 * part / whole if whole else 100.0 for part, whole in ratios)
        return cls(accuracy, precision, recall, f1, iou, milliseconds)

    @classmethod
    def mean(cls, scores: Sequence["Scores"]) -> "Scores":
        return cls(*np.mean(scores, axis=0).tolist())


def _segment(segmenter: Segmenter, photo: Photo) -> tuple[Array, float]:
    started = time.perf_counter()
    found = leaf_mask(find_leaves(segmenter, photo), photo.size) > 0
    return found, 1000 * (time.perf_counter() - started)


def score_masks(
    segmenter: Segmenter,
    labelled: Iterable[tuple[Photo, Array]],
    show_errors: Callable[[int, Array], None] | None = None,
) -> Scores:
    """The mean over photos, each at its full size."""
    scores = []
    for index, (photo, truth) in enumerate(labelled):
        found, milliseconds = _segment(segmenter, photo)
        scores.append(Scores.of(found, truth, milliseconds))
        if show_errors:
            show_errors(index, error_overlay(photo, found, truth))
    return Scores.mean(scores)


def score_points(segmenter: Segmenter, folder: Path) -> Scores:
    """All points pooled."""
    found = []
    truth = []
    times = []
    for path, points in read_points(folder).items():
        mask, milliseconds = _segment(segmenter, read_photo(path))
        height, width = mask.shape
        if not all(0 <= x < width and 0 <= y < height for x, y, _ in points):
            raise InputError(f"{path}: a point lies outside its {width}×{height} pixels; mend points.csv")
        found += [mask[y, x] for x, y, _ in points]
        truth += [is_leaf for _, _, is_leaf in points]
        times.append(milliseconds)
    return Scores.of(np.array(found), np.array(truth), float(np.mean(times)))


def score_boxes(segmenter: Segmenter, folder: Path) -> dict[str, float]:
    """For each label, the per cent of a box that is called leaf, averaged over its boxes."""
    shares = defaultdict(list)
    for path, boxes in read_boxes(folder).items():
        mask, _ = _segment(segmenter, read_photo(path))
        for box in boxes:
            shares[box.label].append(box.within(mask, path).mean())
    return {label: 100 * float(np.mean(shares[label])) for label in sorted(shares)}


def error_overlay(photo: Photo, found: Array, truth: Array) -> Array:
    """The paper's picture: false positives blue, false negatives red."""
    picture = resize(photo.pixels, size_of(truth))
    picture[found & ~truth] = FALSE_POSITIVE_BGR
    picture[truth & ~found] = FALSE_NEGATIVE_BGR
    return picture
