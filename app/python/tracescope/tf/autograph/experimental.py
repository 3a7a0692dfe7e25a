"""`tf.autograph.experimental`."""

import functools
from collections.abc import Callable
from typing import Any

from tracescope.tf._unsupported import missing_names


def do_not_convert(func: Callable[..., Any] | None = None) -> Callable[..., Any]:
    if func is None:
        return do_not_convert
    function = func

    # Conversion stops at this wrapper, as at all of the engine's own code.
    @functools.wraps(func)
    def unconverted(*args: Any, **kwargs: Any) -> Any:
        return function(*args, **kwargs)

    return unconverted


def set_loop_options(
    parallel_iterations: Any = None,
    swap_memory: Any = None,
    maximum_iterations: Any = None,
    shape_invariants: Any = None,
) -> None:
    """Read by the conversion, as the first statement of a loop. Running it does nothing."""


__getattr__ = missing_names("tf.autograph.experimental")
