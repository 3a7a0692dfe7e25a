"""Looks up what a name in a function's source stands for now, without running any of the program's code."""

from __future__ import annotations

import ast
import builtins
import contextlib
import functools
import inspect
import types
import weakref
from collections.abc import Callable
from typing import Any, NamedTuple

UNKNOWN: Any = object()


def _member(owner: Any, name: str) -> Any:
    found = inspect.getattr_static(owner, name, UNKNOWN)
    if isinstance(found, types.MemberDescriptorType):
        return getattr(owner, name, UNKNOWN)
    if isinstance(found, staticmethod):
        return found.__func__
    is_own = isinstance(owner, (type, types.ModuleType)) or name in getattr(owner, "__dict__", ())
    method = None if is_own else python_function_of(found)
    if inspect.isfunction(method):
        return types.MethodType(method, owner)
    return found if is_own or not hasattr(type(found), "__get__") else UNKNOWN


def _item(owner: Any, key: Any) -> Any:
    with contextlib.suppress(LookupError, TypeError):
        kinds: list[Any] = [dict, list, tuple]
        for kind in kinds:
            if isinstance(owner, kind):
                return kind.__getitem__(owner, key)
    return UNKNOWN


def _cell_content(cell: Any) -> Any:
    try:
        return cell.cell_contents
    except ValueError:
        return UNKNOWN


def python_function_of(callee: Any) -> Any:
    """What a tf.function wraps; anything else as it is."""
    return callee.python_function if type(callee).__name__ == "Function" else callee


class Reference(NamedTuple):
    """A way to a value that can be gone again later. It keeps no object alive that can be weakly referenced."""

    root: Callable[[], Any]
    steps: tuple[tuple[Callable[[Any, Any], Any], Any], ...] = ()
    # The argument that it starts from, if any.
    argument: str = ""

    @staticmethod
    def to(value: Any, argument: str = "") -> Reference:
        try:
            return Reference(weakref.ref(value), (), argument)
        except TypeError:
            return Reference(lambda: value, (), argument)

    def get(self) -> Any:
        value = self.root()
        for take, key in self.steps:
            value = UNKNOWN if value is UNKNOWN or value is None else take(value, key)
        return value


class Names:
    """The names of one function's body."""

    def __init__(self, function: Any, arguments: dict[str, Reference]) -> None:
        code = function.__code__
        self._globals = function.__globals__
        self._cells = dict(zip(code.co_freevars, function.__closure__ or ()))
        self._locals: dict[str, Reference | None] = {**dict.fromkeys(code.co_varnames + code.co_cellvars), **arguments}

    def bind(self, name: str, reference: Reference | None) -> None:
        self._locals[name] = reference

    def reference(self, node: ast.AST) -> Reference | None:
        """For a name, followed by any attributes and constant subscripts."""
        if isinstance(node, ast.Name):
            if node.id in self._locals:
                return self._locals[node.id]
            if node.id in self._cells:
                return Reference(functools.partial(_cell_content, self._cells[node.id]))
            space = self._globals if node.id in self._globals else vars(builtins)
            return Reference(functools.partial(space.get, node.id, UNKNOWN))
        if isinstance(node, ast.Attribute):
            step: Any = _member, node.attr
        elif isinstance(node, ast.Subscript) and isinstance(node.slice, ast.Constant):
            step = _item, node.slice.value
        else:
            return None
        owner = self.reference(getattr(node, "value"))
        return owner and owner._replace(steps=(*owner.steps, step))

    def value(self, node: ast.AST) -> Any:
        reference = self.reference(node)
        return UNKNOWN if reference is None else reference.get()


def function_behind(callee: Any) -> tuple[Any, Any]:
    """The Python function that a call runs, and its `self` or UNKNOWN. For a Keras layer that is its `call`."""
    callee = python_function_of(callee)
    if callee is not UNKNOWN and not (inspect.isroutine(callee) or isinstance(callee, type)):
        call = _member(callee, "call")
        callee = call if inspect.ismethod(call) else _member(callee, "__call__")
    instance = callee.__self__ if inspect.ismethod(callee) else UNKNOWN
    function = (
        inspect.unwrap(callee.__func__ if inspect.ismethod(callee) else callee) if callee is not UNKNOWN else None
    )
    return (function if inspect.isfunction(function) else None), instance
