"""`while` and `for` in converted code: unrolled on Python values, and one While op on tensors."""

import functools
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from tracescope import _builtin, _engine
from tracescope.tf import debugging, dtypes, errors, math, nest
from tracescope.tf._composite import Handle
from tracescope.tf._graphs import _graph
from tracescope.tf._ops import _array_ops
from tracescope.tf._ops._control_flow import cond, while_loop
from tracescope.tf._tensor import SymbolicTensor, convert_to_tensor, get_static_value, is_tensor
from tracescope.tf._tensor_array import TensorArray
from tracescope.tf.autograph import _builtins, _checks

Action = Callable[[], Any]


class Variables(NamedTuple):
    """The Python variables that a statement carries."""

    get: Callable[[], tuple[Any, ...]]
    set: Callable[[Sequence[Any]], None]
    names: tuple[str, ...]


def needs_graph(value: Any) -> bool:
    return is_tensor(value) and not _engine.executing_eagerly()


def _holds(test: Action) -> bool:
    value = test()
    try:
        return bool(value)
    except errors.OperatorNotAllowedInGraphError:
        raise NotImplementedError(
            "This loop started as a Python loop, and now whether it goes on depends on a tensor, as after a `break` or "
            "`return` under a tensor condition. Make it a tensor loop from the start: loop over tf.range, or make the "
            "variables in its condition tensors."
        ) from None


def _blank_like(value: Any) -> tuple[Any, Any]:
    """A first value for a variable that only the loop's body assigns, and the shape invariant that it needs."""
    if _checks.is_missing(value) or isinstance(value, (bool, int, float)):
        return value if _checks.is_missing(value) else type(value)(0), None
    if is_tensor(value):
        shape = value.shape
        return (
            _array_ops.zeros([size or 0 for size in shape or ()], value.dtype),
            None if shape.is_fully_defined() else shape,
        )
    if not nest.is_nested(value):
        raise TypeError(f"it is a {type(value).__name__}")
    blanks, invariants = zip(*map(_blank_like, nest.flatten(value)))
    return nest.pack_sequence_as(value, blanks), nest.pack_sequence_as(value, invariants)


def _fill_missing(body: Action, variables: Variables, first: list[Any], invariants: list[Any]) -> None:
    """Traces the body once on the side, to learn what the variables that have no value yet will be."""

    def to_placeholder(value: Any) -> Any:
        if not isinstance(value, (int, float, str, np.ndarray, np.generic)):
            return value
        tensor = convert_to_tensor(value)
        return _engine.placeholder(tensor.dtype, tensor.shape, None)

    note, after = "", None
    try:
        with _graph.scratch_graph():
            variables.set(nest.map_structure(to_placeholder, first))
            body()
            after = variables.get()
        for index, value in enumerate(after):
            if _checks.is_missing(first[index]):
                first[index], invariants[index] = _blank_like(value)
    except (UnboundLocalError, TypeError, ValueError, KeyError) as error:
        note = f" It could not be given a first value automatically: {error}"
    variables.set(first)
    _checks.check_defined_before_loop(variables.names, first, note, body_failed=after is None)


def graph_loop(test: Action, body: Action, variables: Variables, options: dict[str, Any]) -> None:
    first = list(variables.get())
    declared = {id(value): shape for value, shape in options.get("shape_invariants", ())}
    invariants = [declared.get(id(value)) for value in first]
    missing = [name for name, value in zip(variables.names, first) if _checks.is_missing(value)]
    if missing:
        _fill_missing(body, variables, first, invariants)
    # A loop that invents first values also carries whether it has run, since they mean nothing otherwise.
    own_count = 1 if missing else 0

    def traced_test(*values: Any) -> Any:
        variables.set(values[own_count:])
        return _checks.scalar_condition(test(), "a `while` loop")

    def traced_body(*values: Any) -> Any:
        variables.set(values[own_count:])
        body()
        after = variables.get()
        _checks.check_iteration(variables.names, first, values[own_count:], after, invariants)
        return [True] * own_count + list(after)

    shapes = [
        nest.map_structure(lambda _: None, value) if shape is None else shape for value, shape in zip(first, invariants)
    ]
    settings: dict[str, Any] = {**options, "shape_invariants": [None] * own_count + shapes}
    last = while_loop(traced_test, traced_body, [False] * own_count + first, **settings)
    if missing:
        names = ", ".join("the function return value" if name.startswith("retval_") else name for name in missing)
        with _graph.control_dependencies(
            [debugging.Assert(last[0], [f"loop must iterate at least once to initialize {names}"])]
        ):
            last = nest.map_structure(lambda value: _array_ops.identity(value) if is_tensor(value) else value, last[1:])
    variables.set(last)


