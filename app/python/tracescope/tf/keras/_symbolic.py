"""The functional API's stand-ins for tensors, and the calls of layers that link them."""

from __future__ import annotations

import itertools
import operator
from collections.abc import Callable
from typing import Any, NamedTuple, NoReturn

from tracescope import _engine
from tracescope.tf import nest
from tracescope.tf._graphs import _graph
from tracescope.tf._tensor import is_tensor
from tracescope.tf.keras import _math
from tracescope.tf.keras._names import unique_name

_numbers = itertools.count()


class Call(NamedTuple):
    layer: Any
    args: tuple[Any, ...]
    kwargs: dict[str, Any]
    outputs: Any

    @property
    def sources(self) -> list[KerasTensor]:
        return [leaf for leaf in nest.flatten([self.args, self.kwargs]) if isinstance(leaf, KerasTensor)]


class CallLog:
    """What a layer remembers of its calls. It is no list, so that what it holds does not count as the layer's own."""

    def __init__(self) -> None:
        self.symbolic: list[Call] = []
        # Of its first call: the shapes and dtypes of the inputs, and the shapes of the outputs.
        self.inputs: Any = None
        self.output_shapes: Any = None

    def first(self, layer: Any) -> Call:
        if not self.symbolic:
            raise AttributeError(
                f"The layer {layer.name} has never been called on an Input, so it has no input or output."
            )
        return self.symbolic[0]

    def note_shapes(self, inputs: Any, outputs: Any) -> None:
        if self.output_shapes is None:
            self.inputs = nest.map_structure(_stand_in, inputs) if self.inputs is None else self.inputs
            self.output_shapes = [tuple(leaf.shape or ()) for leaf in nest.flatten(outputs) if is_tensor(leaf)]


class Operation:
    """Arithmetic on stand-ins. It is called like a layer, but is none."""

    def __init__(self, stem: str, function: Callable[..., Any]) -> None:
        self.name, self.kind, self._function, self._calls = (
            unique_name(stem),
            stem.title().replace("_", ""),
            function,
            CallLog(),
        )

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        return self._function(*args, **kwargs)


def _operator(stem: str, function: Callable[..., Any]) -> Callable[..., Any]:
    return lambda *args: call_symbolically(Operation(stem, function), args, {})


class KerasTensor:
    def __init__(self, shape: Any, dtype: str, name: str = "") -> None:
        self.shape, self.dtype, self.name = tuple(shape), dtype, name
        # The call that made it, and its place among that call's outputs.
        self.origin: Call | None = None
        self.port = 0

    @property
    def ndim(self) -> int:
        return len(self.shape)

    def __array__(self, *args: Any, **kwargs: Any) -> NoReturn:
        raise ValueError(
            "A KerasTensor cannot be used as input to a TensorFlow function. It only stands for a tensor while a "
            "functional model is put together. Wrap the function in a layer, such as keras.layers.Lambda."
        )

    def __bool__(self) -> NoReturn:
        raise TypeError("A symbolic KerasTensor cannot be used as a boolean.")

    def __iter__(self) -> NoReturn:
        raise NotImplementedError("Iterating over a symbolic KerasTensor is not supported.")

    __add__ = __radd__ = _operator("add", _math.promoting(operator.add))
    __mul__ = __rmul__ = _operator("multiply", _math.multiply)
    __sub__ = _operator("subtract", _math.subtract)
    __rsub__ = _operator("subtract", lambda x, y: _math.subtract(y, x))
    __truediv__ = _operator("true_divide", _math.divide)
    __pow__ = _operator("power", _math.promoting(operator.pow))
    __matmul__ = _operator("matmul", _math.promoting(operator.matmul))
    __neg__ = _operator("negative", lambda x: -x)

    def __getitem__(self, key: Any) -> Any:
        return _operator("get_item", lambda x: x[key])(self)

    def __repr__(self) -> str:
        return f"<KerasTensor shape={self.shape}, dtype={self.dtype}, sparse=False, ragged=False, name={self.name}>"


def _stand_in(leaf: Any) -> Any:
    return KerasTensor(leaf.shape or (), getattr(leaf.dtype, "name", leaf.dtype)) if is_tensor(leaf) else None


def call_symbolically(layer: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    """Runs the layer on the side, which builds it and tells the shapes of its outputs."""

    def blank(leaf: Any) -> Any:
        return _engine.placeholder(leaf.dtype, leaf.shape, None) if isinstance(leaf, KerasTensor) else leaf

    with _graph.scratch_graph(), _graph.Guarded(_engine.pause_tapes):
        outputs = nest.map_structure(
            _stand_in, layer(*nest.map_structure(blank, args), **nest.map_structure(blank, kwargs))
        )
    for inner in layer._with_inner_layers() if hasattr(layer, "_with_inner_layers") else ():
        inner._losses.clear()
    call = Call(layer, args, kwargs, outputs)
    layer._calls.symbolic.append(call)
    for port, output in enumerate(filter(lambda leaf: leaf is not None, nest.flatten(outputs))):
        output.name, output.origin, output.port = f"keras_tensor_{next(_numbers)}".removesuffix("_0"), call, port
    return outputs


def calls_between(inputs: list[KerasTensor], outputs: list[KerasTensor]) -> list[Call]:
    """In Keras's order: the farthest from the outputs first, and then as a walk back from the outputs meets them."""
    given = set(map(id, inputs))
    met: dict[int, Call] = {}
    producers_first: list[Call] = []
    pending: list[KerasTensor | Call] = list(reversed(outputs))
    while pending:
        item = pending.pop()
        if isinstance(item, Call):
            producers_first.append(item)
        elif item.origin is not None and id(item.origin) not in met:
            if not item.origin.sources and id(item) not in given:
                raise ValueError(f"Graph disconnected: the outputs depend on {item}, which is not among the inputs.")
            met[id(item.origin)] = item.origin
            pending += [item.origin, *(() if id(item) in given else reversed(item.origin.sources))]
    depths = dict.fromkeys(met, 0)
    for call in reversed(producers_first):
        for source in (each for each in call.sources if id(each.origin) in met):
            depths[id(source.origin)] = max(depths[id(source.origin)], depths[id(call)] + 1)
    return sorted(met.values(), key=lambda call: -depths[id(call)])
