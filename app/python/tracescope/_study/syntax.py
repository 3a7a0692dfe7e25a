"""Finds things in a source file: a function's definition, its decorator, a call, the loop around a line."""

from __future__ import annotations

import ast
import functools
import warnings
from collections.abc import Iterator, Sequence
from types import CodeType
from typing import Union

from tracescope import _sources
from tracescope._study.notes import Note, Place
from tracescope._trace_schema import Topic

FunctionNode = Union[ast.FunctionDef, ast.Lambda]
COMPREHENSIONS = (ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)


@functools.lru_cache(64)
def _parse(text: str) -> list[ast.AST]:
    try:
        # The program's own compilation has given them already.
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            tree = ast.parse(text)
    except (SyntaxError, ValueError, RecursionError):
        return []
    wanted = (ast.FunctionDef, ast.Lambda, ast.For, ast.While, ast.Call, *COMPREHENSIONS)
    return [node for node in ast.walk(tree) if isinstance(node, wanted)]


def _around(place: Place) -> list[ast.AST]:
    """The functions, loops and calls that hold the line, the outermost first."""
    nodes = _parse(_sources.read_source(place[0]))
    return [node for node in nodes if _first_line(node) <= place[1] <= (getattr(node, "end_lineno", 0) or 0)]


def _first_line(node: ast.AST) -> int:
    return int(min(part.lineno for part in [node, *getattr(node, "decorator_list", ())]))


@functools.lru_cache(256)
def parents_in(function: FunctionNode) -> dict[ast.AST, ast.AST]:
    return {child: node for node in ast.walk(function) for child in ast.iter_child_nodes(node)}


def last_name(node: ast.AST) -> str:
    """ "sqrt" for `tf.math.sqrt`."""
    return node.attr if isinstance(node, ast.Attribute) else getattr(node, "id", "")


def definition_of(code: CodeType) -> FunctionNode | None:
    """None if its source is gone, or if two lambdas on one line have the same parameters."""
    found = [
        node
        for node in _around((code.co_filename, code.co_firstlineno))
        if isinstance(node, (ast.FunctionDef, ast.Lambda))
        and (_first_line(node), getattr(node, "name", "<lambda>")) == (code.co_firstlineno, code.co_name)
        and [each.arg for each in node.args.posonlyargs + node.args.args] == list(code.co_varnames[: code.co_argcount])
    ]
    return found[0] if len(found) == 1 else None


def loop_around(place: Place) -> int:
    """The line of the innermost loop or comprehension around a line, within its function; 0 if there is none."""
    for node in reversed(_around(place)):
        if isinstance(node, (ast.For, ast.While, *COMPREHENSIONS)):
            return node.lineno
        if isinstance(node, ast.FunctionDef) and place[1] > node.lineno:
            break
    return 0


def _wrapping_notes(path: str, wrapper: ast.expr, start: str, end: str) -> Iterator[Note]:
    arguments = [ast.unparse(argument) + ", " for argument in getattr(wrapper, "args", ())]
    start += ast.unparse(getattr(wrapper, "func", wrapper)) + "(" + "".join(arguments)
    line_count = (wrapper.end_lineno or wrapper.lineno) - wrapper.lineno + 1
    for option in ("input_signature", "reduce_retracing"):
        kept = [", " + ast.unparse(keyword) for keyword in getattr(wrapper, "keywords", ()) if keyword.arg != option]
        yield Note(Topic.WRAPPING, (path, wrapper.lineno), option, start, "".join(kept) + ")" + end, line_count)


def wrapping_notes(code: CodeType | None, wrapped_at: Place) -> Iterator[Note]:
    """How the lines that make the tf.function would read with one more option."""
    for decorator in getattr(code and definition_of(code), "decorator_list", ()):
        if code is not None and last_name(getattr(decorator, "func", decorator)) == "function":
            yield from _wrapping_notes(code.co_filename, decorator, "@", "")
            return
    calls = [n for n in _around(wrapped_at) if isinstance(n, ast.Call) and last_name(n.func) == "function"]
    if len(calls) == 1:
        call, lines = calls[0], _sources.read_source(wrapped_at[0]).encode().split(b"\n")
        start = lines[call.lineno - 1][: call.col_offset].lstrip()
        end = lines[(call.end_lineno or call.lineno) - 1][call.end_col_offset :].rstrip()
        yield from _wrapping_notes(wrapped_at[0], call, start.decode(), end.decode())


def argument_notes(site: Place, name: str, parameters: Sequence[str]) -> Iterator[Note]:
    """Where each argument stands in the call of `name` on that line."""
    calls = [node for node in _around(site) if isinstance(node, ast.Call) and last_name(node.func) == name]
    if len(calls) != 1 or any(isinstance(argument, ast.Starred) for argument in calls[0].args):
        return
    named = [*zip(parameters, calls[0].args), *((keyword.arg, keyword.value) for keyword in calls[0].keywords)]
    for parameter, node in named:
        if parameter and node.lineno == node.end_lineno:
            yield Note(
                Topic.ARGUMENT, (site[0], node.lineno), parameter, "", "", node.col_offset, node.end_col_offset or 0
            )
