"""Pictures in which nothing counts as leaf: sky, ground, distant trees and rooms."""

from collections.abc import Sequence
from importlib.resources import files
from pathlib import Path

import cv2
import numpy as np

from leafstation.files.images import read_photo
from leafstation.simulation.backdrop import paint_far_row, paint_grass, paint_sky, paint_soil
from leafstation.simulation.canvas import Canvas, Surface
from leafstation.support.arrays import Array, pick, size_of
from leafstation.support.geometry import resize
from leafstation_models.synthesis import palette
from leafstation_models.synthesis.layers import SIDE_PX, mottling, noise
from leafstation_models.synthesis.palette import tinted, vary
from leafstation_models.synthesis.trees import crown_sprite
from leafstation_models.training.augment import dapple, log_uniform, recolour
from leafstation_models.training.examples import Example

EVERYDAY_PHOTOS = (
    "astronaut.png",
    "brick.png",
    "chelsea.png",
    "coffee.png",
    "grass.png",
    "gravel.png",
    "rocket.jpg",
    "text.png",
)
ROWS = np.arange(SIDE_PX, dtype=np.float32)[:, None]


def _is_ground(patch: Array) -> bool:
    """Sky is smooth, and the edge of a net has detail in few places."""
    return bool(np.median(np.abs(cv2.Laplacian(patch[::2, ::2, 1], cv2.CV_16S))) >= 4)


