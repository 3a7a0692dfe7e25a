"""The parts of Python's variables that a function uses, and their values as text, for the replay. None of the program's
code is run to get them."""

from __future__ import annotations

import ast
import contextlib
import itertools
from collections.abc import Callable, Iterator
from typing import Any

from tracescope import _environment_values
from tracescope._study import lookup, syntax
from tracescope._study.lookup import UNKNOWN, Names, Reference

_MOST_VARIABLES, _MOST_ITEMS, _MOST_FUNCTIONS, _LONGEST_TEXT = 12, 6, 8, 80
_BRACKETS: list[tuple[Any, str]] = [(list, "[]"), (tuple, "()"), (set, "{}"), (dict, "{}")]


class _FromEnvironment(Exception):
    """The text of a variable would give away the value of an environment variable."""


def _check(*values: Any) -> None:
    if any(_environment_values.reveals(value, _LONGEST_TEXT) for value in values):
        raise _FromEnvironment


def _elements_text(array: Any) -> str:
    """A tensor of one string gives bytes in place of an array."""
    _check(*([array] if isinstance(array, bytes) else array.ravel().tolist()))
    return " ".join(str(array).split())


def _tensor_text(value: Any, can_read: bool) -> str | None:
    kinds = {kind.__name__ for kind in type(value).__mro__}
    if "SymbolicTensor" in kinds:
        return "a stand-in left over from tracing"
    if not kinds & {"Variable", "EagerTensor"} or not hasattr(type(value), "shape"):
        return None
    kind, count = "tf.Variable" if "Variable" in kinds else "tensor", value.shape.num_elements()
    if can_read and count is not None and count <= _MOST_ITEMS:
        return f"{kind} {_elements_text(value.numpy())}"
    return f"{kind} of shape {value.shape}"


def _text(value: Any, can_read: bool, is_whole: bool, depth: int = 2) -> str | None:
    """None for what is not data, such as a module, a function or a layer. Unless a container `is_whole` in use, only
    its size is given. That is always so for one with named entries, whose used entries are variables of their own."""
    package = type(value).__module__.partition(".")[0]
    if type(value) in (bool, int, float, complex, str, bytes, type(None)):
        _check(value)
        return repr(value[:_LONGEST_TEXT] if isinstance(value, (str, bytes)) else value)
    if package == "numpy" and hasattr(type(value), "tobytes") and value.dtype.kind != "O":
        is_shown = value.size <= _MOST_ITEMS and (is_whole or value.ndim == 0) and value.dtype.kind != "V"
        return _elements_text(value) if is_shown else f"array of shape {value.shape}"
    for kind, brackets in _BRACKETS:
        if isinstance(value, kind) and depth > 0:
            count = kind.__len__(value)
            if count > 0 and (kind is dict or hasattr(type(value), "_fields") or not is_whole):
                return f"{type(value).__name__} of {count} item{'s' * (count > 1)}"
            items = [
                _text(item, can_read, True, depth - 1) for item in itertools.islice(kind.__iter__(value), _MOST_ITEMS)
            ]
            more = f", … {count} in all" if count > _MOST_ITEMS else ""
            return None if None in items else brackets[0] + ", ".join(map(str, items)) + more + brackets[1]
    return _tensor_text(value, can_read) if package in ("tracescope", "tensorflow") else None


def _root(node: ast.AST) -> ast.AST:
    while (whole := lookup.split_part(node)[0]) is not None:
        node = whole
    return node


def _uses(node: ast.AST) -> Iterator[ast.AST]:
    """In the order of the source: each assignment, each call, and each name with all the parts that are taken of it."""
    is_chain = isinstance(_root(node), ast.Name)
    if is_chain or isinstance(node, ast.Call):
        yield node
    while is_chain and (whole := lookup.split_part(node)[0]) is not None:
        for other in [*getattr(node, "args", ()), *([node.slice] if isinstance(node, ast.Subscript) else ())]:
            yield from () if other is whole else _uses(other)
        node = whole
    for child in () if is_chain else ast.iter_child_nodes(node):
        yield from _uses(child)
    if isinstance(node, ast.Assign):
        yield node


