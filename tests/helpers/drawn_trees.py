"""A labelled set of photos for the toolkit's tests."""

import cv2
import numpy as np

from leafstation.simulation.canvas import Surface
from leafstation.simulation.tree import render_orchard


def write_drawn_trees(folder):
    """Five rendered trees with exact masks."""
    (folder / "masks").mkdir()
    for seed in range(5):
        canvas = render_orchard((320, 240), seed)
        cv2.imwrite(str(folder / f"{seed}.jpg"), canvas.photo())
        cv2.imwrite(str(folder / f"masks/{seed}.png"), 255 * (canvas.surface == Surface.LEAF).astype(np.uint8))
    return folder
