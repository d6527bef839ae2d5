"""Training on a user's photos: fine-tuning, adapting, and the paper's SegNet."""

import hashlib
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import torch
from torch import nn

from leafstation.records.frames import Photo
from leafstation.support.arrays import Array, pick, size_of
from leafstation.support.geometry import resize
from leafstation.vision.segmenter import ModelInput, find_leaves
from leafstation_models.networks.leaf_segnet import LeafSegNet
from leafstation_models.networks.trained import Trained
from leafstation_models.paper.segnet import PaperSegNet
from leafstation_models.scoring.evaluation import score_masks
from leafstation_models.synthesis.backgrounds import drawn_soil, leafless_patches
from leafstation_models.synthesis.scenes import LeaflessScenes
from leafstation_models.teaching.teacher import Teacher
from leafstation_models.training.augment import blind, crop, rephotograph
from leafstation_models.training.examples import Example, ExampleSource
from leafstation_models.training.loop import Progress, Schedule, train

LEAFLESS_SHARE = 0.12
"""A station's photos all have leaves. Without these the model would forget that some scenes have none."""
BLIND_SHARE = 0.02
COLOUR_STRENGTH = 0.45
TEACHER_SHARE = 0.5


def fresh_paper_segnet(depth: int, clahe: bool, seed: int) -> Trained:
    torch.manual_seed(seed)
    return Trained(f"paper-segnet-{depth}", PaperSegNet(depth), ModelInput(keep_aspect=False, clahe=clahe))


def for_fine_tuning(model: Trained) -> Trained:
    """The pooling stages see edges and colours, which need no teaching, and they are the dearest to train."""
    if isinstance(model.network, LeafSegNet):
        model.network.first_pool.requires_grad_(False)
        model.network.second_pool.requires_grad_(False)
    for layer in model.network.modules():
        if isinstance(layer, nn.BatchNorm2d):  # a few photos of one tree give poor statistics
            layer.requires_grad_(False)
    return model


def own_photos_source(examples: Sequence[Example]) -> ExampleSource:
    rng = np.random.default_rng(0)
    leafless = LeaflessScenes(leafless_patches(rng, examples) or [drawn_soil(rng)])

    def draw(rng: np.random.Generator) -> Example:
        kind = rng.random()
        if kind < LEAFLESS_SHARE:
            return rephotograph(rng, leafless.draw(rng))
        example = crop(rng, pick(rng, examples), (0.85, 1.35))
        return blind(rng, example) if kind > 1 - BLIND_SHARE else rephotograph(rng, example, COLOUR_STRENGTH)

    return draw


def label_for_adapting(teacher: Teacher, student: Trained, pixels: Array) -> Example:
    """The teacher knows more kinds of scene and the student draws finer edges, so their mean beats either."""
    size = size_of(pixels)
    mirrored = np.ascontiguousarray(pixels[:, ::-1])
    own = resize(find_leaves(student, Photo.of(pixels)) + find_leaves(student, Photo.of(mirrored))[:, ::-1], size) / 2
    leaf = TEACHER_SHARE * resize(find_leaves(teacher, Photo.of(pixels)), size) + (1 - TEACHER_SHARE) * own
    return Example(pixels, (255 * np.clip(0.5 + 2 * (leaf - 0.5), 0, 1)).astype(np.uint8))


def f1_on(model: Trained, examples: Sequence[Example]) -> float:
    return score_masks(model, ((Photo.of(example.photo), example.leaf > 127) for example in examples)).f1


def run_job(
    model: Trained,
    source: ExampleSource,
    examples: Sequence[Example],
    held_out: Sequence[Example],
    schedule: Schedule,
    out: Path,
    report: Callable[[Progress], None],
) -> Progress:
    """The checkpoint is named after the job, so the same command resumes and a changed one starts afresh."""
    job = hashlib.sha1(repr((model.name, model.input, replace(schedule, steps=0, minutes=0))).encode())
    for example in examples:
        job.update(example.leaf.tobytes())
    for weight in model.network.parameters():
        job.update(weight.detach().numpy().tobytes())
    checkpoint = out.with_name(f"{out.stem}.{job.hexdigest()[:8]}.checkpoint")
    validate = partial(f1_on, model, held_out) if held_out else None
    return train(model.network, model.input, source, schedule, checkpoint, validate, report)


def remove_checkpoints(out: Path) -> None:
    for path in out.parent.glob("*.checkpoint"):
        if path.name.rsplit(".", 2)[0] == out.stem:
            path.unlink()
