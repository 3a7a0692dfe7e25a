"""Makes `import tensorflow` and `import keras` give the built-in engine, in this process only."""

from __future__ import annotations

import importlib
import sys
from collections.abc import Sequence
from importlib.machinery import ModuleSpec
from types import ModuleType


class _AliasImporter:
    def __init__(self, root: str) -> None:
        self._root = root

    def find_spec(self, name: str, path: Sequence[str] | None, target: ModuleType | None = None) -> ModuleSpec | None:
        if name.partition(".")[0] not in ("tensorflow", "keras"):
            return None
        return ModuleSpec(name, self, is_package=True)  # type: ignore[arg-type]

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, stand_in: ModuleType) -> None:
        module = importlib.import_module(self._root)
        for part in stand_in.__name__.removeprefix("tensorflow").lstrip(".").split("."):
            module = getattr(module, part) if part else module
        # The import system hands out whatever is here once this returns.
        sys.modules[stand_in.__name__] = module


def alias_tensorflow(uses_v1: bool, is_eager: bool) -> None:
    """`uses_v1` gives TensorFlow 1's API, and `is_eager` runs every tf.function as plain Python."""
    sys.meta_path.insert(0, _AliasImporter("tracescope.tf.compat.v1" if uses_v1 else "tracescope.tf"))
    if uses_v1:
        importlib.import_module("tracescope.tf.compat.v1").disable_eager_execution()
    if is_eager:
        importlib.import_module("tracescope.tf").config.run_functions_eagerly(True)


def remove_alias() -> None:
    sys.meta_path[:] = [finder for finder in sys.meta_path if not isinstance(finder, _AliasImporter)]
