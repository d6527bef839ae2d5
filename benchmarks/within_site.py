"""Train a method on two thirds of one site's photos, as the paper did, and score it on the other third.

python benchmarks/within_site.py MASK_SET --method svm|paper-segnet [OTHER OPTIONS FOR leafstation-model train]
"""

import shutil
import sys
import tempfile
from pathlib import Path

from leafstation.vision.segmenter import OnnxSegmenter
from leafstation_models.cli import main as toolkit
from leafstation_models.data.datasets import labelled_photos
from leafstation_models.scoring.evaluation import score_masks


def main(folder: Path, options: list[str]) -> None:
    items = labelled_photos(folder)
    set_aside = items[1::3]
    with tempfile.TemporaryDirectory() as work:
        Path(work, "masks").mkdir()
        for item in items:
            if item not in set_aside:
                shutil.copy(item.photo_path, work)
                shutil.copy(item.mask_path, Path(work, "masks"))
        model = Path(work, "out", "model.onnx")
        toolkit(["train", work, "--out", str(model), *options], standalone_mode=False)
        for name, path in (("trained here", model), ("shipped", None)):
            f1 = score_masks(OnnxSegmenter(path), (item.load() for item in set_aside)).f1
            print(f"{folder.name}, {len(set_aside)} photos set aside: {name}, F1 {f1:.1f}")


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2:])
