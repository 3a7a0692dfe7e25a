"""Arithmetic as Keras spells it, which gives its graphs their node names and its results their dtypes."""

from collections.abc import Callable
from typing import Any

import numpy as np

from tracescope import _engine
from tracescope.tf import dtypes, math, nn
from tracescope.tf._tensor import convert_to_tensor, is_tensor


def cast(x: Any, dtype: Any) -> Any:
    """Unlike `tf.cast`, it reads a variable that already has the dtype."""
    return _engine.cast(x, dtype, None)


def as_tensor(value: Any, dtype: Any = None) -> Any:
    """Keras's `convert_to_tensor`, which casts where TensorFlow's fails. A variable of the dtype is not read."""
    wanted = None if dtype is None else dtypes.as_dtype(dtype)
    if is_tensor(value):
        return value if wanted is None or dtypes.as_dtype(value.dtype) == wanted else cast(value, wanted)
    if wanted is None or wanted.is_floating:
        return convert_to_tensor(value, wanted)
    return cast(convert_to_tensor(value), wanted)


def as_float(value: Any) -> Any:
    value = as_tensor(value)
    return value if dtypes.as_dtype(value.dtype).is_floating else cast(value, dtypes.float32)


def widened(value: Any) -> Any:
    """Keras sums and normalises 16-bit floats as float32, since they would overflow."""
    return cast(value, dtypes.float32) if dtypes.as_dtype(value.dtype).size == 2 else value


def _result_type(operands: list[Any]) -> Any:
    """Any float wins over any integer, and a Python number yields to a tensor of its own kind."""
    fixed = {dtypes.as_dtype(each.dtype) for each in operands if is_tensor(each)}
    if floats := [each for each in fixed if each.is_floating]:
        widest = max(floats, key=lambda each: each.size)
        return dtypes.float32 if widest.size == 2 and len(floats) > 1 else widest
    if any(isinstance(each, float) for each in operands):
        return dtypes.float32
    if fixed <= {dtypes.bool}:
        return dtypes.int32 if any(type(each) is int for each in operands) else dtypes.bool
    name = fixed.pop().name if len(fixed) == 1 else np.result_type(*(each.name for each in fixed)).name
    return "float32" if name == "float64" else name


def promoted(*operands: Any) -> list[Any]:
    """The operands as tensors of one dtype."""
    values = [each if isinstance(each, (int, float)) else as_tensor(each) for each in operands]
    dtype = _result_type(values)
    return [as_tensor(each, dtype) for each in values]


def promoting(operation: Callable[[Any, Any], Any]) -> Callable[[Any, Any], Any]:
    return lambda x1, x2: operation(*promoted(x1, x2))


def _add(x: Any, y: Any) -> Any:
    wide_axes = [size for size in y.shape or (None,) if size != 1]
    is_bias = (x.shape.rank or 0) > 1 and wide_axes == [x.shape[-1]] == [y.shape[-1]] and None not in wide_axes
    if not is_bias:
        return math.add(x, y)
    return nn.bias_add(x, y if y.shape.rank == 1 else _engine.op("Squeeze", (y,), None, {}))


add = promoting(_add)
subtract = promoting(math.subtract)
multiply = promoting(math.multiply)
divide = promoting(lambda x, y: math.divide(as_float(x), as_float(y)))


def mean(x: Any, axis: Any = None, keepdims: bool = False) -> Any:
    x = as_float(x)
    return as_tensor(math.reduce_mean(widened(x), axis, keepdims), x.dtype)


def batch_size(x: Any) -> Any:
    return cast(_engine.shape(x, dtypes.int32, None)[0], x.dtype)
