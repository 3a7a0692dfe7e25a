"""The functions at the top of `tf` that make, reshape, join and index tensors."""

from typing import Any

import numpy as np

from tracescope import _engine
from tracescope.tf import _slices, dtypes, errors
from tracescope.tf._shapes import TensorShape
from tracescope.tf._tensor import is_tensor
from tracescope.tf._variable import Variable

Name = str | None


def constant(value: Any, dtype: Any = None, shape: Any = None, name: Name = "Const") -> Any:
    if shape is None:
        return _engine.constant(value, dtype, None, name)
    sizes = TensorShape(shape).as_list()
    known = [size for size in sizes if size is not None]
    if known != sizes:
        raise TypeError(f"The shape of a constant must be fully known, but is {sizes}.")
    return _engine.constant(value, dtype, known, name)


def zeros(shape: Any, dtype: Any = dtypes.float32, name: Name = None) -> Any:
    return _engine.zeros(shape, dtype or dtypes.float32, name)


def ones(shape: Any, dtype: Any = dtypes.float32, name: Name = None) -> Any:
    return _engine.ones(shape, dtype or dtypes.float32, name)


def zeros_like(input: Any, dtype: Any = None, name: Name = None) -> Any:
    return _engine.zeros_like(input, dtype, name)


def ones_like(input: Any, dtype: Any = None, name: Name = None) -> Any:
    return _engine.ones_like(input, dtype, name)


def fill(dims: Any, value: Any, name: Name = None) -> Any:
    return _engine.op("Fill", (dims, value), name, {})


def range(start: Any, limit: Any = None, delta: Any = 1, dtype: Any = None, name: Name = "range") -> Any:
    return _engine.range(*((0, start) if limit is None else (start, limit)), delta, dtype, name)


def one_hot(
    indices: Any,
    depth: Any,
    on_value: Any = None,
    off_value: Any = None,
    axis: int | None = None,
    dtype: Any = None,
    name: Name = None,
) -> Any:
    return _engine.one_hot(indices, depth, on_value, off_value, -1 if axis is None else axis, dtype, name)


def cast(x: Any, dtype: Any, name: Name = None) -> Any:
    if isinstance(x, Variable) and x.dtype is dtypes.as_dtype(dtype):
        return x
    return _engine.cast(x, dtypes.as_dtype(dtype), name)


def identity(input: Any, name: Name = None) -> Any:
    return _engine.op("Identity", (input,), name, {})


def stop_gradient(input: Any, name: Name = None) -> Any:
    return _engine.op("StopGradient", (input,), name, {})


def ensure_shape(x: Any, shape: Any, name: Name = None) -> Any:
    return _engine.op("EnsureShape", (x,), name, {"shape": TensorShape(shape)})


def shape(input: Any, out_type: Any = None, name: Name = None) -> Any:
    return _engine.shape(input, out_type or dtypes.int32, name)


def size(input: Any, out_type: Any = None, name: Name = None) -> Any:
    return _engine.size(input, out_type or dtypes.int32, name)


def rank(input: Any, name: Name = None) -> Any:
    return _engine.rank(input, name)


def reshape(tensor: Any, shape: Any, name: Name = None) -> Any:
    return _engine.op("Reshape", (tensor, shape), name, {})


def expand_dims(input: Any, axis: Any, name: Name = None) -> Any:
    return _engine.op("ExpandDims", (input, axis), name, {})


def squeeze(input: Any, axis: Any = None, name: Name = None) -> Any:
    return _engine.op("Squeeze", (input,), name, {"squeeze_dims": [axis] if np.isscalar(axis) else axis})


def transpose(a: Any, perm: Any = None, conjugate: bool = False, name: Name = "transpose") -> Any:
    return _engine.transpose(a, perm, name)


def broadcast_to(input: Any, shape: Any, name: Name = None) -> Any:
    return _engine.op("BroadcastTo", (input, shape), name, {})


def tile(input: Any, multiples: Any, name: Name = None) -> Any:
    return _engine.op("Tile", (input, multiples), name, {})


def reverse(tensor: Any, axis: Any, name: Name = None) -> Any:
    return _engine.op("ReverseV2", (tensor, axis), name, {})


def concat(values: Any, axis: Any, name: Name = "concat") -> Any:
    parts = list(values) if isinstance(values, (list, tuple)) else [values]
    if parts and hasattr(type(parts[0]), "_concatenated"):
        return parts[0]._concatenated(parts, axis)
    return _engine.concat(parts, axis, name)


def stack(values: Any, axis: int = 0, name: Name = "stack") -> Any:
    return _engine.stack(values, axis, name)


