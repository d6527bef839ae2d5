"""What a photo and a thermal frame have in common: where their edges lie, and which way they run.

Edge direction is coded as a doubled angle, so it is the same whether leaves are hotter or colder than
what lies behind them.
"""

import copy

import cv2
import numpy as np

from leafstation.records.frames import Photo, ThermalFrame
from leafstation.support.arrays import Array, Size, size_of
from leafstation.support.geometry import rescaling, resize, shrink_to_area

PHOTO_SIDE_PX = 420
TO_GREY_AND_BLUENESS = np.array([[1 / 3, 1 / 3, 1 / 3, 0], [1 / 2, 0, -1 / 2, 128]])
SQUARE_ROOTS = np.round(255 * np.sqrt(np.linspace(0, 1, 256))).astype(np.uint8)
SHARE_PER_LEVEL = np.array([1, 1, 2], np.float32) / 255
"""Of each channel's bytes. Blue less red is halved to fit into one."""
LEAF_EDGE_WEIGHT = 2.0
"""Leaves are nearer than their background. Where parallax makes the two disagree, the leaves must win."""
PATTERN_PEAK_RATIO = 2.5
"""A spatial frequency this many times stronger than its neighbours belongs to a repeating pattern."""


def edge_field(channels: Array, weights: tuple[float, ...] = (1,)) -> Array:
    """Returns two channels, which are of about unit length on a clear edge and near zero on flat or noisy ground."""
    smooth = cv2.GaussianBlur(channels, (5, 5), 0.7)
    field = np.zeros((*channels.shape[:2], 2), np.float32)
    for plane, weight in zip(cv2.split(smooth), weights, strict=True):
        across, down = cv2.Sobel(plane, -1, 1, 0), cv2.Sobel(plane, -1, 0, 1)
        across_squared, down_squared = across * across, down * down
        strength = across_squared + down_squared
        gain = weight / (strength + (0.7 * cv2.mean(strength)[0] + 1e-4))
        field[..., 0] += (across_squared - down_squared) * gain
        field[..., 1] += 2 * across * down * gain
    # Removing the local mean stops a shared grain, such as upright trunks, from passing for a match.
    return np.asarray(field - cv2.blur(field, (9, 9)))


def without_pattern(field: Array) -> Array:
    """Damp whatever repeats in an edge field, by turning the peaks of its spectrum into dips."""
    spectrum = np.fft.fftshift(np.fft.fft2(field[..., 0] + 1j * field[..., 1]))
    strength = np.abs(spectrum) + 1e-9
    usual = np.exp(cv2.blur(np.log(strength), (15, 15)))
    spectrum *= np.minimum(1, PATTERN_PEAK_RATIO * usual / strength) ** 2
    damped = np.fft.ifft2(np.fft.ifftshift(spectrum))
    return np.dstack([damped.real, damped.imag]).astype(np.float32)


def _channels_of(photo: Photo, leaf_probability: Array) -> Array:
    """Leaf, brightness and blueness. They are kept as bytes, since a station is short of memory."""
    pixels = shrink_to_area(photo.pixels, PHOTO_SIDE_PX)
    leaf = cv2.convertScaleAbs(cv2.resize(leaf_probability, size_of(pixels)), alpha=255)
    grey, blueness = cv2.split(cv2.transform(pixels, TO_GREY_AND_BLUENESS))
    return cv2.merge([leaf, cv2.LUT(grey, SQUARE_ROOTS), blueness])


class Scene:
    """One pair, reduced to what matching needs."""

    def __init__(self, photo: Photo, leaf_probability: Array, thermal: ThermalFrame) -> None:
        self.visible_size = photo.size
        self.thermal_size = thermal.size
        self._pyramid = [_channels_of(photo, leaf_probability)]
        while min(self._pyramid[-1].shape[:2]) > 48:
            width, height = size_of(self._pyramid[-1])
            self._pyramid.append(resize(self._pyramid[-1], (round(0.7 * width), round(0.7 * height))))
        # A mask with no outline has only noise to offer.
        self._weights = (LEAF_EDGE_WEIGHT * min(1.0, float(leaf_probability.std()) / 0.1), 1.0, 0.5)
        self._tones = even_tones(shrink_to_area(without_dead_pixels(thermal.celsius), 200))
        self._ignores_patterns = False

    def ignoring_patterns(self) -> "Scene":
        """The same pair, to be matched by what does not repeat in it."""
        scene = copy.copy(self)
        scene._ignores_patterns = True
        return scene

    def grid(self, long_side_px: int) -> Size:
        scale = min(1.0, long_side_px / max(self.thermal_size))
        return max(8, round(self.thermal_size[0] * scale)), max(8, round(self.thermal_size[1] * scale))

    def thermal_tones(self, grid: Size) -> Array:
        return cv2.resize(self._tones, grid, interpolation=cv2.INTER_AREA)

    def thermal_edges(self, grid: Size) -> Array:
        field = edge_field(self.thermal_tones(grid))
        return without_pattern(field) if self._ignores_patterns else field

    def photo_channels(self, to_grid: Array, grid: Size) -> Array:
        """The photo's leaf, brightness and blueness, seen through `to_grid`."""
        width_px = self.visible_size[0] * np.sqrt(abs(np.linalg.det(to_grid[:2, :2] / to_grid[2, 2])))
        level = next((level for level in reversed(self._pyramid) if level.shape[1] >= width_px), self._pyramid[0])
        matrix = to_grid @ rescaling(size_of(level), self.visible_size)
        levels = cv2.warpPerspective(level, matrix, grid, borderMode=cv2.BORDER_REPLICATE)
        return cv2.transform(levels.astype(np.float32), np.diag(SHARE_PER_LEVEL))

    def photo_edges(self, to_grid: Array, grid: Size) -> Array:
        return edge_field(self.photo_channels(to_grid, grid), self._weights)


def without_dead_pixels(celsius: Array) -> Array:
    dead = ~np.isfinite(celsius)
    if not dead.any():
        return celsius
    filled = np.where(dead, np.float32(np.median(celsius[~dead]) if not dead.all() else 0), celsius)
    return np.where(dead, cv2.medianBlur(filled, 5), filled)


def even_tones(celsius: Array) -> Array:
    """Blend each temperature with its rank, so that a sky 50 K colder does not drown the edges between leaves."""
    quantiles = np.linspace(0.005, 0.995, 33)
    levels = np.quantile(celsius, quantiles) + 1e-4 * quantiles
    linear = (levels - levels[0]) / (levels[-1] - levels[0])
    return np.asarray(np.interp(celsius, levels, (linear + quantiles) / 2), np.float32)
