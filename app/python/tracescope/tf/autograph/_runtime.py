"""All that converted code calls, under the name `ag__`."""

from collections.abc import Callable
from typing import Any

from tracescope.tf import math
from tracescope.tf._ops._control_flow import cond
from tracescope.tf._tensor import is_tensor
from tracescope.tf.autograph import _checks
from tracescope.tf.autograph._checks import Undefined, UndefinedReturnValue
from tracescope.tf.autograph._conversion import converted_call
from tracescope.tf.autograph._loops import Action, for_stmt, loop_options, needs_graph, while_stmt

__all__ = ["converted_call", "for_stmt", "loop_options", "while_stmt"]


def ld(value: Any) -> Any:
    """Reads a variable that may have no value."""
    if type(value) is Undefined:
        raise UnboundLocalError(f"'{value.name}' is used before assignment")
    return value


def ldu(read: Action, name: str) -> Any:
    """Reads an attribute or item that may not exist yet."""
    try:
        return read()
    except (KeyError, AttributeError, NameError):
        return Undefined(name)


def returned(value: Any, has_returned: Any) -> Any:
    return None if isinstance(value, UndefinedReturnValue) else value


def if_stmt(
    test: Any, body: Action, orelse: Action, get: Any, set: Any, names: tuple[str, ...], output_count: int
) -> None:
    if not needs_graph(test):
        body() if test else orelse()
        return
    condition = _checks.scalar_condition(test, "an `if`")
    before = get()
    results: list[Any] = []

    def traced(branch: Action, label: str) -> Callable[[], Any]:
        def run() -> Any:
            set(before)
            branch()
            # An If with no outputs would be pruned, effects and all.
            results.append(get()[:output_count] or (0,))
            _checks.check_defined_in_branch(names, results[-1], label)
            if len(results) == 2:
                _checks.check_branches(names[:output_count] or ("<unused>",), *results)
            return results[-1]

        return run

    after = cond(condition, traced(body, "main"), traced(orelse, "else"))
    set(after[:output_count] + before[output_count:])


def if_exp(test: Any, if_true: Action, if_false: Action, text: str) -> Any:
    if not needs_graph(test):
        return if_true() if test else if_false()
    first: list[Any] = []

    def main() -> Any:
        first.append(if_true())
        return first[0]

    def other() -> Any:
        value = if_false()
        _checks.check_branch_value(text, first[0], value)
        return value

    return cond(test, main, other)


def and_(left: Any, right: Action) -> Any:
    return cond(left, right, lambda: left) if needs_graph(left) else left and right()


def or_(left: Any, right: Action) -> Any:
    return cond(left, lambda: left, right) if needs_graph(left) else left or right()


def not_(value: Any) -> Any:
    return math.logical_not(value) if is_tensor(value) else not value
