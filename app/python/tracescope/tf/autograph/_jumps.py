"""Replaces `break`, `continue` and `return` with flags, since a graph's branches and loops cannot jump.

The order of the passes and the names of the flags are TensorFlow's, because they decide which outputs a branch has.
"""

import ast
from collections.abc import Callable
from typing import Any

from tracescope.tf.autograph._syntax import LOOPS, Block, Namer, assign, at, blocks_of, load, own_nodes, runtime_call


def _unless(flag: str) -> ast.expr:
    return ast.UnaryOp(ast.Not(), load(flag))


def extra_test(loop: ast.For) -> ast.expr | None:
    """What must hold, besides there being another item, for a `for` loop to go on."""
    return getattr(loop, "extra_test", None)


def _stop_on(loop: Any, flag: str) -> None:
    field = "test" if isinstance(loop, ast.While) else "extra_test"
    test = getattr(loop, field, None)
    setattr(loop, field, at(loop, _unless(flag) if test is None else ast.BoolOp(ast.And(), [_unless(flag), test])))


def _replace(block: Block, kind: type, replacement: Callable[[Any], Block], flag: str | None) -> bool:
    """Replaces the jumps of one kind that leave this block, and skips what follows them. Tells if there were any."""
    found = False
    remaining = list(reversed(block))
    block.clear()
    while remaining:
        statement = remaining.pop()
        jumps = isinstance(statement, kind)
        if jumps:
            block.extend(at(statement, new) for new in replacement(statement))
        else:
            block.append(statement)
            if kind is ast.Return or not isinstance(statement, LOOPS):
                jumps = any([_replace(inner, kind, replacement, flag) for inner in blocks_of(statement)])
            # TensorFlow adds the test to every later loop too, where it does nothing.
            if (jumps or (found and kind is ast.Return)) and flag and isinstance(statement, LOOPS):
                _stop_on(statement, flag)
        found |= jumps
        if jumps and flag and remaining:
            guard = at(remaining[-1], ast.If(_unless(flag), [], []))
            block.append(guard)
            block = guard.body
    return found


def _lower_loops(block: Block, namer: Namer) -> None:
    for statement in list(block):
        if isinstance(statement, LOOPS):
            # Every loop uses up its names, as in TensorFlow, whose loop variables are sorted by name.
            broken, continued = namer.fresh("break_"), namer.fresh("continue_")
            if _replace(statement.body, ast.Break, lambda _: [assign(broken, True), ast.Continue()], None):
                block.insert(block.index(statement), at(statement, assign(broken, False)))
                _stop_on(statement, broken)
            if _replace(statement.body, ast.Continue, lambda _: [assign(continued, True)], continued):
                statement.body.insert(0, at(statement, assign(continued, False)))
        for inner in blocks_of(statement):
            _lower_loops(inner, namer)


def _move_tails_into_branches(block: Block) -> bool:
    """`if c: return a` and what follows it become an `if` and its `else`. Tells whether the block always returns."""
    returns = False
    destination = block
    statements = list(block)
    block.clear()
    for statement in statements:
        destination.append(statement)
        inner_returns = [_move_tails_into_branches(inner) for inner in blocks_of(statement)]
        if isinstance(statement, ast.If) and any(inner_returns):
            destination = statement.orelse if inner_returns[0] else statement.body
        ends = isinstance(statement, (ast.If, ast.With)) and all(inner_returns)
        returns |= ends or isinstance(statement, ast.Return)
    return returns


def _lower_returns(function: ast.FunctionDef, namer: Namer) -> None:
    returns = [node for node in own_nodes(function.body) if isinstance(node, ast.Return)]
    if all(node is function.body[-1] for node in returns):
        return
    flag, value = namer.fresh("do_return"), namer.fresh("retval_")
    _move_tails_into_branches(function.body)
    _replace(function.body, ast.Return, lambda node: [assign(value, node.value), assign(flag, True)], flag)
    start = [assign(flag, False), assign(value, runtime_call("UndefinedReturnValue"))]
    function.body[:0] = [at(function, statement) for statement in start]
    function.body.append(at(function, ast.Return(runtime_call("returned", load(value), load(flag)))))


def lower_jumps(function: ast.FunctionDef, namer: Namer) -> None:
    _lower_loops(function.body, namer)
    _lower_returns(function, namer)
