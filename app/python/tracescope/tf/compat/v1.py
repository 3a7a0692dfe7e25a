"""`tf.compat.v1`: explicit graphs, placeholders and sessions. Names that did not change come from `tf`."""

import sys
from typing import Any

from tracescope import _engine
from tracescope.tf import _graph, _protos
from tracescope.tf._graph import disable_eager_execution, get_default_graph, reset_default_graph
from tracescope.tf._session import Session
from tracescope.tf._shapes import TensorShape
from tracescope.tf._unsupported import missing_names

__all__ = ["Session", "disable_eager_execution", "get_default_graph", "reset_default_graph"]

# Makes this a package to the import system, which `import tensorflow.compat.v1.x` needs.
__path__: list[str] = []

disable_v2_behavior = disable_eager_execution


def placeholder(dtype: Any, shape: Any = None, name: str | None = None) -> Any:
    return _engine.placeholder(dtype, shape, name)


def placeholder_with_default(input: Any, shape: Any, name: str | None = None) -> Any:
    return _engine.op("PlaceholderWithDefault", (input,), name, {"shape": TensorShape(shape)})


def get_default_session() -> Any:
    return _graph.default_sessions[-1] if _graph.default_sessions else None


def global_variables() -> list[Any]:
    return list(get_default_graph()._variables)


def trainable_variables() -> list[Any]:
    return [variable for variable in global_variables() if variable.trainable]


def variables_initializer(var_list: list[Any], name: str = "init") -> Any:
    return _graph.group([variable.initializer for variable in var_list], name=name)


def global_variables_initializer() -> Any:
    return variables_initializer(global_variables())


def __getattr__(name: str) -> Any:
    if name in ("GraphDef", "NodeDef", "AttrValue"):
        return _protos.message_class(name)
    shared = vars(sys.modules["tracescope.tf"])
    # TensorFlow 1's `where` is another op, with other rules for shapes.
    is_unchanged = name in shared and not name.startswith("_") and name != "where"
    return shared[name] if is_unchanged else missing_names("tf.compat.v1")(name)
