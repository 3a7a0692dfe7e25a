"""`for` over a dataset or an iterator, in converted code."""

from collections.abc import Callable
from typing import Any

from tracescope import _engine
from tracescope.tf import dtypes
from tracescope.tf._graphs import _graph
from tracescope.tf._ops import _array_ops
from tracescope.tf._ops._control_flow import cond, from_tensors, to_operands
from tracescope.tf._shapes import TensorSpec
from tracescope.tf.autograph import _checks
from tracescope.tf.autograph._loops import Action, Variables, graph_loop, loop_over
from tracescope.tf.data import _dataset, _elements, _iterator

Body = Callable[[Any], None]


def _flat_tensors(values: Any) -> list[Any]:
    return list(_elements.normalized(tuple(to_operands(values))))


@loop_over.register(_dataset.Dataset)
def loop_over_dataset(dataset: Any, extra_test: Action | None, body: Body, variables: Variables, options: Any) -> None:
    """As in TensorFlow, a scan runs the body and gives the variables after each round, and a reduce keeps the last."""
    first = variables.get()
    _checks.check_defined_before_loop(variables.names, first, "", body_failed=True)
    start = first or (_array_ops.constant(0),)
    count = len(to_operands(start))

    def one_round(tensors: list[Any]) -> list[Any]:
        entering = from_tensors(start, tensors[:count])
        variables.set(entering[: len(first)])

        def run() -> Any:
            body(_elements.from_flat(dataset.element_spec, tensors[count:]))
            _checks.check_dtypes_kept(variables.names, entering, variables.get())
            return variables.get() or entering

        goes_on = _array_ops.constant(True) if extra_test is None else extra_test()
        leaving = _flat_tensors(run() if extra_test is None else cond(goes_on, run, lambda: entering))
        return [*leaving, *leaving, goes_on]

    state = _flat_tensors(start)
    step, specs = _dataset.settled_body(
        tuple(_elements.spec_of(state)),
        lambda specs: _elements.trace_helper(
            "scan_body", [*specs, *_elements.flat_specs(dataset.element_spec)], one_round
        ),
        lambda results: results[:count],
    )
    outcome = (*specs, TensorSpec((), dtypes.bool))
    rounds = _dataset.make("ScanDataset", (dataset.flow, state, step.captures), outcome, f=step.graph)
    if extra_test is not None:
        test = _elements.trace_helper("take_while_predicate", outcome, lambda tensors: tensors[-1:])
        rounds = rounds._alike("TakeWhileDataset", [], predicate=test.graph)
    latest = _elements.trace_helper("reduce_body", [*specs, *outcome], lambda tensors: tensors[count:-1])
    with _graph.op_scope(None, "initial_state"):
        inputs: Any = rounds.flow, _flat_tensors(start), []
    last = _engine.apply_op("ReduceDataset", inputs, None, {"f": latest.graph, **_elements.declared(specs)}).outputs
    variables.set(from_tensors(start, last)[: len(first)])


@loop_over.register(_iterator.Iterator)
def loop_over_iterator(
    iterator: Any, extra_test: Action | None, body: Body, variables: Variables, options: Any
) -> None:
    """A While, each round of which runs the body only if there was an element."""
    has_next: list[Any] = [True]

    def set_all(values: Any) -> None:
        has_next[0] = values[0]
        variables.set(values[1:])

    carried = Variables(lambda: (has_next[0], *variables.get()), set_all, ("<has_next>", *variables.names))

    def advance() -> None:
        element = iterator.get_next_as_optional()
        has_next[0] = element.has_value()
        entering = carried.get()

        def run() -> Any:
            body(element.get_value())
            _checks.check_dtypes_kept(carried.names, entering, carried.get())
            return carried.get()

        carried.set(cond(has_next[0], run, lambda: entering))

    _checks.check_defined_before_loop(variables.names, variables.get(), "", body_failed=True)
    test = (lambda: has_next[0]) if extra_test is None else lambda: cond(has_next[0], extra_test, lambda: False)
    graph_loop(test, advance, carried, options)
