"""One training loop for every network: progress, checkpoints, resuming, validation and early stopping."""

import copy
import math
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from leafstation.support.atomic import replacing
from leafstation.vision.segmenter import ModelInput
from leafstation_models.training.batches import Batch, batches, with_mirrored_repeats
from leafstation_models.training.examples import ExampleSource

CHECKPOINT_EVERY_S = 60
READ_LOSS_EVERY_STEPS = 5
"""Reading it waits for the GPU."""
WARM_UP_SHARE = 0.02
UNAVERAGED_SHARE = 0.3
COARSE_LOSS_WEIGHT = 0.3
EXTRA_FRUIT_WEIGHT = 2
EXTRA_EDGE_WEIGHT = 6
"""Edges and small sky gaps are few pixels, and they are what the switches are for."""
SURELY_NO_LEAF = 0.1
MAX_GRADIENT_NORM = 2.0

Objective = Callable[[Any, Batch], Tensor]
"""A network's loss on a batch."""


@dataclass(frozen=True)
class Schedule:
    steps: int
    minutes: float = math.inf
    """Training ends at whichever limit comes first, and the learning rate anneals towards that one."""
    batch_size: int = 16
    optimiser: str = "adam"
    learning_rate: float = 1e-3
    trunk_rate_share: float = 1
    """Below 1, a pretrained trunk keeps more of what it knows about plants that training never shows it."""
    weight_decay: float = 1e-4
    validate_every_steps: int = 50
    patience: int | None = None
    """Stop after this many validations without a new best."""
    averaged: bool = False
    """Hold the learning rate, and end with the mean of the later steps' weights, which suits new photos better."""
    seed: int = 0
    echo: bool = False
    """Show each batch a second time, mirrored, for a GPU that learns faster than scenes can be drawn."""


@dataclass
class Progress:
    step: int = 0
    seconds: float = 0
    share_done: float = 0
    loss: float = math.nan
    best_score: float = -math.inf
    validations_since_best: int = 0


def best_device() -> torch.device:
    return torch.accelerator.current_accelerator(check_available=True) or torch.device("cpu")


def mask_loss(network: nn.Module, batch: Batch, extra_green_weight: float = 0) -> Tensor:
    """Cross-entropy of the network's logits, and of any coarser ones that follow them.

    `extra_green_weight` is for what is green but surely no leaf, such as grass and the trees behind.
    """
    sharp_edges = (batch.leaf - functional.avg_pool2d(batch.leaf, 5, 1, 2, count_include_pad=False)).abs()
    weights = 1 + EXTRA_FRUIT_WEIGHT * batch.fruit + EXTRA_EDGE_WEIGHT * sharp_edges
    weights += extra_green_weight * batch.green * (batch.leaf < SURELY_NO_LEAF)
    losses = []
    for logits in network(batch.photos):
        stride = batch.leaf.shape[2] // logits.shape[2]
        leaf = functional.avg_pool2d(batch.leaf, stride)
        weight = functional.avg_pool2d(weights, stride)
        losses.append(functional.binary_cross_entropy_with_logits(logits.float(), leaf, weight))
    return losses[0] + COARSE_LOSS_WEIGHT * sum(losses[1:])


def _optimiser(network: nn.Module, schedule: Schedule) -> torch.optim.Optimizer:
    trained = {name: weight for name, weight in network.named_parameters() if weight.requires_grad}
    trunk = [weight for name, weight in trained.items() if name.startswith("trunk.")]
    others = [weight for name, weight in trained.items() if not name.startswith("trunk.")]
    groups: list[dict[str, Any]] = [
        {"params": trunk, "share": schedule.trunk_rate_share},
        {"params": others, "share": 1},
    ]
    if schedule.optimiser == "sgdm":
        return torch.optim.SGD(groups, schedule.learning_rate, momentum=0.9, weight_decay=schedule.weight_decay)
    if schedule.optimiser == "rmsprop":
        return torch.optim.RMSprop(groups, schedule.learning_rate, alpha=0.9, weight_decay=schedule.weight_decay)
    return torch.optim.AdamW(groups, schedule.learning_rate, weight_decay=schedule.weight_decay, fused=True)


