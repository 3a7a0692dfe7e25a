"""`tf.Graph`, `tf.Operation`, and the context managers that steer new ops."""

from __future__ import annotations

import contextlib
import os
import weakref
from collections.abc import Callable, Iterable
from typing import Any

from tracescope import _engine
from tracescope.tf._graphs import _protos
from tracescope.tf._threads import stacks

_wrappers: weakref.WeakValueDictionary[int, Graph] = weakref.WeakValueDictionary()
_graphs_to_record: list[tuple[Graph, Any]] = []
_global_graph: Graph | None = None
# A forked child records only the graphs that it makes itself.
os.register_at_fork(after_in_child=_graphs_to_record.clear)


class Guarded:
    """A context manager around one of the engine's guards. It may be entered more than once."""

    def __init__(self, enter: Callable[[], Any], result: Any = None) -> None:
        self._enter = enter
        self._result = result
        self._guards: list[Any] = []

    def __enter__(self) -> Any:
        self._guards.append(self._enter())
        return self._guards[-1].name if self._result is None else self._result

    def __exit__(self, *exception: object) -> None:
        self._guards.pop().end()


class Operation:
    def __init__(self, graph: Graph, node: int) -> None:
        self.graph = graph
        self._node = node
        self.name: str = graph._native.node_name(node)
        self.type: str = graph._native.node_type(node)
        self.device = ""

    @property
    def inputs(self) -> tuple[Any, ...]:
        return tuple(self.graph._native.node_inputs(self._node))

    @property
    def outputs(self) -> list[Any]:
        return list(self.graph._native.node_outputs(self._node))

    def values(self) -> tuple[Any, ...]:
        return tuple(self.outputs)

    @property
    def control_inputs(self) -> list[Operation]:
        return [self.graph._operation(node) for node in self.graph._native.node_control_inputs(self._node)]

    @property
    def node_def(self) -> Any:
        return _protos.message_class("NodeDef").FromString(self.graph._native.node_def(self._node))

    def get_attr(self, name: str) -> Any:
        value = self.graph._native.node_attr(self._node, name)
        kind = self.node_def.attr[name].WhichOneof("value")
        return getattr(self.node_def.attr[name], kind) if kind in ("tensor", "shape", "func") else value

    def run(self, feed_dict: Any = None, session: Any = None) -> None:
        (session or require_default_session()).run(self, feed_dict)

    def __str__(self) -> str:
        return str(self.node_def)

    def __repr__(self) -> str:
        return f"<tf.Operation '{self.name}' type={self.type}>"


class Graph:
    def __init__(self) -> None:
        self._adopt(_engine.Graph())
        if _engine.is_recording():
            _graphs_to_record.append((self, _engine.current_source_line()))

    def _adopt(self, native: _engine.Graph) -> None:
        self._native = native
        self._operations: dict[int, Operation] = {}
        self._variables: list[Any] = []
        self._shared_variables: dict[str, Any] = {}
        self.building_function = bool(native.function_name)
        _wrappers[native.id] = self

    def _operation(self, node: int) -> Operation:
        if node not in self._operations:
            self._operations[node] = Operation(self, node)
        return self._operations[node]

    @property
    def seed(self) -> int | None:
        seed: int | None = self._native.random_seed
        return seed

    @seed.setter
    def seed(self, seed: int | None) -> None:
        self._native.random_seed = seed

    def as_default(self) -> Guarded:
        return Guarded(lambda: _engine.enter_graph(self._native), self)

    def name_scope(self, name: str | None) -> Guarded:
        def enter() -> Any:
            with self.as_default():
                return _engine.enter_name_scope(name or "")

        return Guarded(enter)

    def control_dependencies(self, control_inputs: Iterable[Any]) -> Guarded:
        return control_dependencies(control_inputs)

    def get_name_scope(self) -> str:
        return str(self._native.scope)

    def get_operations(self) -> list[Operation]:
        return [self._operation(node) for node in range(self._native.size)]

    def get_operation_by_name(self, name: str) -> Operation:
        if ":" in name:
            raise ValueError(f"'{name}' names a tensor, not an operation.")
        node = self._native.find(name)
        if node is None:
            raise KeyError(f"The name '{name}' refers to an Operation not in the graph.")
        return self._operation(node)

    def get_tensor_by_name(self, name: str) -> Any:
        operation_name, _, port = name.partition(":")
        if not port.isdigit():
            raise ValueError(f"'{name}' is no tensor name. Those have the form '<op_name>:<output_index>'.")
        outputs = self.get_operation_by_name(operation_name).outputs
        if int(port) >= len(outputs):
            raise KeyError(f"The name '{name}' refers to a Tensor which does not exist.")
        return outputs[int(port)]

    def as_graph_def(self, from_version: int | None = None, add_shapes: bool = False) -> Any:
        return _protos.message_class("GraphDef").FromString(self._native.graph_def(add_shapes))


