"""Prints the types of the built extension, from the signatures that pybind11 gives its functions.

Usage: /usr/bin/python3 scripts/generate_engine_stub.py > app/python/tracescope/_engine.pyi
"""

import ast
import importlib
import os
import pathlib
import re
import sys
from collections.abc import Iterator
from typing import Any

HEADER = """\
# Written by scripts/generate_engine_stub.py, with pybind11 {}.{}. To change a type, change its binding in app/python.

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, TypeAlias

from numpy.typing import ArrayLike, DTypeLike, NDArray

from tracescope._signatures import Description
from tracescope.tf._operators import Operators
from tracescope.tf._shapes import TensorShape
from tracescope.tf._tensor import Tensor
from tracescope.tf.dtypes import DType

TensorLike: TypeAlias = Operators | ArrayLike | TensorShape | Sequence[TensorLike] | None
ShapeLike: TypeAlias = TensorShape | Iterable[int | None] | None
"""
# How the versions of pybind11 spell a type, and how the stub does.
SPELLINGS = [
    (r"tracescope\._engine\.|collections\.abc\.|typing\.", ""),
    (r"SupportsInt( \| SupportsIndex)?", "int"),
    (r"SupportsFloat( \| SupportsIndex)?", "float"),
    (r"\b(List|Dict|Tuple)\[", lambda match: match[0].lower()),
]
# The engine takes more kinds of value than it gives.
TAKEN = {"list": "Sequence", "dict": "Mapping", "Shape": "ShapeLike", "DType": "DType | DTypeLike"}
GIVEN = {"Shape": "tuple[int | None, ...] | None"}
UNTYPED = {"handle", "object", "function", "list", "dict", "tuple", "Sequence", "Callable"}


def type_text(node: ast.expr, is_taken: bool) -> str:
    """`is_taken` says that the value goes from Python to the engine."""
    if isinstance(node, ast.Name):
        return (TAKEN if is_taken else GIVEN).get(node.id, node.id)
    if not isinstance(node, ast.Subscript):
        return ast.unparse(node)
    generic = ast.unparse(node.value)
    parts = node.slice.elts if isinstance(node.slice, ast.Tuple) else [node.slice]
    if generic == "Callable" and isinstance(parts[0], ast.List):
        parameters = ", ".join(type_text(part, not is_taken) for part in parts[0].elts)
        return f"Callable[[{parameters}], {type_text(parts[1], is_taken)}]"
    inner = ", ".join(type_text(part, is_taken) for part in parts)
    return f"{inner} | None" if generic == "Optional" else f"{type_text(node.value, is_taken)}[{inner}]"


def definition(name: str, function: Any) -> str:
    signature = "(" + function.__doc__.splitlines()[0].partition("(")[2]
    for theirs, ours in SPELLINGS:
        signature = re.sub(theirs, ours, signature)  # type: ignore[call-overload]
    if "::" in signature or "*args" in signature:
        sys.exit(f"{name}{signature}: bind each class before its first use, and overload nothing")
    (parsed,) = ast.parse(f"def {name}{signature}: ...").body
    assert isinstance(parsed, ast.FunctionDef)

    def annotation(node: ast.expr | None, is_taken: bool) -> str:
        if node is None or ast.unparse(node) in UNTYPED:
            sys.exit(f"{name}{signature}: name the Python type with `Typed` of app/python/convert.h")
        return type_text(node, is_taken)

    parameters = [
        f"{each.arg}: {annotation(each.annotation, True)}" for each in parsed.args.posonlyargs + parsed.args.args
    ]
    return (
        f"def {name}({', '.join([*parameters, '/'] if parameters else [])}) -> {annotation(parsed.returns, False)}: ..."
    )


def method(name: str, function: Any) -> str:
    return re.sub(r"\((self|arg0): \w+", "(self", definition(name, function)).replace("(self, /)", "(self)")


def members(bound: type) -> Iterator[str]:
    for name, member in sorted(vars(bound).items()):
        if isinstance(member, property):
            yield from ("@property", method(name, member.fget))
            if member.fset is not None:
                yield from (f"@{name}.setter", method(name, member.fset))
        elif type(member).__name__ == "instancemethod" and not name.startswith("_pybind11"):
            yield method(name, member)


def main() -> None:
    build = os.environ.get("TRACESCOPE_BUILD", pathlib.Path(__file__).resolve().parent.parent / "build")
    sys.path.insert(0, f"{build}/python")
    engine = importlib.import_module("tracescope._engine")
    print(HEADER.format(*engine.pybind11_version()))
    for name, value in sorted(vars(engine).items()):
        if isinstance(value, type):
            body = "".join(f"\n    {line}" for line in members(value))
            print(f"class {name}:{body or ' ...'}\n")
        elif not name.startswith("_"):
            print(definition(name, value))


if __name__ == "__main__":
    main()
