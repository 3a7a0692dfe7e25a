"""`tf.keras.optimizers.schedules`."""

import math as _numbers
from typing import Any

from tracescope.tf import dtypes, math
from tracescope.tf._ops import _array_ops
from tracescope.tf._unsupported import UnsupportedError
from tracescope.tf.keras import _arguments, _math


@_arguments.lacks("from_config get_config")
class LearningRateSchedule:
    def __call__(self, step: Any) -> Any:
        raise NotImplementedError(f"The schedule {type(self).__name__} must have a `__call__` method.")


def _checked_steps(decay_steps: Any) -> Any:
    if decay_steps <= 0:
        raise ValueError(f"`decay_steps` must be positive, not {decay_steps!r}.")
    return decay_steps


def _progress(schedule: Any, step: Any) -> Any:
    """The steps as a share of `decay_steps`, in the dtype of the first rate."""
    first = schedule.initial_learning_rate
    dtype = dtypes.float32 if type(first) is float else dtypes.as_dtype(_math.as_tensor(first).dtype)
    if not dtype.is_floating:
        raise UnsupportedError("an `initial_learning_rate` that is not a float")
    return _array_ops.cast(step, dtype) / _math.as_tensor(schedule.decay_steps, dtype)


class _Decay(LearningRateSchedule):
    def __init__(
        self, initial_learning_rate: float, decay_steps: int, decay_rate: float, staircase: bool = False, name: str = ""
    ) -> None:
        self.initial_learning_rate, self.decay_steps = initial_learning_rate, _checked_steps(decay_steps)
        self.decay_rate, self.staircase = decay_rate, staircase
        self.name = name or type(self).__name__

    def _periods(self, step: Any) -> Any:
        periods = _progress(self, step)
        return math.floor(periods) if self.staircase else periods


class ExponentialDecay(_Decay):
    def __call__(self, step: Any) -> Any:
        return self.initial_learning_rate * self.decay_rate ** self._periods(step)


class InverseTimeDecay(_Decay):
    def __call__(self, step: Any) -> Any:
        return self.initial_learning_rate / (1 + self.decay_rate * self._periods(step))


class CosineDecay(LearningRateSchedule):
    @_arguments.also_takes(warmup_target=None, warmup_steps=0)
    def __init__(
        self, initial_learning_rate: float, decay_steps: int, alpha: float = 0.0, name: str = "CosineDecay"
    ) -> None:
        self.initial_learning_rate, self.decay_steps, self.alpha = (
            initial_learning_rate,
            _checked_steps(decay_steps),
            alpha,
        )
        self.name = name

    def __call__(self, step: Any) -> Any:
        done = math.minimum(_progress(self, step), 1)
        return self.initial_learning_rate * ((1 - self.alpha) * (1 + math.cos(_numbers.pi * done)) / 2 + self.alpha)


class PiecewiseConstantDecay(LearningRateSchedule):
    def __init__(self, boundaries: Any, values: Any, name: str = "PiecewiseConstant") -> None:
        if len(boundaries) != len(values) - 1:
            raise ValueError("There must be one boundary fewer than there are values.")
        self.boundaries, self.values, self.name = boundaries, values, name

    def __call__(self, step: Any) -> Any:
        passed = _array_ops.cast(step, dtypes.float64) > _array_ops.constant(self.boundaries, dtypes.float64)
        return _array_ops.gather(self.values, math.count_nonzero(passed))
