"""Gradients that TensorFlow keeps as `IndexedSlices`.

Here they are dense tensors that remember the slices they are the sum of. A row that was looked up twice has two slices,
and TensorFlow squares or clips each slice before it adds them.
"""

from collections.abc import Callable
from typing import Any

from tracescope import _engine


def attach(gradients: list[Any]) -> list[Any]:
    """Must be called under the `_engine.log_slices` guard of the backward pass."""
    for gradient, slices in zip(gradients, _engine.slices_of(gradients)):
        if slices:
            gradient._slices = slices
    return gradients


def is_sliced(gradient: Any) -> bool:
    return hasattr(gradient, "_slices")


def _joined(gradient: Any, part: int) -> Any:
    parts = [each[part] for each in gradient._slices]
    if len({each.dtype for each in parts}) > 1:
        parts = [_engine.cast(each, "int64", None) for each in parts]
    return parts[0] if len(parts) == 1 else _engine.concat(parts, 0, None)


def values_of(gradient: Any) -> Any:
    """The rows of all its slices, or the gradient itself if it has none."""
    return _joined(gradient, 0) if is_sliced(gradient) else gradient


def dense(gradient: Any) -> Any:
    """The gradient as TensorFlow has it after converting it to a tensor."""
    return _engine.op("Identity", (gradient,), None, {}) if is_sliced(gradient) else gradient


def parts_of(gradient: Any) -> tuple[Any, Any]:
    """The values and the indices. They cross the border of a `tf.function` beside the gradient."""
    return _joined(gradient, 0), _joined(gradient, 1)


def with_parts(gradient: Any, values: Any, indices: Any) -> Any:
    gradient._slices = [(values, indices)]
    return gradient


def map_values(function: Callable[[Any], Any], gradient: Any) -> Any:
    """Applies the function to `values_of(gradient)`, and gives a gradient of the same kind."""
    if not is_sliced(gradient):
        return function(gradient)
    values, indices = function(_joined(gradient, 0)), _joined(gradient, 1)
    row_count = _engine.shape(gradient, "int32", None)[0]
    result: Any = _engine.op("UnsortedSegmentSum", (values, indices, row_count), None, {})
    result.set_shape(gradient.shape)
    return with_parts(result, values, indices)
