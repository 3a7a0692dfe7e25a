"""Rewrites a function so that its control flow and its calls go through `_runtime`, which decides as it runs whether
each is Python's or the graph's. Every node keeps its line, so errors and ops point at the user's own source."""

import ast
import copy
from typing import Any

from tracescope.tf.autograph._jumps import extra_test, lower_jumps
from tracescope.tf.autograph._liveness import Liveness, State, assigned, declared
from tracescope.tf.autograph._syntax import (
    LOOPS,
    Block,
    Namer,
    assign,
    at,
    blocks_of,
    deferred,
    define,
    load,
    own_nodes,
    parameter_names,
    runtime_call,
)


def _stops_conversion(node: ast.AST) -> bool:
    if isinstance(node, ast.Match):
        heads = [node.subject, *(case.pattern for case in node.cases)]
        return any(isinstance(part, ast.Name) for head in heads for part in ast.walk(head))
    if isinstance(node, ast.Attribute):
        return node.attr.startswith("__") and not node.attr.endswith("__")
    return isinstance(node, (ast.Yield, ast.YieldFrom, ast.NamedExpr)) or (
        isinstance(node, LOOPS) and bool(node.orelse)
    )


def is_convertible(function: ast.FunctionDef | ast.Lambda) -> bool:
    """TensorFlow leaves a function as it is if it, or one defined inside it, has `yield`, `:=`, `x.__private`, a loop
    with an `else`, or a `match` on a variable."""
    body: list[Any] = [function.body] if isinstance(function, ast.Lambda) else function.body
    return not any(_stops_conversion(node) for part in body for node in ast.walk(part))


def _place(text: str, context: ast.expr_context) -> Any:
    node: Any = ast.parse(text, mode="eval").body
    for part in ast.walk(node):
        vars(part).pop("lineno", None)
    node.ctx = context
    return node


def _may_be_unassigned(block: Block, known: set[str]) -> set[str]:
    """The names that a branch or loop assigns before anything certainly has."""
    doubtful: set[str] = set()
    for statement in block:
        if isinstance(statement, ast.With):
            known |= assigned(statement.items)
            doubtful |= _may_be_unassigned(statement.body, known)
        elif blocks_of(statement):
            doubtful |= assigned([statement]) - known
        elif not isinstance(statement, ast.AnnAssign) or statement.value is not None:
            known |= assigned([statement])
    return doubtful


def _take_loop_options(loop: ast.For | ast.While) -> ast.expr:
    first = loop.body[0]
    call = first.value if isinstance(first, ast.Expr) else None
    if not isinstance(call, ast.Call) or not ast.unparse(call.func).endswith("set_loop_options"):
        return ast.Dict([], [])
    del loop.body[0]
    return ast.Call(ast.Attribute(load("ag__"), "loop_options", ast.Load()), call.args, call.keywords)


