"""Checks of the arguments that several parts of Keras share."""

import functools
import inspect
from collections.abc import Callable
from typing import Any, NoReturn, TypeVar, cast

from tracescope.tf import dtypes
from tracescope.tf._unsupported import UnsupportedError, UnsupportedNameError

CHANNELS_LAST = (None, "channels_last")
_Decorated = TypeVar("_Decorated", bound=Callable[..., Any])


def _class_of(owner: Any) -> type:
    return owner if isinstance(owner, type) else type(owner)


def require_defaults(owner: Any, given: dict[str, Any], **defaults: Any) -> None:
    """Takes arguments that only Keras implements out of `given`, and refuses any that asks for more than its default.
    A tuple lists several values that mean the same."""
    for name, default in defaults.items():
        if name in given:
            value, allowed = given.pop(name), default if isinstance(default, tuple) else (default,)
            if not isinstance(value, (str, int, float, type(None))) or value not in allowed:
                raise UnsupportedError(f"the argument `{name}` of Keras's {_class_of(owner).__name__}")


def also_takes(**defaults: Any) -> Callable[[_Decorated], _Decorated]:
    """Gives a method the parameters that follow its positional ones in Keras, in Keras's order. Those that it has as
    keywords are handed on, and the others must keep their defaults."""

    def decorate(method: _Decorated) -> _Decorated:
        own = inspect.signature(method).parameters
        count = sum(each.kind == each.POSITIONAL_OR_KEYWORD for each in own.values())
        lacking = {name: default for name, default in defaults.items() if name not in own}

        @functools.wraps(method)
        def checked(*args: Any, **kwargs: Any) -> Any:
            following = dict(zip(defaults, args[count:]))
            kwargs = dict(**following, **kwargs)
            require_defaults(args[0], kwargs, **lacking)
            return method(*args[:count], *args[count + len(following) :], **kwargs)

        return cast(_Decorated, checked)

    return decorate


class _Lacking:
    """Refuses through an instance, its class or `super()`. A subclass or an instance may still define the name."""

    def __init__(self, name: str) -> None:
        self._name = name

    def __get__(self, instance: Any, owner: type) -> NoReturn:
        raise UnsupportedNameError(f"Keras's `{self._name}` of {owner.__name__}")


def lacks(names: str) -> Callable[[_Decorated], _Decorated]:
    """Names the methods and properties that a class has only in Keras."""

    def decorate(owner: _Decorated) -> _Decorated:
        for name in names.split():
            setattr(owner, name, _Lacking(name))
        return owner

    return decorate


def reject_unknown(owner: Any, given: dict[str, Any]) -> None:
    if given:
        raise ValueError(f"Unrecognized keyword arguments passed to {type(owner).__name__}: {', '.join(given)}.")


def dtype_name(dtype: Any) -> str:
    if isinstance(dtype, str) and dtype.startswith("mixed_"):
        raise UnsupportedError(f"the `dtype` policy {dtype}")
    return str(dtypes.as_dtype(dtype or "float32").name)


def positive_integer(name: str, value: Any) -> int:
    if not isinstance(value, int) or value <= 0:
        raise ValueError(f"`{name}` must be a positive integer, not {value!r}.")
    return value


def non_negative(name: str, value: Any) -> Any:
    if value is None or value < 0:
        raise ValueError(f"`{name}` must be a number that is not negative, not {value!r}.")
    return value


def window_sizes(name: str, value: Any, count: int) -> tuple[int, ...]:
    sizes = (value,) * count if isinstance(value, int) else tuple(value)
    if len(sizes) != count or min(sizes) <= 0:
        raise ValueError(f"`{name}` must be a positive integer, or {count} of them, not {value!r}.")
    return sizes


def constraint(value: Any) -> Any:
    if value is not None and not callable(value):
        raise UnsupportedError(f"the constraint {value!r}, which is not a function")
    return value() if isinstance(value, type) else value
