"""How often training draws on each kind of real photo and synthetic scene."""

from collections.abc import Sequence

import numpy as np

from leafstation.support.arrays import pick
from leafstation_models.synthesis.scenes import Scenes
from leafstation_models.teaching.corpus import LEAFLESS_FOLDERS, Corpus
from leafstation_models.training.augment import blind, crop, framed, rephotograph
from leafstation_models.training.examples import Example, ExampleSource

Shares = list[tuple[float, ExampleSource]]
"""Sources, each with its relative share of the crops."""

FRUIT_CHANCE = 0.3
OBSTRUCTION_CHANCE = 0.12
STRAY_LEAVES_CHANCE = 0.1
FRAME_CHANCE = 0.02
BLIND_CHANCE = 0.015


def synthetic_shares(scenes: Scenes) -> Shares:
    return [
        (9, scenes.drawn_leaves),
        (10, scenes.close_up),
        (7, scenes.canopy),
        (5, scenes.before_alley),
        (3, scenes.thicket),
        (2, scenes.seedling),
        (4, scenes.shrub),
        (4.5, scenes.shaded_ground),
        (11, scenes.whole_tree),
        (4, scenes.tree_among_others),
        (2.5, scenes.glaring_crown),
        (4, scenes.blossom),
        (1.5, scenes.empty_field),
        (6, scenes.leafless.draw),
        (1, scenes.simulated_orchard),
    ]


def hard_shares(scenes: Scenes) -> Shares:
    """Shadows that look like leaves, leaves that look like dry grass or stones, and foliage just behind a crown."""
    return [
        (5, scenes.shaded_ground),
        (4, scenes.wiry_shrub),
        (5, scenes.glaring_crown),
        (3, scenes.blossom),
        (4, scenes.tree_in_full_bloom),
        (30, scenes.tree_before_bushes),
        (8, scenes.row_before_row),
    ]


def _crops_of(examples: Sequence[Example], zoom_range: tuple[float, float]) -> ExampleSource:
    return lambda rng: crop(rng, pick(rng, examples), zoom_range)


def real_shares(corpus: Corpus) -> Shares:
    return [
        (9, _crops_of(corpus.from_folders("agrocam"), (1.0, 3.4))),
        (9, _crops_of(corpus.from_folders("commons-broadleaf", "campus", "inat"), (0.6, 1.6))),
        (3, _crops_of(corpus.of_view("whole_tree"), (0.8, 1.3))),
        (3, _crops_of(corpus.from_folders("commons-fruit", "flickr-rose"), (0.45, 1.2))),
        (6, _crops_of(corpus.from_folders("lathort-cherry"), (0.5, 1.3))),
        (8, _crops_of(corpus.from_folders("lathort-apple"), (0.45, 1.8))),
        (3.5, _crops_of(corpus.from_folders("lathort-pear"), (0.45, 1.8))),
        (1.5, _crops_of(corpus.from_folders("neg-lathort"), (0.7, 1.6))),
        (4, _crops_of(corpus.from_folders(*LEAFLESS_FOLDERS), (0.7, 1.8))),
    ]


def training_mix(scenes: Scenes, shares: Shares) -> ExampleSource:
    weights, sources = zip(*shares, strict=True)
    chances = np.array(weights) / sum(weights)

    def draw(rng: np.random.Generator) -> Example:
        example: Example = sources[rng.choice(len(sources), p=chances)](rng)
        if rng.random() < BLIND_CHANCE:
            return blind(rng, example)
        if rng.random() < FRUIT_CHANCE and example.leaf.any():
            example = scenes.with_fruit(rng, example)
        if rng.random() < STRAY_LEAVES_CHANCE and example.leaf.any():
            example = scenes.with_stray_leaves(rng, example)
        if rng.random() < OBSTRUCTION_CHANCE:
            example = scenes.leafless.obstruct(rng, example)
        example = rephotograph(rng, example)
        return framed(rng, example) if rng.random() < FRAME_CHANCE else example

    return draw
