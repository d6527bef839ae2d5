"""Foregrounds on a transparent ground, and how they are stacked into a scene."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Generic, TypeVar

import cv2
import numpy as np

from leafstation.simulation.canvas import Canvas, Surface, fractal_noise
from leafstation.support.arrays import Array, pick
from leafstation_models.training.augment import random_view, recolour
from leafstation_models.training.examples import Example

SIDE_PX = 480
FILLING_ZOOM = 0.85
"""At this zoom a whole layer fills a training crop."""
SHELF_ITEMS = 40
USES_PER_ITEM = 6

Item = TypeVar("Item")


@dataclass(frozen=True)
class Layer:
    photo: Array
    marks: Array
    """Three channels of bytes: where the layer covers, where it is leaf, and where it is fruit or flower."""
    leaf_length_px: float = 0

    @classmethod
    def of(cls, canvas: Canvas, leaf_length_px: float = 0) -> "Layer":
        surface = canvas.surface
        marks = np.dstack([surface != Surface.SKY, surface == Surface.LEAF, surface == Surface.FRUIT])
        return cls(canvas.photo(), 255 * marks.astype(np.uint8), leaf_length_px)

    @property
    def cover(self) -> Array:
        return np.ascontiguousarray(self.marks[..., 0])

    @property
    def leaf(self) -> Array:
        return np.ascontiguousarray(self.marks[..., 1])


class Shelf(Generic[Item]):
    """Rendering takes far longer than stacking, so each picture is used a few times before a new one replaces it."""

    def __init__(self, render: Callable[[np.random.Generator], Item]) -> None:
        self._render = render
        self._items: list[Item] = []
        self._uses_left = 0

    def __call__(self, rng: np.random.Generator) -> Item:
        if self._uses_left == 0:
            self._items = [self._render(rng), *self._items][:SHELF_ITEMS]
            self._uses_left = max(1, len(self._items) * USES_PER_ITEM // SHELF_ITEMS)
        self._uses_left -= 1
        return pick(rng, self._items)


def blank_canvas() -> Canvas:
    """Its colour shows only in the soft rims of what is painted on it."""
    canvas = Canvas(SIDE_PX, SIDE_PX)
    canvas.colour[:] = (65, 90, 75)
    return canvas


def direction(bearing_rad: float) -> Array:
    """A step of one pixel as x, y. A bearing of 0 points down the picture."""
    return np.array([np.sin(bearing_rad), np.cos(bearing_rad)])


def noise(rng: np.random.Generator, coarsest_px: float, gain: float = 0.6) -> Array:
    """Fractal noise the size of a layer."""
    return fractal_noise(rng, SIDE_PX, SIDE_PX, coarsest_px, gain)


def mottling(rng: np.random.Generator, strength: float, coarsest_px: float, gain: float = 0.6) -> Array:
    """Factors about 1 to multiply a layer's colours by."""
    return np.exp(np.float32(strength) * noise(rng, coarsest_px, gain))[..., None]


def overlay(rng: np.random.Generator, below: Example, photo: Array, marks: Array) -> Example:
    """Put a layer's photo and marks, already of the example's size, in front of it."""
    cover, leaf, fruit = cv2.split(marks)
    soft = cv2.GaussianBlur(cover, (3, 3), rng.uniform(0.3, 0.8)).astype(np.float32) / 255
    uncovered = cv2.bitwise_not(cover)
    if below.fruit is not None:
        fruit = cv2.add(fruit, cv2.min(below.fruit, uncovered))
    leaf = cv2.add(leaf, cv2.min(below.leaf, uncovered))
    return Example(cv2.blendLinear(photo, below.photo, soft, 1 - soft), leaf, fruit=fruit)


def stack(rng: np.random.Generator, below: Example, layer: Layer, zoom: float) -> Example:
    photo, marks = random_view(rng, [layer.photo, layer.marks], zoom)
    return overlay(rng, below, recolour(rng, photo, 0.35), marks)
