"""Hold out whole scenes, since a model scores itself too well on a scene it has trained on."""

import itertools
from collections.abc import Sequence
from pathlib import Path

import cv2
import numpy as np

from leafstation.support.errors import InputError
from leafstation_models.data.datasets import FolderPhoto, labelled_photos
from leafstation_models.data.tables import read_rows
from leafstation_models.training.examples import Example

SAME_VIEW_CORRELATION = 0.8
SAME_VISIT_S = 300


def _stated_groups(folder: Path) -> dict[str, str]:
    """From a manifest.csv with the columns file and group."""
    path = folder / "manifest.csv"
    if not path.exists():
        return {}
    rows = read_rows(path, ("file", "group"))
    return {Path(row["file"]).stem: row["group"] for row in rows if row["file"] and row["group"]}


def _time_s(photo: FolderPhoto) -> float:
    time = photo.taken_at()
    return time.timestamp() if time else np.nan


def load_examples(folders: Sequence[Path]) -> list[Example]:
    """Photos are one scene if a manifest says so or, without one, if they look alike or were taken minutes apart."""
    examples = []
    stated = []
    times_s = []
    for folder in folders:
        groups = _stated_groups(folder)
        for item in labelled_photos(folder):
            examples.append(Example.from_mask(*item.load()))
            stated.append(groups.get(item.photo_path.stem))
            times_s.append(_time_s(item))
    thumbnails = [cv2.resize(example.photo[..., 1], (24, 24), interpolation=cv2.INTER_AREA) for example in examples]
    looks = np.array(thumbnails, float).reshape(-1, 24, 24)
    looks = (looks - looks.mean(axis=2, keepdims=True)).reshape(len(looks), -1)  # sky over ground is in every photo
    looks /= np.linalg.norm(looks, axis=1, keepdims=True) + 1e-9
    alike = (looks @ looks.T > SAME_VIEW_CORRELATION) | (np.abs(np.subtract.outer(times_s, times_s)) < SAME_VISIT_S)
    scene = np.arange(len(examples))
    for first, second in itertools.combinations(range(len(examples)), 2):
        linked = stated[first] == stated[second] if stated[first] and stated[second] else alike[first, second]
        if linked and scene[first] != scene[second]:
            scene[scene == scene[second]] = scene[first]
    return [Example(example.photo, example.leaf, str(number)) for example, number in zip(examples, scene, strict=True)]


def split_by_scene(examples: Sequence[Example], share: float, seed: int) -> tuple[list[Example], list[Example]]:
    """Training and held-out examples. If all are one scene, as a station's are, a run of neighbours is held out."""
    if len(examples) < 2:
        raise InputError("training needs at least two labelled photos; label more with 'leafstation-model label'")
    rng = np.random.default_rng(seed)
    wanted = max(1, round(share * len(examples)))
    scenes = np.array([example.scene for example in examples])
    held = np.zeros(len(examples), bool)
    for name in rng.permutation(np.unique(scenes)):
        if held.sum() < wanted and (held | (scenes == name)).sum() <= len(examples) / 2:
            held |= scenes == name
    if not held.any():
        start = rng.integers(len(examples) - wanted + 1)
        held[start : start + wanted] = True
    return list(itertools.compress(examples, ~held)), list(itertools.compress(examples, held))
