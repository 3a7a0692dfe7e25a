"""Binds the many spellings of a call to one list of named arguments."""

from __future__ import annotations

import inspect
from collections.abc import Callable
from typing import Any, NamedTuple

_Parameter = inspect.Parameter


class BoundArguments(NamedTuple):
    """Defaults are filled in, `*args` become `args_0` and so on, and `**kwargs` follow in sorted order."""

    names: list[str]
    values: list[Any]
    positional_count: int

    def split(self, values: list[Any]) -> tuple[tuple[Any, ...], dict[str, Any]]:
        """`values`, one per name, as the args and kwargs of a call."""
        count = self.positional_count
        return tuple(values[:count]), dict(zip(self.names[count:], values[count:]))


class Parameters:
    def __init__(self, function: Callable[..., Any] | inspect.Signature) -> None:
        self.signature = function if isinstance(function, inspect.Signature) else inspect.signature(function)
        parameters = self.signature.parameters.values()
        self._names = [parameter.name for parameter in parameters]
        self._is_simple = all(parameter.kind <= _Parameter.POSITIONAL_OR_KEYWORD for parameter in parameters)

    def bind(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> BoundArguments:
        if self._is_simple and not kwargs and len(args) == len(self._names):
            return BoundArguments(self._names, list(args), len(args))
        try:
            bound = self.signature.bind(*args, **kwargs)
        except TypeError as error:
            raise TypeError(
                f"Binding inputs to tf.function failed: {error}. Its signature is {self.signature}."
            ) from None
        bound.apply_defaults()

        arguments: dict[str, Any] = {}
        for name, value in bound.arguments.items():
            kind = self.signature.parameters[name].kind
            if kind is _Parameter.VAR_POSITIONAL:
                arguments.update((f"{name}_{index}", item) for index, item in enumerate(value))
            elif kind is _Parameter.VAR_KEYWORD:
                arguments.update((key, value[key]) for key in sorted(value))
            else:
                arguments[name] = value
        return BoundArguments(list(arguments), list(arguments.values()), len(bound.args))
