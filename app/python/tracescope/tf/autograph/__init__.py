"""`tf.autograph`: turns Python control flow on tensors into graph ops."""

import ast
import inspect
from collections.abc import Callable
from typing import Any

from tracescope.tf._unsupported import missing_names, refuse_options
from tracescope.tf.autograph import _conversion, _runtime, experimental

__all__ = ["experimental", "set_verbosity", "to_code", "to_graph"]

_conversion.runtime_cell.cell_contents = _runtime


def to_code(entity: Any, recursive: bool = True, experimental_optional_features: Any = None) -> str:
    refuse_options("tf.autograph.to_code", experimental_optional_features=experimental_optional_features)
    function = getattr(entity, "__func__", entity)
    found = _conversion.rewritten_definition(function) if inspect.isfunction(function) else None
    if found is None:
        raise ValueError(
            f"{entity!r} cannot be converted. It must be a Python function whose source can be found; for a "
            "tf.function, pass its `python_function`."
        )
    return ast.unparse(found) + "\n"


def to_graph(entity: Any, recursive: bool = True, experimental_optional_features: Any = None) -> Callable[..., Any]:
    refuse_options("tf.autograph.to_graph", recursive=not recursive, features=experimental_optional_features)
    converted: Callable[..., Any] = _conversion.converted_call(entity)
    return converted


def set_verbosity(level: int, alsologtostdout: bool = False) -> None:
    """The built-in engine keeps no log of its conversions."""


__getattr__ = missing_names("tf.autograph")