class Trainer:
    """A network in training, with all the state that a checkpoint holds. On a GPU it works in half precision."""

    def __init__(self, network: nn.Module, schedule: Schedule, objective: Objective, device: torch.device) -> None:
        self.network = network.to(device, memory_format=torch.channels_last)  # type: ignore[call-overload]
        self.progress = Progress()
        self._schedule = schedule
        self._objective = objective
        self._optimiser = _optimiser(network, schedule)
        self._weights = list(network.parameters())
        self._on_gpu = device.type == "cuda"
        self._scaler = torch.GradScaler(init_scale=1024, enabled=self._on_gpu)
        self._best: dict[str, Any] | None = None
        """The weights to end with, if not the last: those that scored best, or the mean."""
        self._enter_training_mode()

    @property
    def finished(self) -> bool:
        out_of_patience = self.progress.validations_since_best >= (self._schedule.patience or math.inf)
        return self.progress.share_done >= 1 or out_of_patience

    def step(self, batch: Batch) -> Tensor:
        share_done = self.progress.share_done
        warm_up = min(1, 0.05 + share_done / WARM_UP_SHARE)
        annealing = 1 if self._schedule.averaged else math.cos(share_done * math.pi / 2) ** 2
        rate = self._schedule.learning_rate * warm_up * annealing
        for group in self._optimiser.param_groups:
            group["lr"] = rate * group["share"]
        with torch.autocast("cuda", torch.float16, enabled=self._on_gpu):
            loss = self._objective(self.network, batch)
        self._optimiser.zero_grad()
        self._scaler.scale(loss).backward()  # type: ignore[no-untyped-call]
        self._scaler.unscale_(self._optimiser)
        nn.utils.clip_grad_norm_(self._weights, MAX_GRADIENT_NORM)
        self._scaler.step(self._optimiser)
        self._scaler.update()
        return loss.detach()

    def count_step(self, loss: Tensor, seconds: float) -> None:
        progress = self.progress
        progress.step += 1
        steps_averaged = progress.step - int(UNAVERAGED_SHARE * self._schedule.steps)
        if self._schedule.averaged and steps_averaged > 0:
            self._add_to_mean(steps_averaged)
        progress.seconds = seconds
        progress.share_done = max(progress.step / self._schedule.steps, seconds / 60 / self._schedule.minutes)
        if progress.step == 1:
            progress.loss = loss.item()
        elif progress.step % READ_LOSS_EVERY_STEPS == 0:
            progress.loss = 0.85 * progress.loss + 0.15 * loss.item()

    def validate(self, score_network: Callable[[], float]) -> None:
        self.network.eval()
        score = score_network()
        self._enter_training_mode()
        self.progress.validations_since_best += 1
        if score > self.progress.best_score:
            self._best = copy.deepcopy(self.network.state_dict())
            self.progress.best_score = score
            self.progress.validations_since_best = 0

    def keep_best(self) -> None:
        if self._best:
            self.network.load_state_dict(self._best)
        self.network.cpu().eval()

    def save(self, checkpoint: Path) -> None:
        state = {
            "network": self.network.state_dict(),
            "optimiser": self._optimiser.state_dict(),
            "best": self._best,
            "progress": vars(self.progress),
        }
        with replacing(checkpoint) as file:
            torch.save(state, file)

    def restore(self, checkpoint: Path) -> None:
        saved = torch.load(checkpoint, self._weights[0].device)
        self.network.load_state_dict(saved["network"])
        self._optimiser.load_state_dict(saved["optimiser"])
        self._best = saved["best"]
        self.progress = Progress(**saved["progress"])

    def _add_to_mean(self, count: int) -> None:
        state = self.network.state_dict()
        self._best = self._best or copy.deepcopy(state)
        for name, values in state.items():
            if values.is_floating_point():
                self._best[name].lerp_(values, 1 / count)

    def _enter_training_mode(self) -> None:
        """Frozen normalisation layers keep their statistics as well as their weights."""
        self.network.train()
        for layer in self.network.modules():
            if isinstance(layer, nn.BatchNorm2d) and not layer.weight.requires_grad:
                layer.eval()


def train(
    network: nn.Module,
    model_input: ModelInput,
    source: ExampleSource,
    schedule: Schedule,
    checkpoint: Path | None = None,
    validate: Callable[[], float] | None = None,
    report: Callable[[Progress], None] = lambda progress: None,
    objective: Objective = mask_loss,
) -> Progress:
    """Train in place, going on from `checkpoint` if it exists. With `validate`, the best weights are kept."""
    device = best_device()
    trainer = Trainer(network, schedule, objective, device)
    if checkpoint and checkpoint.exists():
        trainer.restore(checkpoint)
    elif validate:
        trainer.validate(validate)
    progress = trainer.progress
    started = time.monotonic() - progress.seconds
    saved_at_s = progress.seconds
    steps_left = range(progress.step, schedule.steps)
    upcoming = batches(source, model_input, schedule.batch_size, schedule.seed, steps_left, device)
    if schedule.echo:
        upcoming = with_mirrored_repeats(upcoming)
    while steps_left and not trainer.finished:
        loss = trainer.step(next(upcoming))
        trainer.count_step(loss, time.monotonic() - started)
        if validate and (progress.step % schedule.validate_every_steps == 0 or progress.share_done >= 1):
            trainer.validate(validate)
        if checkpoint and (trainer.finished or progress.seconds - saved_at_s > CHECKPOINT_EVERY_S):
            trainer.save(checkpoint)
            saved_at_s = progress.seconds
        report(progress)
    trainer.keep_best()
    return progress
