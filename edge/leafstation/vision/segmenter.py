"""Find the leaves in a photo with an ONNX model."""

import hashlib
from importlib.resources import files
from pathlib import Path
from typing import NamedTuple, Protocol

import cv2
import numpy as np

from leafstation.records.frames import Photo
from leafstation.support.arrays import Array, Size, size_of
from leafstation.support.errors import InputError
from leafstation.support.geometry import resize
from leafstation.support.memory import return_free_memory
from leafstation.vision.colours import sampled_colours
from leafstation.vision.shadows import with_lifted_shadows
from leafstation.vision.white_balance import without_warm_cast

SIDE_MULTIPLE_PX = 32
PROVIDERS = {
    "cpu": ["CPUExecutionProvider"],
    "cuda": ["CUDAExecutionProvider", "CPUExecutionProvider"],
    "tensorrt": ["TensorrtExecutionProvider", "CUDAExecutionProvider", "CPUExecutionProvider"],
}
DARK_LEVEL = 24
"""A photo whose brightest hundredth is below this byte value shows sensor noise, not a tree."""


class Segmenter(Protocol):
    name: str
    threshold: float

    def leaf_probability(self, pixels: Array) -> Array:
        """Float32, over the whole of a BGR photo, at whatever resolution suits the method."""


class ModelInput(NamedTuple):
    """How a model wants its photos. It travels in the ONNX file's metadata."""

    side_px: int = 480
    keep_aspect: bool = True
    """Whether the photo keeps its shape, with the area of a square of that side."""
    mean_rgb: tuple[float, ...] = (123.675, 116.28, 103.53)
    std_rgb: tuple[float, ...] = (58.395, 57.12, 57.375)
    clahe: bool = False
    """Equalise brightness first, as some of the paper's models do."""
    white_balance: bool = False
    """Take out a warm cast first."""
    lift_shadows: bool = False
    """Brighten a dark photo first."""

    def size_for(self, photo_size: Size) -> Size:
        stretch = float(np.clip(photo_size[0] / photo_size[1], 1 / 8, 8)) ** 0.5 if self.keep_aspect else 1
        width, height = (max(1, round(self.side_px * by / SIDE_MULTIPLE_PX)) for by in (stretch, 1 / stretch))
        return width * SIDE_MULTIPLE_PX, height * SIDE_MULTIPLE_PX

    def corrected(self, pixels: Array) -> Array:
        """The photo with the colour and brightness that the model was trained on."""
        if self.white_balance:
            pixels = without_warm_cast(pixels)
        if self.lift_shadows:
            pixels = with_lifted_shadows(pixels)
        if self.clahe:
            hsv = cv2.cvtColor(pixels, cv2.COLOR_BGR2HSV)
            hsv[..., 2] = cv2.createCLAHE(2.0, (8, 8)).apply(hsv[..., 2])
            pixels = cv2.cvtColor(hsv, cv2.COLOR_HSV2BGR)
        return pixels

    def normalise(self, pixels: Array) -> Array:
        """BGR bytes to a float RGB array, channels first."""
        planes = np.array(cv2.split(pixels)[::-1], np.float32)
        planes -= np.array(self.mean_rgb, np.float32)[:, None, None]
        planes *= 1 / np.array(self.std_rgb, np.float32)[:, None, None]
        return planes

    def tensor(self, pixels: Array) -> Array:
        # The plain linear filter rounds differently on ARM, which would show at the edges of the mask.
        pixels = resize(pixels, self.size_for(size_of(pixels)), cv2.INTER_LINEAR_EXACT)
        return self.normalise(self.corrected(pixels))[None]

    def to_metadata(self) -> dict[str, str]:
        return {
            "input_side_px": str(self.side_px),
            "keep_aspect": str(int(self.keep_aspect)),
            "mean_rgb": ",".join(map(str, self.mean_rgb)),
            "std_rgb": ",".join(map(str, self.std_rgb)),
            "clahe": str(int(self.clahe)),
            "white_balance": str(int(self.white_balance)),
            "lift_shadows": str(int(self.lift_shadows)),
        }

    @classmethod
    def from_metadata(cls, metadata: dict[str, str]) -> "ModelInput":
        mean, std = (tuple(map(float, metadata[key].split(","))) for key in ("mean_rgb", "std_rgb"))
        return cls(
            side_px=int(metadata["input_side_px"]),
            keep_aspect=metadata["keep_aspect"] == "1",
            mean_rgb=mean,
            std_rgb=std,
            clahe=metadata.get("clahe") == "1",
            white_balance=metadata.get("white_balance") == "1",
            lift_shadows=metadata.get("lift_shadows") == "1",
        )


