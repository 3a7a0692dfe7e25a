"""`tf.keras.optimizers.schedules`."""

import math as _numbers
from typing import Any

from tracescope.tf import dtypes, math
from tracescope.tf._ops import _array_ops


class LearningRateSchedule:
    def __call__(self, step: Any) -> Any:
        raise NotImplementedError(f"The schedule {type(self).__name__} must have a `__call__` method.")


class _Decay(LearningRateSchedule):
    def __init__(
        self, initial_learning_rate: float, decay_steps: int, decay_rate: float, staircase: bool = False, name: str = ""
    ) -> None:
        self.initial_learning_rate, self.decay_steps = initial_learning_rate, decay_steps
        self.decay_rate, self.staircase = decay_rate, staircase

    def _periods(self, step: Any) -> Any:
        periods = _array_ops.cast(step, dtypes.float32) / self.decay_steps
        return math.floor(periods) if self.staircase else periods


class ExponentialDecay(_Decay):
    def __call__(self, step: Any) -> Any:
        return self.initial_learning_rate * self.decay_rate ** self._periods(step)


class InverseTimeDecay(_Decay):
    def __call__(self, step: Any) -> Any:
        return self.initial_learning_rate / (1 + self.decay_rate * self._periods(step))


class CosineDecay(LearningRateSchedule):
    def __init__(self, initial_learning_rate: float, decay_steps: int, alpha: float = 0.0) -> None:
        self.initial_learning_rate, self.decay_steps, self.alpha = initial_learning_rate, decay_steps, alpha

    def __call__(self, step: Any) -> Any:
        done = math.minimum(_array_ops.cast(step, dtypes.float32) / self.decay_steps, 1)
        return self.initial_learning_rate * ((1 - self.alpha) * (1 + math.cos(_numbers.pi * done)) / 2 + self.alpha)


class PiecewiseConstantDecay(LearningRateSchedule):
    def __init__(self, boundaries: Any, values: Any, name: str = "") -> None:
        if len(boundaries) != len(values) - 1:
            raise ValueError("There must be one boundary fewer than there are values.")
        self.boundaries, self.values = boundaries, values

    def __call__(self, step: Any) -> Any:
        passed = _array_ops.cast(step, dtypes.float64) > _array_ops.constant(self.boundaries, dtypes.float64)
        return _array_ops.gather(self.values, math.count_nonzero(passed))
