"""`tf.keras.optimizers`."""

from collections.abc import Iterable
from typing import Any

from tracescope import _engine
from tracescope.tf import _slices, _tracking, dtypes, linalg, math
from tracescope.tf._ops import _array_ops
from tracescope.tf._unsupported import missing_names, namespace
from tracescope.tf._variable import Variable
from tracescope.tf.keras import _arguments, _schedules, initializers
from tracescope.tf.keras._layer import Weight, own_scope
from tracescope.tf.keras._math import add, cast, divide, multiply, subtract
from tracescope.tf.keras._names import snake_case, unique_name

schedules = namespace(
    "tf.keras.optimizers.schedules",
    **{
        name: each
        for name, each in vars(_schedules).items()
        if name[0] != "_" and isinstance(each, type) and name != "Any"
    },
)


def _square(gradient: Any) -> Any:
    return _slices.map_values(math.square, gradient)


@_arguments.lacks(
    "add_optimizer_variables add_variable add_variable_from_reference assign assign_add assign_sub "
    "exclude_from_weight_decay finalize_variable_values from_config get_config load_own_variables "
    "save_own_variables scale_loss set_weights stateless_apply"
)
class Optimizer(_tracking.Trackable):
    _slot_names: tuple[str, ...] = ()
    _first_slot_value = 0.0
    # The order of `variables` decides what a checkpoint restores into each slot.
    _lists_slots_by_name = False

    def __init__(
        self,
        learning_rate: Any,
        weight_decay: Any = None,
        clipnorm: Any = None,
        clipvalue: Any = None,
        global_clipnorm: Any = None,
        *,
        name: str | None = None,
        **options: Any,
    ) -> None:
        _arguments.require_defaults(
            self,
            options,
            decay=None,
            use_ema=False,
            ema_momentum=0.99,
            ema_overwrite_frequency=None,
            loss_scale_factor=None,
            gradient_accumulation_steps=None,
        )
        _arguments.reject_unknown(self, options)
        if sum(limit is not None for limit in (clipnorm, clipvalue, global_clipnorm)) > 1:
            raise ValueError("Only one of `clipnorm`, `clipvalue` and `global_clipnorm` can be set.")
        self.weight_decay, self.clipnorm = weight_decay, clipnorm
        self.clipvalue, self.global_clipnorm = clipvalue, global_clipnorm
        if not isinstance(learning_rate, float) and not callable(learning_rate):
            raise ValueError(f"`learning_rate` must be a float or a schedule, not {learning_rate!r}.")
        self.name = name or unique_name(snake_case(type(self).__name__))
        self.built = False
        self._learning_rate: Any = learning_rate
        with own_scope(self):
            self.iterations = Weight(initializers.Zeros(), (), dtypes.int64, False, "iteration")
            if not callable(learning_rate):
                self._learning_rate = Weight(
                    initializers.Constant(learning_rate),
                    (),
                    dtypes.float32,
                    False,
                    "learning_rate",
                )
        # By the number of each trained variable.
        self._slots: dict[int, list[Variable]] = {}
        self._trained: list[Variable] = []
        self._variables = [each for each in (self.iterations, self._learning_rate) if isinstance(each, Variable)]

    def _trackable_children(self) -> dict[str, Any]:
        own = {"_iterations": self.iterations, "_learning_rate": self._learning_rate}
        return {
            "_variables": self._variables,
            "_trainable_variables": self._trained,
            **own,
        }

    @property
    def learning_rate(self) -> Any:
        if isinstance(self._learning_rate, _schedules.LearningRateSchedule):
            return self._learning_rate(self.iterations)
        return self._learning_rate() if callable(self._learning_rate) else self._learning_rate

    @learning_rate.setter
    def learning_rate(self, value: Any) -> None:
        if callable(value):
            self._variables = [each for each in self._variables if each is not self._learning_rate]
            self._learning_rate = value
        elif callable(self._learning_rate):
            raise TypeError(
                "This optimizer's learning rate is a schedule or a function, so it cannot be set to a number."
            )
        else:
            self._learning_rate.assign(cast(value, dtypes.float32))

    @property
    def variables(self) -> list[Variable]:
        return list(self._variables)

    def build(self, variables: Iterable[Variable] = (), *, var_list: Iterable[Variable] = ()) -> None:
        """Keras's optimizers differ in the name of the argument."""
        if self.built:
            return
        # As in Keras the list is a new one, so an earlier restore does not write to the model in the middle of a step.
        self._trained = [*variables, *var_list]
        with own_scope(self):
            for variable in self._trained:
                stem = getattr(variable, "path", variable.name).replace("/", "_").replace(":", "_")
                self._slots[variable._number] = [
                    Weight(
                        initializers.Constant(self._first_slot_value),
                        variable.shape,
                        variable.dtype,
                        False,
                        f"{stem}_{name}",
                    )
                    for name in self._slot_names
                ]
        slots: Any = self._slots.values()
        self._variables += [slot for group in (zip(*slots) if self._lists_slots_by_name else slots) for slot in group]
        self.built = True
        _tracking.catch_up()

    def _clipped(self, gradients: list[Any]) -> list[Any]:
        if self.clipnorm and self.clipnorm > 0:
            return [_array_ops.clip_by_norm(each, self.clipnorm) for each in gradients]
        if self.global_clipnorm and self.global_clipnorm > 0:
            # Unlike `tf.clip_by_global_norm`, Keras makes dense gradients of slices here.
            return [_slices.dense(each) for each in linalg._clip_by_global_norm(gradients, self.global_clipnorm)[0]]
        if self.clipvalue and self.clipvalue > 0:
            return [_array_ops.clip_by_value(each, -self.clipvalue, self.clipvalue) for each in gradients]
        return gradients

    def update_step(self, gradient: Any, variable: Variable, learning_rate: Any, *slots: Variable) -> None:
        raise NotImplementedError(f"The optimizer {type(self).__name__} must have an `update_step` method.")

    def apply_gradients(self, grads_and_vars: Iterable[tuple[Any, Variable]]) -> Variable:
        pairs = list(grads_and_vars)
        if not pairs:
            raise ValueError("No gradients provided for any variable.")
        self.apply([gradient for gradient, _ in pairs], [variable for _, variable in pairs])
        return self.iterations

    def apply(self, grads: Iterable[Any], trainable_variables: Iterable[Variable] | None = None) -> None:
        grads = list(grads)
        if not grads:
            return
        trainable_variables = list(self._trained if trainable_variables is None else trainable_variables)
        if len(grads) != len(trainable_variables):
            raise ValueError(f"There are {len(grads)} gradients for {len(trainable_variables)} variables.")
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
            gradients = self._clipped([gradient for gradient, _ in pairs])
            if not any(map(_slices.is_sliced, gradients)):
                # This is what is left of summing the gradients over devices when there is one device.
                gradients = _engine.with_custom_gradient(gradients, gradients, list)
            for gradient, (_, variable) in zip(gradients, pairs):
                rate = cast(self.learning_rate, variable.dtype)
                if self.weight_decay:
                    variable.assign_sub(variable * self.weight_decay * rate)
                self.update_step(
                    gradient if _slices.is_sliced(gradient) else cast(gradient, variable.dtype),
                    variable,
                    rate,
                    *self._slots[variable._number],
                )
                if constraint := getattr(variable, "constraint", None):
                    variable.assign(constraint(variable))
        self.iterations.assign(self.iterations + 1)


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
        super().__init__(learning_rate, name=name, **options)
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
        _arguments.require_defaults(self, options, amsgrad=False)
        super().__init__(learning_rate, name=name, **options)
        self.beta_1, self.beta_2, self.epsilon = beta_1, beta_2, epsilon

    def update_step(self, gradient: Any, variable: Variable, learning_rate: Any, *slots: Variable) -> None:
        mean, mean_square = slots
        step = cast(self.iterations + 1, variable.dtype)
        # Both means start at zero, and these factors undo that bias.
        first_decay, second_decay = (math.pow(cast(beta, variable.dtype), step) for beta in (self.beta_1, self.beta_2))
        rate = learning_rate * math.sqrt(1 - second_decay) / (1 - first_decay)
        mean.assign_add(multiply(subtract(gradient, mean), 1 - self.beta_1))
        mean_square.assign_add(multiply(subtract(_square(gradient), mean_square), 1 - self.beta_2))
        scaled = multiply(mean, rate)
        variable.assign_sub(divide(scaled, add(math.sqrt(cast(mean_square, variable.dtype)), self.epsilon)))


