"""Python's builtins, as converted code sees them: on tensors they make ops."""

from collections.abc import Callable
from typing import Any

from tracescope.tf import dtypes, math, strings
from tracescope.tf._composite import Handle
from tracescope.tf._ops import _array_ops
from tracescope.tf._tensor import is_tensor
from tracescope.tf._tensor_array import TensorArray
from tracescope.tf._unsupported import UnsupportedError


def _converter(builtin: Callable[..., Any], dtype: dtypes.DType) -> Callable[..., Any]:
    def convert(*args: Any, **kwargs: Any) -> Any:
        if len(args) != 1 or not is_tensor(args[0]):
            return builtin(*args, **kwargs)
        if args[0].dtype == dtypes.string:
            return strings.to_number(args[0], dtype)
        return _array_ops.cast(args[0], dtype)

    return convert


def _is_dataset(value: Any) -> bool:
    return isinstance(value, Handle) and hasattr(value, "cardinality")


def _enumerate(iterable: Any, start: Any = 0) -> Any:
    return iterable.enumerate(start) if _is_dataset(iterable) else enumerate(iterable, start)


def _zip(*sources: Any, **options: Any) -> Any:
    return sources[0].zip(sources) if sources and all(map(_is_dataset, sources)) else zip(*sources, **options)


def _map(function: Any, *sources: Any) -> Any:
    return _zip(*sources).map(function) if sources and all(map(_is_dataset, sources)) else map(function, *sources)


def _filter(function: Any, source: Any) -> Any:
    return source.filter(function) if _is_dataset(source) else filter(function, source)


def _abs(value: Any) -> Any:
    return math.abs(value) if is_tensor(value) else abs(value)


def length(value: Any) -> Any:
    if isinstance(value, TensorArray):
        return value.size()
    if _is_dataset(value):
        return value.cardinality()
    if not is_tensor(value):
        return len(value)
    if value.shape.rank == 0:
        raise ValueError("len requires a tensor with at least one axis, not a scalar.")
    if value.shape[0] is not None:
        return value.shape[0]
    # TensorFlow asks for the shape twice, and its graphs show both.
    _array_ops.shape(value)
    return _array_ops.shape(value)[0]


def _range(*bounds: Any) -> Any:
    if not any(map(is_tensor, bounds)):
        return range(*bounds)
    # Unlike Python's, the op refuses to count up to a limit below its start.
    if len(bounds) == 1:
        return _array_ops.range(math.maximum(bounds[0], 0))
    return _array_ops.range(bounds[0], math.maximum(*bounds)) if len(bounds) == 2 else _array_ops.range(*bounds)


def _sorted(items: Any, /, **options: Any) -> Any:
    if is_tensor(items):
        raise UnsupportedError("sorted() on a tensor")
    return sorted(items, **options)


OVERLOADS: dict[int, Callable[..., Any]] = {
    id(abs): _abs,
    id(enumerate): _enumerate,
    id(filter): _filter,
    id(map): _map,
    id(zip): _zip,
    id(float): _converter(float, dtypes.float32),
    id(int): _converter(int, dtypes.int32),
    id(len): length,
    id(range): _range,
    id(sorted): _sorted,
}
