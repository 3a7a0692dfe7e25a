"""Works out which variables each `if` and loop must carry: those that it assigns and that something reads."""

import ast
from collections.abc import Iterable
from typing import NamedTuple

from tracescope.tf.autograph._jumps import extra_test
from tracescope.tf.autograph._syntax import SCOPES, Block, blocks_of, own_nodes, parameter_names

_COMPREHENSIONS = (ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)
Names = frozenset[str]


def declared(function: ast.FunctionDef, kind: type[ast.Global | ast.Nonlocal]) -> set[str]:
    statements = [node for node in own_nodes(function.body) if isinstance(node, (ast.Global, ast.Nonlocal))]
    return {name for node in statements if isinstance(node, kind) for name in node.names}


def assigned(nodes: Iterable[ast.AST]) -> set[str]:
    """The plain names that these nodes bind in their function."""
    names: set[str] = set()
    private: set[ast.AST] = set()
    for node in own_nodes(nodes):
        if isinstance(node, ast.comprehension):
            private.update(ast.walk(node.target))
        elif isinstance(node, ast.Name) and not isinstance(node.ctx, ast.Load) and node not in private:
            names.add(node.id)
        elif isinstance(node, ast.alias):
            names.add(node.asname or node.name.partition(".")[0])
        elif isinstance(node, (*SCOPES, ast.MatchAs, ast.MatchStar)) and node.name:
            names.add(node.name)
    return names


def read(node: ast.AST | None) -> set[str]:
    """The names that a node reads from its function, also from within lambdas and nested functions."""
    names: set[str] = set()
    pending = [] if node is None else [node]
    while pending:
        part = pending.pop()
        if isinstance(part, ast.Name) and not isinstance(part.ctx, ast.Store):
            names.add(part.id)
        elif isinstance(part, ast.AugAssign) and isinstance(part.target, ast.Name):
            names.add(part.target.id)
        if not isinstance(part, (ast.FunctionDef, ast.Lambda, *_COMPREHENSIONS)):
            pending.extend(ast.iter_child_nodes(part))
            continue
        inner = {name for child in ast.iter_child_nodes(part) for name in read(child)}
        if isinstance(part, _COMPREHENSIONS):
            names |= (inner - assigned(loop.target for loop in part.generators)) | read(part.generators[0].iter)
        else:
            names |= (inner - set(parameter_names(part.args)) - _locals_of(part)) | read(part.args)
    return names


def _locals_of(function: ast.FunctionDef | ast.Lambda) -> set[str]:
    return set() if isinstance(function, ast.Lambda) else assigned(function.body) - declared(function, ast.Nonlocal)


def _is_place(node: ast.expr) -> bool:
    """Whether it is a name, or a part of one such as `self.total` or `sums[0]`."""
    if isinstance(node, ast.Subscript):
        return _is_place(node.value) and (isinstance(node.slice, ast.Constant) or _is_place(node.slice))
    return _is_place(node.value) if isinstance(node, ast.Attribute) else isinstance(node, ast.Name)


class State(NamedTuple):
    """What a statement carries, as source text. Only the first `output_count` are read afterwards."""

    places: list[str]
    output_count: int


class Liveness:
    """A backward walk over one function, whose jumps are already lowered."""

    def __init__(self, function: ast.FunctionDef) -> None:
        self._nonlocals = declared(function, ast.Nonlocal)
        # A nested function may be called at any later time, so what it reads stays alive.
        self._closures = [
            (node.lineno, read(node)) for node in own_nodes(function.body) if isinstance(node, ast.FunctionDef)
        ]
        self._live_in: dict[ast.stmt, Names] = {}
        self._live_out: dict[ast.stmt, Names] = {}
        self._block(function.body, frozenset())

    def state_of(self, statement: ast.stmt) -> State:
        live_in, live_out = self._live_in[statement], self._live_out[statement]
        inside: list[ast.AST] = [part for block in blocks_of(statement) for part in block]
        inside += [statement.target] if isinstance(statement, ast.For) else []
        names = assigned(inside) & (live_in | live_out | self._nonlocals)
        parts = {
            ast.unparse(node)
            for node in own_nodes(inside)
            if isinstance(node, (ast.Attribute, ast.Subscript))
            if isinstance(node.ctx, ast.Store) and _is_place(node) and read(node) <= live_in
        }
        only_read = (names & live_in) - live_out
        places = sorted(names | parts, key=lambda place: (place in only_read, place))
        return State(places, len(places) - len(only_read))

    def _block(self, block: Block, live: Names) -> Names:
        for statement in reversed(block):
            kept = {name for line, names in self._closures if line <= statement.lineno for name in names}
            self._live_out[statement] = live | kept
            live = self._live_in[statement] = self._statement(statement, live | kept) | kept
        return live

    def _statement(self, statement: ast.stmt, after: Names) -> Names:
        if isinstance(statement, ast.If):
            return self._block(statement.body, after) | self._block(statement.orelse, after) | read(statement.test)
        if isinstance(statement, (ast.While, ast.For)):
            return self._loop(statement, after)
        if isinstance(statement, ast.With):
            inside = self._block(statement.body, after) - assigned(statement.items)
            return inside.union(*map(read, statement.items))
        if isinstance(statement, ast.Try):
            after = self._block(statement.finalbody, after)
            handled = frozenset().union(
                *(self._block(case.body, after) | read(case.type) for case in statement.handlers)
            )
            return self._block(statement.body, self._block(statement.orelse, after) | handled) | handled
        if blocks_of(statement):
            return after.union(read(statement), *(self._block(block, after) for block in blocks_of(statement)))
        if isinstance(statement, (ast.Raise, ast.Return)):
            after = frozenset()
        return (after - assigned([statement])) | read(statement)

    def _loop(self, loop: ast.While | ast.For, after: Names) -> Names:
        header = read(loop.test) if isinstance(loop, ast.While) else read(loop.iter) | read(extra_test(loop))
        target = assigned([loop.target]) if isinstance(loop, ast.For) else set()
        live = (after - target) | header
        while True:
            grown = live | (self._block(loop.body, live) - target)
            if grown == live:
                return live
            live = grown
