"""The functions at the top of `tf` that sort, repeat and regroup. Most are built of other ops."""

import collections
from typing import Any

import numpy as np

from tracescope import _engine
from tracescope.tf import dtypes, errors, math
from tracescope.tf._graphs import _graph
from tracescope.tf._ops import _array_ops as arrays
from tracescope.tf._tensor import convert_to_tensor, get_static_value
from tracescope.tf._unsupported import UnsupportedError

Name = str | None
_Unique = collections.namedtuple("_Unique", "y idx")
_UniqueWithCounts = collections.namedtuple("_UniqueWithCounts", "y idx count")
_Unique.__name__, _UniqueWithCounts.__name__ = "Unique", "UniqueWithCounts"


def _sorted(values: Any, axis: int, direction: str, name: Name) -> tuple[Any, Any]:
    """The sorted values, and where each came from."""
    if direction not in ("ASCENDING", "DESCENDING"):
        raise ValueError(f"`direction` must be ASCENDING or DESCENDING, not {direction!r}.")

    def flip(x: Any) -> Any:
        """For integers too it reverses the order without overflowing, signed or not."""
        return x if direction == "DESCENDING" else -x if x.dtype.is_floating else x * 0 - 1 - x

    with _graph.op_scope(name, "sort"):
        values = convert_to_tensor(values)
        order = list(range(values.shape.rank or 1))
        order[axis], order[-1] = order[-1], order[axis]
        rows = arrays.transpose(values, order) if order != sorted(order) else values
        found, places = math.top_k(flip(rows), arrays.shape(rows)[-1])
        results = flip(found), places
        return (arrays.transpose(results[0], order), arrays.transpose(places, order)) if rows is not values else results


def sort(values: Any, axis: int = -1, direction: str = "ASCENDING", name: Name = None) -> Any:
    return _sorted(values, axis, direction, name)[0]


def argsort(values: Any, axis: int = -1, direction: str = "ASCENDING", stable: bool = False, name: Name = None) -> Any:
    return _sorted(values, axis, direction, name or "argsort")[1]


def unique(x: Any, out_idx: Any = dtypes.int32, name: Name = None) -> Any:
    return _Unique(*_engine.apply_op("Unique", (x,), name, {"out_idx": out_idx}).outputs)


def unique_with_counts(x: Any, out_idx: Any = dtypes.int32, name: Name = None) -> Any:
    values, places = unique(x, out_idx, name)
    return _UniqueWithCounts(
        values, places, math.unsorted_segment_sum(arrays.ones_like(places), places, arrays.size(values))
    )


def sequence_mask(lengths: Any, maxlen: Any = None, dtype: Any = dtypes.bool, name: Name = None) -> Any:
    with _graph.op_scope(name, "SequenceMask"):
        lengths = convert_to_tensor(lengths)
        longest = math.maximum(math.reduce_max(lengths), 0) if maxlen is None else convert_to_tensor(maxlen)
        return arrays.cast(arrays.range(longest) < arrays.cast(lengths[..., None], longest.dtype), dtype)


def repeat(input: Any, repeats: Any, axis: int | None = None, name: Name = None) -> Any:
    with _graph.op_scope(name, "Repeat"):
        values = convert_to_tensor(input)
        values = arrays.reshape(values, [-1]) if axis is None else values[None] if values.shape.rank == 0 else values
        counts = arrays.broadcast_to(repeats, [arrays.shape(values)[axis or 0]])
        repeated = arrays.gather(values, arrays.where(sequence_mask(counts))[:, 0], axis=axis or 0)
        if isinstance(repeats, int) and values.shape[axis or 0] is not None:
            sizes: Any = values.shape.as_list()
            sizes[axis or 0] *= repeats
            repeated.set_shape(sizes)
        return repeated


def roll(input: Any, shift: Any, axis: Any, name: Name = None) -> Any:
    with _graph.op_scope(name, "Roll"):
        values = convert_to_tensor(input)
        shifts, axes = arrays.cast(shift, dtypes.int32), get_static_value(convert_to_tensor(axis))
        if axes is None:
            raise UnsupportedError("an `axis` of tf.roll that is known only when the graph runs")
        if not shifts.shape.is_compatible_with(np.shape(axes)):
            raise errors.InvalidArgumentError(None, None, "`shift` and `axis` must have the same size.")
        for index, along in enumerate(np.ravel(axes).tolist()):
            distance, length = shifts[index] if np.ndim(axes) else shifts, arrays.shape(values)[along]
            values = arrays.gather(values, (arrays.range(length) - distance) % length, axis=along)
        return values


def meshgrid(*args: Any, indexing: str = "xy", name: Name = "meshgrid") -> list[Any]:
    if indexing not in ("xy", "ij"):
        raise ValueError(f"`indexing` must be 'xy' or 'ij', not {indexing!r}.")
    axes = list(range(len(args)))
    if indexing == "xy":
        axes[:2] = axes[1::-1]
    with _graph.op_scope(name, "meshgrid"):
        sizes = [arrays.size(args[axis]) for axis in axes]
        lines = (
            arrays.reshape(each, [-1 if other == axis else 1 for other in range(len(args))])
            for each, axis in zip(args, axes)
        )
        return [arrays.broadcast_to(line, sizes) for line in lines]


def searchsorted(
    sorted_sequence: Any, values: Any, side: str = "left", out_type: Any = dtypes.int32, name: Name = None
) -> Any:
    if side not in ("left", "right"):
        raise ValueError(f"`side` must be 'left' or 'right', not {side!r}.")
    with _graph.op_scope(name, "SearchSorted"):
        edges = convert_to_tensor(sorted_sequence)[..., None, :]
        wanted = convert_to_tensor(values, dtype_hint=edges.dtype)[..., None]
        return math.reduce_sum(arrays.cast(edges < wanted if side == "left" else ~(wanted < edges), out_type), -1)


def dynamic_partition(data: Any, partitions: Any, num_partitions: int, name: Name = None) -> Any:
    return _engine.apply_op("DynamicPartition", (data, partitions), name, {"num_partitions": num_partitions}).outputs


def reverse_sequence(
    input: Any, seq_lengths: Any, seq_axis: Any = None, batch_axis: Any = None, name: Name = None
) -> Any:
    return _engine.op("ReverseSequence", (input, seq_lengths), name, {"seq_dim": seq_axis, "batch_dim": batch_axis})


def strided_slice(
    input_: Any,
    begin: Any,
    end: Any,
    strides: Any = None,
    begin_mask: int = 0,
    end_mask: int = 0,
    ellipsis_mask: int = 0,
    new_axis_mask: int = 0,
    shrink_axis_mask: int = 0,
    *,
    name: Name = None,
) -> Any:
    masks = {
        "begin": begin_mask,
        "end": end_mask,
        "ellipsis": ellipsis_mask,
        "new_axis": new_axis_mask,
        "shrink_axis": shrink_axis_mask,
    }
    inputs = input_, begin, end, arrays.ones_like(begin) if strides is None else strides
    return _engine.op("StridedSlice", inputs, name, {f"{key}_mask": mask for key, mask in masks.items()})


def broadcast_dynamic_shape(shape_x: Any, shape_y: Any) -> Any:
    return _engine.op("BroadcastArgs", (shape_x, shape_y), None, {})
