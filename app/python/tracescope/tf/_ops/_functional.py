"""Maps, folds, scans and choices among functions, built of `tf.while_loop` and `tf.cond`."""

import functools
from collections.abc import Callable
from typing import Any

from tracescope import _engine
from tracescope.tf import debugging, dtypes, math, nest
from tracescope.tf._graphs import _graph
from tracescope.tf._ops import _array_ops
from tracescope.tf._ops._control_flow import cond, while_loop
from tracescope.tf._tensor import convert_to_tensor
from tracescope.tf._tensor_array import TensorArray
from tracescope.tf._unsupported import refuse_options
from tracescope.tf.autograph._conversion import converted_call

Name = str | None


def map_fn(
    fn: Callable[[Any], Any],
    elems: Any,
    dtype: Any = None,
    parallel_iterations: int | None = None,
    back_prop: bool = True,
    swap_memory: bool = False,
    infer_shape: bool = True,
    name: str | None = None,
    fn_output_signature: Any = None,
) -> Any:
    refuse_options("tf.map_fn", infer_shape=not infer_shape)
    signature = dtype if fn_output_signature is None else fn_output_signature
    function = converted_call(fn) if _graph.inside_function() else fn
    with _graph.op_scope(name, "map"):
        inputs = [convert_to_tensor(leaf, name="elem") for leaf in nest.flatten(elems)]
        if not inputs or any(tensor.shape.rank == 0 for tensor in inputs):
            raise ValueError("`elems` must be one or more tensors with at least one axis.")
        known_count = inputs[0].shape[0]
        count = known_count or _array_ops.shape(inputs[0])[0]
        rows = [TensorArray(tensor.dtype, size=count) for tensor in inputs]
        rows = [array.unstack(tensor) for array, tensor in zip(rows, inputs)]
        start = _array_ops.constant(0)
        specs = [tensor.dtype for tensor in inputs] if signature is None else nest.flatten(signature)
        blanks = [
            TensorArray(getattr(spec, "dtype", spec), count, element_shape=getattr(spec, "shape", None))
            for spec in specs
        ]

        def step(index: Any, arrays: list[TensorArray]) -> Any:
            results = function(nest.pack_sequence_as(elems, [array.read(index) for array in rows]))
            nest.assert_same_structure(elems if signature is None else signature, results)
            written = [array.write(index, value) for array, value in zip(arrays, nest.flatten(results))]
            return index + 1, written

        _, filled = while_loop(
            lambda index, _: index < count, step, (start, blanks), back_prop=back_prop, maximum_iterations=count
        )
        outputs = [array.stack() for array in filled]
        for output in outputs:
            output.set_shape([known_count] + output.shape[1:])
        return nest.pack_sequence_as(elems if signature is None else signature, outputs)


def _accumulate(fn: Any, elems: Any, initializer: Any, is_reversed: bool, keeps_all: bool) -> Any:
    if not callable(fn):
        raise TypeError(f"{fn!r} is not callable.")
    inputs = [convert_to_tensor(leaf, name="elem") for leaf in nest.flatten(elems)]
    count = inputs[0].shape[0] or _array_ops.shape(inputs[0])[0]
    rows = [TensorArray(tensor.dtype, size=count).unstack(tensor) for tensor in inputs]

    def place(done: Any) -> Any:
        return count - 1 - done if is_reversed else done

    def row(done: Any) -> Any:
        return nest.pack_sequence_as(elems, [array.read(place(done)) for array in rows])

    def written(arrays: list[TensorArray], done: Any, value: Any) -> list[TensorArray]:
        return [array.write(place(done), leaf) for array, leaf in zip(arrays, nest.flatten(value))]

    def step(done: Any, value: Any, arrays: list[TensorArray]) -> Any:
        value = nest.pack_sequence_as(value, nest.flatten(fn(value, row(done))))
        return done + 1, value, written(arrays, done, value)

    first = row(0) if initializer is None else nest.map_structure(convert_to_tensor, initializer)
    arrays = [TensorArray(leaf.dtype, count, element_shape=leaf.shape) for leaf in nest.flatten(first) if keeps_all]
    start = (1, first, written(arrays, 0, first)) if initializer is None else (0, first, arrays)
    _, last, arrays = while_loop(lambda done, *_: done < count, step, start, maximum_iterations=count)
    return nest.pack_sequence_as(first, [array.stack() for array in arrays]) if keeps_all else last