class _Body:
    """The syntax of one of the program's functions, as far as it concerns variables."""

    def __init__(self, function: syntax.FunctionNode) -> None:
        statements: Any = function.body
        self.uses = [
            use for each in (statements if isinstance(statements, list) else [statements]) for use in _uses(each)
        ]
        self.parents = syntax.parents_in(function)
        self._labels: dict[ast.AST, str] = {}

    def label(self, node: ast.AST) -> str:
        return self._labels.get(node) or self._labels.setdefault(node, ast.unparse(node))


class StateReader:
    def __init__(self, is_users: Callable[[str], bool]) -> None:
        self._is_users = is_users
        self._bodies: dict[Any, _Body | None] = {}

    def read(self, function: Any, instance: Any, arguments: dict[str, Any], can_read: bool) -> dict[str, str]:
        """Also of the program's helpers that it calls. With `can_read`, small tensors and variables are read."""
        found: dict[str, str] = {}
        # What is inside a container is in the trace's signature.
        given = {name: Reference.to(v) for name, v in arguments.items() if not isinstance(v, (dict, list, tuple))}
        pending = [(function, instance, given)]
        for function, instance, references in itertools.islice(pending, _MOST_FUNCTIONS):
            code = function.__code__
            if instance is not None and instance is not UNKNOWN and code.co_argcount:
                references[code.co_varnames[0]] = Reference.to(instance)
            body, names = self._body_of(code), Names(function, references)
            if body is None:
                continue
            for use in body.uses:
                # A variable that cannot be read, or that holds a value of the environment, costs only itself.
                with contextlib.suppress(Exception):
                    if isinstance(use, ast.Assign):
                        for target in use.targets:
                            if isinstance(target, ast.Name) and target.id in code.co_varnames + code.co_cellvars:
                                names.bind(target.id, names.reference(use.value))
                    elif (helper := self._helper(names, use)) is not None:
                        pending += [helper] if all(helper[0] is not other[0] for other in pending) else []
                    elif (variable := self._variable(code, names, body, use, can_read)) is not None:
                        found.setdefault(*variable)
        return dict(itertools.islice(found.items(), _MOST_VARIABLES))

    def _helper(self, names: Names, use: ast.AST) -> tuple[Any, Any, dict[str, Reference]] | None:
        """The program's function that a call runs or a name stands for, its instance, and its known arguments."""
        function, instance = lookup.function_behind(names.value(getattr(use, "func", use)))
        if function is None or self._body_of(function.__code__) is None:
            return None
        parameters = function.__code__.co_varnames[instance is not UNKNOWN : function.__code__.co_argcount]
        nodes = [*zip(parameters, getattr(use, "args", ())), *((k.arg, k.value) for k in getattr(use, "keywords", ()))]
        return function, instance, {name: known for name, node in nodes if name and (known := names.reference(node))}

    def _variable(self, code: Any, names: Names, body: _Body, use: Any, can_read: bool) -> tuple[str, str] | None:
        """The name and text of the smallest part in a chain that can be looked up."""
        root = _root(use)
        if not isinstance(root, ast.Name) or self._is_library(names.value(root)):
            return None
        while use is not None and ".__" not in body.label(use):
            if use is root and root.id in code.co_varnames + code.co_cellvars:
                return None
            if (value := names.value(use)) is not UNKNOWN:
                parent = body.parents.get(use)
                if isinstance(value, (str, bytes)) and isinstance(parent, ast.Subscript) and parent.value is use:
                    return None
                if (text := _text(value, can_read, names.is_used_whole(use, parent, self._is_users))) is not None:
                    return body.label(use), text if len(text) <= _LONGEST_TEXT else text[:_LONGEST_TEXT] + "…"
                if not callable(value):
                    return None
            use = lookup.split_part(use)[0]
        return None

    def _is_library(self, root: Any) -> bool:
        """As the roots of `np.pi` and `tf.newaxis` are."""
        return type(root).__name__ == "module" and not self._is_users(vars(root).get("__file__") or "<string>")

    def _body_of(self, code: Any) -> _Body | None:
        key = code.co_filename, code
        if key not in self._bodies:
            node = syntax.definition_of(code) if self._is_users(code.co_filename) else None
            self._bodies[key] = None if node is None else _Body(node)
        return self._bodies[key]
