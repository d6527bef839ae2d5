"""Even out the channels of the trunk's most uneven map, without changing what the network computes.

int8 gives all channels of a map one step. At stride 16 the pretrained trunk has channels forty times louder than
others, so rounding would wipe the quiet ones out.
"""

from collections.abc import Iterable

import torch
from torch import Tensor, nn

from leafstation.support.arrays import Array
from leafstation_models.networks.leaf_segnet import LeafSegNet

EVENING_POWER = 0.6
"""At 1 all channels would end the stage equally loud, but the loud ones would be too quiet earlier in it."""


def _channel_peaks(network: LeafSegNet, tensors: Iterable[Array]) -> Tensor:
    """Each channel's largest size at stride 16."""
    peaks = []
    for tensor in tensors:
        features, _, _ = network.encode_finest(torch.from_numpy(tensor))
        features = network.trunk[1](network.trunk[0](features))
        peaks.append(features.abs().amax(dim=(0, 2, 3)))
    return torch.stack(peaks).amax(dim=0)


def _first_convolution(layer: nn.Module) -> nn.Conv2d:
    return next(part for part in layer.modules() if isinstance(part, nn.Conv2d))


@torch.no_grad()
def balance_channels(network: LeafSegNet, tensors: Iterable[Array]) -> None:
    """`tensors` are some prepared photos."""
    loudness = _channel_peaks(network.eval(), tensors)
    divisors = (loudness / loudness.median()) ** EVENING_POWER
    blocks = list(network.trunk[1].children())
    for block in blocks:
        block.get_parameter("pw_proj.bn.weight").div_(divisors)
        block.get_parameter("pw_proj.bn.bias").div_(divisors)
    for reader in [*blocks[1:], network.trunk[2], network.get_submodule("skip_stages.0.lateral")]:
        convolution = _first_convolution(reader)
        is_depthwise = convolution.groups > 1
        convolution.weight.mul_(divisors.view(-1, 1, 1, 1) if is_depthwise else divisors.view(1, -1, 1, 1))
