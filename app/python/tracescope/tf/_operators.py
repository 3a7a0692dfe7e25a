"""Python's operators, which tensors and variables share."""

from collections.abc import Callable
from typing import Any

import numpy as np

from tracescope import _engine
from tracescope.tf import dtypes

# The values of the engine's Operator and Index::Kind.
_ADD, _SUB, _MUL, _TRUEDIV, _FLOORDIV, _MOD, _POW, _MATMUL, _AND, _OR, _XOR = range(11)
_SINGLE, _RANGE, _NEW_AXIS, _ELLIPSIS = range(4)

_Binary = Callable[[Any, Any], Any]


def _both_ways(which: int) -> tuple[_Binary, _Binary]:
    return (lambda self, other: _engine.operator(which, self, other)), (
        lambda self, other: _engine.operator(which, other, self)
    )


def _comparison(op: str) -> _Binary:
    return lambda self, other: _engine.op(op, (self._as_tensor(), other), None, {})


def _index_value(value: Any) -> Any:
    dtype = getattr(value, "dtype", None)
    is_integer = isinstance(value, int) or (dtype is not None and dtypes.as_dtype(dtype).is_integer)
    if value is not None and (not is_integer or len(getattr(value, "shape", ()) or ())):
        raise TypeError(
            f"Only integers, slices, ellipsis, tf.newaxis and scalar integer tensors are indices: {value!r}"
        )
    return value if value is None or isinstance(value, Operators) else int(value)


def parse_indices(key: Any) -> list[Any]:
    """What stands between the brackets of `x[...]`, for the engine."""
    indices = []
    for entry in key if isinstance(key, (tuple, list)) else (key,):
        if isinstance(entry, slice):
            indices.append(_engine.Index(_RANGE, *map(_index_value, (entry.start, entry.stop, entry.step))))
        elif entry is None or entry is Ellipsis:
            indices.append(_engine.Index(_NEW_AXIS if entry is None else _ELLIPSIS, None, None, None))
        else:
            indices.append(_engine.Index(_SINGLE, _index_value(entry), None, None))
    return indices


class Operators:
    # Makes numpy leave `array + tensor` to the tensor.
    __array_priority__ = 100

    __add__, __radd__ = _both_ways(_ADD)
    __sub__, __rsub__ = _both_ways(_SUB)
    __mul__, __rmul__ = _both_ways(_MUL)
    __truediv__, __rtruediv__ = _both_ways(_TRUEDIV)
    __floordiv__, __rfloordiv__ = _both_ways(_FLOORDIV)
    __mod__, __rmod__ = _both_ways(_MOD)
    __pow__, __rpow__ = _both_ways(_POW)
    __matmul__, __rmatmul__ = _both_ways(_MATMUL)
    __and__, __rand__ = _both_ways(_AND)
    __or__, __ror__ = _both_ways(_OR)
    __xor__, __rxor__ = _both_ways(_XOR)
    __lt__ = _comparison("Less")
    __le__ = _comparison("LessEqual")
    __gt__ = _comparison("Greater")
    __ge__ = _comparison("GreaterEqual")

    def _as_tensor(self) -> Any:
        return self

    def _compares_by_identity(self) -> bool:
        """As everything does in TensorFlow 1 graphs, which lets tensors be the keys of a `feed_dict`."""
        return _engine.current_explicit_graph() is not None

    def __eq__(self, other: Any) -> Any:
        if other is None or self._compares_by_identity():
            return self is other
        return _engine.op("Equal", (self, other), None, {"incompatible_shape_error": False})

    def __ne__(self, other: Any) -> Any:
        if other is None or self._compares_by_identity():
            return self is not other
        return _engine.op("NotEqual", (self, other), None, {"incompatible_shape_error": False})

    def __hash__(self) -> int:
        if not self._compares_by_identity():
            raise TypeError(f"{type(self).__name__} is unhashable. Instead, use its .ref() as the key.")
        return id(self)

    def ref(self) -> "Reference":
        return Reference(self)

    def __neg__(self) -> Any:
        return _engine.op("Neg", (self._as_tensor(),), None, {})

    def __abs__(self) -> Any:
        return _engine.op("Abs", (self._as_tensor(),), None, {})

    def __invert__(self) -> Any:
        return _engine.op("LogicalNot", (self._as_tensor(),), None, {})

    def __getitem__(self, key: Any) -> Any:
        if isinstance(key, bool) or (isinstance(key, (Operators, np.ndarray)) and dtypes.bool == getattr(key, "dtype")):
            return _engine.boolean_mask(self._as_tensor(), key, 0, None)
        return _engine.subscript(self._as_tensor(), parse_indices(key))


class Reference:
    """A hashable stand-in for a tensor or variable."""

    def __init__(self, wrapped: Operators) -> None:
        self._wrapped = wrapped

    def deref(self) -> Any:
        return self._wrapped

    def __eq__(self, other: Any) -> bool:
        return isinstance(other, Reference) and self._wrapped is other._wrapped

    def __hash__(self) -> int:
        return id(self._wrapped)
