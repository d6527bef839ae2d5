"""Give a LeafSegNet the trunk of a MobileNet, and teach the layers around it to fit."""

from collections.abc import Callable

import torch
from torch import Tensor
from torch.nn import functional

from leafstation_models.networks.leaf_segnet import LeafSegNet
from leafstation_models.networks.mobilenet import MobileNet, imagenet_mobilenet
from leafstation_models.networks.strided_leaf_net import StridedLeafNet
from leafstation_models.networks.trained import LEAF_SEGNET, LEAF_SEGNET_INPUT, Trained, shipped_weights_path
from leafstation_models.training.batches import Batch
from leafstation_models.training.examples import ExampleSource
from leafstation_models.training.loop import Progress, Schedule, best_device, mask_loss, train

MIGRATION = Schedule(100, batch_size=4, learning_rate=3e-3)
"""For each of its two parts."""


def _transplant(
    model: Trained, donor: MobileNet, source: ExampleSource, schedule: Schedule, report: Callable[[Progress], None]
) -> None:
    """Copy the donor's trunk, and teach the pooling stages to give it what the donor's strided layers gave."""
    model.network.get_submodule("trunk").load_state_dict(donor.blocks[1:].state_dict())
    donor.eval().to(best_device())

    def imitation_loss(student: LeafSegNet, batch: Batch) -> Tensor:
        with torch.no_grad():
            wanted = donor.trunk_input(batch.photos).float()
        features, _, _ = student.encode_finest(batch.photos)
        return functional.mse_loss(features.float(), wanted)

    train(model.network, model.input, source, schedule, report=report, objective=imitation_loss)


def leaf_segnet_from_imagenet(source: ExampleSource, schedule: Schedule, report: Callable[[Progress], None]) -> Trained:
    """A network whose encoder knows ImageNet, and whose decoder knows nothing yet."""
    donor = imagenet_mobilenet()
    torch.manual_seed(0)
    model = Trained(LEAF_SEGNET, LeafSegNet(), LEAF_SEGNET_INPUT)
    _transplant(model, donor, source, schedule, report)
    return model


def migrate(old: StridedLeafNet, source: ExampleSource, report: Callable[[Progress], None]) -> Trained:
    """Keep the old network's trunk and scene context. The shipped model's other layers learn to give the old masks."""
    model = Trained.load(shipped_weights_path())
    network = model.network
    assert isinstance(network, LeafSegNet)
    network.scene_context.load_state_dict(old.scene_context.state_dict())
    _transplant(model, old.encoder, source, MIGRATION, report)
    old.eval().to(best_device())

    def old_masks_loss(student: LeafSegNet, batch: Batch) -> Tensor:
        with torch.no_grad():
            leaf = functional.interpolate(old(batch.photos)[0].float().sigmoid(), scale_factor=2.0, mode="bilinear")
        return mask_loss(student, batch._replace(leaf=leaf))

    for layer in (network.first_pool, network.second_pool, network.to_trunk, network.trunk, network.scene_context):
        layer.requires_grad_(False)
    train(network, model.input, source, MIGRATION, report=report, objective=old_masks_loss)
    network.requires_grad_(True)
    return model