def unstack(value: Any, num: int | None = None, axis: int = 0, name: Name = "unstack") -> Any:
    return _engine.unstack(value, num, axis, name)


def split(value: Any, num_or_size_splits: Any, axis: Any = 0, num: int | None = None, name: Name = "split") -> Any:
    parts = _engine.split(value, num_or_size_splits, axis, name)
    if num not in (None, len(parts)) and not np.isscalar(num_or_size_splits):
        raise errors.InvalidArgumentError(None, None, f"`num` is {num}, but there are {len(parts)} sizes.")
    return parts


def pad(tensor: Any, paddings: Any, mode: str = "CONSTANT", constant_values: Any = 0, name: Name = None) -> Any:
    mode = mode.upper()
    if mode in ("REFLECT", "SYMMETRIC"):
        return _engine.op("MirrorPad", (tensor, paddings), name, {"mode": mode})
    if mode != "CONSTANT":
        raise ValueError(f"The padding mode must be CONSTANT, REFLECT or SYMMETRIC, not {mode}.")
    if not is_tensor(constant_values) and not constant_values:
        return _engine.op("Pad", (tensor, paddings), name, {})
    return _engine.op("PadV2", (tensor, paddings, constant_values), name, {})


def slice(input_: Any, begin: Any, size: Any, name: Name = None) -> Any:
    return _engine.op("Slice", (input_, begin, size), name, {})


def gather(
    params: Any, indices: Any, validate_indices: Any = None, axis: Any = None, batch_dims: int = 0, name: Name = None
) -> Any:
    return _engine.gather(params, indices, axis, batch_dims, name)


def gather_nd(params: Any, indices: Any, *, name: Name = None) -> Any:
    return _engine.op("GatherNd", (params, indices), name, {})


def boolean_mask(tensor: Any, mask: Any, axis: int | None = None, name: Name = "boolean_mask") -> Any:
    return _engine.boolean_mask(tensor, mask, axis or 0, name)


def where(condition: Any, x: Any = None, y: Any = None, name: Name = None) -> Any:
    if (x is None) != (y is None):
        raise ValueError("x and y must both be given, or neither.")
    return (
        _engine.op("Where", (condition,), name, {})
        if x is None
        else _engine.op("SelectV2", (condition, x, y), name, {})
    )


def clip_by_value(t: Any, clip_value_min: Any, clip_value_max: Any, name: Name = None) -> Any:
    return _slices.map_values(lambda values: _engine.clip_by_value(values, clip_value_min, clip_value_max, name), t)


def clip_by_norm(t: Any, clip_norm: Any, axes: Any = None, name: Name = None) -> Any:
    return _slices.map_values(lambda values: _engine.clip_by_norm(values, clip_norm, axes, name), t)


def linspace(start: Any, stop: Any, num: Any, name: Name = None, axis: int = 0) -> Any:
    return _engine.linspace(start, stop, num, axis, name)


def identity_n(input: Any, name: Name = None) -> Any:
    return _engine.apply_op("IdentityN", (input,), name, {}).outputs


def dynamic_stitch(indices: Any, data: Any, name: Name = None) -> Any:
    return _engine.op("DynamicStitch", (indices, data), name, {})


def scatter_nd(indices: Any, updates: Any, shape: Any, *, name: Name = None) -> Any:
    return _engine.op("ScatterNd", (indices, updates, shape), name, {})


def tensor_scatter_nd_update(tensor: Any, indices: Any, updates: Any, name: Name = None) -> Any:
    return _engine.op("TensorScatterUpdate", (tensor, indices, updates), name, {})


def tensor_scatter_nd_add(tensor: Any, indices: Any, updates: Any, *, name: Name = None) -> Any:
    return _engine.op("TensorScatterAdd", (tensor, indices, updates), name, {})


def tensor_scatter_nd_sub(tensor: Any, indices: Any, updates: Any, *, name: Name = None) -> Any:
    return _engine.op("TensorScatterSub", (tensor, indices, updates), name, {})


def tensor_scatter_nd_min(tensor: Any, indices: Any, updates: Any, *, name: Name = None) -> Any:
    return _engine.op("TensorScatterMin", (tensor, indices, updates), name, {})


def tensor_scatter_nd_max(tensor: Any, indices: Any, updates: Any, *, name: Name = None) -> Any:
    return _engine.op("TensorScatterMax", (tensor, indices, updates), name, {})


def bitcast(input: Any, type: Any, name: Name = None) -> Any:
    return _engine.op("Bitcast", (input,), name, {"type": type})
