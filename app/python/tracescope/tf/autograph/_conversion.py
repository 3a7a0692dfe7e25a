"""Finds a function's source, rewrites it, and makes a function of the result that shares the original's variables."""

import ast
import copy
import functools
import linecache
import os
import types
import weakref
from collections.abc import Callable
from typing import Any

from tracescope import _engine
from tracescope._sources import is_own_file
from tracescope.tf.autograph import _builtins
from tracescope.tf.autograph._rewrite import is_convertible, rewrite
from tracescope.tf.autograph._syntax import RUNTIME, assign, at, define

_STANDARD_LIBRARY = os.path.dirname(os.__file__) + os.sep
_PLAIN_PACKAGES = {"numpy", "scipy", "pandas", "matplotlib", "h5py", "google", "graphviz", "IPython"}

Definition = ast.FunctionDef | ast.Lambda

# Converted code finds the module `_runtime` here. That module calls this one, so the package fills the cell.
runtime_cell = types.CellType()

# Code objects from different files can be equal, so the file is a part of the key.
_converted: dict[str, weakref.WeakKeyDictionary[types.CodeType, types.CodeType | None]] = {}


@functools.lru_cache(maxsize=32)
def _definitions(source: str) -> dict[int, list[Definition]]:
    """By first line."""
    found: dict[int, list[Definition]] = {}
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, (ast.FunctionDef, ast.Lambda)):
            first = min(part.lineno for part in [node, *getattr(node, "decorator_list", ())])
            found.setdefault(first, []).append(node)
    return found


def _encloses(outer: Any, code: types.CodeType) -> bool:
    start, end = (outer.lineno, outer.col_offset), (outer.end_lineno, outer.end_col_offset)
    spans = [span for span in code.co_positions() if span[3]]
    return all(
        start <= (line, column) and (end_line, end_column) <= end for line, end_line, column, end_column in spans
    )


def _find_definition(function: types.FunctionType) -> Definition | None:
    code = function.__code__
    try:
        source = "".join(linecache.getlines(code.co_filename, function.__globals__))
        candidates = _definitions(source).get(code.co_firstlineno, [])
    except (SyntaxError, ValueError):
        return None
    candidates = [entry for entry in candidates if getattr(entry, "name", "<lambda>") == code.co_name]
    if code.co_name == "<lambda>":
        # Several may share a line. The right one is the innermost whose body spans all of the code.
        candidates = [entry for entry in candidates if _encloses(entry.body, code)]
    return max(candidates, key=lambda entry: entry.col_offset) if candidates else None


def rewritten_definition(function: types.FunctionType) -> Definition | None:
    found = _find_definition(function)
    if found is None or not is_convertible(found):
        return None
    definition = copy.deepcopy(found)
    if isinstance(definition, ast.FunctionDef):
        definition.name, definition.decorator_list, definition.returns = "tf__" + definition.name, [], None
    rewrite(definition)
    return definition


def _source_lines(definition: Definition, text: str) -> list[int]:
    """For each line of `text`, which is the unparsed definition, the line that its statement comes from."""
    lines = [definition.lineno] * (text.count("\n") + 1)
    statements = [
        [node for node in ast.walk(top) if isinstance(node, ast.stmt)] for top in (definition, ast.parse(text))
    ]
    # A statement comes after the one around it, so the innermost wins.
    for made, printed in zip(*statements):
        for index in range(printed.lineno - 1, printed.end_lineno or 0):
            lines[index] = getattr(made, "lineno", lines[index])
    return lines


def _compile(function: types.FunctionType) -> types.CodeType | None:
    definition = rewritten_definition(function)
    if definition is None:
        return None
    original = function.__code__
    if _engine.is_recording():
        text = ast.unparse(definition)
        place = _engine.locate(original.co_filename, original.co_firstlineno)
        _engine.record_conversion(place, text, _source_lines(definition, text))
    # This wrapper never runs. It makes the compiler treat closed-over names as in the original.
    inner: Any = definition if isinstance(definition, ast.FunctionDef) else ast.Expr(definition)
    outer = define("tf__scope", [*(assign(name, None) for name in (*original.co_freevars, RUNTIME)), inner])
    code: types.CodeType = compile(
        ast.Module([at(definition, outer)], []), original.co_filename, "exec", dont_inherit=True
    )
    for _ in range(2):
        code = [constant for constant in code.co_consts if isinstance(constant, types.CodeType)][-1]
    if not {*original.co_freevars, RUNTIME}.issuperset(code.co_freevars):
        return None
    return code.replace(co_name=original.co_name, co_qualname=original.co_qualname)


def _is_library_code(function: types.FunctionType) -> bool:
    path = function.__code__.co_filename
    is_standard = path.startswith(_STANDARD_LIBRARY) and "-packages" not in path
    package = str(function.__globals__.get("__name__")).partition(".")[0]
    return is_standard or is_own_file(path) or package in _PLAIN_PACKAGES


def _converted_function(function: types.FunctionType) -> Callable[..., Any]:
    original = function.__code__
    known = _converted.get(original.co_filename)
    if known is None:
        if _is_library_code(function):
            return function
        known = _converted[original.co_filename] = weakref.WeakKeyDictionary()
    if RUNTIME in original.co_freevars:
        return function
    if original not in known:
        known[original] = _compile(function)
    code = known[original]
    if code is None:
        return function
    cells = {RUNTIME: runtime_cell, **dict(zip(original.co_freevars, function.__closure__ or ()))}
    result = types.FunctionType(
        code,
        function.__globals__,
        function.__name__,
        function.__defaults__,
        tuple(map(cells.__getitem__, code.co_freevars)),
    )
    result.__kwdefaults__ = function.__kwdefaults__
    return result


def converted_call(callee: Any) -> Any:
    """What to call in place of `callee`: the same, unless it is the user's own code or a builtin that takes tensors."""
    kind = type(callee)
    if isinstance(callee, types.FunctionType):
        return _converted_function(callee)
    if isinstance(callee, types.MethodType):
        function = converted_call(callee.__func__)
        return callee if function is callee.__func__ else types.MethodType(function, callee.__self__)
    if isinstance(callee, (types.BuiltinFunctionType, type)):
        return _builtins.OVERLOADS.get(id(callee), callee)
    if kind is functools.partial:
        return functools.partial(converted_call(callee.func), *callee.args, **callee.keywords)
    method = getattr(kind, "__call__", None)
    if isinstance(method, types.FunctionType) and (function := _converted_function(method)) is not method:
        return types.MethodType(function, callee)
    return callee
