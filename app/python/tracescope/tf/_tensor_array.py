"""`tf.TensorArray`."""

from __future__ import annotations

import copy
from typing import Any

from tracescope import _engine
from tracescope.tf import dtypes, errors
from tracescope.tf._composite import Composite
from tracescope.tf._graphs import _graph
from tracescope.tf._ops import _array_ops
from tracescope.tf._shapes import TensorShape
from tracescope.tf._tensor import convert_to_tensor, get_static_value
from tracescope.tf._unsupported import UnsupportedError


def _as_operand(shape: TensorShape) -> Any:
    if shape.rank == 0:
        return _array_ops.constant([], dtypes.int32)
    return [-1 if size is None else size for size in shape] if shape else -1


class TensorArray(Composite):
    """A list of tensors that can pass through branches and loops. `flow` is the tensor that holds them."""

    def __init__(
        self,
        dtype: Any,
        size: Any = None,
        dynamic_size: bool | None = None,
        clear_after_read: bool | None = None,
        tensor_array_name: str | None = None,
        *,
        infer_shape: bool = True,
        element_shape: Any = None,
        name: str | None = None,
    ) -> None:
        if size is None:
            raise ValueError("A TensorArray needs a `size`; pass size=0 and dynamic_size=True to let it grow.")
        self.dtype = dtypes.as_dtype(dtype)
        self.dynamic_size = bool(dynamic_size)
        self._size = size
        self._infers_shape = infer_shape
        # Shared by all versions of the array, so that a write inside a loop tells its shape to a read after it.
        self._element_shape = [TensorShape(element_shape)]
        # One that is made eagerly changes in place, and by default lets each item be read only once.
        self._is_eager = _engine.executing_eagerly()
        self._read_indices: set[int] | None = set() if self._is_eager and clear_after_read in (None, True) else None
        with _graph.op_scope(name, "TensorArrayV2") as scope:
            inputs = _as_operand(self.element_shape), size
            self.flow = _engine.op("TensorListReserve", inputs, scope, {"element_dtype": self.dtype})

    @property
    def element_shape(self) -> TensorShape:
        return self._element_shape[0]

    def _with_flow(self, flow: Any) -> TensorArray:
        array = self if self._is_eager and _engine.executing_eagerly() else copy.copy(self)
        array.flow = flow
        if not _engine.executing_eagerly():
            array._is_eager, array._read_indices = False, None
            # TensorFlow makes a new array here, which uses up a name.
            with _graph.op_scope(None, "TensorArrayV2"):
                pass
        return array

    def _checked(self, value: Any, leading_axes: int) -> Any:
        value = convert_to_tensor(value, dtype_hint=self.dtype, name="value")
        if value.dtype is not self.dtype and self._is_eager:
            raise errors.InvalidArgumentError(
                None, None, f"The TensorArray holds {self.dtype.name}, not {value.dtype.name}."
            )
        shape = value.shape[leading_axes:]
        if not shape.is_compatible_with(self.element_shape):
            raise ValueError(
                f"Inconsistent shapes: saw {shape} but expected {self.element_shape}. Pass infer_shape=False."
            )
        if self._infers_shape:
            self._element_shape[0] = self.element_shape.merge_with(shape)
        return value

    def _check_eager_index(self, index: Any, may_grow: bool) -> None:
        if self._is_eager and _engine.executing_eagerly() and (index < 0 or (not may_grow and index >= self.size())):
            raise errors.OutOfRangeError(
                None, None, f"The index {index} is outside a TensorArray of size {self.size()}."
            )

    def _items(self, op: str, inputs: tuple[Any, ...], name: str | None, **attrs: Any) -> Any:
        inputs = (self.flow, *inputs, _as_operand(self.element_shape))
        return _engine.op(op, inputs, name, {"element_dtype": self.dtype, **attrs})

    def read(self, index: Any, name: str | None = None) -> Any:
        self._check_eager_index(index, may_grow=False)
        if self._read_indices is not None and _engine.executing_eagerly():
            if int(index) in self._read_indices:
                raise errors.InvalidArgumentError(
                    None, None, f"Item {index} was cleared by an earlier read; pass clear_after_read=False to keep it."
                )
            self._read_indices.add(int(index))
            item = self._items("TensorListGetItem", (index,), name)
            self.flow = _engine.op("TensorListSetItem", (self.flow, index, _array_ops.zeros_like(item)), None, {})
            return item
        with _graph.op_scope(name, "TensorArrayV2Read"):
            return self._items("TensorListGetItem", (index,), name)

    def write(self, index: Any, value: Any, name: str | None = None) -> TensorArray:
        self._check_eager_index(index, self.dynamic_size)
        with _graph.op_scope(name, "TensorArrayV2Write"):
            inputs = self.flow, index, self._checked(value, 0)
            return self._with_flow(
                _engine.op("TensorListSetItem", inputs, name, {"resize_if_index_out_of_bounds": self.dynamic_size})
            )

    def stack(self, name: str | None = None) -> Any:
        if (
            self._is_eager
            and _engine.executing_eagerly()
            and self.size() == 0
            and not self.element_shape.is_fully_defined()
        ):
            return _array_ops.zeros([0], self.dtype)
        with _graph.op_scope(name, "TensorArrayV2Stack"):
            count = None if self.dynamic_size or self._is_eager else get_static_value(self._size)
            return self._items("TensorListStack", (), None, num_elements=count)

    def gather(self, indices: Any, name: str | None = None) -> Any:
        return self._items("TensorListGather", (indices,), name)

    def unstack(self, value: Any, name: str | None = None) -> TensorArray:
        with _graph.op_scope(name, "TensorArrayUnstack"):
            value = self._checked(value, 1)
            return self._with_flow(_engine.op("TensorListFromTensor", (value, _as_operand(value.shape[1:])), None, {}))

    def scatter(self, indices: Any, value: Any, name: str | None = None) -> TensorArray:
        with _graph.op_scope(name, "TensorArrayScatter"):
            inputs = self.flow, self._checked(value, 1), indices
            return self._with_flow(_engine.op("TensorListScatterIntoExistingList", inputs, None, {}))

    def size(self, name: str | None = None) -> Any:
        if self.dynamic_size or self._is_eager:
            return _engine.op("TensorListLength", (self.flow,), name, {})
        return convert_to_tensor(self._size, dtypes.int32)

    def identity(self) -> TensorArray:
        return self._with_flow(_array_ops.identity(self.flow))

    def close(self, name: str | None = None) -> Any:
        return _graph.no_op(name)

    def concat(self, name: str | None = None) -> Any:
        inputs = self.flow, _as_operand([None] + self.element_shape[1:]), _array_ops.constant([], dtypes.int64)
        return _engine.op("TensorListConcatV2", inputs, name, {"element_dtype": self.dtype})

    def split(self, value: Any, lengths: Any, name: str | None = None) -> Any:
        raise UnsupportedError("tf.TensorArray.split")
