"""`tf.math`."""

from typing import Any, NamedTuple

import numpy as np

from tracescope import _engine
from tracescope.tf import dtypes
from tracescope.tf._ops import _array_ops
from tracescope.tf._ops._op_wrappers import activation, binary, reduction, unary
from tracescope.tf._tensor import is_tensor
from tracescope.tf._unsupported import missing_names

abs = unary("Abs")
acos = unary("Acos")
acosh = unary("Acosh")
asin = unary("Asin")
asinh = unary("Asinh")
atanh = unary("Atanh")
lgamma = unary("Lgamma")
rint = unary("Rint")
atan = unary("Atan")
ceil = unary("Ceil")
cos = unary("Cos")
cosh = unary("Cosh")
erf = unary("Erf")
erfc = unary("Erfc")
exp = unary("Exp")
expm1 = unary("Expm1")
floor = unary("Floor")
is_finite = unary("IsFinite", "is_finite")
is_inf = unary("IsInf", "is_inf")
is_nan = unary("IsNan", "is_nan")
log = unary("Log")
log1p = unary("Log1p")
logical_not = unary("LogicalNot", "logical_not")
negative = unary("Neg", "negative")
reciprocal = unary("Reciprocal")
rsqrt = unary("Rsqrt")
sigmoid = unary("Sigmoid")
sign = unary("Sign")
sin = unary("Sin")
sinh = unary("Sinh")
softplus = activation("Softplus")
sqrt = unary("Sqrt")
square = unary("Square")
tan = unary("Tan")
tanh = unary("Tanh")

realdiv = binary("RealDiv", "realdiv")
equal = binary("Equal", "equal")
floordiv = binary("FloorDiv", "floordiv", "floordiv")
floormod = mod = binary("FloorMod", "floormod")
greater = binary("Greater", "greater")
greater_equal = binary("GreaterEqual", "greater_equal")
less = binary("Less", "less")
less_equal = binary("LessEqual", "less_equal")
logical_and = binary("LogicalAnd", "logical_and")
logical_or = binary("LogicalOr", "logical_or")
maximum = binary("Maximum", "maximum")
minimum = binary("Minimum", "minimum")
multiply = binary("Mul", "multiply")
not_equal = binary("NotEqual", "not_equal")
pow = binary("Pow", "pow")
squared_difference = binary("SquaredDifference", "squared_difference")
subtract = binary("Sub", "subtract")
xdivy = binary("Xdivy", "xdivy")
xlog1py = binary("Xlog1py", "xlog1py")
xlogy = binary("Xlogy", "xlogy")

reduce_all = reduction("All")
reduce_any = reduction("Any")
reduce_max = reduction("Max")
reduce_mean = reduction("Mean")
reduce_min = reduction("Min")
reduce_prod = reduction("Prod")
reduce_sum = reduction("Sum")


def round(x: Any, name: str | None = None) -> Any:
    x = _engine.convert(x, None, None, "x")
    return x if x.dtype.is_integer else _engine.op("Round", (x,), name, {})


def add(x: Any, y: Any, name: str | None = None) -> Any:
    return _engine.add(x, y, name)


def add_n(inputs: Any, name: str | None = None) -> Any:
    if is_tensor(inputs):
        raise ValueError("`inputs` must be a list of tensors.")
    return _engine.add_n(list(inputs), name)


def truediv(x: Any, y: Any, name: str | None = None) -> Any:
    return _engine.truediv(x, y, name)


def divide(x: Any, y: Any, name: str | None = None) -> Any:
    if name is not None:
        return truediv(x, y, name)
    return (x if is_tensor(x) else _engine.convert(x, y.dtype if is_tensor(y) else None, None, None)) / y


def divide_no_nan(x: Any, y: Any, name: str | None = None) -> Any:
    return _engine.divide_no_nan(x, y, name)


def multiply_no_nan(x: Any, y: Any, name: str | None = None) -> Any:
    return _engine.multiply_no_nan(x, y, name)


def atan2(y: Any, x: Any, name: str | None = None) -> Any:
    return _engine.op("Atan2", (y, x), name, {})


def reduce_variance(input_tensor: Any, axis: Any = None, keepdims: bool = False, name: str | None = None) -> Any:
    return _engine.reduce_variance(input_tensor, axis, bool(keepdims), name)


def reduce_std(input_tensor: Any, axis: Any = None, keepdims: bool = False, name: str | None = None) -> Any:
    return _engine.reduce_std(input_tensor, axis, bool(keepdims), name)


def reduce_logsumexp(input_tensor: Any, axis: Any = None, keepdims: bool = False, name: str | None = None) -> Any:
    return _engine.reduce_logsumexp(input_tensor, axis, bool(keepdims), name)


def count_nonzero(
    input: Any, axis: Any = None, keepdims: bool = False, dtype: Any = dtypes.int64, name: str | None = None
) -> Any:
    return _engine.count_nonzero(input, axis, bool(keepdims), dtype, name)


def l2_normalize(x: Any, axis: Any = None, epsilon: float = 1e-12, name: str | None = None) -> Any:
    return _engine.l2_normalize(x, axis, epsilon, name)


