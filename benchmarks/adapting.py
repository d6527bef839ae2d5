"""Adapt on every second photo of a mask set, without its masks, and score the others.

python benchmarks/adapting.py MASK_SET [OPTIONS FOR leafstation-model adapt]
"""

import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from leafstation.vision.segmenter import OnnxSegmenter
from leafstation_models.data.datasets import labelled_photos
from leafstation_models.scoring.evaluation import score_masks


def main(folder: Path, options: list[str]) -> None:
    items = labelled_photos(folder)
    with tempfile.TemporaryDirectory() as work:
        for item in items[::2]:
            shutil.copy(item.photo_path, work)
        model = Path(work, "out", "adapted.onnx")
        started = time.monotonic()
        command = Path(sys.executable).with_name("leafstation-model")
        subprocess.run([command, "adapt", work, "--out", model, *options], check=True, capture_output=True)
        minutes = (time.monotonic() - started) / 60
        before, after = (
            score_masks(OnnxSegmenter(path), (item.load() for item in items[1::2])).f1 for path in (None, model)
        )
    print(f"{folder.name}: F1 {before:.1f} shipped, {after:.1f} adapted, in {minutes:.1f} minutes")


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2:])
