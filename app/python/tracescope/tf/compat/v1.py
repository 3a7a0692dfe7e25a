"""`tf.compat.v1`: explicit graphs, placeholders and sessions. Names that did not change come from `tf`."""

import sys
from collections.abc import Callable
from typing import Any

from tracescope import _engine
from tracescope.tf import _threads, io, math, random
from tracescope.tf._graphs import _graph, _protos
from tracescope.tf._graphs._graph import disable_eager_execution, get_default_graph, reset_default_graph
from tracescope.tf._graphs._session import InteractiveSession, Session
from tracescope.tf._shapes import TensorShape
from tracescope.tf._unsupported import missing_names, namespace
from tracescope.tf.compat import _v1_summary, _v1_variables
from tracescope.tf.compat._v1_variables import (
    AUTO_REUSE,
    assign,
    assign_add,
    assign_sub,
    constant_initializer,
    get_variable,
    global_variables,
    global_variables_initializer,
    ones_initializer,
    random_normal_initializer,
    trainable_variables,
    variable_scope,
    variables_initializer,
    zeros_initializer,
)

# Makes this a package to the import system, which `import tensorflow.compat.v1.x` needs.
__path__: list[str] = []

# These have the same names in TensorFlow 2, but other parameters or ops.
_CHANGED = {"losses", "initializers", "optimizers", "metrics", "saved_model", "case", "random_uniform_initializer"}

disable_v2_behavior = disable_eager_execution
ceil = math.ceil
floormod = mod = math.floormod
is_nan = math.is_nan
log = math.log
rsqrt = math.rsqrt
squared_difference = math.squared_difference
random_normal = random.normal
random_uniform = random.uniform
truncated_normal = random.truncated_normal
set_random_seed = random.set_seed
gfile = io.gfile
summary = namespace("tf.compat.v1.summary", FileWriter=_v1_summary.FileWriter)
train = namespace(
    "tf.compat.v1.train", GradientDescentOptimizer=_v1_variables.GradientDescentOptimizer, write_graph=io.write_graph
)


def placeholder(dtype: Any, shape: Any = None, name: str | None = None) -> Any:
    return _engine.placeholder(dtype, shape, name)


def placeholder_with_default(input: Any, shape: Any, name: str | None = None) -> Any:
    return _engine.op("PlaceholderWithDefault", (input,), name, {"shape": TensorShape(shape)})


def get_default_session() -> Any:
    return _threads.stacks.sessions[-1] if _threads.stacks.sessions else None


def name_scope(name: str | None, default_name: str | None = None, values: Any = None) -> Any:
    return _graph.name_scope((default_name or "") if name is None else name)


def where(condition: Any, x: Any = None, y: Any = None, name: str | None = None) -> Any:
    """Unlike TensorFlow 2's, it does not broadcast."""
    return (
        _engine.op("Where", (condition,), name, {}) if x is None else _engine.op("Select", (condition, x, y), name, {})
    )


def _with_old_names(reduce: Callable[..., Any]) -> Callable[..., Any]:
    def apply(
        input_tensor: Any,
        axis: Any = None,
        keepdims: Any = None,
        name: str | None = None,
        reduction_indices: Any = None,
        keep_dims: Any = None,
    ) -> Any:
        return reduce(input_tensor, reduction_indices if axis is None else axis, keepdims or keep_dims, name)

    return apply


reduce_max = _with_old_names(math.reduce_max)
reduce_mean = _with_old_names(math.reduce_mean)
reduce_min = _with_old_names(math.reduce_min)
reduce_sum = _with_old_names(math.reduce_sum)


def __getattr__(name: str) -> Any:
    if name in ("GraphDef", "NodeDef", "AttrValue"):
        return _protos.message_class(name)
    current = sys.modules["tracescope.tf"]
    is_shared = name == "__version__" or not (name.startswith("_") or name in _CHANGED)
    return getattr(current, name) if is_shared and hasattr(current, name) else missing_names("tf.compat.v1")(name)
