"""The Keras layers that pool, with the channels last."""

from collections.abc import Callable
from typing import Any

from tracescope.tf import math, nn
from tracescope.tf.keras import _arguments, _math
from tracescope.tf.keras._layer import Layer


def _check_rank(layer: Layer, inputs: Any, rank: int) -> None:
    if inputs.shape.rank not in (None, rank):
        raise ValueError(f"The layer '{layer.name}' needs an input with {rank} axes, but got the shape {inputs.shape}.")


class _Pooling(Layer):
    _pool: Callable[..., Any]
    _axis_count: int

    def __init__(self, pool_size: Any = 2, strides: Any = None, padding: str = "valid", **kwargs: Any) -> None:
        _arguments.require_defaults(self, kwargs, data_format=_arguments.CHANNELS_LAST)
        super().__init__(**kwargs)
        self.pool_size = _arguments.window_sizes("pool_size", pool_size, self._axis_count)
        self.strides = _arguments.window_sizes("strides", pool_size if strides is None else strides, self._axis_count)
        self.padding = padding

    def call(self, inputs: Any) -> Any:
        _check_rank(self, inputs, self._axis_count + 2)
        if self._axis_count == 2:
            return type(self)._pool(inputs, self.pool_size, self.strides, self.padding.upper())
        return type(self)._pool(inputs[:, None], (1, *self.pool_size), (1, *self.strides), self.padding.upper())[:, 0]


class MaxPooling1D(_Pooling):
    _pool, _axis_count = nn.max_pool2d, 1


class MaxPooling2D(_Pooling):
    _pool, _axis_count = nn.max_pool2d, 2


class _AveragePooling(_Pooling):
    _pool = nn.avg_pool2d

    def __init__(self, pool_size: Any, strides: Any = None, padding: str = "valid", **kwargs: Any) -> None:
        super().__init__(pool_size, strides, padding, **kwargs)


class AveragePooling1D(_AveragePooling):
    _axis_count = 1


class AveragePooling2D(_AveragePooling):
    _axis_count = 2


class _GlobalPooling(Layer):
    _reduce: Callable[..., Any]
    _axis_count: int

    def __init__(self, *, keepdims: bool = False, **kwargs: Any) -> None:
        _arguments.require_defaults(self, kwargs, data_format=_arguments.CHANNELS_LAST)
        super().__init__(**kwargs)
        self.keepdims = keepdims

    def call(self, inputs: Any) -> Any:
        _check_rank(self, inputs, self._axis_count + 2)
        return type(self)._reduce(inputs, list(range(1, self._axis_count + 1)), self.keepdims)


class GlobalMaxPooling1D(_GlobalPooling):
    _reduce, _axis_count = math.reduce_max, 1


class GlobalMaxPooling2D(_GlobalPooling):
    _reduce, _axis_count = math.reduce_max, 2


class GlobalAveragePooling1D(_GlobalPooling):
    _reduce, _axis_count = _math.mean, 1


class GlobalAveragePooling2D(_GlobalPooling):
    _reduce, _axis_count = _math.mean, 2


MaxPool1D, MaxPool2D, AvgPool1D, AvgPool2D = MaxPooling1D, MaxPooling2D, AveragePooling1D, AveragePooling2D
GlobalMaxPool1D, GlobalMaxPool2D = GlobalMaxPooling1D, GlobalMaxPooling2D
GlobalAvgPool1D, GlobalAvgPool2D = GlobalAveragePooling1D, GlobalAveragePooling2D
