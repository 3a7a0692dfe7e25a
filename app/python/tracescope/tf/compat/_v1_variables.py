"""TensorFlow 1's ways to create, share, change and train variables."""

import contextlib
from collections.abc import Iterator
from typing import Any

from tracescope import _engine
from tracescope.tf import dtypes, random
from tracescope.tf._gradients import gradients
from tracescope.tf._graphs import _graph
from tracescope.tf._ops import _array_ops
from tracescope.tf._shapes import TensorShape
from tracescope.tf._tensor import convert_to_tensor
from tracescope.tf._threads import stacks
from tracescope.tf._variable import Variable

AUTO_REUSE = "auto"


def global_variables() -> list[Any]:
    return list(_graph.get_default_graph()._variables)


def trainable_variables() -> list[Any]:
    return [variable for variable in global_variables() if variable.trainable]


def variables_initializer(var_list: list[Any], name: str = "init") -> Any:
    return _graph.group([variable.initializer for variable in var_list], name=name)


def global_variables_initializer() -> Any:
    return variables_initializer(global_variables())


def assign(ref: Variable, value: Any, *, name: str | None = None) -> Any:
    return ref.assign(value, name=name)


def assign_add(ref: Variable, value: Any, *, name: str | None = None) -> Any:
    return ref.assign_add(value)


def assign_sub(ref: Variable, value: Any, *, name: str | None = None) -> Any:
    return ref.assign_sub(value)


@contextlib.contextmanager
def variable_scope(name_or_scope: str, *, reuse: Any = None) -> Iterator[str]:
    prefix, inherited = stacks.variable_scopes[-1]
    stacks.variable_scopes.append((f"{prefix}{name_or_scope}/", reuse or inherited))
    try:
        with _graph.name_scope(name_or_scope):
            yield name_or_scope
    finally:
        stacks.variable_scopes.pop()


def zeros_initializer() -> Any:
    return lambda shape, dtype: _array_ops.zeros(shape, dtype)


def ones_initializer() -> Any:
    return lambda shape, dtype: _array_ops.ones(shape, dtype)


def constant_initializer(value: Any = 0) -> Any:
    return lambda shape, dtype: _array_ops.constant(value, dtype, shape)


def random_normal_initializer(mean: float = 0.0, stddev: float = 1.0, seed: int | None = None) -> Any:
    return lambda shape, dtype: random.normal(shape, mean, stddev, dtype, seed)


def _glorot_uniform(shape: list[int], dtype: Any) -> Any:
    from tracescope.tf.keras.initializers import _fans

    limit = (6 / max(sum(_fans(shape)), 2)) ** 0.5
    return random.uniform(shape, -limit, limit, dtype)


def get_variable(
    name: str, shape: Any = None, dtype: Any = None, initializer: Any = None, *, trainable: bool | None = None
) -> Any:
    prefix, reuse = stacks.variable_scopes[-1]
    shared = _graph.get_default_graph()._shared_variables
    full_name = prefix + name
    if full_name in shared and not reuse:
        raise ValueError(f"Variable {full_name} already exists. Did you mean to set reuse=True or reuse=tf.AUTO_REUSE?")
    if full_name in shared:
        shared[full_name].shape.assert_is_compatible_with(shape)
        return shared[full_name]
    if reuse is True:
        raise ValueError(f"Variable {full_name} does not exist. Did you mean to set reuse=tf.AUTO_REUSE?")
    initializer = _glorot_uniform if initializer is None else initializer
    if initializer in (zeros_initializer, ones_initializer):
        initializer = initializer()
    # Its name follows the variable scopes alone, whatever name scopes are open.
    with _graph.name_scope(""):
        if callable(initializer):
            with _graph.name_scope(f"{full_name}/Initializer/"):
                initializer = initializer(TensorShape(shape).as_list(), dtype or dtypes.float32)
        shared[full_name] = Variable(initializer, trainable, name=full_name, dtype=dtype)
    return shared[full_name]


class GradientDescentOptimizer:
    def __init__(self, learning_rate: Any, *, name: str = "GradientDescent") -> None:
        self._learning_rate = learning_rate
        self._name = name

    def compute_gradients(self, loss: Any, var_list: Any = None) -> list[tuple[Any, Variable]]:
        variables = trainable_variables() if var_list is None else list(var_list)
        return list(zip(gradients(loss, variables), variables))

    def apply_gradients(self, grads_and_vars: Any, global_step: Any = None, name: str | None = None) -> Any:
        pairs = [(gradient, variable) for gradient, variable in grads_and_vars if gradient is not None]
        if not pairs:
            raise ValueError("No gradients provided for any variable: the loss does not depend on them.")
        # No variable may change while a gradient that reads it is still to be computed.
        with _graph.op_scope(name, self._name) as scope, _graph.control_dependencies([pair[0] for pair in pairs]):
            rate = convert_to_tensor(self._learning_rate, name="learning_rate")
            updates = []
            for gradient, variable in pairs:
                with _graph.name_scope(f"update_{variable.name.removesuffix(':0')}"):
                    inputs = variable.handle, _array_ops.cast(rate, variable.dtype), gradient
                    node = _engine.apply_op("ResourceApplyGradientDescent", inputs, None, {}).node
                    updates.append(_graph.operation_in_current_graph(node))
            if global_step is None:
                return _graph.group(updates, name=scope)
            with _graph.control_dependencies(updates):
                return global_step.assign_add(1, name=scope, read_value=False)

    def minimize(self, loss: Any, global_step: Any = None, var_list: Any = None, name: str | None = None) -> Any:
        return self.apply_gradients(self.compute_gradients(loss, var_list), global_step, name)
