"""Makes the functions that are nothing more than one op."""

from collections.abc import Callable
from typing import Any

from tracescope import _engine


def _named(function: Callable[..., Any], name: str) -> Callable[..., Any]:
    function.__name__ = function.__qualname__ = name
    return function


def unary(op: str, python_name: str | None = None) -> Callable[..., Any]:
    def apply(x: Any, name: str | None = None) -> Any:
        return _engine.op(op, (x,), name, {})

    return _named(apply, python_name or op.lower())


def activation(op: str) -> Callable[..., Any]:
    def apply(features: Any, name: str | None = None) -> Any:
        return _engine.op(op, (features,), name, {})

    return _named(apply, op.lower())


def binary(op: str, python_name: str, default_name: str | None = None) -> Callable[..., Any]:
    def apply(x: Any, y: Any, name: str | None = None) -> Any:
        return _engine.op(op, (x, y), name or default_name, {})

    return _named(apply, python_name)


def reduction(op: str) -> Callable[..., Any]:
    def apply(input_tensor: Any, axis: Any = None, keepdims: bool = False, name: str | None = None) -> Any:
        return _engine.reduce(op, input_tensor, axis, bool(keepdims), name)

    return _named(apply, f"reduce_{op.lower()}")