def while_stmt(test: Action, body: Action, get: Any, set: Any, names: tuple[str, ...], options: dict[str, Any]) -> None:
    if _engine.executing_eagerly():
        goes_on = test()
    else:
        # Ops made only to learn the kind of the condition must not stay in the graph.
        with _graph.scratch_graph():
            goes_on = test()
    if needs_graph(goes_on):
        return graph_loop(test, body, Variables(get, set, names), options)
    first, rounds = _engine.current_op_count(), 0
    while goes_on:
        body()
        goes_on, rounds = _holds(test), rounds + 1
    _note_python_loop(None, rounds, first)


def _note_python_loop(items: Any, rounds: int, ops_before: int) -> None:
    if _builtin.active_study is not None:
        _builtin.active_study.note_loop(items, rounds, _engine.current_op_count() - ops_before, _builtin.running_place)


class _Counter:
    """A `for` loop's position, carried before the user's variables."""

    def __init__(self, start: Any, variables: Variables, target: str | None = None) -> None:
        self.position = start
        self._inner = variables
        self._target = target
        self.variables = Variables(self._get, self._set, ("<position>", *variables.names))

    def _get(self) -> tuple[Any, ...]:
        values = zip(self._inner.names, self._inner.get())
        is_blank = _checks.Undefined
        return self.position, *(
            self.position if name == self._target and isinstance(v, is_blank) else v for name, v in values
        )

    def _set(self, values: Sequence[Any]) -> None:
        self.position = values[0]
        self._inner.set(values[1:])


def _count_range(start: Any, limit: Any, step: Any) -> None:
    """TensorFlow works out a range's length for XLA's sake whether or not XLA is used, and its graphs show it."""
    distance = limit - start
    whole_steps = distance // step
    remainder = distance % step
    count = whole_steps + _array_ops.cast(math.not_equal(remainder, _array_ops.zeros_like(remainder)), distance.dtype)
    _array_ops.cast(math.maximum(count, _array_ops.zeros_like(count)), dtypes.int32)


def _range_loop(items: Any, body: Any, variables: Variables, target: str) -> tuple[Action, Action, _Counter]:
    start, limit, step = items.op.inputs
    counter = _Counter(start, variables, target)
    known_step = get_static_value(step)

    def has_next() -> Any:
        if known_step is not None:
            return counter.position < limit if known_step >= 0 else counter.position > limit
        return math.logical_or(
            math.logical_and(step >= 0, counter.position < limit), math.logical_and(step < 0, counter.position > limit)
        )

    def advance() -> None:
        body(counter.position)
        counter.position += step

    _count_range(start, limit, step)
    return has_next, advance, counter


def _row_loop(items: Any, body: Any, variables: Variables) -> tuple[Action, Action, _Counter]:
    count = _builtins.length(items)
    rows = TensorArray(items.dtype, size=count).unstack(items)
    counter = _Counter(0, variables)

    def advance() -> None:
        body(rows.read(counter.position))
        counter.position += 1

    return lambda: counter.position < count, advance, counter


@functools.singledispatch
def loop_over(items: Any, extra_test: Action | None, body: Any, variables: Variables, options: Any) -> None:
    """A loop over a handle in a graph. `tf.data` registers how its datasets and iterators do it."""
    raise TypeError(f"'{type(items).__name__}' object is not iterable")


def for_stmt(
    items: Any,
    extra_test: Action | None,
    body: Any,
    target: str,
    get: Any,
    set: Any,
    names: tuple[str, ...],
    options: Any,
) -> None:
    if isinstance(items, Handle) and not _engine.executing_eagerly():
        return loop_over(items, extra_test, body, Variables(get, set, names), options)
    if needs_graph(items):
        variables = Variables(get, set, names)
        is_range = isinstance(items, SymbolicTensor) and items.op.type == "Range"
        has_next, advance, counter = (
            _range_loop(items, body, variables, target) if is_range else _row_loop(items, body, variables)
        )
        test = has_next if extra_test is None else lambda: cond(has_next(), extra_test, lambda: False)
        return graph_loop(test, advance, counter.variables, options)
    if extra_test is not None and not _holds(extra_test):
        return
    first, rounds = _engine.current_op_count(), 0
    for rounds, item in enumerate(items, 1):
        body(item)
        if extra_test is not None and not _holds(extra_test):
            break
    _note_python_loop(items, rounds, first)


def loop_options(
    parallel_iterations: int = 10, swap_memory: bool = False, maximum_iterations: Any = None, shape_invariants: Any = ()
) -> dict[str, Any]:
    return {
        "parallel_iterations": parallel_iterations,
        "maximum_iterations": maximum_iterations,
        "shape_invariants": shape_invariants,
    }
