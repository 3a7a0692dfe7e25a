"""`tf.TensorShape` and `tf.TensorSpec`."""

from __future__ import annotations

import math
import operator
from collections.abc import Iterator
from typing import Any

from tracescope.tf import dtypes


def _dimension(size: Any) -> int | None:
    if size is None:
        return None
    size = operator.index(size)
    if size < 0:
        raise ValueError(f"Dimension {size} must be >= 0")
    return int(size)


class TensorShape:
    __slots__ = ("_dims",)
    _dims: tuple[int | None, ...] | None

    def __init__(self, dims: Any) -> None:
        if dims is None or isinstance(dims, TensorShape):
            self._dims = None if dims is None else dims._dims
        elif hasattr(dims, "unknown_rank"):
            self._dims = None if dims.unknown_rank else tuple(None if dim.size < 0 else dim.size for dim in dims.dim)
        else:
            is_scalar = not hasattr(dims, "__iter__") or getattr(dims, "ndim", None) == 0
            self._dims = tuple(map(_dimension, [dims] if is_scalar else dims))

    @property
    def rank(self) -> int | None:
        return None if self._dims is None else len(self._dims)

    ndims = rank

    def _known_dims(self, action: str) -> tuple[int | None, ...]:
        if self._dims is None:
            raise ValueError(f"Cannot {action} a shape with unknown rank.")
        return self._dims

    def as_list(self) -> list[int | None]:
        return list(self._known_dims("list"))

    def is_fully_defined(self) -> bool:
        return self._dims is not None and None not in self._dims

    def num_elements(self) -> int | None:
        return math.prod(size or 0 for size in self) if self.is_fully_defined() else None

    def is_compatible_with(self, other: Any) -> bool:
        other = TensorShape(other)
        if self._dims is None or other._dims is None:
            return True
        return len(self) == len(other) and all(a is None or b is None or a == b for a, b in zip(self, other))

    def assert_is_compatible_with(self, other: Any) -> None:
        if not self.is_compatible_with(other):
            raise ValueError(f"Shapes {self} and {TensorShape(other)} are incompatible")

    def is_subtype_of(self, other: TensorShape) -> bool:
        if other._dims is None:
            return True
        return self.rank == other.rank and all(b is None or a == b for a, b in zip(self, other))

    def merge_with(self, other: Any) -> TensorShape:
        other = TensorShape(other)
        self.assert_is_compatible_with(other)
        if self._dims is None or other._dims is None:
            return self or TensorShape(other)
        return TensorShape([b if a is None else a for a, b in zip(self, other)])

    def with_rank(self, rank: int) -> TensorShape:
        return self.merge_with([None] * rank)

    def concatenate(self, other: Any) -> TensorShape:
        theirs = TensorShape(other)._dims
        return TensorShape(None if self._dims is None or theirs is None else self._dims + theirs)

    __add__ = concatenate

    def __radd__(self, other: Any) -> TensorShape:
        return TensorShape(other).concatenate(self)

    def __getitem__(self, key: int | slice) -> Any:
        if isinstance(key, slice):
            return TensorShape(None if self._dims is None else self._dims[key])
        return None if self._dims is None else self._dims[key]

    def __len__(self) -> int:
        return len(self._known_dims("take the length of"))

    def __iter__(self) -> Iterator[int | None]:
        return iter(self._known_dims("iterate over"))

    def __bool__(self) -> bool:
        return self._dims is not None

    def __eq__(self, other: object) -> bool:
        try:
            return self._dims == TensorShape(other)._dims
        except (TypeError, ValueError):
            return False

    def __hash__(self) -> int:
        return hash(self._dims)

    def __str__(self) -> str:
        return "<unknown>" if self._dims is None else str(self._dims)

    def __repr__(self) -> str:
        return f"TensorShape({None if self._dims is None else list(self._dims)})"

    def __reduce__(self) -> tuple[Any, ...]:
        return TensorShape, (self._dims,)


def trusted_shape(dims: tuple[int | None, ...] | None) -> TensorShape:
    """Skips the checks, for sizes that come from the engine."""
    shape = TensorShape.__new__(TensorShape)
    shape._dims = dims
    return shape


class TensorSpec:
    def __init__(self, shape: Any, dtype: Any = dtypes.float32, name: str | None = None) -> None:
        self.shape = TensorShape(shape)
        self.dtype = dtypes.as_dtype(dtype)
        self.name = name

    @classmethod
    def from_tensor(cls, tensor: Any, name: str | None = None) -> TensorSpec:
        return cls(tensor.shape, tensor.dtype, name or (tensor.op.name if hasattr(tensor, "op") else None))

    @classmethod
    def from_spec(cls, spec: TensorSpec, name: str | None = None) -> TensorSpec:
        return cls(spec.shape, spec.dtype, name or spec.name)

    def is_compatible_with(self, spec_or_tensor: Any) -> bool:
        return self.dtype is spec_or_tensor.dtype and self.shape.is_compatible_with(spec_or_tensor.shape)

    def is_subtype_of(self, other: TensorSpec) -> bool:
        return self.dtype is other.dtype and self.shape.is_subtype_of(other.shape)

    def _key(self) -> tuple[Any, ...]:
        return self.shape, self.dtype, self.name

    def __eq__(self, other: object) -> bool:
        return isinstance(other, TensorSpec) and self._key() == other._key()

    def __hash__(self) -> int:
        return hash(self._key())

    def __repr__(self) -> str:
        return f"TensorSpec(shape={self.shape}, dtype={self.dtype!r}, name={self.name!r})"
