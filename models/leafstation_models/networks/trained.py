"""A network with all that is needed to use it, kept in one safetensors file."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import save_file
from torch import nn

from leafstation.support.arrays import Array
from leafstation.support.errors import InputError
from leafstation.vision.segmenter import ModelInput, shipped_model_path
from leafstation_models.networks.leaf_segnet import LeafSegNet
from leafstation_models.networks.strided_leaf_net import StridedLeafNet
from leafstation_models.paper.segnet import PaperSegNet
from leafstation_models.paper.svm import ColourSvm

LEAF_SEGNET = "leaf-segnet-2"
LEAF_SEGNET_INPUT = ModelInput(side_px=416, white_balance=True, lift_shadows=True)


def shipped_weights_path() -> Path:
    return shipped_model_path().with_suffix(".safetensors")


def _build(architecture: str) -> nn.Module:
    if architecture.startswith("paper-segnet-"):
        return PaperSegNet(int(architecture[-1]))
    return {LEAF_SEGNET: LeafSegNet, "leaf-segnet": StridedLeafNet, "svm": ColourSvm}[architecture]()


@dataclass
class Trained:
    """A float network, which can be trained further, saved, or used as a segmenter."""

    name: str
    """The architecture: leaf-segnet-2, the older leaf-segnet, paper-segnet-<depth> or svm."""
    network: nn.Module
    input: ModelInput
    threshold: float = 0.5

    def leaf_probability(self, pixels: Array) -> Array:
        batch = torch.from_numpy(self.input.tensor(pixels)).to(next(self.network.parameters()).device)
        with torch.inference_mode():
            return np.asarray(torch.sigmoid(self.network.eval()(batch)[0])[0, 0].cpu())

    def save(self, path: Path) -> None:
        """Kernels are halved in size, which is far finer than the int8 they end in."""
        tensors = {
            name: (value.half() if value.ndim == 4 else value).contiguous()
            for name, value in self.network.state_dict().items()
        }
        save_file(
            tensors, path, {**self.input.to_metadata(), "architecture": self.name, "threshold": str(self.threshold)}
        )

    @classmethod
    def load(cls, path: Path) -> "Trained":
        try:
            with safe_open(path, "pt") as file:
                metadata, names = file.metadata(), file.keys()
                network = _build(metadata["architecture"])
                network.load_state_dict({name: file.get_tensor(name) for name in names})
            return cls(
                metadata["architecture"],
                network.eval(),
                ModelInput.from_metadata(metadata),
                float(metadata["threshold"]),
            )
        except (OSError, SafetensorError, KeyError, TypeError, ValueError, RuntimeError):
            raise InputError(
                f"{path}: not leaf-model weights; give the .safetensors file that training wrote"
            ) from None
