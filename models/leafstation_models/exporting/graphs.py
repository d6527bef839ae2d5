"""Change the nodes of an ONNX graph."""

from collections.abc import Mapping

import onnx

from leafstation.support.arrays import Array

# What Reshape takes in place of a length.
SAME_LENGTH = 0
THE_REST = -1


def constant(name: str, value: Array) -> onnx.NodeProto:
    return onnx.helper.make_node("Constant", [], [name], value=onnx.numpy_helper.from_array(value))


def makers_of(graph: onnx.GraphProto) -> dict[str, onnx.NodeProto]:
    """The node that makes each map, by the map's name."""
    return {name: node for node in graph.node for name in node.output}


def users_of(graph: onnx.GraphProto) -> dict[str, onnx.NodeProto]:
    """The last node that reads each map, by the map's name."""
    return {name: node for node in graph.node for name in node.input}


def replace_nodes(graph: onnx.GraphProto, replacements: Mapping[str, list[onnx.NodeProto]]) -> None:
    """Put other nodes in place of the named ones, and drop the nodes and weights that the output no longer needs."""
    nodes = [new for node in graph.node for new in replacements.get(node.name, [node])]
    needed = {output.name for output in graph.output}
    kept = []
    for node in reversed(nodes):
        if needed.intersection(node.output):
            kept.append(node)
            needed.update(node.input)
    del graph.node[:]
    graph.node.extend(reversed(kept))
    for entries in (graph.initializer, graph.value_info):
        for entry in [entry for entry in entries if entry.name not in needed]:
            entries.remove(entry)
