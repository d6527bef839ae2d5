"""What the shipped network's masks lose when its max-pool switches are scrambled, or replaced by their mean.

python benchmarks/switches.py PHOTOS_OF_WHOLE_TREES MASK_SET...
"""

import sys
from pathlib import Path
from unittest.mock import patch

import numpy as np
import torch

from leafstation.files.images import read_photo
from leafstation.records.frames import Photo
from leafstation.simulation.canvas import Surface
from leafstation.simulation.tree import render_orchard
from leafstation.support.arrays import size_of
from leafstation.vision.segmenter import find_leaves, leaf_mask
from leafstation_models.data.datasets import labelled_photos, photos_in
from leafstation_models.networks import pooling
from leafstation_models.networks.pooling import max_pool_switches
from leafstation_models.networks.trained import Trained, shipped_weights_path
from leafstation_models.scoring.evaluation import score_masks

DRAWN_TREES = 5
SWITCHES = {
    "true": max_pool_switches,
    "scrambled": lambda features: max_pool_switches(torch.rand_like(features)),
    "constant 0.25": lambda features: torch.full_like(features, 0.25),
}


def sky_percent(model: Trained, photos: list[Photo]) -> float:
    """Of the pixels called leaf, those that are plainly blue or white."""
    called_leaf = [photo.pixels[leaf_mask(find_leaves(model, photo), size_of(photo.pixels)) > 0] for photo in photos]
    blue, green, red = np.concatenate(called_leaf).astype(int).T
    is_blue = (blue > 150) & (blue > green + 10) & (blue > red + 30)
    is_white = np.minimum(blue, np.minimum(green, red)) > 235
    return 100 * float(np.mean(is_blue | is_white))


def main(whole_trees: Path, folders: list[Path]) -> None:
    torch.manual_seed(0)
    model = Trained.load(shipped_weights_path())
    trees = [render_orchard((480, 352), seed) for seed in range(DRAWN_TREES)]
    sets = {"drawn trees": [(Photo.of(tree.photo()), tree.surface == Surface.LEAF) for tree in trees]}
    photos = [read_photo(path) for path in photos_in(whole_trees)]
    for folder in folders:
        sets[folder.name] = [item.load() for item in labelled_photos(folder)]
    for name, switches in SWITCHES.items():
        with patch.object(pooling, "max_pool_switches", switches):
            scores = [f"{title} {score_masks(model, labelled).f1:.2f}" for title, labelled in sets.items()]
            scores.append(f"sky in the mask {sky_percent(model, photos):.2f} %")
        print(f"{name:<15}{', '.join(scores)}", flush=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]), [Path(argument) for argument in sys.argv[2:]])
