"""`tf.Tensor`, eager and symbolic."""

from __future__ import annotations

import operator
from collections.abc import Iterator
from typing import Any, NoReturn

import numpy as np

from tracescope import _engine
from tracescope.tf import _slices, dtypes, errors
from tracescope.tf._graphs import _graph
from tracescope.tf._operators import Operators
from tracescope.tf._shapes import TensorShape, trusted_shape
from tracescope.tf._unsupported import refuse_options

CPU = "/job:localhost/replica:0/task:0/device:CPU:0"


def array_text(array: Any, as_repr: bool) -> str:
    """A value as it appears inside a tensor's text: on a line of its own if it needs several."""
    text = repr(array.item() if isinstance(array, np.generic) and array.dtype.kind in "biu" else array)
    if not as_repr or (isinstance(array, np.generic) and array.dtype.kind == "f"):
        text = str(array)
    return "\n" + text if "\n" in text else text


class Tensor(Operators, _engine.TensorBase):
    @property
    def dtype(self) -> dtypes.DType:
        dtype: dtypes.DType = _engine.tensor_dtype(self)
        return dtype

    @property
    def shape(self) -> TensorShape:
        return trusted_shape(_engine.tensor_shape(self))

    @property
    def ndim(self) -> int | None:
        return self.shape.rank

    def get_shape(self) -> TensorShape:
        return self.shape

    def set_shape(self, shape: Any) -> None:
        _engine.refine_shape(self, shape)

    def __copy__(self) -> Tensor:
        return self

    def __deepcopy__(self, memo: Any) -> Tensor:
        return self


class EagerTensor(Tensor):
    device = CPU

    def numpy(self) -> Any:
        return _engine.to_numpy(self)[()]

    def _compares_by_identity(self) -> bool:
        return False

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Any:
        return np.asarray(_engine.to_numpy(self), dtype)

    def _scalar(self) -> Any:
        array = _engine.to_numpy(self)
        if array.size != 1:
            raise TypeError(f"Only a tensor with one element can become a Python scalar, not one of shape {self.shape}")
        return array.item()

    def __bool__(self) -> bool:
        return bool(self.numpy())

    def __int__(self) -> int:
        return int(self._scalar())

    def __float__(self) -> float:
        return float(self._scalar())

    def __index__(self) -> int:
        return operator.index(self.numpy())

    def __len__(self) -> int:
        if not self.ndim:
            raise TypeError("Scalar tensor has no `len()`")
        return int(self.shape[0])

    def __iter__(self) -> Iterator[Tensor]:
        if not self.ndim:
            raise TypeError("Cannot iterate over a scalar tensor.")
        return (self[index] for index in range(len(self)))

    def _value_text(self, as_repr: bool) -> str:
        return array_text(self.numpy(), as_repr) if self.dtype.as_numpy_dtype else f"<{self.dtype.name}>"

    def __str__(self) -> str:
        return f"tf.Tensor({self._value_text(False)}, shape={self.shape}, dtype={self.dtype.name})"

    def __repr__(self) -> str:
        return f"<tf.Tensor: shape={self.shape}, dtype={self.dtype.name}, numpy={self._value_text(True)}>"

    def __format__(self, format_spec: str) -> str:
        return format(self.numpy(), format_spec)

    def __reduce__(self) -> tuple[Any, ...]:
        return convert_to_tensor, (self.numpy(),)


class SymbolicTensor(Tensor):
    device = ""

    @property
    def name(self) -> str:
        return str(_engine.tensor_name(self))

    @property
    def graph(self) -> _graph.Graph:
        return _graph.wrap_graph(_engine.tensor_place(self)[0])

    @property
    def op(self) -> _graph.Operation:
        return self.graph._operation(_engine.tensor_place(self)[1])

    @property
    def value_index(self) -> int:
        return int(_engine.tensor_place(self)[2])

    def consumers(self) -> list[_graph.Operation]:
        graph = self.graph
        return [graph._operation(node) for node in graph._native.consumers(self)]

    def eval(self, feed_dict: Any = None, session: Any = None) -> Any:
        return (session or _graph.require_default_session()).run(self, feed_dict)

    def _compares_by_identity(self) -> bool:
        return not self.graph.building_function or super()._compares_by_identity()

    def _refuse(self, action: str) -> NoReturn:
        raise errors.OperatorNotAllowedInGraphError(
            f"{action} is not allowed: '{self.name}' has no value while its graph is being built. "
            "AutoGraph converts `if`, `while` and `for` statements in the functions that a tf.function calls, unless "
            "autograph=False, but not comprehensions, `assert`, nested conditional expressions, a Keras layer's "
            "`call`, or a function with `yield`, `:=` or `match` in it. "
            "Use a statement, tf.cond, tf.where or tf.map_fn."
        )

    def __bool__(self) -> bool:
        self._refuse("Using a symbolic `tf.Tensor` as a Python `bool`")

    def __iter__(self) -> Iterator[Tensor]:
        self._refuse("Iterating over a symbolic `tf.Tensor`")

    def __len__(self) -> int:
        raise TypeError(f"len is not well defined for the symbolic tensor '{self.name}'. Use x.shape or tf.shape(x).")

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> NoReturn:
        raise NotImplementedError(f"Cannot convert the symbolic tensor '{self.name}' to a numpy array.")

    def __str__(self) -> str:
        shape = f", shape={self.shape}" if self.shape else ""
        return f'Tensor("{self.name}"{shape}, dtype={self.dtype.name})'

    def __repr__(self) -> str:
        return f"<tf.Tensor '{self.name}' shape={self.shape} dtype={self.dtype.name}>"


def convert_to_tensor(value: Any, dtype: Any = None, dtype_hint: Any = None, name: str | None = None) -> Tensor:
    tensor: Tensor = _engine.convert(value, dtype, dtype_hint, name)
    if tensor is value:
        tensor = _slices.dense(tensor)
    return tensor


def is_tensor(x: Any) -> bool:
    return isinstance(x, Operators)


def is_symbolic_tensor(tensor: Any) -> bool:
    return isinstance(tensor, SymbolicTensor)


def get_static_value(tensor: Any, partial: bool = False) -> Any:
    if not isinstance(tensor, Tensor):
        return None if is_tensor(tensor) else tensor
    value = _engine.static_value(tensor)
    refuse_options("tf.get_static_value", partial=bool(partial) and value is None)
    return None if value is None else value[()]
