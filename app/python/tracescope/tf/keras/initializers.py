"""`tf.keras.initializers`. After `keras.utils.set_random_seed`, they draw the numbers that Keras draws."""

import math
from typing import Any

from tracescope import _engine
from tracescope.tf import dtypes
from tracescope.tf._ops import _array_ops
from tracescope.tf._unsupported import UnsupportedError, missing_names
from tracescope.tf.keras import _arguments, _seeds

# The standard deviation of a standard normal distribution that is cut off at two.
_TRUNCATED_SPREAD = 0.8796256610342398


def _fans(shape: Any) -> tuple[int, int]:
    """How many inputs and outputs each weight of a kernel is one of."""
    if len(shape) < 2:
        return math.prod(shape), math.prod(shape)
    window = math.prod(shape[:-2])
    return shape[-2] * window, shape[-1] * window


@_arguments.lacks("clone from_config get_config")
class Initializer:
    """A callable that takes a shape and a dtype."""


class Constant(Initializer):
    def __init__(self, value: Any = 0.0) -> None:
        self.value = value

    def __call__(self, shape: Any, dtype: Any = None) -> Any:
        return _array_ops.cast(self.value, dtype or "float32") * _array_ops.ones(shape, dtype)


class Zeros(Constant):
    def __init__(self) -> None:
        super().__init__(0)


class Ones(Constant):
    def __init__(self) -> None:
        super().__init__(1)


class _Random(Initializer):
    def __init__(self, seed: int | None) -> None:
        self.seed = _seeds.given_or_drawn(seed)

    def _draw(self, op: str, shape: Any, dtype: Any) -> Any:
        inputs = _array_ops.constant(list(shape), dtypes.int32), _array_ops.constant(
            [self.seed % _seeds.MODULUS, 0], dtypes.int64
        )
        return _engine.op(op, inputs, None, {"dtype": dtype or "float32"})


class RandomUniform(_Random):
    def __init__(self, minval: float = -0.05, maxval: float = 0.05, seed: int | None = None) -> None:
        super().__init__(seed)
        self.minval, self.maxval = minval, maxval

    def __call__(self, shape: Any, dtype: Any = None) -> Any:
        return self._draw("StatelessRandomUniform", shape, dtype) * (self.maxval - self.minval) + self.minval


class RandomNormal(_Random):
    _OP = "StatelessRandomNormal"

    def __init__(self, mean: float = 0.0, stddev: float = 0.05, seed: int | None = None) -> None:
        super().__init__(seed)
        self.mean, self.stddev = mean, stddev

    def __call__(self, shape: Any, dtype: Any = None) -> Any:
        return self._draw(self._OP, shape, dtype) * self.stddev + self.mean


class TruncatedNormal(RandomNormal):
    _OP = "StatelessTruncatedNormal"


class VarianceScaling(_Random):
    """Keeps the variance of a layer's outputs near that of its inputs."""

    @_arguments.also_takes(input_axes=None, output_axes=None)
    def __init__(
        self, scale: float = 1.0, mode: str = "fan_in", distribution: str = "truncated_normal", seed: int | None = None
    ) -> None:
        super().__init__(seed)
        self.scale, self.mode, self.distribution = scale, mode, distribution.lower()
        if scale <= 0:
            raise ValueError(f"`scale` must be positive, not {scale!r}.")
        if mode not in ("fan_in", "fan_out", "fan_avg"):
            raise ValueError(f"`mode` must be fan_in, fan_out or fan_avg, not {mode!r}.")
        if self.distribution not in ("uniform", "normal", "truncated_normal", "untruncated_normal"):
            raise ValueError(
                f"`distribution` must be uniform, or a truncated or untruncated normal, not {distribution!r}."
            )

    def __call__(self, shape: Any, dtype: Any = None) -> Any:
        fan_in, fan_out = _fans(shape)
        variance = self.scale / max(
            {"fan_in": fan_in, "fan_out": fan_out, "fan_avg": (fan_in + fan_out) / 2}[self.mode], 1
        )
        if self.distribution == "uniform":
            return RandomUniform(-math.sqrt(3 * variance), math.sqrt(3 * variance), self.seed)(shape, dtype)
        if self.distribution == "untruncated_normal":
            return RandomNormal(0.0, math.sqrt(variance), self.seed)(shape, dtype)
        return TruncatedNormal(0.0, math.sqrt(variance) / _TRUNCATED_SPREAD, self.seed)(shape, dtype)


class _Scaled(VarianceScaling):
    _SCALING: tuple[float, str, str]

    @_arguments.also_takes(input_axes=None, output_axes=None)
    def __init__(self, seed: int | None = None) -> None:
        super().__init__(*self._SCALING, seed)


class GlorotUniform(_Scaled):
    _SCALING = 1.0, "fan_avg", "uniform"


class GlorotNormal(_Scaled):
    _SCALING = 1.0, "fan_avg", "truncated_normal"


class HeUniform(_Scaled):
    _SCALING = 2.0, "fan_in", "uniform"


class HeNormal(_Scaled):
    _SCALING = 2.0, "fan_in", "truncated_normal"


class LecunUniform(_Scaled):
    _SCALING = 1.0, "fan_in", "uniform"


class LecunNormal(_Scaled):
    _SCALING = 1.0, "fan_in", "truncated_normal"


def get(identifier: Any) -> Any:
    if isinstance(identifier, str):
        identifier = {"uniform": "random_uniform", "normal": "random_normal", "zero": "zeros", "one": "ones"}.get(
            identifier, identifier
        )
        identifier = (
            globals().get(identifier.title().replace("_", "")) or globals().get(identifier) or __getattr__(identifier)
        )
    if identifier is not None and not callable(identifier):
        raise UnsupportedError(f"the initializer {identifier!r}, which is neither a name nor callable")
    return identifier() if isinstance(identifier, type) else identifier


__getattr__ = missing_names("tf.keras.initializers")