def _fold(default_name: str, is_reversed: bool) -> Callable[..., Any]:
    def fold(
        fn: Any,
        elems: Any,
        initializer: Any = None,
        parallel_iterations: int = 10,
        back_prop: bool = True,
        swap_memory: bool = False,
        name: Name = None,
    ) -> Any:
        with _graph.op_scope(name, default_name):
            result = _accumulate(fn, elems, initializer, is_reversed, keeps_all=False)
            return result if back_prop else nest.map_structure(_array_ops.stop_gradient, result)

    return fold


foldl = _fold("foldl", is_reversed=False)
foldr = _fold("foldr", is_reversed=True)


def scan(
    fn: Any,
    elems: Any,
    initializer: Any = None,
    parallel_iterations: int = 10,
    back_prop: bool = True,
    swap_memory: bool = False,
    infer_shape: bool = True,
    reverse: bool = False,
    name: Name = None,
) -> Any:
    with _graph.op_scope(name, "scan"):
        result = _accumulate(fn, elems, initializer, reverse, keeps_all=True)
        return result if back_prop else nest.map_structure(_array_ops.stop_gradient, result)


def vectorized_map(fn: Any, elems: Any, fallback_to_while_loop: bool = True, warn: bool = True) -> Any:
    """The values are TensorFlow's, but they are computed row by row."""
    elems = nest.map_structure(convert_to_tensor, elems)
    with _graph.scratch_graph(), _graph.Guarded(_engine.pause_tapes):
        result = fn(nest.map_structure(lambda leaf: _engine.placeholder(leaf.dtype, leaf.shape[1:], None), elems))
    return map_fn(fn, elems, fn_output_signature=nest.map_structure(lambda leaf: dtypes.as_dtype(leaf.dtype), result))


def case(
    pred_fn_pairs: Any, default: Any = None, exclusive: bool = False, strict: bool = False, name: Name = "case"
) -> Any:
    pairs = list(pred_fn_pairs)
    with _graph.op_scope(name, "case"):
        true_count = math.reduce_sum(_array_ops.cast([test for test, _ in pairs], dtypes.int32))
        if exclusive:
            debugging.Assert(true_count <= 1, ["More than one condition of an exclusive tf.case holds."])
        if default is None:
            debugging.Assert(true_count >= 1, ["No condition of a tf.case without a default holds."])
        chosen = pairs.pop()[1] if default is None else default
        for test, branch in reversed(pairs):
            chosen = functools.partial(cond, test, branch, chosen)
        result = chosen()
        # In a graph, TensorFlow keeps a list of one whatever `strict` says.
        unpacks = not strict and _engine.executing_eagerly() and type(result) in (list, tuple) and len(result) == 1
        return result[0] if unpacks else result


def switch_case(branch_index: Any, branch_fns: Any, default: Any = None, name: Name = "switch_case") -> Any:
    is_keyed = isinstance(branch_fns, dict) or not callable(branch_fns[0])
    branches = dict(branch_fns if is_keyed else enumerate(branch_fns))
    if sorted(branches) != list(range(len(branches))):
        raise ValueError(f"The branches must be numbered from 0 without gaps, not {sorted(branches)}.")
    pairs = [(math.equal(branch_index, index), branches[index]) for index in range(len(branches))]
    return case(pairs, default or pairs[-1][1], strict=True, name=name)


def timestamp(name: Name = None) -> Any:
    return _engine.op("Timestamp", (), name, {})
