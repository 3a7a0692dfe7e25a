"""Ragged and sparse tensors, as far as an introduction to tensors goes: making, printing and converting them."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NoReturn

import numpy as np

from tracescope import _engine
from tracescope.tf import dtypes, math
from tracescope.tf._ops import _array_ops as arrays
from tracescope.tf._shapes import TensorShape
from tracescope.tf._tensor import EagerTensor, convert_to_tensor, get_static_value
from tracescope.tf._unsupported import UnsupportedError, UnsupportedNameError, namespace


class _NoTensor:
    """Neither goes where a tensor does: into an op, or into or out of a tf.function."""

    def __array__(self, *args: Any, **kwargs: Any) -> NoReturn:
        raise UnsupportedError(f"this use of a {type(self).__name__}")

    def __getattr__(self, name: str) -> NoReturn:
        raise AttributeError(name) if name.startswith("_") else UnsupportedNameError(f"{type(self).__name__}.{name}")


def _with_scalar(operator: str) -> Callable[[RaggedTensor, Any], RaggedTensor]:
    def apply(ragged: RaggedTensor, other: Any) -> RaggedTensor:
        if convert_to_tensor(other).shape.rank != 0:
            raise UnsupportedError("arithmetic of a RaggedTensor with anything but a scalar")
        return ragged.with_values(getattr(ragged.values, operator)(other))

    return apply


class RaggedTensor(_NoTensor):
    def __init__(self, values: Any, row_partition: Any) -> None:
        self.values, self.row_splits = values, row_partition

    @classmethod
    def from_row_splits(cls, values: Any, row_splits: Any, name: str | None = None) -> RaggedTensor:
        values = values if isinstance(values, RaggedTensor) else convert_to_tensor(values)
        return cls(values, arrays.cast(row_splits, dtypes.int64))

    @classmethod
    def from_row_lengths(cls, values: Any, row_lengths: Any, name: str | None = None) -> RaggedTensor:
        return cls.from_row_splits(values, arrays.pad(math.cumsum(arrays.cast(row_lengths, dtypes.int64)), [[1, 0]]))

    @property
    def dtype(self) -> Any:
        return self.values.dtype

    @property
    def shape(self) -> TensorShape:
        count = self.row_splits.shape[0]
        return TensorShape([None if count is None else count - 1, None]).concatenate(self.values.shape[1:])

    def with_values(self, new_values: Any) -> RaggedTensor:
        return RaggedTensor(new_values, self.row_splits)

    def nrows(self) -> Any:
        return arrays.size(self.row_splits, dtypes.int64) - 1

    def row_lengths(self) -> Any:
        return self.row_splits[1:] - self.row_splits[:-1]

    def value_rowids(self) -> Any:
        lengths = self.row_lengths()
        return arrays.where(arrays.range(math.maximum(math.reduce_max(lengths), 0)) < lengths[:, None])[:, 0]

    def to_list(self) -> list[Any]:
        items = self.values.to_list() if isinstance(self.values, RaggedTensor) else self.values.numpy().tolist()
        splits = self.row_splits.numpy().tolist()
        return [items[start:end] for start, end in zip(splits, splits[1:])]

    def to_tensor(self, default_value: Any = None, name: str | None = None) -> Any:
        partitions, flat = [], self
        while isinstance(flat, RaggedTensor):
            partitions.append(flat.row_splits)
            flat = flat.values
        blank = arrays.zeros([], self.dtype) if default_value is None else default_value
        inputs = arrays.constant(-1, dtypes.int64), flat, blank, partitions
        return _engine.op(
            "RaggedTensorToTensor", inputs, name, {"row_partition_types": ["ROW_SPLITS"] * len(partitions)}
        )

    @staticmethod
    def _concatenated(parts: list[RaggedTensor], axis: Any) -> RaggedTensor:
        if axis != 0 or not all(isinstance(part, RaggedTensor) for part in parts):
            raise UnsupportedError("joining anything but the rows of ragged tensors")
        lengths = arrays.concat([part.row_lengths() for part in parts], 0)
        return RaggedTensor.from_row_lengths(arrays.concat([part.values for part in parts], 0), lengths)

    def __getitem__(self, key: Any) -> Any:
        if isinstance(key, tuple) and isinstance(key[0], int):
            return self[key[0]][key[1:]] if key[1:] else self[key[0]]
        if isinstance(key, slice) and key.step is None:
            starts, ends = self.row_splits[:-1][key], self.row_splits[1:][key]
            first = math.reduce_sum(starts[:1])
            return RaggedTensor.from_row_lengths(
                self.values[first : first + math.reduce_sum(ends - starts)], ends - starts
            )
        if not isinstance(key, int):
            raise UnsupportedError("this kind of index into a RaggedTensor")
        if self.shape[0] is not None and not -self.shape[0] <= key < self.shape[0]:
            raise IndexError(f"Row key {key} out of bounds")
        return self.values[self.row_splits[:-1][key] : self.row_splits[1:][key]]

    __add__, __sub__, __mul__, __truediv__ = map(_with_scalar, ("__add__", "__sub__", "__mul__", "__truediv__"))

    def __repr__(self) -> str:
        if not isinstance(self.row_splits, EagerTensor):
            return f"tf.RaggedTensor(values={self.values}, row_splits={self.row_splits})"
        rows = self.to_list()
        if len({len(row) for row in rows}) == 1 and not isinstance(self.values, RaggedTensor):
            return f"<tf.RaggedTensor {np.array2string(np.array(rows, object), separator=', ')}>"
        holder = np.empty(len(rows), object)
        holder[:] = rows
        return f"<tf.RaggedTensor {np.array2string(holder, separator=', ', formatter={'all': repr})}>"


def _constant(pylist: Any, dtype: Any = None, *, name: str | None = None) -> Any:
    levels = []
    while any(isinstance(row, (list, tuple)) for row in pylist):
        levels.append([len(row) for row in pylist])
        pylist = [item for row in pylist for item in row]
    values = arrays.constant(pylist, dtype, name=name or "values")
    for lengths in reversed(levels):
        values = RaggedTensor.from_row_lengths(values, lengths)
    return values


class IndexedSlices(_NoTensor):
    """Rows for a variable's `scatter_update`. No gradient is one here."""

    def __init__(self, values: Any, indices: Any, dense_shape: Any = None) -> None:
        self.values, self.indices, self.dense_shape = values, indices, dense_shape