def shipped_model_path() -> Path:
    return Path(str(files("leafstation_models") / "weights" / "leaf_segnet.onnx"))


class OnnxSegmenter:
    def __init__(self, path: Path | None = None, threads: int = 1, provider: str = "cpu", frugal: bool = False) -> None:
        """`frugal` frees the working memory after each photo, which is slower."""
        import onnxruntime  # Here, since many a process needs this module and no model.

        if PROVIDERS[provider][0] not in onnxruntime.get_available_providers():
            raise InputError(
                f"model.provider: this onnxruntime has no {provider}; install its GPU build, or choose cpu"
            )
        self._is_frugal = frugal
        path = path or shipped_model_path()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = threads
        options.enable_cpu_mem_arena = not frugal
        options.enable_mem_pattern = False  # it would hold 18 MiB more, and saves no time
        # In the file's own order each pool's switches are found at once, so its large float map need not be kept.
        options.execution_order = onnxruntime.ExecutionOrder.PRIORITY_BASED
        options.log_severity_level = 4
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        if not path.is_file():
            raise InputError(f"{path}: no such model file; check the path")
        try:
            self._session = onnxruntime.InferenceSession(path, options, PROVIDERS[provider])
            metadata = self._session.get_modelmeta().custom_metadata_map
            self.input = ModelInput.from_metadata(metadata)
            self.threshold = float(metadata["threshold"])
        except Exception:  # onnxruntime's errors share no base class
            raise InputError(f"{path}: not a leaf model; make one with 'leafstation-model export'") from None
        self.name = f"{path.stem}-{hashlib.sha256(path.read_bytes()).hexdigest()[:8]}"

    def leaf_probability(self, pixels: Array) -> Array:
        return self.run(self.input.tensor(pixels))

    def run(self, tensor: Array) -> Array:
        """The leaf probability for a photo that `input` has prepared."""
        if self._is_frugal:
            return_free_memory()  # The network's peak must not come on top of what preparing the photo has freed.
        (probability,) = self._session.run(None, {"photo": tensor})
        return np.asarray(probability[0, 0])


def is_dark(pixels: Array) -> bool:
    """Two colours of three will do, so that a camera which has lost one is not taken for the night."""
    blue, green, red = sampled_colours(pixels).T >= DARK_LEVEL
    has_two_bright_colours = (blue & green) | (blue & red) | (green & red)
    return bool(has_two_bright_colours.mean() < 0.01)


def find_leaves(segmenter: Segmenter, photo: Photo) -> Array:
    """Leaf probability, bent so that the segmenter's own threshold falls at one half."""
    probability = segmenter.leaf_probability(photo.pixels)
    if is_dark(photo.pixels):
        return np.zeros_like(probability)
    for_leaf = probability * np.float32(1 - segmenter.threshold)
    return np.asarray(for_leaf / (for_leaf + (1 - probability) * np.float32(segmenter.threshold)))


def leaf_mask(probability: Array, size: Size) -> Array:
    """0 or 255, at `size`."""
    levels = cv2.resize(cv2.convertScaleAbs(probability, alpha=255), size)
    return cv2.threshold(levels, 127, 255, cv2.THRESH_BINARY, dst=levels)[1]