def _segments(op: str) -> Any:
    def apply(data: Any, segment_ids: Any, name: str | None = None) -> Any:
        return _engine.op(op, (data, segment_ids), name, {})

    return apply


def _unsorted_segments(op: str) -> Any:
    def apply(data: Any, segment_ids: Any, num_segments: Any, name: str | None = None) -> Any:
        return _engine.op(op, (data, segment_ids, num_segments), name, {})

    return apply


segment_max = _segments("SegmentMax")
segment_mean = _segments("SegmentMean")
segment_min = _segments("SegmentMin")
segment_prod = _segments("SegmentProd")
segment_sum = _segments("SegmentSum")
unsorted_segment_max = _unsorted_segments("UnsortedSegmentMax")
unsorted_segment_min = _unsorted_segments("UnsortedSegmentMin")
unsorted_segment_prod = _unsorted_segments("UnsortedSegmentProd")
unsorted_segment_sum = _unsorted_segments("UnsortedSegmentSum")


def reduce_euclidean_norm(input_tensor: Any, axis: Any = None, keepdims: bool = False, name: str | None = None) -> Any:
    squares = reduce_sum(square(input_tensor), axis, keepdims)
    if squares.dtype.is_integer:
        return _array_ops.cast(sqrt(_array_ops.cast(squares, dtypes.float64)), squares.dtype, name)
    return sqrt(squares, name)


def log_sigmoid(x: Any, name: str | None = None) -> Any:
    return negative(softplus(negative(x)), name)


def scalar_mul(scalar: Any, x: Any, name: str | None = None) -> Any:
    if np.ndim(scalar) if not is_tensor(scalar) else scalar.shape.rank:
        raise ValueError("`scalar` must have no axes.")
    return multiply(scalar, x, name)


def bincount(
    arr: Any,
    weights: Any = None,
    minlength: Any = None,
    maxlength: Any = None,
    dtype: Any = dtypes.int32,
    name: str | None = None,
) -> Any:
    values = _array_ops.cast(arr, dtypes.int32)
    size = maximum(reduce_max(values) + 1, 0 if minlength is None else minlength)
    size = size if maxlength is None else minimum(size, maxlength)
    return _engine.op(
        "Bincount", (values, size, _array_ops.constant([], dtype) if weights is None else weights), name, {}
    )


def confusion_matrix(
    labels: Any,
    predictions: Any,
    num_classes: Any = None,
    weights: Any = None,
    dtype: Any = dtypes.int32,
    name: str | None = None,
) -> Any:
    sides = [_array_ops.cast(each, dtypes.int64) for each in (labels, predictions)]
    if {side.shape.rank for side in sides} == {1, 2}:
        sides = [_array_ops.squeeze(side, -1) if side.shape.rank == 2 else side for side in sides]
    pairs = _array_ops.stack(sides, 1)
    size = reduce_max(pairs) + 1 if num_classes is None else _array_ops.cast(num_classes, dtypes.int64)
    counts = _array_ops.ones_like(pairs[:, 0], dtype) if weights is None else _array_ops.cast(weights, dtype)
    return _array_ops.scatter_nd(pairs, counts, [size, size], name=name)


def in_top_k(targets: Any, predictions: Any, k: Any, name: str | None = None) -> Any:
    return _engine.op("InTopKV2", (predictions, targets, k), name, {})


class _TopK(NamedTuple):
    values: Any
    indices: Any


_TopK.__name__ = "TopKV2"


def top_k(input: Any, k: Any = 1, sorted: bool = True, *, name: str | None = None) -> _TopK:
    return _TopK(*_engine.apply_op("TopKV2", (input, k), name, {"sorted": sorted}).outputs)


def logical_xor(x: Any, y: Any, name: str | None = None) -> Any:
    return _engine.logical_xor(x, y, name)


def argmax(input: Any, axis: Any = None, output_type: Any = dtypes.int64, name: str | None = None) -> Any:
    return _engine.op("ArgMax", (input, 0 if axis is None else axis), name, {"output_type": output_type})


def argmin(input: Any, axis: Any = None, output_type: Any = dtypes.int64, name: str | None = None) -> Any:
    return _engine.op("ArgMin", (input, 0 if axis is None else axis), name, {"output_type": output_type})


def cumsum(x: Any, axis: Any = 0, exclusive: bool = False, reverse: bool = False, name: str | None = None) -> Any:
    return _engine.op("Cumsum", (x, axis), name, {"exclusive": exclusive, "reverse": reverse})


def cumprod(x: Any, axis: Any = 0, exclusive: bool = False, reverse: bool = False, name: str | None = None) -> Any:
    return _engine.op("Cumprod", (x, axis), name, {"exclusive": exclusive, "reverse": reverse})


def softmax(logits: Any, axis: int | None = None, name: str | None = None) -> Any:
    return _engine.softmax(logits, -1 if axis is None else axis, name, "Softmax")


def log_softmax(logits: Any, axis: int | None = None, name: str | None = None) -> Any:
    return _engine.softmax(logits, -1 if axis is None else axis, name, "LogSoftmax")


__getattr__ = missing_names("tf.math")
