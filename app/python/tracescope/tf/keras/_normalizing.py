"""The Keras layers that shift and scale."""

from typing import Any

from tracescope.tf import math, nn
from tracescope.tf._ops import _array_ops
from tracescope.tf._unsupported import UnsupportedError
from tracescope.tf.keras import _math
from tracescope.tf.keras._layer import Layer


class _Normalization(Layer):
    def __init__(self, axis: int, epsilon: float, center: bool, scale: bool, options: dict[str, Any]) -> None:
        if not isinstance(axis, int):
            raise UnsupportedError("normalising over a list of axes")
        super().__init__(**options)
        self.axis, self.epsilon, self.center, self.scale = axis, epsilon, center, scale

    def build(self, input_shape: Any) -> None:
        self.gamma = self.add_weight((input_shape[self.axis],), "ones", name="gamma") if self.scale else None
        self.beta = self.add_weight((input_shape[self.axis],), "zeros", name="beta") if self.center else None

    def _along_axis(self, vector: Any, rank: int) -> Any:
        if vector is None:
            return None
        vector = _math.cast(vector, self.dtype)
        return (
            vector
            if self.axis % rank == rank - 1
            else _array_ops.reshape(vector, [-1] + [1] * (rank - 1 - self.axis % rank))
        )

    def _normalized(self, inputs: Any, mean: Any, variance: Any) -> Any:
        offset, scale = (self._along_axis(each, inputs.shape.rank) for each in (self.beta, self.gamma))
        return nn.batch_normalization(inputs, mean, variance, offset, scale, self.epsilon)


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
        super().__init__(axis, epsilon, center, scale, kwargs)
        self.momentum = momentum

    def build(self, input_shape: Any) -> None:
        super().build(input_shape)
        self.moving_mean = self.add_weight((input_shape[self.axis],), "zeros", trainable=False, name="moving_mean")
        self.moving_variance = self.add_weight(
            (input_shape[self.axis],), "ones", trainable=False, name="moving_variance"
        )

    def call(self, inputs: Any, training: Any = None) -> Any:
        rank = inputs.shape.rank
        statistics: Any = self.moving_mean, self.moving_variance
        if training and self.trainable:
            statistics = nn.moments(inputs, [axis for axis in range(rank) if axis != self.axis % rank])
            for moving, latest in zip((self.moving_mean, self.moving_variance), statistics):
                moving.assign(moving * self.momentum + latest * (1 - self.momentum))
        return self._normalized(inputs, *(self._along_axis(each, rank) for each in statistics))


class LayerNormalization(_Normalization):
    def __init__(
        self, axis: int = -1, epsilon: float = 1e-3, center: bool = True, scale: bool = True, **kwargs: Any
    ) -> None:
        super().__init__(axis, epsilon, center, scale, kwargs)

    def call(self, inputs: Any) -> Any:
        return self._normalized(inputs, *nn.moments(inputs, [self.axis], keepdims=True))


class Normalization(Layer):
    """Along the last axis, by the statistics of the data that `adapt` was given."""

    def build(self, input_shape: Any) -> None:
        self.mean = self.add_weight(input_shape[-1:], "zeros", trainable=False, name="mean")
        self.variance = self.add_weight(input_shape[-1:], "ones", trainable=False, name="variance")
        self.count = self.add_weight((), "zeros", "int32", trainable=False, name="count")

    def adapt(self, data: Any) -> None:
        data = _array_ops.cast(_array_ops.concat(list(data), 0) if hasattr(data, "element_spec") else data, self.dtype)
        if not self.built:
            self.build(tuple(data.shape))
        for weight, value in zip((self.mean, self.variance), nn.moments(data, range(data.shape.rank - 1))):
            weight.assign(value)

    def call(self, inputs: Any) -> Any:
        return (_array_ops.cast(inputs, self.dtype) - self.mean) / math.maximum(math.sqrt(self.variance), 1e-7)


class Rescaling(Layer):
    def __init__(self, scale: Any, offset: Any = 0.0, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.scale, self.offset = scale, offset

    def call(self, inputs: Any) -> Any:
        return _array_ops.cast(inputs, self.dtype) * self.scale + self.offset