def leafless_patches(rng: np.random.Generator, examples: Sequence[Example]) -> list[Array]:
    """The largest squares of leafless ground that a few tries find in each photo."""
    patches = []
    for example in examples:
        height, width = example.leaf.shape
        found: list[Array] = []
        for side in np.linspace(min(height, width), min(height, width, 130), 40).astype(int):
            left = rng.integers(width - side + 1)
            top = rng.integers((height - side) // 2, height - side + 1)
            window = np.s_[top : top + side, left : left + side]
            if len(found) < 2 and example.leaf[window][::6, ::6].mean() < 4 and _is_ground(example.photo[window]):
                found.append(example.photo[window])
        patches += found
    return patches


def drawn_soil(rng: np.random.Generator) -> Array:
    canvas = Canvas(SIDE_PX, SIDE_PX)
    paint_soil(canvas, rng, 0, vary(rng, palette.SOIL))
    return canvas.photo()


def mosaic(rng: np.random.Generator, photo: Array, tile_px: int, squeeze: float = 1) -> Array:
    """The picture, scaled to `tile_px` high, flattened by `squeeze`, and repeated to fill a layer."""
    tile = resize(photo, (round(tile_px * photo.shape[1] / photo.shape[0]), round(tile_px / squeeze)))
    left, top = (rng.uniform(0, side if side < SIDE_PX else side - SIDE_PX) for side in size_of(tile))
    # A gentle ripple breaks up the mirror symmetry, which a network would otherwise learn.
    across, down = (cv2.resize(rng.normal(0, 7, (7, 7)).astype(np.float32), (SIDE_PX, SIDE_PX)) for _ in range(2))
    return cv2.remap(tile, ROWS.T + left + across, ROWS + top + down, cv2.INTER_LINEAR, None, cv2.BORDER_REFLECT)


def _sky(rng: np.random.Generator) -> Canvas:
    canvas = Canvas(SIDE_PX, SIDE_PX)
    paint_sky(canvas, rng, vary(rng, palette.SKY, 0.05), rng.random())
    if rng.random() < 0.5:
        billows = noise(rng, rng.uniform(25, 200), rng.uniform(0.5, 0.8))
        billows = cv2.resize(billows[:, : int(SIDE_PX / rng.uniform(1, 3))], (SIDE_PX, SIDE_PX))
        shading = 1 + rng.uniform(0.05, 0.3) * (np.roll(billows, 5, axis=0) - billows)
        cloud = shading[..., None] * np.array(vary(rng, palette.CLOUD), np.float32)
        canvas.paint(cloud, np.clip(rng.uniform(0.5, 3) * billows + rng.normal(0.4, 0.6), 0, 1), Surface.SKY)
    canvas.colour *= np.float32(pick(rng, [1, 1, 1, 1, 1, 1, 1.2, 1.4, 0.6, 0.1]))
    return canvas


def _paint_ground(canvas: Canvas, rng: np.random.Generator, horizon_px: int, patches: Sequence[Array]) -> None:
    """One to three bands, such as an alley and the bare strip under the trees, each finer towards the horizon."""
    if rng.random() < 0.15:
        paint_soil(canvas, rng, horizon_px, vary(rng, palette.SOIL))
        for _ in range(rng.integers(3)):
            paint_grass(canvas, rng, horizon_px, vary(rng, palette.GRASS), rng.uniform(0.2, 1.4))
        return
    tops_px = [horizon_px, *np.sort(rng.uniform(horizon_px, SIDE_PX, rng.integers(3)))]
    scale = log_uniform(rng, 0.45, 1.2)
    for band, top_px in enumerate(tops_px):
        patch = pick(rng, patches)
        ground = mosaic(rng, patch, int(len(patch) * scale * 1.2**band), rng.uniform(1, 1.6))
        if rng.random() < 0.45:
            colours = palette.GRASS if rng.random() < 0.7 else palette.SOIL
            ground = tinted(ground, vary(rng, colours, 0.2), rng.uniform(0.7, 1.6))
        else:
            ground = recolour(rng, ground, 0.6)
        slope = rng.normal(0, 0.15) * (ROWS.T - SIDE_PX / 2) if band else 0
        edge = ROWS - top_px + 12 + slope + 5 * noise(rng, 60, 0.8)
        canvas.paint(ground, np.clip(edge / 6, 0, 1), Surface.SOIL)
    if rng.random() < 0.2:
        paint_grass(canvas, rng, horizon_px, vary(rng, palette.GRASS), rng.uniform(0.2, 0.9))


def _finish(canvas: Canvas, rng: np.random.Generator) -> Array:
    return dapple(rng, canvas.photo(), canvas.surface != Surface.SKY) if rng.random() < 0.4 else canvas.photo()


def _hazy(rng: np.random.Generator, foliage: Array) -> Array:
    haze = max(0, rng.uniform(-0.4, 0.5)) ** 2
    return np.asarray(foliage * np.float32(rng.uniform(0.4, 1) * (1 - haze)) + haze * np.array([170, 155, 145], "f"))


def _paint_hedge(canvas: Canvas, rng: np.random.Generator, foliage: Array, top_px: float) -> None:
    skyline = ROWS - top_px + rng.uniform(5, 22) * noise(rng, 70, 0.75) + rng.normal(0, 0.12) * (ROWS.T - SIDE_PX / 2)
    canvas.paint(_hazy(rng, recolour(rng, foliage, 0.5)), np.clip(skyline / 2, 0, 1), Surface.FAR_FOLIAGE)


def open_country(rng: np.random.Generator, ground: Sequence[Array]) -> Array:
    """Sky over ground, in any proportion."""
    canvas = _sky(rng)
    horizon_px = int(SIDE_PX * np.clip(rng.uniform(-0.5, 1.15), 0, 0.98))
    if rng.random() < 0.4:
        paint_far_row(canvas, rng, horizon_px - rng.uniform(5, 80), vary(rng, palette.HILLS, 0.2))
    _paint_ground(canvas, rng, horizon_px, ground)
    return _finish(canvas, rng)


def meadow(rng: np.random.Generator, ground: Sequence[Array], horizon_px: int) -> Array:
    canvas = _sky(rng)
    _paint_ground(canvas, rng, horizon_px, ground)
    return canvas.photo()


def alley(rng: np.random.Generator, ground: Sequence[Array]) -> Array:
    """Ground alone, as a camera sees it that looks down through a tree."""
    canvas = Canvas(SIDE_PX, SIDE_PX)
    paint_soil(canvas, rng, 0, vary(rng, palette.GRASS))
    _paint_ground(canvas, rng, 0, ground)
    return _finish(canvas, rng)


def bare_soil(rng: np.random.Generator, ground: Sequence[Array]) -> Array:
    """Sunlit earth and stones, seen from above."""
    patch = pick(rng, ground)
    texture = mosaic(rng, patch, int(len(patch) * log_uniform(rng, 0.7, 2.5)), rng.uniform(1, 1.6))
    grey = cv2.cvtColor(texture, cv2.COLOR_BGR2GRAY)[..., None]
    return cv2.convertScaleAbs(tinted(grey, vary(rng, palette.SUNLIT_SOIL), rng.uniform(0.15, 1)))


def clods(rng: np.random.Generator) -> Array:
    """Ploughed or stony earth in hard sun, seen from above."""
    heights = np.abs(noise(rng, rng.uniform(12, 45), rng.uniform(0.5, 0.75)))
    slopes = heights - np.roll(heights, rng.choice([-3, -2, 2, 3], 2), axis=(0, 1))
    light = np.clip(1 + slopes * np.clip(0.7 + 0.4 * noise(rng, 150), 0.15, 2), 0.25, 1.25)[..., None]
    return cv2.convertScaleAbs(light * mottling(rng, 0.07, 40, 0.9) * np.array(vary(rng, palette.SUNLIT_SOIL)))


def under_leaf_shadows(rng: np.random.Generator, photo: Array, leaf: Array) -> Array:
    """The hard shadow of a crown whose mask is `leaf`. It has the shapes of leaves, but it is ground."""
    shadow = mosaic(rng, leaf, int(log_uniform(rng, 160, 600)), rng.uniform(1, 2.2))[: len(photo), : len(photo)]
    share = cv2.GaussianBlur(shadow, (0, 0), rng.uniform(0.6, 2.5)).astype(np.float32) / 255
    skylight = np.array([1, 1, 1]) + rng.uniform(-0.1, 0.3) * np.array([1, 0.2, -0.8])
    shaded = cv2.transform(photo, np.diag(log_uniform(rng, 0.1, 0.45) * skylight))
    return cv2.blendLinear(shaded, photo, share, 1 - share)


def _paint_distant_trees(
    canvas: Canvas, rng: np.random.Generator, tree: Example, height_px: float, feet: Sequence[tuple[float, float]]
) -> None:
    """Copies of one crown, one at each of the `feet`."""
    size = int(height_px * rng.uniform(0.7, 1.6)), int(height_px)
    crown = cv2.resize(crown_sprite(rng, tree), size, interpolation=cv2.INTER_AREA)
    colour = _hazy(rng, cv2.GaussianBlur(crown[..., :3], (3, 3), rng.uniform(0.1, 0.55)))
    for x, y in feet:
        canvas.paint(colour, crown[..., 3], Surface.FAR_FOLIAGE, (int(x - size[0] / 2), int(y - height_px)))


def tree_line(
    rng: np.random.Generator,
    ground: Sequence[Array],
    trees: Sequence[Example],
    foliage: Sequence[Array],
    tallest_share: float,
) -> Array:
    """A hedge, trees and bushes at the horizon, up to `tallest_share` of the picture high."""
    canvas = _sky(rng)
    horizon_px = int(SIDE_PX * rng.uniform(0.42, 0.78))
    tallest_px = SIDE_PX * tallest_share * rng.uniform(0.25, 1)
    if rng.random() < 0.6:
        hedge = mosaic(rng, pick(rng, foliage), int(log_uniform(rng, 45, 160)))
        _paint_hedge(canvas, rng, hedge, horizon_px - tallest_px * rng.uniform(0.25, 0.7))
    for _ in range(3):
        height_px = tallest_px * rng.uniform(0.5, 1)
        # The middle is for the station's own tree, so most of these stand to its sides.
        feet = [(SIDE_PX * rng.beta(0.5, 0.5), horizon_px + 0.15 * height_px) for _ in range(rng.integers(4))]
        _paint_distant_trees(canvas, rng, pick(rng, trees), height_px, feet)
    _paint_ground(canvas, rng, horizon_px, ground)
    for _ in range(rng.integers(3)):
        height_px = SIDE_PX * min(tallest_share, 0.4) * rng.uniform(0.2, 0.6)
        feet = [(SIDE_PX * rng.random(), horizon_px + rng.uniform(5, 50)) for _ in range(rng.integers(1, 4))]
        _paint_distant_trees(canvas, rng, pick(rng, trees), height_px, feet)
    return _finish(canvas, rng)


def among_distant_trees(rng: np.random.Generator, tree: Example, others: Sequence[Example]) -> Example:
    """Paste smaller trees behind a photographed one. Elsewhere the near tree is what is pasted, which would show."""
    width, height = size_of(tree.photo)
    canvas = Canvas(width, height)
    canvas.colour[:] = tree.photo
    _, top, _, crown_px = cv2.boundingRect((tree.leaf > 127).astype(np.uint8))
    for _ in range(rng.integers(1, 5)):
        feet = [
            (width * rng.beta(0.6, 0.6), top + crown_px * rng.uniform(0.95, 1.15)) for _ in range(rng.integers(1, 4))
        ]
        _paint_distant_trees(canvas, rng, pick(rng, others), crown_px * rng.uniform(0.2, 0.7), feet)
    in_front = tree.leaf.astype(np.float32) / 255
    return Example(cv2.blendLinear(tree.photo, canvas.photo(), in_front, 1 - in_front), tree.leaf)


def next_row(rng: np.random.Generator, ground: Sequence[Array], foliage: Sequence[Array]) -> Array:
    """A wall of real foliage, shrunk or out of focus. It is distant only when larger leaves hang before it."""
    canvas = _sky(rng)
    horizon_px = int(SIDE_PX * min(rng.uniform(0.3, 1.15), 0.98))
    if rng.random() < 0.25:
        row = mosaic(rng, pick(rng, foliage), int(rng.integers(250, 520)))
        row = cv2.GaussianBlur(row, (0, 0), rng.uniform(2.5, 6))
    else:
        row = mosaic(rng, pick(rng, foliage), int(log_uniform(rng, 90, 300)))
    _paint_hedge(canvas, rng, row, horizon_px - SIDE_PX * rng.uniform(0.15, 1.2))
    _paint_ground(canvas, rng, horizon_px, ground)
    return _finish(canvas, rng)


def everyday_photos() -> list[Array]:
    """Things that are no plants, from scikit-image's public-domain and CC0 samples."""
    folder = Path(str(files("skimage") / "data"))
    return [read_photo(folder / name).pixels for name in EVERYDAY_PHOTOS]


def workplace(rng: np.random.Generator, photos: Sequence[Array]) -> Array:
    """A bench, a wall or clutter, since people try the model on potted plants too."""
    if rng.random() < 0.6:
        picture = recolour(rng, mosaic(rng, pick(rng, photos), int(log_uniform(rng, 250, 800))), 1.2)
    else:
        paint = vary(rng, [(200, 200, 200), (150, 155, 160), (235, 230, 235)])
        picture = cv2.convertScaleAbs(mottling(rng, rng.uniform(0.02, 0.15), 240, 0.5) * np.array(paint))
    return dapple(rng, picture) if rng.random() < 0.3 else picture
