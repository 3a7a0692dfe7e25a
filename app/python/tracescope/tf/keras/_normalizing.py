"""The Keras layers that shift and scale."""

from typing import Any

from tracescope.tf import math, nn
from tracescope.tf._graphs import _graph
from tracescope.tf._ops import _array_ops
from tracescope.tf._unsupported import UnsupportedError
from tracescope.tf.keras import _arguments, _math
from tracescope.tf.keras._layer import Layer


class _Normalization(Layer):
    def __init__(self, axis: int, epsilon: float, center: bool, scale: bool, options: dict[str, Any]) -> None:
        if not isinstance(axis, int):
            raise UnsupportedError("normalising over an `axis` that is not one integer")
        _arguments.require_defaults(
            self,
            options,
            beta_initializer="zeros",
            gamma_initializer="ones",
            beta_regularizer=None,
            gamma_regularizer=None,
            beta_constraint=None,
            gamma_constraint=None,
        )
        super().__init__(**options)
        self.axis, self.epsilon, self.center, self.scale = axis, epsilon, center, scale

    def build(self, input_shape: Any) -> None:
        self.gamma = self.add_weight((input_shape[self.axis],), "ones", name="gamma") if self.scale else None
        self.beta = self.add_weight((input_shape[self.axis],), "zeros", name="beta") if self.center else None

    def _along_axis(self, vector: Any, rank: int) -> Any:
        if vector is None:
            return None
        vector = _math.cast(vector, "float64" if self.dtype == "float64" else "float32")
        return (
            vector
            if self.axis % rank == rank - 1
            else _array_ops.reshape(vector, [-1] + [1] * (rank - 1 - self.axis % rank))
        )

    def _normalized(self, inputs: Any, mean: Any, variance: Any) -> Any:
        offset, scale = (self._along_axis(each, inputs.shape.rank) for each in (self.beta, self.gamma))
        return _math.as_tensor(nn.batch_normalization(inputs, mean, variance, offset, scale, self.epsilon), self.dtype)


class BatchNormalization(_Normalization):
    def __init__(
        self,
        axis: int = -1,
        momentum: float = 0.99,
        epsilon: float = 1e-3,
        center: bool = True,
        scale: bool = True,
        **kwargs: Any,
    ) -> None:
        _arguments.require_defaults(
            self,
            kwargs,
            moving_mean_initializer="zeros",
            moving_variance_initializer="ones",
            renorm=False,
            renorm_clipping=None,
            renorm_momentum=0.99,
            synchronized=False,
        )
        super().__init__(axis, epsilon, center, scale, kwargs)
        self.momentum = momentum

    def build(self, input_shape: Any) -> None:
        super().build(input_shape)
        self.moving_mean = self.add_weight((input_shape[self.axis],), "zeros", trainable=False, name="moving_mean")
        self.moving_variance = self.add_weight(
            (input_shape[self.axis],), "ones", trainable=False, name="moving_variance"
        )

    def call(self, inputs: Any, training: Any = None) -> Any:
        inputs, rank = _math.widened(_math.as_float(inputs)), inputs.shape.rank
        statistics: Any = self.moving_mean, self.moving_variance
        if training and self.trainable:
            statistics = nn.moments(inputs, [axis for axis in range(rank) if axis != self.axis % rank])
            for moving, latest in zip((self.moving_mean, self.moving_variance), statistics):
                moving.assign(_math.widened(moving) * self.momentum + latest * (1 - self.momentum))
        return self._normalized(inputs, *(self._along_axis(each, rank) for each in statistics))


class LayerNormalization(_Normalization):
    def __init__(
        self, axis: int = -1, epsilon: float = 1e-3, center: bool = True, scale: bool = True, **kwargs: Any
    ) -> None:
        _arguments.require_defaults(self, kwargs, rms_scaling=False)
        super().__init__(axis, epsilon, center, scale, kwargs)

    def call(self, inputs: Any) -> Any:
        inputs = _math.widened(_math.as_float(inputs))
        return self._normalized(inputs, *nn.moments(inputs, [self.axis], keepdims=True))


class Normalization(Layer):
    """Along the last axis, by the statistics of the data that `adapt` was given."""

    def __init__(self, axis: int = -1, **kwargs: Any) -> None:
        _arguments.require_defaults(self, {"axis": axis}, axis=-1)
        _arguments.require_defaults(self, kwargs, mean=None, variance=None, invert=False)
        super().__init__(**kwargs)

    def build(self, input_shape: Any) -> None:
        self.adapt_mean = self.add_weight(input_shape[-1:], "zeros", trainable=False, name="mean")
        self.adapt_variance = self.add_weight(input_shape[-1:], "ones", trainable=False, name="variance")
        self.count = self.add_weight((), "zeros", "int64", trainable=False, name="count")
        self._statistics_shape = (1,) * (len(input_shape) - 1) + (-1,)
        self.finalize_state()

    def finalize_state(self) -> None:
        """As in Keras, the layer computes with a copy of its weights, which `set_weights` does not change."""
        with _graph.init_scope():
            self.mean = _array_ops.reshape(self.adapt_mean, self._statistics_shape)
            self.variance = _array_ops.reshape(self.adapt_variance, self._statistics_shape)

    def adapt(self, data: Any) -> None:
        data = _array_ops.cast(_array_ops.concat(list(data), 0) if hasattr(data, "element_spec") else data, self.dtype)
        if not self.built:
            self.build(tuple(data.shape))
        for weight, value in zip((self.adapt_mean, self.adapt_variance), nn.moments(data, range(data.shape.rank - 1))):
            weight.assign(value)
        self.finalize_state()

    def call(self, inputs: Any) -> Any:
        return (_array_ops.cast(inputs, self.dtype) - self.mean) / math.maximum(math.sqrt(self.variance), 1e-7)


class Rescaling(Layer):
    def __init__(self, scale: Any, offset: Any = 0.0, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.scale, self.offset = scale, offset

    def call(self, inputs: Any) -> Any:
        return _array_ops.cast(inputs, self.dtype) * self.scale + self.offset
