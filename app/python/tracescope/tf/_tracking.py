"""The objects whose variables a checkpoint or a SavedModel holds."""

import sys
from collections.abc import Callable
from typing import Any

# Each gives values to variables that did not exist yet when their checkpoint was restored.
waiting_restores: list[Callable[[], None]] = []
# The Keras layers whose `call` is running only to build their inner layers.
dry_runs: list[Any] = []
_warnings_given: set[str] = set()


def catch_up() -> None:
    for restore in list(waiting_restores):
        restore()


def warn_once(text: str) -> None:
    if text not in _warnings_given:
        _warnings_given.add(text)
        print(f"tracescope: warning: {text}", file=sys.stderr)


class Trackable:
    def _trackable_children(self) -> dict[str, Any]:
        """By the names that TensorFlow gives them. Whatever cannot be saved is passed over."""
        return dict(vars(self))

    def _checkpoint_children(self) -> dict[str, Any]:
        """A SavedModel holds all the children, and a checkpoint these."""
        return self._trackable_children()

    def __setattr__(self, name: str, value: Any) -> None:
        object.__setattr__(self, name, value)
        if waiting_restores and (isinstance(value, (Trackable, list, tuple, dict)) or hasattr(value, "assign_add")):
            catch_up()
