"""The openly licensed photos behind the shipped model, with their labels."""

import csv
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

import cv2
import numpy as np

from leafstation.files.images import read_photo
from leafstation.support.arrays import Array, size_of
from leafstation.support.errors import InputError
from leafstation_models.data.datasets import labelled_photos
from leafstation_models.synthesis.backgrounds import leafless_patches
from leafstation_models.synthesis.scenes import Materials
from leafstation_models.training.examples import Example

VIEWS_FILE = Path(__file__).with_name("views.csv")
"""Model-labelled: the photos that show one whole tree or large clear leaves, and those whose labels were poor.

Where the teacher took trees behind for the near one, `crown` outlines the near one: x and y in per cent of the photo.
"""
LEAFLESS_FOLDERS = ("neg-campus", "neg-commons", "neg-deepweeds", "neg-flickr")
"""The teacher takes bare twigs for a thin crown and weeds for a tree, so it is not asked about these."""
GROUND_FOLDERS = ("neg-commons-ground", "neg-deepweeds", "neg-flickr")
FRUIT_SHARE_OF_BOX = 0.88
MIN_FRUIT_SPRITE_PX = 26
SPECK_PX = 11


@dataclass(frozen=True)
class Corpus:
    """Each example's `scene` is its folder's name, a slash, and its view if views.csv gives one."""

    examples: Sequence[Example]
    fruit: Sequence[Array]
    """Square photos of single fruit that no leaf hides."""

    def from_folders(self, *prefixes: str) -> list[Example]:
        return [example for example in self.examples if example.scene.startswith(prefixes)]

    def of_view(self, view: str) -> list[Example]:
        return [example for example in self.examples if example.scene.endswith(f"/{view}")]

    def materials(self) -> Materials:
        rng = np.random.default_rng(0)
        cherries = self.from_folders("lathort-cherry")
        small_leaves = self.from_folders("lathort-apple", "lathort-pear")
        vines = self.from_folders("agrocam")
        ground = [example.photo for example in self.from_folders(*GROUND_FOLDERS)]
        ground += leafless_patches(rng, [*cherries, *small_leaves, *vines, *self.from_folders("neg-lathort", "campus")])
        # Cherries would otherwise outnumber all other species of close-up.
        other_species = 4 * self.of_view("close_up")
        return Materials(
            single_leaves=self.from_folders("cutouts"),
            close_ups=_with_leaf_share(cherries, 0.2, 0.75) + other_species,
            sprays=_with_leaf_share(small_leaves, 0.2, 0.65),
            dense_foliage=_with_leaf_share(small_leaves, 0.6, 1) + _with_leaf_share(cherries, 0.85, 1)[::3],
            whole_trees=self.of_view("whole_tree"),
            vine_rows=_with_leaf_share(vines, 0.1, 1),
            ground=ground,
            bark=[_middle(example.photo) for example in self.from_folders("neg-campus")],
            fruit=self.fruit,
        )


