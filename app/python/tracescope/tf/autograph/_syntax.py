"""Small helpers for reading and building syntax trees."""

import ast
from collections.abc import Iterable, Iterator
from typing import Any, TypeVar

RUNTIME = "ag__"
SCOPES = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)
LOOPS = (ast.For, ast.While)

Block = list[ast.stmt]
_Node = TypeVar("_Node", bound=ast.AST)


def at(place: Any, node: _Node) -> _Node:
    """Puts the parts of `node` that have no position on the first line of `place`, where errors should point."""
    pending: list[Any] = [node]
    while pending:
        part = pending.pop()
        if hasattr(part, "lineno"):
            continue
        if "lineno" in part._attributes:
            part.lineno = part.end_lineno = place.lineno
            # Without a width, a traceback underlines nothing.
            part.col_offset = part.end_col_offset = -1
        pending.extend(ast.iter_child_nodes(part))
    return node


def load(name: str) -> ast.Name:
    return ast.Name(name, ast.Load())


def assign(name: str, value: Any) -> ast.Assign:
    return ast.Assign([ast.Name(name, ast.Store())], value if isinstance(value, ast.expr) else ast.Constant(value))


def runtime_call(function: str, *arguments: ast.expr) -> ast.Call:
    return ast.Call(ast.Attribute(load(RUNTIME), function, ast.Load()), list(arguments), [])


def parameters(*names: str) -> ast.arguments:
    return ast.arguments([], [ast.arg(name) for name in names], None, [], [], None, [])


def deferred(value: ast.expr) -> ast.Lambda:
    return ast.Lambda(parameters(), value)


def define(name: str, body: Block, *parameter_names: str) -> ast.FunctionDef:
    definition = ast.FunctionDef(
        name=name, args=parameters(*parameter_names), body=body or [ast.Pass()], decorator_list=[]
    )
    setattr(definition, "type_params", [])
    return definition


def parameter_names(arguments: ast.arguments) -> list[str]:
    every = [*arguments.posonlyargs, *arguments.args, arguments.vararg, *arguments.kwonlyargs, arguments.kwarg]
    return [argument.arg for argument in every if argument is not None]


def blocks_of(statement: ast.stmt) -> list[Block]:
    """The lists of statements directly inside it, but none of a nested function or class."""
    if isinstance(statement, SCOPES):
        return []
    holders = [statement, *getattr(statement, "handlers", ()), *getattr(statement, "cases", ())]
    return [
        getattr(holder, field)
        for holder in holders
        for field in ("body", "orelse", "finalbody")
        if hasattr(holder, field)
    ]


def own_nodes(nodes: Iterable[ast.AST]) -> Iterator[ast.AST]:
    """Every node that belongs to the same function. A nested function or class is included without its inside."""
    pending = list(nodes)
    while pending:
        node = pending.pop()
        yield node
        if not isinstance(node, (*SCOPES, ast.Lambda)):
            pending.extend(ast.iter_child_nodes(node))


class Namer:
    """Hands out names that the code does not use."""

    def __init__(self, root: ast.AST) -> None:
        self._taken = {getattr(node, field, None) for node in ast.walk(root) for field in ("id", "arg", "name")}

    def fresh(self, stem: str) -> str:
        name, count = stem, 0
        while name in self._taken:
            count += 1
            name = f"{stem}_{count}"
        self._taken.add(name)
        return name