class SparseTensor(_NoTensor):
    def __init__(self, indices: Any, values: Any, dense_shape: Any) -> None:
        self.indices, self.dense_shape = convert_to_tensor(indices, dtypes.int64), convert_to_tensor(
            dense_shape, dtypes.int64
        )
        self.values = convert_to_tensor(values)
        self.dtype, self.shape = self.values.dtype, TensorShape(get_static_value(self.dense_shape))

    def __repr__(self) -> str:
        return f"SparseTensor(indices={self.indices!s}, values={self.values!s}, dense_shape={self.dense_shape!s})"


def _to_dense(
    sp_input: SparseTensor, default_value: Any = None, validate_indices: bool = True, name: str | None = None
) -> Any:
    blank = arrays.zeros([], sp_input.dtype) if default_value is None else default_value
    inputs = sp_input.indices, sp_input.dense_shape, sp_input.values, blank
    return _engine.op("SparseToDense", inputs, name, {"validate_indices": validate_indices})


def _from_dense(tensor: Any, name: str | None = None) -> SparseTensor:
    places = arrays.where(math.not_equal(tensor, arrays.zeros_like(tensor)))
    return SparseTensor(places, arrays.gather_nd(tensor, places), arrays.shape(tensor, dtypes.int64))


def _reorder(sp_input: SparseTensor, name: str | None = None) -> SparseTensor:
    places, values = _engine.apply_op(
        "SparseReorder", (sp_input.indices, sp_input.values, sp_input.dense_shape), name, {}
    ).outputs
    return SparseTensor(places, values, sp_input.dense_shape)


def _sparse_dense_matmul(sp_a: SparseTensor, b: Any, *, name: str | None = None) -> Any:
    return _engine.op("SparseTensorDenseMatMul", (sp_a.indices, sp_a.values, sp_a.dense_shape, b), name, {})


ragged = namespace("tf.ragged", constant=_constant)
sparse = namespace(
    "tf.sparse",
    SparseTensor=SparseTensor,
    from_dense=_from_dense,
    reorder=_reorder,
    sparse_dense_matmul=_sparse_dense_matmul,
    to_dense=_to_dense,
)
