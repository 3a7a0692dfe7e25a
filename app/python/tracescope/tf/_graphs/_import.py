"""`tf.import_graph_def`."""

from collections.abc import Iterable
from typing import Any

from tracescope import _engine
from tracescope.tf._graphs import _graph
from tracescope.tf._tensor import convert_to_tensor


def import_graph_def(
    graph_def: Any, input_map: Any = None, return_elements: Iterable[str] | None = None, name: str | None = None
) -> list[Any] | None:
    if not hasattr(graph_def, "node"):
        raise TypeError("`graph_def` must be a GraphDef.")
    graph = _graph.get_default_graph()
    with graph.as_default():
        replacements = {key: convert_to_tensor(value) for key, value in (input_map or {}).items()}
        nodes = _engine.import_graph(graph_def.SerializeToString(), "import" if name is None else name, replacements)
    if return_elements is None:
        return None
    ids = {node.name: id for node, id in zip(graph_def.node, nodes)}

    def find(element: str) -> Any:
        node_name, _, port = element.partition(":")
        operation = graph._operation(ids[node_name]) if node_name in ids else None
        if operation is None or (port and int(port) >= len(operation.outputs)):
            raise ValueError(f"Requested return element '{element}' not found in graph_def.")
        return operation.outputs[int(port)] if port else operation

    return [find(element) for element in return_elements]
