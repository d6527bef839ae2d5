"""Find an int8 pool's switches by comparing bytes. The quantizer leaves that to floats, which is five times slower."""

import numpy as np
import onnx
from onnx.helper import make_node

from leafstation_models.exporting.graphs import constant, makers_of, replace_nodes, users_of


def compare_bytes(graph: onnx.GraphProto, float_nodes: list[str]) -> None:
    """The model gives the same answers afterwards. Every Equal in it must be one of `pooling.max_pool_switches`."""
    makers, users = makers_of(graph), users_of(graph)
    replacements = {}
    for equal in graph.node:
        if equal.op_type == "Equal" and equal.name not in float_nodes:
            # A map keeps its scale through the pool, so its bytes are equal where its floats are.
            compared = [makers[name].input[0] for name in equal.input]
            (switches,) = equal.output
            cast = users[switches]
            quantize = users[cast.output[0]]
            dequantize = users[quantize.output[0]]
            one, flags = f"{equal.name}/one", f"{equal.name}/flags"
            replacements[equal.name] = [make_node("Equal", compared, [switches])]
            replacements[dequantize.name] = [
                constant(one, np.array(1, np.float32)),
                make_node("Cast", [switches], [flags], to=onnx.TensorProto.UINT8),
                make_node("DequantizeLinear", [flags, one], dequantize.output),
            ]
    replace_nodes(graph, replacements)
