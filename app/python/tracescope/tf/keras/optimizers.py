"""`tf.keras.optimizers`."""

from collections.abc import Iterable
from typing import Any

from tracescope import _engine
from tracescope.tf import dtypes, math
from tracescope.tf._unsupported import UnsupportedError, missing_names, refuse_options
from tracescope.tf._variable import Variable
from tracescope.tf.keras import initializers
from tracescope.tf.keras._layer import Weight, own_scope, snake_case, unique_name
from tracescope.tf.keras._math import add, cast, divide, multiply, subtract


class Optimizer:
    _slot_names: tuple[str, ...] = ()

    def __init__(self, learning_rate: float, name: str | None, options: dict[str, Any]) -> None:
        refuse_options(f"tf.keras.optimizers.{type(self).__name__}", **options)
        if callable(learning_rate):
            raise UnsupportedError("a schedule of learning rates")
        if not isinstance(learning_rate, float):
            raise ValueError(f"`learning_rate` must be a float, not {learning_rate!r}.")
        self.name = name or unique_name(snake_case(type(self).__name__))
        self.built = False
        with own_scope(self):
            self.iterations = Weight(initializers.Zeros(), (), dtypes.int64, False, "iteration")
            self._learning_rate = Weight(
                initializers.Constant(learning_rate), (), dtypes.float32, False, "learning_rate"
            )
        # By the number of each trained variable.
        self._slots: dict[int, list[Variable]] = {}

    @property
    def learning_rate(self) -> Any:
        return self._learning_rate

    @learning_rate.setter
    def learning_rate(self, value: float) -> None:
        self._learning_rate.assign(value)

    @property
    def variables(self) -> list[Variable]:
        return [self.iterations, self._learning_rate, *(slot for slots in self._slots.values() for slot in slots)]

    def build(self, variables: Iterable[Variable]) -> None:
        if self.built:
            return
        with own_scope(self):
            for variable in variables:
                stem = getattr(variable, "path", variable.name).replace("/", "_").replace(":", "_")
                self._slots[variable._number] = [
                    Weight(initializers.Zeros(), variable.shape, variable.dtype, False, f"{stem}_{name}")
                    for name in self._slot_names
                ]
        self.built = True

    def update_step(self, gradient: Any, variable: Variable, learning_rate: Any, *slots: Variable) -> None:
        raise NotImplementedError(f"The optimizer {type(self).__name__} must have an `update_step` method.")

    def apply_gradients(self, grads_and_vars: Iterable[tuple[Any, Variable]]) -> Variable:
        pairs = list(grads_and_vars)
        return self.apply([gradient for gradient, _ in pairs], [variable for _, variable in pairs])

    def apply(self, grads: Iterable[Any], trainable_variables: list[Variable]) -> Variable:
        self.build(trainable_variables)
        for variable in trainable_variables:
            if variable._number not in self._slots:
                raise ValueError(
                    f"Unknown variable: {variable.name}. An optimizer serves only the variables it was built with."
                )
        pairs = [pair for pair in zip(grads, trainable_variables) if pair[0] is not None]
        if not pairs:
            raise ValueError("No gradients provided for any variable.")
        with own_scope(self):
            # What is left of summing the gradients over devices when there is one device.
            gradients = [gradient for gradient, _ in pairs]
            gradients = _engine.with_custom_gradient(gradients, gradients, list)
            for gradient, (_, variable) in zip(gradients, pairs):
                rate = cast(self._learning_rate, variable.dtype)
                self.update_step(cast(gradient, variable.dtype), variable, rate, *self._slots[variable._number])
        self.iterations.assign(self.iterations + 1)
        return self.iterations


class SGD(Optimizer):
    def __init__(
        self,
        learning_rate: float = 0.01,
        momentum: float = 0.0,
        nesterov: bool = False,
        *,
        name: str | None = None,
        **options: Any,
    ) -> None:
        super().__init__(learning_rate, name, options)
        if not isinstance(momentum, float) or not 0 <= momentum <= 1:
            raise ValueError("`momentum` must be a float between 0 and 1.")
        self.momentum, self.nesterov = momentum, nesterov
        self._slot_names = ("momentum",) if momentum else ()

    def update_step(self, gradient: Any, variable: Variable, learning_rate: Any, *slots: Variable) -> None:
        if not slots:
            variable.assign_sub(multiply(gradient, learning_rate))
            return
        momentum = cast(self.momentum, variable.dtype)

        def next_velocity() -> Any:
            return subtract(multiply(slots[0], momentum), multiply(gradient, learning_rate))

        slots[0].assign(next_velocity())
        variable.assign_add(next_velocity() if self.nesterov else cast(slots[0], variable.dtype))


class Adam(Optimizer):
    _slot_names = ("momentum", "velocity")

    def __init__(
        self,
        learning_rate: float = 0.001,
        beta_1: float = 0.9,
        beta_2: float = 0.999,
        epsilon: float = 1e-7,
        *,
        name: str | None = None,
        **options: Any,
    ) -> None:
        super().__init__(learning_rate, name, options)
        self.beta_1, self.beta_2, self.epsilon = beta_1, beta_2, epsilon

    def update_step(self, gradient: Any, variable: Variable, learning_rate: Any, *slots: Variable) -> None:
        mean, mean_square = slots
        step = cast(self.iterations + 1, variable.dtype)
        # Both means start at zero, and these factors undo that bias.
        first_decay, second_decay = (math.pow(cast(beta, variable.dtype), step) for beta in (self.beta_1, self.beta_2))
        rate = learning_rate * math.sqrt(1 - second_decay) / (1 - first_decay)
        mean.assign_add(multiply(subtract(gradient, mean), 1 - self.beta_1))
        mean_square.assign_add(multiply(subtract(math.square(gradient), mean_square), 1 - self.beta_2))
        scaled = multiply(mean, rate)
        variable.assign_sub(divide(scaled, add(math.sqrt(cast(mean_square, variable.dtype)), self.epsilon)))


__getattr__ = missing_names("tf.keras.optimizers")
