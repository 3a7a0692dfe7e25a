"""Arithmetic as Keras spells it, which gives its graphs their node names."""

from collections.abc import Callable
from typing import Any

from tracescope import _engine
from tracescope.tf import dtypes, math, nn
from tracescope.tf._tensor import convert_to_tensor, is_tensor


def cast(x: Any, dtype: Any) -> Any:
    """Unlike `tf.cast`, it reads a variable that already has the dtype."""
    return _engine.cast(x, dtype, None)


def _as_tensors(x: Any, y: Any) -> list[Any]:
    dtype = dtypes.as_dtype((x if is_tensor(x) else y).dtype)
    if dtype.is_floating:
        return [value if is_tensor(value) else convert_to_tensor(value, dtype) for value in (x, y)]
    return [value if is_tensor(value) else cast(convert_to_tensor(value), dtype) for value in (x, y)]


def _binary(operation: Callable[[Any, Any], Any]) -> Callable[[Any, Any], Any]:
    return lambda x, y: operation(*_as_tensors(x, y))


def _add(x: Any, y: Any) -> Any:
    wide_axes = [size for size in y.shape or (None,) if size != 1]
    is_bias = (x.shape.rank or 0) > 1 and wide_axes == [x.shape[-1]] == [y.shape[-1]] and None not in wide_axes
    if not is_bias:
        return math.add(x, y)
    return nn.bias_add(x, y if y.shape.rank == 1 else _engine.op("Squeeze", (y,), None, {}))


add = _binary(_add)
subtract = _binary(math.subtract)
multiply = _binary(math.multiply)
divide = _binary(math.divide)


def batch_size(x: Any) -> Any:
    return cast(_engine.shape(x, dtypes.int32, None)[0], x.dtype)
