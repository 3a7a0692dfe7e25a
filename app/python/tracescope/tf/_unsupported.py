"""How the built-in engine refuses what it does not implement."""

from collections.abc import Callable
from types import ModuleType
from typing import Any, NoReturn


class UnsupportedError(NotImplementedError):
    """TensorFlow can do this and the built-in engine cannot."""

    def __init__(self, feature: str) -> None:
        super().__init__(
            f"tracescope's built-in engine does not support {feature}. "
            "To run the script on real TensorFlow, use `tracescope trace SCRIPT --tensorflow PYTHON`."
        )


class UnsupportedNameError(UnsupportedError, AttributeError):
    """Also an AttributeError, so that `hasattr` works."""


def missing_names(namespace: str) -> Callable[[str], NoReturn]:
    """A module's `__getattr__`."""

    def refuse(name: str) -> NoReturn:
        if name.startswith("__"):
            raise AttributeError(name)
        raise UnsupportedNameError(f"{namespace}.{name}")

    return refuse


def namespace(name: str, /, **members: Any) -> ModuleType:
    """A module that is too small for a file."""
    module = ModuleType(name)
    vars(module).update(members, __getattr__=missing_names(name))
    return module


def refuse_options(function: str, **options: Any) -> None:
    """Fails for any option that is neither None nor False, instead of ignoring it."""
    for name, value in options.items():
        if value is not None and value is not False:
            raise UnsupportedError(f"the argument `{name}` of {function}")
