"""Stack foregrounds on backgrounds, afresh for each training example."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import cv2
import numpy as np

from leafstation.simulation.canvas import Surface
from leafstation.simulation.tree import render_orchard
from leafstation.support.arrays import Array, pick, size_of
from leafstation_models.synthesis import backgrounds, blossom, foliage, fruit, neighbours, palette, trees, wood
from leafstation_models.synthesis.equipment import equipment_layer
from leafstation_models.synthesis.layers import FILLING_ZOOM, Layer, Shelf, overlay, stack
from leafstation_models.synthesis.palette import vary
from leafstation_models.training.augment import crop, framed, harden, log_uniform, random_view, recolour, wash_out
from leafstation_models.training.examples import Example

NEAR_LEAF_LENGTH_PX = 42
"""Real foliage counts as a distant row only behind leaves at least this long; alone, it is a whole crown."""
NEAR_LEAF_SHARE = 0.13
"""And only if they cover this much of the view. A few stray leaves before the lens do not make the tree distant."""


@dataclass(frozen=True)
class Materials:
    """The real photos that scenes are made from."""

    single_leaves: Sequence[Example]
    close_ups: Sequence[Example]
    """Large leaves with a clear outline."""
    sprays: Sequence[Example]
    """Smaller leaves on their branches, with gaps between them."""
    dense_foliage: Sequence[Example]
    whole_trees: Sequence[Example]
    vine_rows: Sequence[Example]
    ground: Sequence[Array]
    bark: Sequence[Array]
    fruit: Sequence[Array]


def _zoom(rng: np.random.Generator, most: float = 1.3) -> float:
    return log_uniform(rng, FILLING_ZOOM, most)


def _view_of(rng: np.random.Generator, background: Array) -> Example:
    (photo,) = random_view(rng, [background], _zoom(rng))
    return Example(photo, np.zeros(photo.shape[:2], np.uint8))


class LeaflessScenes:
    """Landscapes, trunks, bare crowns and machinery, textured with pictures of bare ground."""

    def __init__(self, ground: Sequence[Array]) -> None:
        self._ground = ground
        everyday = backgrounds.everyday_photos()
        self.alleys = Shelf(lambda rng: backgrounds.alley(rng, ground))
        self._country = Shelf(lambda rng: backgrounds.open_country(rng, ground))
        self._workplaces = Shelf(lambda rng: backgrounds.workplace(rng, everyday))
        self._trunks = Shelf(self._trunk)
        self._trellises = Shelf(wood.trellis_layer)
        self._branches = Shelf(wood.bare_branches_layer)
        self._bare_trees = Shelf(trees.bare_tree_layer)
        self._equipment = Shelf(equipment_layer)

    def background(self, rng: np.random.Generator) -> Example:
        return _view_of(rng, self._workplaces(rng) if rng.random() < 0.12 else self._country(rng))

    def seen_from_above(self, rng: np.random.Generator) -> Example:
        return _view_of(rng, self._workplaces(rng) if rng.random() < 0.3 else self.alleys(rng))

    def obstruct(self, rng: np.random.Generator, example: Example) -> Example:
        """Put wood or equipment before the scene."""
        shelves = [self._trunks, self._trellises, self._trellises, self._branches, self._branches, self._equipment]
        return stack(rng, example, pick(rng, shelves)(rng), _zoom(rng))

    def draw(self, rng: np.random.Generator) -> Example:
        scene = self.background(rng)
        for _ in range(pick(rng, [0, 1, 1, 2])):
            shelves = [self._trunks, self._trunks, self._bare_trees, self._branches, self._equipment, self._equipment]
            scene = stack(rng, scene, pick(rng, shelves)(rng), _zoom(rng))
        return scene

    def _trunk(self, rng: np.random.Generator) -> Layer:
        rough_surface = backgrounds.mosaic(rng, pick(rng, self._ground), int(rng.integers(200, 600)))
        fine_growth = backgrounds.mosaic(rng, pick(rng, self._ground), int(rng.integers(40, 200)))
        return wood.trunk_layer(rng, rough_surface, fine_growth)


class Scenes:
    """Each public method draws one kind of scene, with its exact mask."""

    def __init__(self, materials: Materials) -> None:
        self._materials = materials
        self.leafless = LeaflessScenes(materials.ground)
        sprites = [foliage.cutout_sprite(cutout) for cutout in materials.single_leaves]
        dense = [example.photo for example in materials.dense_foliage]
        rows = [example.photo for example in materials.vine_rows]
        any_foliage = [*materials.close_ups, *materials.sprays, *materials.dense_foliage]

        scenery = materials.ground, materials.whole_trees, dense
        self._tree_lines = Shelf(lambda rng: backgrounds.tree_line(rng, *scenery, tallest_share=0.33))
        self._woods = Shelf(lambda rng: backgrounds.tree_line(rng, *scenery, tallest_share=0.62))
        self._next_rows = Shelf(lambda rng: backgrounds.next_row(rng, materials.ground, pick(rng, [dense, rows])))
        self._soils = Shelf(lambda rng: backgrounds.bare_soil(rng, materials.ground))
        self._clods = Shelf(backgrounds.clods)
        self._meadows = Shelf(lambda rng: backgrounds.meadow(rng, materials.ground, neighbours.HORIZON_PX))
        self._shadows = Shelf(self._leaf_shadows)
        self._leafy = Shelf(lambda rng: foliage.leafy_layer(rng, sprites))
        self._thickets = Shelf(lambda rng: foliage.thicket_layer(rng, sprites))
        self._shrubs = Shelf(foliage.shrub_layer)
        self._wiry_shrubs = Shelf(foliage.wiry_shrub_layer)
        self._seedlings = Shelf(lambda rng: foliage.seedling_layer(rng, sprites))
        self._canopies = Shelf(lambda rng: trees.canopy_layer(rng, pick(rng, materials.close_ups)))
        self._built_trees = Shelf(lambda rng: trees.leafy_tree_layer(rng, pick(rng, any_foliage)))
        self._young_trees = Shelf(lambda rng: trees.young_tree_layer(rng, foliage.species(rng, sprites)))
        self._real_trees = Shelf(lambda rng: trees.photographed_tree_layer(rng, pick(rng, materials.whole_trees)))
        self._blossoming_trees = [
            Shelf(blossom.flower_sprays_layer),
            Shelf(blossom.flowering_twigs_layer),
            Shelf(lambda rng: blossom.recoloured_tree_layer(rng, pick(rng, any_foliage))),
        ]
        self._full_blooms = Shelf(blossom.full_bloom_layer)
        self._blossoming_photos = Shelf(lambda rng: blossom.in_blossom(rng, pick(rng, materials.whole_trees)))
        self._planted_around = Shelf(
            lambda rng: backgrounds.among_distant_trees(rng, pick(rng, materials.whole_trees), materials.whole_trees)
        )
        self._vine_stocks = Shelf(
            lambda rng: wood.vine_stock_layer(rng, backgrounds.mosaic(rng, pick(rng, materials.bark), 300))
        )
        self._close_ups = Shelf(lambda rng: trees.lifted_layer(rng, pick(rng, materials.close_ups)))
        self._sprays = Shelf(lambda rng: trees.lifted_layer(rng, pick(rng, materials.sprays)))
        self._fruit = Shelf(lambda rng: fruit.fruit_layer(rng, materials.fruit))
        self._flowers = Shelf(fruit.flower_layer)
        self._simulated = Shelf(_simulated_orchard)

    def drawn_leaves(self, rng: np.random.Generator) -> Example:
        layer = self._leafy(rng)
        zoom = _zoom(rng)
        if layer.leaf_length_px * zoom > NEAR_LEAF_LENGTH_PX:
            return self._before_foliage(rng, layer, zoom)
        return stack(rng, self._outdoors(rng), layer, zoom)

    def close_up(self, rng: np.random.Generator) -> Example:
        return self._before_foliage(rng, self._close_ups(rng), log_uniform(rng, 0.55, 1.3))

    def canopy(self, rng: np.random.Generator) -> Example:
        behind = _view_of(rng, self._next_rows(rng)) if rng.random() < 0.25 else self._outdoors(rng)
        return stack(rng, self._perhaps_with_stock(rng, behind), self._canopies(rng), _zoom(rng, 1.5))

    def before_alley(self, rng: np.random.Generator) -> Example:
        """Small real leaves with grass showing through them."""
        return stack(rng, _view_of(rng, self.leafless.alleys(rng)), self._sprays(rng), log_uniform(rng, 0.5, 1.4))

    def thicket(self, rng: np.random.Generator) -> Example:
        return stack(rng, self._outdoors(rng), self._thickets(rng), _zoom(rng, 1.8))

    def seedling(self, rng: np.random.Generator) -> Example:
        behind = self.leafless.draw(rng) if rng.random() < 0.3 else self.leafless.seen_from_above(rng)
        return stack(rng, behind, self._seedlings(rng), _zoom(rng))

    def shrub(self, rng: np.random.Generator) -> Example:
        behind = _view_of(rng, self._soils(rng)) if rng.random() < 0.7 else self.leafless.background(rng)
        scene = stack(rng, behind, self._shrubs(rng), _zoom(rng))
        return replace(scene, photo=wash_out(rng, scene.photo)) if rng.random() < 0.5 else scene

    def wiry_shrub(self, rng: np.random.Generator) -> Example:
        ground = pick(rng, [self._clods, self._clods, self._soils, self._shadows])
        scene = stack(rng, _view_of(rng, ground(rng)), self._wiry_shrubs(rng), _zoom(rng))
        return self.leafless.obstruct(rng, scene) if rng.random() < 0.2 else scene

    def shaded_ground(self, rng: np.random.Generator) -> Example:
        scene = _view_of(rng, self._shadows(rng))
        return self._perhaps_with_stock(rng, scene)

    def whole_tree(self, rng: np.random.Generator) -> Example:
        scenery = pick(rng, [self._tree_lines, self._woods])
        behind = _view_of(rng, scenery(rng)) if rng.random() < 0.8 else self._outdoors(rng)
        layer = self._real_trees(rng) if rng.random() < 0.3 else self._built_trees(rng)
        return stack(rng, behind, layer, _zoom(rng, 1.4))

    def tree_among_others(self, rng: np.random.Generator) -> Example:
        return crop(rng, self._planted_around(rng), (0.8, 1.2))

    def tree_before_bushes(self, rng: np.random.Generator) -> Example:
        every_kind = [self._real_trees, self._built_trees, self._young_trees]
        near = pick(rng, [*every_kind, self._built_trees])(rng)
        others = [pick(rng, [*every_kind, self._real_trees])(rng) for _ in range(rng.integers(2, 5))]
        scene = neighbours.before_bushes(rng, self._meadows(rng), near, others)
        return crop(rng, scene, (FILLING_ZOOM, 1.2))

    def row_before_row(self, rng: np.random.Generator) -> Example:
        scene = neighbours.with_next_row_in_gaps(rng, pick(rng, self._materials.dense_foliage))
        return crop(rng, scene, (0.7, 1.3))

    def glaring_crown(self, rng: np.random.Generator) -> Example:
        """A wall of leaves at noon, through the small camera of a thermal imager: grey, black and white."""
        scene = crop(rng, pick(rng, self._materials.dense_foliage), (0.5, 1.3))
        photo = wash_out(rng, harden(rng, scene.photo))
        if rng.random() < 0.5:
            photo = harden(rng, photo)
        # Such a photo shows too little to tell the twigs and gaps of the sharp one, so its label is made solid.
        leaf = cv2.convertScaleAbs(cv2.max(scene.leaf, cv2.blur(scene.leaf, (15, 15))), alpha=1.3)
        leaf = leaf if scene.fruit is None else cv2.subtract(leaf, scene.fruit)
        scene = replace(scene, photo=photo, leaf=np.where(scene.photo.min(axis=2) > 230, 0, leaf).astype(np.uint8))
        return framed(rng, scene) if rng.random() < 0.25 else scene

    def blossom(self, rng: np.random.Generator) -> Example:
        if rng.random() < 0.3:
            return crop(rng, self._blossoming_photos(rng), (0.85, 1.4))
        return stack(rng, self._outdoors(rng), pick(rng, self._blossoming_trees)(rng), _zoom(rng, 1.5))

    def tree_in_full_bloom(self, rng: np.random.Generator) -> Example:
        behind = _view_of(rng, pick(rng, [self._meadows, self._tree_lines])(rng))
        return stack(rng, behind, self._full_blooms(rng), _zoom(rng, 1.2))

    def empty_field(self, rng: np.random.Generator) -> Example:
        return self._outdoors(rng)

    def simulated_orchard(self, rng: np.random.Generator) -> Example:
        return crop(rng, self._simulated(rng), (0.9, 1.3))

    def with_fruit(self, rng: np.random.Generator, example: Example) -> Example:
        """Hang fruit in the scene's crown, or now and then flowers."""
        return fruit.hang(rng, example, self._flowers(rng) if rng.random() < 0.12 else self._fruit(rng))

    def with_stray_leaves(self, rng: np.random.Generator, example: Example) -> Example:
        """A shoot that has grown into the edge of the view."""
        layer = self._seedlings(rng)
        photo, marks = random_view(rng, [layer.photo, layer.marks], _zoom(rng))
        towards_edge = rng.permutation([pick(rng, [-1, 1]) * rng.uniform(0.45, 0.55), rng.uniform(-0.5, 0.5)])
        shift = np.column_stack([np.eye(2), len(photo) * towards_edge])
        photo, marks = (cv2.warpAffine(image, shift, size_of(image)) for image in (photo, marks))
        if cv2.mean(marks)[0] > 255 * NEAR_LEAF_SHARE * 0.7:
            return example
        return overlay(rng, example, cv2.convertScaleAbs(photo, alpha=rng.uniform(0.3, 1)), marks)

    def _perhaps_with_stock(self, rng: np.random.Generator, behind: Example) -> Example:
        return stack(rng, behind, self._vine_stocks(rng), _zoom(rng)) if rng.random() < 0.45 else behind

    def _outdoors(self, rng: np.random.Generator) -> Example:
        if rng.random() < 0.4:
            return self.leafless.background(rng)
        shelves = [self.leafless.alleys, self.leafless.alleys, self._tree_lines, self._tree_lines, self._shadows]
        return _view_of(rng, pick(rng, shelves)(rng))

    def _leaf_shadows(self, rng: np.random.Generator) -> Array:
        ground = pick(rng, [self._soils, self._soils, self._clods, self.leafless.alleys])(rng)
        crowns = pick(rng, [self._close_ups, self._sprays, self._leafy, self._canopies])
        return backgrounds.under_leaf_shadows(rng, ground, crowns(rng).cover)

    def _before_foliage(self, rng: np.random.Generator, layer: Layer, zoom: float) -> Example:
        """The very foliage that is the tree when it stands alone is a distant row behind large leaves."""
        if rng.random() < 0.75:
            scene = stack(rng, self._perhaps_with_stock(rng, self._distant_foliage(rng)), layer, zoom)
            if cv2.mean(scene.leaf)[0] > 255 * NEAR_LEAF_SHARE:
                return scene
        return stack(rng, self._outdoors(rng), layer, zoom)

    def _distant_foliage(self, rng: np.random.Generator) -> Example:
        if rng.random() < 0.6:
            return _view_of(rng, self._next_rows(rng))
        photos = pick(rng, [self._materials.whole_trees, self._materials.vine_rows])
        scene = _view_of(rng, pick(rng, photos).photo)
        return Example(recolour(rng, scene.photo, 0.6), scene.leaf)


def _simulated_orchard(rng: np.random.Generator) -> Example:
    seed = int(rng.integers(1000, 2**31))  # tests and the demo use the seeds below 1000
    canvas = render_orchard((640, 480), seed, vary(rng, palette.LEAF), vary(rng, palette.RIPE_FRUIT))
    return Example(canvas.photo(), 255 * (canvas.surface == Surface.LEAF).astype(np.uint8))
