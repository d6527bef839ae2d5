"""How the shipped model is made, from the training photos to float weights."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

from leafstation.support.arrays import Array
from leafstation_models.networks.leaf_segnet import LeafSegNet
from leafstation_models.networks.trained import Trained
from leafstation_models.synthesis.scenes import Scenes
from leafstation_models.teaching.corpus import Corpus
from leafstation_models.teaching.curriculum import Shares, hard_shares, real_shares, synthetic_shares, training_mix
from leafstation_models.teaching.labels import labelled_corpus
from leafstation_models.training.balancing import balance_channels
from leafstation_models.training.jobs import for_fine_tuning
from leafstation_models.training.loop import Objective, Progress, Schedule, mask_loss, train
from leafstation_models.training.rounding import rounded_weights
from leafstation_models.training.transplant import leaf_segnet_from_imagenet

IMITATION = Schedule(1200, batch_size=16, learning_rate=1e-2, echo=True)
FIRST_ROUND = Schedule(
    9400, batch_size=64, learning_rate=2.5e-3, trunk_rate_share=0.16, weight_decay=0.03, echo=True, seed=1
)
SECOND_ROUND = replace(FIRST_ROUND, steps=13000, learning_rate=1.5e-3, trunk_rate_share=0.12, seed=2)
LAST_ROUND = Schedule(
    1800, batch_size=16, learning_rate=5e-4, trunk_rate_share=0.3, weight_decay=0.01, averaged=True, seed=3
)
"""A fine-tuning, with more of the scenes that are hardest to tell from a crown, and more real photos to offset them."""
LAST_ROUND_LOSS = partial(mask_loss, extra_green_weight=1)
CALIBRATION_PHOTOS = 32
THRESHOLD = 0.45


def calibration_photos(corpus: Corpus) -> list[Array]:
    """Photos of every kind, to set the int8 ranges by."""
    examples = corpus.from_folders("agrocam", "campus", "commons", "neg") + corpus.from_folders("lathort")[::4]
    return [example.photo for example in examples[:: max(1, len(examples) // CALIBRATION_PHOTOS)]]


def retrain(
    root: Path, work: Path, effort: float, say: Callable[[str], None], report: Callable[[Progress], None]
) -> tuple[Trained, list[Array]]:
    """The float model, and its calibration photos. All that is done is kept in `work`, and resumed.

    `effort` scales the number of steps; the shipped weights had 1.
    """

    def scaled(schedule: Schedule) -> Schedule:
        return replace(schedule, steps=max(1, round(effort * schedule.steps)))

    corpus = labelled_corpus(root, work, say)
    scenes = Scenes(corpus.materials())
    shares = synthetic_shares(scenes) + real_shares(corpus)
    start = work / "start.safetensors"
    if not start.exists():
        say("Fitting the pooling stages to the ImageNet trunk")
        leaf_segnet_from_imagenet(training_mix(scenes, shares), scaled(IMITATION), report).save(start)
    model = Trained.load(start)
    assert isinstance(model.network, LeafSegNet)

    def run_round(number: int, schedule: Schedule, shares: Shares, objective: Objective = mask_loss) -> None:
        say(f"Round {number} of 3")
        checkpoint = work / f"round-{number}.checkpoint"
        source = training_mix(scenes, shares)
        train(model.network, model.input, source, scaled(schedule), checkpoint, report=report, objective=objective)

    run_round(1, FIRST_ROUND, shares)
    with rounded_weights(model.network):
        run_round(2, SECOND_ROUND, shares)
    photos = calibration_photos(corpus)
    balance_channels(model.network, map(model.input.tensor, photos))
    for_fine_tuning(model)
    with rounded_weights(model.network):
        run_round(3, LAST_ROUND, shares + hard_shares(scenes) + real_shares(corpus), LAST_ROUND_LOSS)
    model.threshold = THRESHOLD
    return model, photos
