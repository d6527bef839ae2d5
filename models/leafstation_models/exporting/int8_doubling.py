"""Double an int8 model's maps by plain copying. onnxruntime's own Resize is five times slower on them."""

import numpy as np
import onnx
from onnx.helper import make_node

from leafstation_models.exporting.graphs import SAME_LENGTH, THE_REST, constant, makers_of, replace_nodes, users_of

CHANNELS_LAST = (0, 2, 3, 1)
CHANNELS_FIRST = (0, 3, 1, 2)


def _by_copying(source: str, doubled: str, channels: int) -> list[onnx.NodeProto]:
    """Nodes that make the bytes named `doubled` from those named `source`."""
    shape, pixels, wider, taller, rows = (
        f"{doubled}/{step}" for step in ("shape", "pixels", "wider", "taller", "rows")
    )
    return [
        make_node("Transpose", [source], [pixels], perm=CHANNELS_LAST),
        # Each pixel's channels twice over are two pixels, and each row twice over is two rows.
        make_node("Concat", [pixels, pixels], [wider], axis=3),
        make_node("Concat", [wider, wider], [taller], axis=2),
        constant(shape, np.array([SAME_LENGTH, THE_REST, SAME_LENGTH, channels], np.int64)),
        make_node("Reshape", [taller, shape], [rows]),
        make_node("Transpose", [rows], [doubled], perm=CHANNELS_FIRST),
    ]


def double_by_copying(model: onnx.ModelProto, float_nodes: list[str]) -> None:
    """The model gives the same answers afterwards. Every Resize in it must be one of `pooling.doubled`."""
    graph = model.graph
    makers, users = makers_of(graph), users_of(graph)
    maps = {entry.name: entry.type.tensor_type for entry in onnx.shape_inference.infer_shapes(model).graph.value_info}
    replacements = {}
    for node in graph.node:
        if node.op_type == "Resize" and node.name not in float_nodes:
            # The quantizer keeps a map's scale through a Resize.
            dequantize, quantize = makers[node.input[0]], users[node.output[0]]
            channels = maps[node.input[0]].shape.dim[1].dim_value
            replacements[quantize.name] = _by_copying(dequantize.input[0], quantize.output[0], channels)
    replace_nodes(graph, replacements)