class AdamW(Adam):
    def __init__(
        self,
        learning_rate: float = 0.001,
        weight_decay: float = 0.004,
        beta_1: float = 0.9,
        beta_2: float = 0.999,
        epsilon: float = 1e-7,
        **options: Any,
    ) -> None:
        if weight_decay is None:
            raise ValueError("`weight_decay` must be a float, not None.")
        super().__init__(learning_rate, beta_1, beta_2, epsilon, weight_decay=weight_decay, **options)


class RMSprop(Optimizer):
    _lists_slots_by_name = True

    def __init__(
        self,
        learning_rate: float = 0.001,
        rho: float = 0.9,
        momentum: float = 0.0,
        epsilon: float = 1e-7,
        *,
        name: str | None = None,
        **options: Any,
    ) -> None:
        _arguments.require_defaults(self, options, centered=False)
        super().__init__(learning_rate, name=name, **options)
        self.rho, self.momentum, self.epsilon = rho, momentum, epsilon
        self._slot_names = ("velocity", "momentum") if momentum > 0 else ("velocity",)

    def update_step(self, gradient: Any, variable: Variable, learning_rate: Any, *slots: Variable) -> None:
        slots[0].assign(slots[0] * self.rho + (1 - self.rho) * _square(gradient))
        step = learning_rate * gradient / math.sqrt(slots[0] + self.epsilon)
        variable.assign_sub(slots[1].assign(slots[1] * self.momentum + step) if self.momentum > 0 else step)


class Adagrad(Optimizer):
    _slot_names = ("accumulator",)

    def __init__(
        self,
        learning_rate: float = 0.001,
        initial_accumulator_value: float = 0.1,
        epsilon: float = 1e-7,
        *,
        name: str | None = None,
        **options: Any,
    ) -> None:
        super().__init__(learning_rate, name=name, **options)
        self._first_slot_value, self.epsilon = initial_accumulator_value, epsilon

    def update_step(self, gradient: Any, variable: Variable, learning_rate: Any, *slots: Variable) -> None:
        slots[0].assign_add(_square(gradient))
        variable.assign_sub(learning_rate * gradient / math.sqrt(slots[0] + self.epsilon))


__getattr__ = missing_names("tf.keras.optimizers")
