"""Draw batches of crops, in parallel where a GPU would otherwise wait for them."""

import multiprocessing
import os
from collections import deque
from collections.abc import Iterator
from typing import NamedTuple

import cv2
import numpy as np
import torch
from torch import Tensor
from torch.utils.data import DataLoader, Dataset

from leafstation.vision.segmenter import ModelInput
from leafstation_models.training.examples import ExampleSource

MAX_WORKERS = 15
ECHO_DELAY_BATCHES = 50


class Batch(NamedTuple):
    photos: Tensor
    """Normalised RGB."""
    leaf: Tensor
    """From 0 to 1."""
    fruit: Tensor
    green: Tensor
    """1 where green is a pixel's strongest colour."""


class _Crops(Dataset[Tensor]):
    """The crops of each step as bytes: blue, green, red, leaf and fruit."""

    def __init__(self, source: ExampleSource, model_input: ModelInput, batch_size: int, seed: int) -> None:
        self._source = source
        self._model_input = model_input
        self._batch_size = batch_size
        self._seed = seed

    def __getitem__(self, step: int) -> Tensor:
        rng = np.random.default_rng([self._seed, step])
        crops = []
        for _ in range(self._batch_size):
            example = self._source(rng)
            fruit = np.zeros_like(example.leaf) if example.fruit is None else example.fruit
            crops.append([*cv2.split(self._model_input.corrected(example.photo)), example.leaf, fruit])
        return torch.from_numpy(np.array(crops))


def _workers(device: torch.device) -> int:
    """Sources are closures, which only a forked process can inherit."""
    if device.type != "cuda" or "fork" not in multiprocessing.get_all_start_methods():
        return 0
    return min(MAX_WORKERS, (os.cpu_count() or 1) - 1)


def batches(
    source: ExampleSource, model_input: ModelInput, batch_size: int, seed: int, steps: range, device: torch.device
) -> Iterator[Batch]:
    cv2.setNumThreads(1)
    workers = _workers(device)
    loader = DataLoader(
        _Crops(source, model_input, batch_size, seed),
        batch_size=None,
        sampler=steps,
        num_workers=workers,
        multiprocessing_context="fork" if workers else None,
        pin_memory=workers > 0,
    )
    mean = torch.tensor(model_input.mean_rgb, device=device)[:, None, None]
    spread = torch.tensor(model_input.std_rgb, device=device)[:, None, None]
    for crops in loader:
        bgr, leaf, fruit = crops.to(device, non_blocking=True).split([3, 1, 1], dim=1)
        photos = (bgr.flip(1).float() - mean) / spread
        blue, green, red = bgr.split(1, dim=1)
        is_green = (green > blue) & (green > red)
        yield Batch(photos.contiguous(memory_format=torch.channels_last), leaf / 255, fruit / 255, is_green.float())


def with_mirrored_repeats(fresh: Iterator[Batch]) -> Iterator[Batch]:
    """Each batch, and some time later its mirror image."""
    waiting: deque[Batch] = deque()
    for batch in fresh:
        yield batch
        waiting.append(batch)
        if len(waiting) > ECHO_DELAY_BATCHES:
            yield Batch(*(part.flip(3) for part in waiting.popleft()))
