"""Checks of the arguments that several parts of Keras share."""

from typing import Any

from tracescope.tf import dtypes
from tracescope.tf._unsupported import UnsupportedError

CHANNELS_LAST = (None, "channels_last")


def require_defaults(owner: Any, given: dict[str, Any], **defaults: Any) -> None:
    """Takes arguments that only Keras implements out of `given`, and refuses any that asks for more than its default.
    A tuple lists several values that mean the same."""
    for name, default in defaults.items():
        if name in given:
            value, allowed = given.pop(name), default if isinstance(default, tuple) else (default,)
            if not isinstance(value, (str, int, float, type(None))) or value not in allowed:
                raise UnsupportedError(f"the argument `{name}` of Keras's {type(owner).__name__}")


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
