"""The initialisers at the top of `tf`. Unlike those of Keras, they draw from `tf.random`."""

from typing import Any

from tracescope.tf import dtypes, random
from tracescope.tf._ops import _array_ops


class constant_initializer:
    def __init__(self, value: Any = 0) -> None:
        self.value = value

    def __call__(self, shape: Any, dtype: Any = None) -> Any:
        return _array_ops.constant(self.value, dtype, shape)


class zeros_initializer:
    def __call__(self, shape: Any, dtype: Any = dtypes.float32) -> Any:
        return _array_ops.zeros(shape, dtype)


class ones_initializer:
    def __call__(self, shape: Any, dtype: Any = dtypes.float32) -> Any:
        return _array_ops.ones(shape, dtype)


class random_normal_initializer:
    def __init__(self, mean: Any = 0.0, stddev: Any = 0.05, seed: int | None = None) -> None:
        self.mean, self.stddev, self.seed = mean, stddev, seed

    def __call__(self, shape: Any, dtype: Any = dtypes.float32) -> Any:
        if self.seed is None:
            return random.normal(shape, self.mean, self.stddev, dtype)
        return random.stateless_normal(shape, [self.seed, 0], self.mean, self.stddev, dtype)


class random_uniform_initializer:
    def __init__(self, minval: Any = -0.05, maxval: Any = 0.05, seed: int | None = None) -> None:
        self.minval, self.maxval, self.seed = minval, maxval, seed

    def __call__(self, shape: Any, dtype: Any = dtypes.float32) -> Any:
        if self.seed is None:
            return random.uniform(shape, self.minval, self.maxval, dtype)
        return random.stateless_uniform(shape, [self.seed, 0], self.minval, self.maxval, dtype)