class FuncGraph(Graph):
    """The graph of one trace."""

    structured_input_signature: Any = None
    structured_outputs: Any = None

    @property
    def name(self) -> str:
        return str(self._native.label)

    @property
    def inputs(self) -> list[Any]:
        return [self._native.node_outputs(node)[0] for node in self._native.input_nodes()]

    @property
    def outputs(self) -> list[Any]:
        return list(self._native.outputs())

    @property
    def external_captures(self) -> list[Any]:
        return list(self._native.captured_tensors)

    def __str__(self) -> str:
        return f"FuncGraph(name={self.name}, id={id(self)})"


def wrap_graph(native: _engine.Graph) -> Graph:
    graph = _wrappers.get(native.id)
    if graph is None:
        graph = object.__new__(FuncGraph if native.function_name else Graph)
        graph._adopt(native)
    return graph


def operation_in_current_graph(node: int) -> Operation | None:
    """None for an op that ran eagerly."""
    return get_default_graph()._operation(node) if node >= 0 else None


def get_default_graph() -> Graph:
    global _global_graph
    native = _engine.current_graph()
    if native is not None:
        return wrap_graph(native)
    _global_graph = _global_graph or Graph()
    return _global_graph


def disable_eager_execution() -> None:
    with init_scope():
        graph = get_default_graph()
    _engine.set_fallback_graph(graph._native)


def reset_default_graph() -> None:
    global _global_graph
    was_current = _global_graph is not None and _engine.current_graph() is _global_graph._native
    _global_graph = Graph()
    if was_current:
        _engine.set_fallback_graph(_global_graph._native)


def require_default_session() -> Any:
    if not stacks.sessions:
        raise ValueError("No default session is registered. Use `with sess.as_default()`, or pass a session.")
    return stacks.sessions[-1]


def record_explicit_graphs() -> None:
    filled = [(graph, place) for graph, place in _graphs_to_record if graph._native.size > 0]
    for number, (graph, place) in enumerate(filled, 1):
        _engine.record_graph(graph._native, "graph" if len(filled) == 1 else f"graph_{number}", place)


class name_scope(Guarded):
    def __init__(self, name: str) -> None:
        if not isinstance(name, str):
            raise ValueError("name for name_scope must be a string.")
        super().__init__(lambda: _engine.enter_name_scope(name))
        self.name = name


def op_scope(name: str | None, default_name: str) -> Guarded:
    """The scope of a function that makes several ops. It gives the name for the one that stands for them all."""
    return Guarded(lambda: _engine.enter_op_scope(name, default_name))


def scratch_graph() -> Guarded:
    """Ops made inside it are thrown away."""
    return Guarded(_engine.enter_scratch_graph)


def device(device_name: str | None) -> contextlib.nullcontext[None]:
    """There is only the CPU, so as with TensorFlow's soft placement, every op runs there."""
    return contextlib.nullcontext()


def get_current_name_scope() -> str:
    return str(_engine.current_name_scope())


def init_scope() -> Guarded:
    """Leaves all traces: ops inside it run eagerly, or go to the explicit graph."""
    return Guarded(lambda: _engine.enter_graph(_engine.current_explicit_graph()))


def control_dependencies(control_inputs: Iterable[Any] | None) -> Guarded:
    def enter() -> Any:
        if control_inputs is None:
            return _engine.enter_control_dependencies(None)
        given = [] if _engine.executing_eagerly() else list(control_inputs)
        operations = [item if isinstance(item, Operation) else getattr(item, "op", None) for item in given]
        graph = get_default_graph() if operations else None
        return _engine.enter_control_dependencies([op._node for op in operations if op and op.graph is graph])

    return Guarded(enter)


def no_op(name: str | None = None) -> Operation | None:
    return operation_in_current_graph(_engine.apply_op("NoOp", (), name, {}).node)


def group(*inputs: Any, name: str | None = None) -> Operation | None:
    flat = [item for entry in inputs for item in (entry if isinstance(entry, (list, tuple)) else [entry])]
    with control_dependencies(flat):
        return no_op(name or "group_deps")


def executing_eagerly() -> bool:
    return bool(_engine.executing_eagerly())


def inside_function() -> bool:
    return not executing_eagerly() and get_default_graph().building_function
