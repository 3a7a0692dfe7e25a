"""Prints docs/subset.md from the built package. Usage: /usr/bin/python3 scripts/list_subset.py > docs/subset.md"""

import importlib
import os
import pathlib
import sys
import textwrap
import types
from collections.abc import Iterable

PACKAGE = "tracescope.tf"
# What modules import for their own use. A live test checks that TensorFlow has every name that is listed.
HELPERS = {
    "activation",
    "binary",
    "unary",
    "reduction",
    "own_scope",
    "snake_case",
    "unique_name",
    "Weight",
    "SeedState",
    "reset_names",
}
HELPERS_BELOW_TF = {"cond", "convert_to_tensor", "is_tensor", "Variable", "realdiv"}
# TensorFlow has these too, but does not export them.
HELPERS |= {"InaccessibleTensorError", "mean_absolute_error", "mean_squared_error"}


def paragraph(names: Iterable[str]) -> str:
    return textwrap.fill(", ".join(f"`{name}`" for name in sorted(names, key=lambda name: (name.lower(), name))), 120)


def is_ours(value: object) -> bool:
    origin = value.__name__ if isinstance(value, types.ModuleType) else getattr(value, "__module__", PACKAGE)
    return origin.startswith((PACKAGE, "tf.")) and not origin.endswith(("._unsupported", "keras._math"))


def namespaces(root: types.ModuleType) -> dict[str, list[str]]:
    found: dict[str, list[str]] = {}
    pending = [("tf", root)]
    for path, module in pending:
        for name in " ".join(
            [*vars(module).get("_LAZY_NAMES", {}).values(), *vars(module).get("_LAZY_MODULES", ())]
        ).split():
            getattr(module, name)
        members = {name: value for name, value in vars(module).items() if name[0] != "_" and is_ours(value)}
        hidden = HELPERS if module is root else HELPERS | HELPERS_BELOW_TF
        found[path] = [name for name in members.keys() - hidden if not isinstance(members[name], types.ModuleType)]
        for name, value in members.items():
            if getattr(value, "__name__", "").replace(PACKAGE, "tf") == f"{path}.{name}":
                pending.append((f"{path}.{name}", value))
    return found


def main() -> None:
    build = os.environ.get("TRACESCOPE_BUILD", pathlib.Path(__file__).resolve().parent.parent / "build")
    sys.path.insert(0, f"{build}/python")
    engine = importlib.import_module("tracescope._engine")
    importlib.import_module(PACKAGE + ".compat.v1")
    print("# The TensorFlow subset\n")
    print("What the built-in engine has, as listed by `scripts/list_subset.py`. See also its")
    print("[known differences](scripts.md#known-differences). `tf.compat.v1` also has the names of `tf`.")
    for path, names in sorted(namespaces(importlib.import_module(PACKAGE)).items()):
        if names:
            print(f"\n## {path}\n\n{paragraph(names)}")
    differentiable = set(engine.differentiable_ops())
    print(f"\n## Ops with a gradient\n\n{paragraph(differentiable)}")
    print(f"\n## Other ops\n\n{paragraph(set(engine.registered_ops()) - differentiable)}")


if __name__ == "__main__":
    main()
