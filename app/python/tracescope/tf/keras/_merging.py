"""The Keras layers that make one tensor of several."""

import functools
from collections.abc import Callable
from typing import Any

from tracescope.tf import linalg, math
from tracescope.tf._ops import _array_ops
from tracescope.tf._unsupported import UnsupportedError
from tracescope.tf.keras import _math
from tracescope.tf.keras._layer import Layer


class _Merge(Layer):
    _combine: Callable[[Any, Any], Any]

    def build(self, input_shape: Any) -> None:
        if not input_shape or not all(isinstance(shape, (tuple, list)) for shape in input_shape):
            raise ValueError(f"The layer '{self.name}' must be called on a list of inputs.")
        if len({shape[0] for shape in input_shape if shape} - {None}) > 1 and getattr(self, "axis", None) is None:
            raise ValueError(f"The inputs of the layer '{self.name}' have different batch sizes: {input_shape}.")

    def call(self, inputs: Any) -> Any:
        # An input with fewer axes gets new ones after the batch's.
        rank = max(each.shape.rank for each in inputs)
        return functools.reduce(
            type(self)._combine,
            [
                each if each.shape.rank == rank else each[(slice(None), *[None] * (rank - each.shape.rank))]
                for each in _math.promoted(*inputs)
            ],
        )


class Add(_Merge):
    _combine = math.add


class Multiply(_Merge):
    _combine = math.multiply


class Maximum(_Merge):
    _combine = math.maximum


class Minimum(_Merge):
    _combine = math.minimum


class Subtract(_Merge):
    _combine = math.subtract

    def build(self, input_shape: Any) -> None:
        super().build(input_shape)
        if len(input_shape) != 2:
            raise ValueError(f"The layer '{self.name}' must be called on exactly 2 inputs.")


class Average(_Merge):
    _combine = math.add

    def call(self, inputs: Any) -> Any:
        return super().call(inputs) / len(inputs)


class Concatenate(_Merge):
    def __init__(self, axis: int = -1, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.axis = axis

    def call(self, inputs: Any) -> Any:
        return _array_ops.concat(_math.promoted(*inputs), self.axis)


class Dot(_Merge):
    def __init__(self, axes: Any, normalize: bool = False, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.axes, self.normalize = (axes, axes) if isinstance(axes, int) else tuple(axes), normalize

    def call(self, inputs: Any) -> Any:
        ranks = [each.shape.rank for each in inputs]
        if ranks not in ([2, 2], [3, 3]):
            raise UnsupportedError("a Dot layer on anything but two batches of vectors, or two of matrices")
        if any(not 0 < abs(axis) < ranks[0] for axis in self.axes):
            raise ValueError(f"The `axes` of the layer '{self.name}' must lie behind the batch's, not at {self.axes}.")
        x, y = (
            math.l2_normalize(each, axis, 1e-14) if self.normalize else each
            for each, axis in zip(_math.promoted(*inputs), self.axes)
        )
        if ranks == [2, 2]:
            return math.reduce_sum(x * y, 1, keepdims=True)
        return linalg.matmul(x, y, transpose_a=self.axes[0] % 3 == 1, transpose_b=self.axes[1] % 3 == 2)


def _as_function(layer: type[Layer]) -> Callable[..., Any]:
    return lambda inputs, **kwargs: layer(**kwargs)(inputs)


add, average, maximum = map(_as_function, (Add, Average, Maximum))
minimum, multiply, subtract = map(_as_function, (Minimum, Multiply, Subtract))


def concatenate(inputs: Any, axis: int = -1, **kwargs: Any) -> Any:
    return Concatenate(axis, **kwargs)(inputs)


def dot(inputs: Any, axes: Any = -1, **kwargs: Any) -> Any:
    return Dot(axes, **kwargs)(inputs)
