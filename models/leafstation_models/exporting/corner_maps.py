"""Run the outermost pool and unpool on four half-size maps, one for each corner of the pool's 2×2 cells.

No float map is then as large as the photo, which halves the model's working memory and saves a sixth of its time.
"""

import numpy as np
import onnx
from onnx.helper import make_node
from onnx.numpy_helper import to_array

from leafstation.support.arrays import Array
from leafstation_models.exporting.graphs import SAME_LENGTH, THE_REST, constant, makers_of, replace_nodes

ROWS = (0, 1)
"""Of a cell. One convolution does both corners of a row, because onnxruntime works on 16 channels at a time."""
SWITCHES = ("corners/0/switches", "corners/1/switches")
"""For each row, those of its two corners as a batch of two."""


def pool_by_corners(graph: onnx.GraphProto, pool_layer: str, unpool_layer: str) -> None:
    """The layers are named by the start of their nodes' names. Each holds one float 3×3 convolution."""

    def node_of(layer: str, operator: str) -> onnx.NodeProto:
        (found,) = (node for node in graph.node if node.name.startswith(layer) and node.op_type == operator)
        return found

    weights = {entry.name: to_array(entry) for entry in graph.initializer}
    convolve, pool = node_of(pool_layer, "Conv"), node_of(pool_layer, "MaxPool")
    dequantize = makers_of(graph)[node_of(unpool_layer, "Resize").input[0]]
    spread = node_of(unpool_layer, "ConvTranspose")
    replace_nodes(
        graph, {pool.name: _pooling(convolve, pool, weights), spread.name: _unpooling(dequantize, spread, weights)}
    )


def _for_both_corners(kernels: Array) -> Array:
    """3×4 kernels that, at a stride of two, do at a row's left and right corner what the 3×3 ones do there."""
    return np.concatenate([np.pad(kernels, [(0, 0), (0, 0), (0, 0), sides]) for sides in ((0, 1), (1, 0))])


def _over_row(operator: str, row: int, inputs: list[str], output: str) -> onnx.NodeProto:
    """A convolution, or a transposed one, between the full-size map and that row of each of its cells."""
    return make_node(operator, inputs, [output], strides=[2, 2], pads=[1 - row, 1, row, 1])


def _pooling(convolve: onnx.NodeProto, pool: onnx.NodeProto, weights: dict[str, Array]) -> list[onnx.NodeProto]:
    """Nodes that give the same maxima as `pool`, and the switches."""
    photo, kernels, biases = convolve.input
    (maxima,) = pool.output
    corners = [[f"corners/{row}/left", f"corners/{row}/right"] for row in ROWS]
    nodes = [
        constant("corners/kernels", _for_both_corners(weights[kernels])),
        constant("corners/biases", np.tile(weights[biases], 2)),
    ]
    for row in ROWS:
        nodes += [
            _over_row("Conv", row, [photo, "corners/kernels", "corners/biases"], f"corners/{row}"),
            make_node("Split", [f"corners/{row}"], corners[row], axis=1, num_outputs=2),
        ]
    nodes.append(make_node("Max", corners[0] + corners[1], [maxima]))
    for row in ROWS:
        nodes += [make_node("Equal", [corner, maxima], [f"{corner}/switch"]) for corner in corners[row]]
        nodes.append(make_node("Concat", [f"{corner}/switch" for corner in corners[row]], [SWITCHES[row]], axis=0))
    return nodes


def _unpooling(dequantize: onnx.NodeProto, spread: onnx.NodeProto, weights: dict[str, Array]) -> list[onnx.NodeProto]:
    """Nodes that give the same as `spread`, from the bytes that `dequantize` reads for the unpooling."""
    coarse, scale, zero = dequantize.input
    assert weights[zero] == 0, (
        "a switch that is off gives the byte 0, so that must stand for 0, as it does after a ReLU"
    )
    _, kernels, bias = spread.input
    nodes = [
        constant("corners/shape", np.array([1, THE_REST, SAME_LENGTH, SAME_LENGTH], np.int64)),
        constant("corners/spreading", _for_both_corners(weights[kernels])),
        constant("corners/half_bias", weights[bias] / 2),
    ]
    for row in ROWS:
        flags, batch, channels, unpooled, logits = (
            f"corners/{row}/{step}" for step in ("flags", "batch", "channels", "unpooled", "logits")
        )
        nodes += [
            make_node("Cast", [SWITCHES[row]], [flags], to=onnx.TensorProto.UINT8),
            make_node("Mul", [coarse, flags], [batch]),
            make_node("Reshape", [batch, "corners/shape"], [channels]),
            make_node("DequantizeLinear", [channels, scale], [unpooled]),
            _over_row("ConvTranspose", row, [unpooled, "corners/spreading", "corners/half_bias"], logits),
        ]
    return [*nodes, make_node("Add", [f"corners/{row}/logits" for row in ROWS], spread.output)]
