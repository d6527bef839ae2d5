"""Small array helpers shared by every stage."""

import math
from collections.abc import Sequence
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Size = tuple[int, int]
"""Width and height in pixels."""
Item = TypeVar("Item")


def pick(rng: "np.random.Generator", items: Sequence[Item]) -> Item:
    return items[int(rng.integers(len(items)))]


def size_of(image: Array) -> Size:
    return image.shape[1], image.shape[0]


def quantile(values: Array, share: float) -> float:
    """As numpy's, for values without NaN. Sorting them is several times quicker than numpy's own way."""
    # Floats are what numpy sorts fastest.
    ranked = np.sort(values.astype(np.promote_types(values.dtype, np.float32), copy=False), axis=None)
    place = share * (len(ranked) - 1)
    below, above = float(ranked[math.floor(place)]), float(ranked[math.ceil(place)])
    return below + (above - below) * (place % 1)


def median(values: Array) -> float:
    return quantile(values, 0.5)
