"""The Python variables that a function names, and their values as text, for the replay. None of the program's code is
run to get them."""

from __future__ import annotations

import ast
import itertools
from collections.abc import Callable, Iterator
from typing import Any

from tracescope._study import lookup, syntax

_MOST_VARIABLES, _MOST_ITEMS, _MOST_FUNCTIONS, _LONGEST_TEXT = 12, 6, 8, 80
_BRACKETS: list[tuple[Any, str]] = [(list, "[]"), (tuple, "()"), (set, "{}"), (dict, "{}")]


def _tensor_text(value: Any, can_read: bool) -> str | None:
    kinds = {kind.__name__ for kind in type(value).__mro__}
    if "SymbolicTensor" in kinds:
        return "a stand-in left over from tracing"
    if not kinds & {"Variable", "EagerTensor"} or not hasattr(type(value), "shape"):
        return None
    kind, count = "tf.Variable" if "Variable" in kinds else "tensor", value.shape.num_elements()
    if can_read and count is not None and count <= _MOST_ITEMS:
        return f"{kind} {' '.join(str(value.numpy()).split())}"
    return f"{kind} of shape {value.shape}"


def _text(value: Any, can_read: bool, depth: int = 2) -> str | None:
    """None for what is not data, such as a module, a function or a layer."""
    package = type(value).__module__.partition(".")[0]
    if type(value) in (bool, int, float, complex, str, bytes, type(None)):
        return repr(value[:_LONGEST_TEXT] if isinstance(value, (str, bytes)) else value)
    if package == "numpy" and hasattr(type(value), "tobytes") and value.dtype.kind != "O":
        return " ".join(str(value).split()) if value.size <= _MOST_ITEMS else f"array of shape {value.shape}"
    for kind, brackets in _BRACKETS:
        if isinstance(value, kind) and depth > 0:
            entries = itertools.islice(dict.items(value) if kind is dict else zip(kind.__iter__(value)), _MOST_ITEMS)
            items = [[_text(part, can_read, depth - 1) for part in entry] for entry in entries]
            if any(None in item for item in items):
                return None
            more = f", … {kind.__len__(value)} in all" if kind.__len__(value) > _MOST_ITEMS else ""
            return brackets[0] + ", ".join(": ".join(map(str, item)) for item in items) + more + brackets[1]
    return _tensor_text(value, can_read) if package in ("tracescope", "tensorflow") else None


def _chains(node: ast.AST) -> Iterator[ast.expr]:
    """Each name, and each name with attributes after it."""
    for part in ast.walk(node):
        root = part
        while isinstance(root, ast.Attribute):
            root = root.value
        if isinstance(root, ast.Name) and isinstance(part, ast.expr):
            yield part


class StateReader:
    def __init__(self, is_users: Callable[[str], bool]) -> None:
        self._is_users = is_users
        self._chains: dict[Any, dict[str, ast.expr]] = {}

    def read(self, function: Any, instance: Any, arguments: dict[str, Any], can_read: bool) -> dict[str, str]:
        """Also of the program's helpers that it calls. With `can_read`, small tensors and variables are read."""
        found: dict[str, str] = {}
        pending = [(function, instance, arguments)]
        for function, instance, arguments in itertools.islice(pending, _MOST_FUNCTIONS):
            code = function.__code__
            references = {name: lookup.Reference.to(value) for name, value in arguments.items()}
            if instance is not None and instance is not lookup.UNKNOWN and code.co_argcount:
                references[code.co_varnames[0]] = lookup.Reference.to(instance)
            names = lookup.Names(function, references)
            for name, chain in self._chains_of(code).items():
                value = lookup.UNKNOWN if name in references or ".__" in name else names.value(chain)
                if value is lookup.UNKNOWN or self._is_librarys(names, chain):
                    continue
                if (text := _text(value, can_read)) is not None:
                    found.setdefault(name, text if len(text) <= _LONGEST_TEXT else text[:_LONGEST_TEXT] + "…")
                    continue
                helper, its_instance = lookup.function_behind(value)
                if helper is not None and self._chains_of(helper.__code__) and all(helper is not p[0] for p in pending):
                    pending.append((helper, its_instance, {}))
        return dict(itertools.islice(found.items(), _MOST_VARIABLES))

    def _is_librarys(self, names: lookup.Names, chain: ast.expr) -> bool:
        """As `np.pi` and `tf.newaxis` are."""
        while isinstance(chain, ast.Attribute):
            chain = chain.value
        root = names.value(chain)
        return type(root).__name__ == "module" and not self._is_users(vars(root).get("__file__") or "<string>")

    def _chains_of(self, code: Any) -> dict[str, ast.expr]:
        key = code.co_filename, code
        if key not in self._chains:
            node = syntax.definition_of(code) if self._is_users(code.co_filename) else None
            body: Any = [] if node is None else node.body
            body = body if isinstance(body, list) else [body]
            self._chains[key] = {ast.unparse(chain): chain for statement in body for chain in _chains(statement)}
        return self._chains[key]