class _Rewriter(ast.NodeTransformer):
    """For one function. Branches and loop bodies become nested functions that share all of its variables."""

    def __init__(self, function: ast.FunctionDef | ast.Lambda, namer: Namer, doubtful: set[str]) -> None:
        self._function = function
        self._namer = namer
        self._doubtful = doubtful
        self._globals: set[str] = set()

    def rewrite(self) -> None:
        function = self._function
        if isinstance(function, ast.Lambda):
            function.body = self.visit(function.body)
            return
        lower_jumps(function, self._namer)
        self._liveness = Liveness(function)
        self._globals = declared(function, ast.Global)
        nonlocals = declared(function, ast.Nonlocal)
        known = set(parameter_names(function.args)) | self._globals | nonlocals
        own = _may_be_unassigned(function.body, known)
        deleted = assigned(node for node in own_nodes(function.body) if isinstance(node, ast.Delete))
        self._doubtful = self._doubtful | own | deleted
        blanks: Block = [assign(name, runtime_call("Undefined", ast.Constant(name))) for name in sorted(own)]
        start = [at(function, statement) for statement in self._declarations(self._globals | nonlocals) + blanks]
        function.body = start + self._block(function.body) or [at(function, ast.Pass())]

    def _block(self, block: Block) -> Block:
        visited: list[Any] = [self.visit(statement) for statement in block]
        return [part for item in visited for part in (item if isinstance(item, list) else [item])]

    def _declarations(self, names: set[str]) -> Block:
        shared, outer = sorted(names & self._globals), sorted(names - self._globals)
        return [*([ast.Global(shared)] if shared else []), *([ast.Nonlocal(outer)] if outer else [])]

    def _helper(self, stem: str, block: Block, *parameters: str) -> ast.FunctionDef:
        declarations = self._declarations(assigned(block))
        return define(self._namer.fresh(stem), declarations + self._block(block), *parameters)

    def _accessors(self, state: State) -> list[ast.FunctionDef]:
        values = [
            load(text)
            if text.isidentifier()
            else runtime_call("ldu", deferred(_place(text, ast.Load())), ast.Constant(text))
            for text in state.places
        ]
        given = self._namer.fresh("vars_")
        targets = ast.Tuple([_place(text, ast.Store()) for text in state.places], ast.Store())
        store = [*self._declarations(set(filter(str.isidentifier, state.places))), ast.Assign([targets], load(given))]
        return [
            define(self._namer.fresh("get_state"), [ast.Return(ast.Tuple(values, ast.Load()))]),
            define(self._namer.fresh("set_state"), store if state.places else [], given),
        ]

    def _statement(self, node: ast.stmt, kind: str, state: State, parts: list[Any], last: ast.expr) -> Block:
        """Defines the helpers among `parts`, and passes them all to the runtime."""
        parts = [*parts, *self._accessors(state)]
        names = ast.Tuple([ast.Constant(text) for text in state.places], ast.Load())
        arguments = [load(part.name) if isinstance(part, ast.FunctionDef) else part for part in parts]
        helpers = [part for part in parts if isinstance(part, ast.FunctionDef)]
        return [at(node, part) for part in [*helpers, ast.Expr(runtime_call(kind, *arguments, names, last))]]

    def visit_If(self, node: ast.If) -> Block:
        state = self._liveness.state_of(node)
        parts = [self.visit(node.test), self._helper("if_body", node.body), self._helper("else_body", node.orelse)]
        return self._statement(node, "if_stmt", state, parts, ast.Constant(state.output_count))

    def visit_While(self, node: ast.While) -> Block:
        state = self._liveness.state_of(node)
        options = _take_loop_options(node)
        parts = [self._helper("loop_test", [at(node, ast.Return(node.test))]), self._helper("loop_body", node.body)]
        return self._statement(node, "while_stmt", state, parts, options)

    def visit_For(self, node: ast.For) -> Block:
        state = self._liveness.state_of(node)
        options = _take_loop_options(node)
        item, test = self._namer.fresh("item"), extra_test(node)
        parts = [
            self.visit(node.iter),
            ast.Constant(None) if test is None else self._helper("extra_test", [at(node, ast.Return(test))]),
            self._helper("loop_body", [at(node, ast.Assign([node.target], load(item))), *node.body], item),
            ast.Constant(ast.unparse(node.target)),
        ]
        return self._statement(node, "for_stmt", state, parts, options)

    def _drop(self, node: ast.stmt) -> ast.stmt:
        """Each function and helper makes its own declarations, at its top."""
        return at(node, ast.Pass())

    visit_Global = visit_Nonlocal = _drop

    def visit_FunctionDef(self, node: ast.FunctionDef | ast.Lambda) -> ast.AST:
        _Rewriter(node, self._namer, self._doubtful).rewrite()
        return node

    visit_Lambda = visit_FunctionDef

    def _keep(self, node: ast.stmt) -> ast.stmt:
        return node

    visit_ClassDef = visit_AsyncFunctionDef = _keep

    def visit_AnnAssign(self, node: ast.AnnAssign) -> ast.AST:
        # Python does not let a `nonlocal` name be annotated.
        plain = ast.Pass() if node.value is None else ast.Assign([node.target], node.value)
        return self.visit(at(node, plain))  # type: ignore

    def visit_AugAssign(self, node: ast.AugAssign) -> Block:
        self.generic_visit(node)
        if not isinstance(node.target, ast.Name) or node.target.id not in self._doubtful:
            return [node]
        return [at(node, ast.Expr(runtime_call("ld", load(node.target.id)))), node]

    def visit_Delete(self, node: ast.Delete) -> Block:
        return [
            at(node, assign(target.id, runtime_call("Undefined", ast.Constant(target.id))))
            if isinstance(target, ast.Name) and target.id not in self._globals
            else at(node, ast.Delete([self.visit(target)]))
            for target in node.targets
        ]

    def visit_Name(self, node: ast.Name) -> ast.expr:
        return (
            at(node, runtime_call("ld", node)) if isinstance(node.ctx, ast.Load) and node.id in self._doubtful else node
        )

    def visit_Call(self, node: ast.Call) -> ast.expr:
        self.generic_visit(node)
        callee = ast.unparse(node.func) if isinstance(node.func, ast.Name) else ""
        own_parameters = parameter_names(self._function.args)
        if callee == "super" and not node.args and own_parameters:
            # Inside a helper, a bare super() would not find the method's first argument.
            node.args = [at(node, load("__class__")), at(node, load(own_parameters[0]))]
        elif not (isinstance(node.func, ast.Attribute) and getattr(node.func.value, "id", "") == "ag__"):
            node.func = at(node, runtime_call("converted_call", node.func))
        return node

    def visit_UnaryOp(self, node: ast.UnaryOp) -> ast.expr:
        self.generic_visit(node)
        return at(node, runtime_call("not_", node.operand)) if isinstance(node.op, ast.Not) else node

    def visit_BoolOp(self, node: ast.BoolOp) -> ast.expr:
        self.generic_visit(node)
        *others, result = node.values
        for value in reversed(others):
            result = runtime_call("and_" if isinstance(node.op, ast.And) else "or_", value, deferred(result))
        return at(node, result)

    def visit_Compare(self, node: ast.Compare) -> ast.expr:
        """`a < b < c` becomes `a < b and b < c`. As in TensorFlow, `b` is then evaluated twice."""
        self.generic_visit(node)
        result: ast.expr = ast.Compare(node.left, node.ops[:1], node.comparators[:1])
        for left, operator, right in zip(node.comparators, node.ops[1:], node.comparators[1:]):
            result = runtime_call("and_", result, deferred(ast.Compare(copy.deepcopy(left), [operator], [right])))
        return at(node, result) if len(node.ops) > 1 else node

    def visit_IfExp(self, node: ast.IfExp) -> ast.expr:
        is_nested, text = hasattr(node, "is_nested"), ast.Constant(ast.unparse(node))
        # TensorFlow does not convert one conditional expression inside another.
        for inner in ast.walk(node):
            setattr(inner, "is_nested", True)
        self.generic_visit(node)
        if is_nested:
            return node
        return at(node, runtime_call("if_exp", node.test, deferred(node.body), deferred(node.orelse), text))


def rewrite(function: ast.FunctionDef | ast.Lambda) -> None:
    _Rewriter(function, Namer(function), set()).rewrite()
