"""`tf.debugging`."""

from collections.abc import Callable
from typing import Any

from tracescope import _engine
from tracescope.tf import dtypes, math
from tracescope.tf._graphs import _graph
from tracescope.tf._ops._control_flow import cond
from tracescope.tf._tensor import convert_to_tensor
from tracescope.tf._unsupported import missing_names


def Assert(condition: Any, data: Any, summarize: int | None = None, name: str | None = None) -> Any:
    def check() -> Any:
        result = _engine.apply_op("Assert", (condition, data), "Assert", {"summarize": summarize})
        return _graph.operation_in_current_graph(result.node)

    with _graph.op_scope(name, "Assert"):
        shown = [convert_to_tensor(value) for value in data]
        if _engine.executing_eagerly() or all(tensor.dtype in (dtypes.string, dtypes.int32) for tensor in shown):
            return check()
        # Behind a branch, other data need not be copied from its device while the condition holds.
        condition = convert_to_tensor(condition, name="Condition")
        return cond(condition, _graph.no_op, check, name="AssertGuard").op


def _comparison(compare: Callable[..., Any], symbol: str) -> Callable[..., Any]:
    def check(x: Any, y: Any, message: str | None = None, summarize: int | None = None, name: str | None = None) -> Any:
        with _graph.op_scope(name, f"assert_{compare.__name__}"):
            x = convert_to_tensor(x, name="x")
            y = convert_to_tensor(y, dtype_hint=x.dtype, name="y")
            data = [*([message] if message else []), f"Condition x {symbol} y did not hold element-wise:", x, y]
            return Assert(math.reduce_all(compare(x, y)), data, summarize)

    return check


assert_equal = _comparison(math.equal, "==")
assert_greater = _comparison(math.greater, ">")
assert_greater_equal = _comparison(math.greater_equal, ">=")
assert_less = _comparison(math.less, "<")
assert_less_equal = _comparison(math.less_equal, "<=")


def _against_zero(compare: Callable[..., Any]) -> Callable[..., Any]:
    def check(x: Any, message: str | None = None, summarize: int | None = None, name: str | None = None) -> Any:
        return compare(x, 0, message, summarize, name)

    return check


assert_negative = _against_zero(assert_less)
assert_non_negative = _against_zero(assert_greater_equal)
assert_positive = _against_zero(assert_greater)


def assert_near(
    x: Any,
    y: Any,
    rtol: Any = None,
    atol: Any = None,
    message: str | None = None,
    summarize: int | None = None,
    name: str | None = None,
) -> Any:
    x = convert_to_tensor(x)
    y, slack = convert_to_tensor(y, x.dtype), 10 * float(x.dtype._limits().eps)
    tolerance = (slack if atol is None else atol) + (slack if rtol is None else rtol) * math.abs(y)
    return Assert(
        math.reduce_all(math.abs(x - y) < tolerance), [message or "x and y are not near:", x, y], summarize, name
    )


def assert_all_finite(x: Any, message: str, name: str | None = None) -> Any:
    return check_numerics(x, message, name)


def set_log_device_placement(enabled: bool) -> None:
    """Every op runs on the CPU, so there is nothing to log."""


def check_numerics(tensor: Any, message: str, name: str | None = None) -> Any:
    return _engine.op("CheckNumerics", (tensor,), name, {"message": message})


__getattr__ = missing_names("tf.debugging")
