"""From a trained network to an ONNX file that the station can run."""

import io
import logging
import tempfile
import warnings
from collections.abc import Iterable, Sequence
from pathlib import Path

import onnx
import torch
from onnxruntime import quantization
from torch import Tensor, nn

from leafstation.support.arrays import Array
from leafstation.vision.segmenter import ModelInput
from leafstation_models.exporting.corner_maps import pool_by_corners
from leafstation_models.exporting.int8_doubling import double_by_copying
from leafstation_models.exporting.int8_switches import compare_bytes
from leafstation_models.networks.leaf_segnet import LeafSegNet


class _Probability(nn.Module):
    def __init__(self, network: nn.Module) -> None:
        super().__init__()
        self.network = network

    def forward(self, photo: Tensor) -> Tensor:
        return torch.sigmoid(self.network(photo)[0])


class _Calibration(quantization.CalibrationDataReader):  # type: ignore[misc]
    def __init__(self, tensors: Iterable[Array]) -> None:
        self._tensors = iter(tensors)

    def get_next(self) -> dict[str, Array] | None:
        return next(({"photo": tensor} for tensor in self._tensors), None)


def export_float(network: nn.Module, model_input: ModelInput, threshold: float, path: Path) -> None:
    sample = torch.zeros(1, 3, *model_input.size_for((1, 1)))
    buffer = io.BytesIO()
    any_size = {"photo": {2: "height", 3: "width"}, "leaf": {2: "leaf_height", 3: "leaf_width"}}
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # the tracing exporter is deprecated, but its successor needs onnxscript
        torch.onnx.export(
            _Probability(network).eval(),
            (sample,),
            buffer,  # type: ignore[arg-type]
            input_names=["photo"],
            output_names=["leaf"],
            dynamic_axes=any_size if model_input.keep_aspect else None,
            opset_version=19,
            dynamo=False,
        )
    model = onnx.load_from_string(buffer.getvalue())
    onnx.helper.set_model_props(model, {**model_input.to_metadata(), "threshold": str(threshold)})
    onnx.save(model, path)


def _float_nodes(graph: onnx.GraphProto, float_layers: Sequence[str]) -> list[str]:
    """The exporter names each node after the layer that made it. The last sigmoid always stays float."""
    prefixes = ("/Sigmoid", *(f"/network/{layer}" for layer in float_layers))
    return [node.name for node in graph.node if node.name.startswith(prefixes)]


def quantize(float_path: Path, float_layers: Sequence[str], photos: Sequence[Array], path: Path) -> None:
    """Static int8 for all but `float_layers`, with activation ranges taken from `photos`."""
    metadata = {entry.key: entry.value for entry in onnx.load(float_path).metadata_props}
    model_input = ModelInput.from_metadata(metadata)
    logging.disable(logging.WARNING)
    with tempfile.TemporaryDirectory() as folder:
        prepared = Path(folder) / "prepared.onnx"
        quantization.quant_pre_process(float_path, prepared, skip_symbolic_shape=True)
        float_nodes = _float_nodes(onnx.load(prepared).graph, float_layers)
        quantization.quantize_static(
            prepared,
            path,
            _Calibration(map(model_input.tensor, photos)),
            per_channel=True,
            nodes_to_exclude=float_nodes,
            activation_type=quantization.QuantType.QUInt8,
            # AVX2 sums pairs of byte products in 16 bits. Seven-bit weights cannot overflow that, so x86 matches ARM.
            reduce_range=True,
            extra_options={"CalibMovingAverage": True},
        )
    logging.disable(logging.NOTSET)
    model = onnx.load(path)
    double_by_copying(model, float_nodes)
    compare_bytes(model.graph, float_nodes)
    if float_layers == LeafSegNet.float_layers:
        pool_by_corners(model.graph, *(f"/network/{layer}" for layer in float_layers))
    onnx.helper.set_model_props(model, metadata)
    onnx.save(model, path)