def _middle(photo: Array) -> Array:
    width = photo.shape[1]
    return photo[:, width // 3 : -width // 3]


def _with_leaf_share(examples: Sequence[Example], least: float, most: float) -> list[Example]:
    return [example for example in examples if least <= cv2.mean(example.leaf)[0] / 255 <= most]


@cache
def _views() -> dict[str, dict[str, str]]:
    return {row["photo"]: row for row in csv.DictReader(VIEWS_FILE.read_text().splitlines())}


def _note_on(path: Path, column: str) -> str:
    """What views.csv says of a photo, if anything."""
    return _views().get(f"{path.parent.name}/{path.name}", {}).get(column, "")


def masked_examples(root: Path, pattern: str) -> list[Example]:
    folders = sorted(root.glob(pattern))
    if not folders:
        raise InputError(f"{root}: has no folder {pattern}; lay it out as the model card describes")
    return [
        Example.from_mask(*item.load(), f"{folder.name}/") for folder in folders for item in labelled_photos(folder)
    ]


def unmasked_photos(root: Path) -> list[Path]:
    return [path for path in sorted(root.glob("*/*.jpg")) if _note_on(path, "view") != "left_out"]


def is_leafless(path: Path) -> bool:
    return path.parent.name.startswith(LEAFLESS_FOLDERS)


def _fruit_boxes(photo_path: Path, size: tuple[int, int]) -> Iterator[tuple[Array, Array]]:
    """The centre and size in pixels of each YOLO box. A cherry's box holds a loose bunch, so those are passed over."""
    path = photo_path.with_suffix(".txt")
    if path.exists() and "cherry" not in path.parent.name:
        for line in path.read_text().splitlines():
            _, x, y, width, height = map(float, line.split())
            yield np.multiply((x, y), size), np.multiply((width, height), size)


def _clear_fruit(path: Path, pixels: Array, leaf: Array) -> Iterator[Array]:
    for centre, size in _fruit_boxes(path, size_of(pixels)):
        side_px = int(0.9 * size.min())
        if side_px >= MIN_FRUIT_SPRITE_PX and size.max() < 1.2 * size.min():
            middle = cv2.getRectSubPix(leaf, (side_px * 3 // 4,) * 2, tuple(centre))
            if middle.mean() < 10:
                yield cv2.getRectSubPix(pixels, (side_px, side_px), tuple(centre))


def _marked_fruit(path: Path, pixels: Array) -> Array | None:
    """Fruit by its boxes, and roses by their colour."""
    if "rose" in path.parent.name:
        _, green, red = cv2.split(cv2.GaussianBlur(pixels, (0, 0), 1).astype(np.float32))
        return np.asarray(255 * (red > 1.1 * green + 10), np.uint8)
    boxes = list(_fruit_boxes(path, size_of(pixels)))
    fruit = np.zeros(pixels.shape[:2], np.uint8)
    for centre, size in boxes:
        cv2.ellipse(fruit, (tuple(centre), tuple(FRUIT_SHARE_OF_BOX * size), 0), (255,), -1)
    return fruit if boxes else None


def _without_sky(pixels: Array, leaf: Array, whole_tree: bool) -> Array:
    """Masks close over small gaps in a crown. From afar no leaf looks blue or white; from close by, glare can."""
    blue, green, red = cv2.split(pixels.astype(np.int16))
    if whole_tree:
        sky = ((blue > 105) & (blue > green + 2) & (blue > red + 8)) | ((blue > 185) & (blue > green - 12))
    else:
        sky = ((blue > 150) & (blue > green + 14) & (blue > red + 40)) | (
            np.minimum(blue, np.minimum(green, red)) > 238
        )
    return np.where(sky, 0, leaf).astype(np.uint8)


def _fill_crown_gaps(path: Path, pixels: Array, leaf: Array) -> Array:
    """The teacher leaves specks and shade out of a crown, though they are as green as the leaves around them."""
    blue, green, red = cv2.split(pixels)
    closed = cv2.morphologyEx(leaf, cv2.MORPH_CLOSE, cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (SPECK_PX,) * 2))
    leaf = np.where((green >= red) & (green > blue) & (blue < 150), closed, leaf)
    if crown := _note_on(path, "crown"):
        corners = np.array(crown.split(), float).reshape(-1, 2) / 100 * size_of(pixels)
        leaf &= cv2.fillPoly(np.zeros_like(leaf), [corners.astype(np.int32)], (255,))
    return _without_sky(pixels, leaf, _note_on(path, "view") == "whole_tree")


def load_corpus(root: Path, teachers_label: Callable[[Path], Array]) -> Corpus:
    """`teachers_label` gives a photo's leaf probability as bytes. Marked fruit is taken out of it."""
    examples = masked_examples(root, "cutouts-*")
    for vine in masked_examples(root, "agrocam-vineyard"):
        examples.append(replace(vine, leaf=_without_sky(vine.photo, vine.leaf, whole_tree=False)))
    clear_fruit: list[Array] = []
    for path in unmasked_photos(root):
        pixels = read_photo(path).pixels
        leaf = (
            np.zeros(pixels.shape[:2], np.uint8)
            if is_leafless(path)
            else _fill_crown_gaps(path, pixels, teachers_label(path))
        )
        clear_fruit += _clear_fruit(path, pixels, leaf)
        fruit = _marked_fruit(path, pixels)
        if fruit is not None:
            leaf = cv2.subtract(leaf, fruit)
        examples.append(Example(pixels, leaf, f"{path.parent.name}/{_note_on(path, 'view')}", fruit))
    return Corpus(examples, clear_fruit)
