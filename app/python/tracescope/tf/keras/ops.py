"""The commonest of `tf.keras.ops`. Unlike TensorFlow's own functions, they take the functional API's stand-ins too."""

from collections.abc import Callable
from typing import Any

from tracescope.tf import _tensor, _unsupported, dtypes, linalg, math, nest
from tracescope.tf._ops import _array_ops
from tracescope.tf.keras import _math, _symbolic, activations


def _op(name: str, function: Callable[..., Any]) -> Callable[..., Any]:
    def apply(*args: Any, **kwargs: Any) -> Any:
        if any(isinstance(leaf, _symbolic.KerasTensor) for leaf in nest.flatten([args, kwargs])):
            return _symbolic.call_symbolically(_symbolic.Operation(name, function), args, kwargs)
        return function(*args, **kwargs)

    setattr(apply, "__wrapped__", function)
    return apply


def _of_floats(function: Callable[[Any], Any]) -> Callable[[Any], Any]:
    """As in NumPy, integers become floats first."""
    return lambda x: function(_math.as_float(x))


def _dtype_of(x: Any) -> Any:
    return dtypes.as_dtype(x.dtype)


def _abs(x: Any) -> Any:
    x = _math.as_tensor(x)
    return x if _dtype_of(x).name.startswith(("uint", "bool")) else math.abs(x)


def _argmax(x: Any, axis: Any = None) -> Any:
    return math.argmax(_array_ops.reshape(x, [-1]) if axis is None else x, axis, "int32")


def _expand_dims(x: Any, axis: Any) -> Any:
    x = _math.as_tensor(x)
    if isinstance(axis, int):
        return _array_ops.expand_dims(x, axis)
    for each in sorted(each + x.shape.rank + len(axis) if each < 0 else each for each in axis):
        x = _array_ops.expand_dims(x, each)
    return x


def _extreme(of_numbers: Callable[..., Any], of_flags: Callable[..., Any]) -> Callable[..., Any]:
    def reduce(x: Any, axis: Any = None, keepdims: bool = False) -> Any:
        x = _math.as_tensor(x)
        if isinstance(x, _tensor.EagerTensor) and x.shape.num_elements() == 0:
            raise ValueError("An empty tensor has no largest or smallest element.")
        return (of_flags if _dtype_of(x) == dtypes.bool else of_numbers)(x, axis, keepdims)

    return reduce


def _matmul(x1: Any, x2: Any) -> Any:
    x1, x2 = _math.promoted(x1, x2)
    dtype = dtypes.int32 if _dtype_of(x1) == dtypes.int8 and 1 not in (x1.shape.rank, x2.shape.rank) else x1.dtype
    # Keras multiplies integers as floats.
    x1, x2 = _math.as_float(x1), _math.as_float(x2)
    if x2.shape.rank == 1:
        return _math.as_tensor(linalg.matmul(x1[..., None, :], x2[:, None])[..., 0, 0], dtype)
    return _math.as_tensor(
        linalg.matmul(x1[None], x2)[..., 0, :] if x1.shape.rank == 1 else linalg.matmul(x1, x2), dtype
    )


def _square(x: Any) -> Any:
    x = _math.as_tensor(x)
    return math.square(_math.cast(x, dtypes.int32) if _dtype_of(x) == dtypes.bool else x)


def _sum(x: Any, axis: Any = None, keepdims: bool = False) -> Any:
    x = _math.as_tensor(x)
    if _dtype_of(x).size < 4 and not _dtype_of(x).is_floating:
        x = _math.cast(x, "uint32" if _dtype_of(x).name.startswith("uint") else "int32")
    return math.reduce_sum(x, axis, keepdims)


def _where(condition: Any, x1: Any = None, x2: Any = None) -> Any:
    condition = _math.as_tensor(condition, dtypes.bool)
    if (x1 is None) != (x2 is None):
        raise ValueError("Give both `x1` and `x2`, or neither.")
    if x1 is None:
        return _array_ops.unstack(_math.cast(_array_ops.where(condition), dtypes.int32), axis=1)
    return _array_ops.where(condition, *_math.promoted(x1, x2))


def _transpose(x: Any, axes: Any = None) -> Any:
    return _array_ops.transpose(x, axes and [axis + len(axes) if axis < 0 else axis for axis in axes])


abs = _op("abs", _abs)
argmax = _op("argmax", _argmax)
cast = _op("cast", lambda x, dtype: _array_ops.cast(x, dtype))
concatenate = _op("concatenate", lambda xs, axis=0: _array_ops.concat(_math.promoted(*xs), axis))
convert_to_tensor = _op("convert_to_tensor", lambda x, dtype=None: _tensor.convert_to_tensor(_math.as_tensor(x, dtype)))
exp = _op("exp", _of_floats(math.exp))
expand_dims = _op("expand_dims", _expand_dims)
log = _op("log", _of_floats(math.log))
matmul = _op("matmul", _matmul)
max = _op("max", _extreme(math.reduce_max, math.reduce_any))
maximum = _op("maximum", _math.promoting(math.maximum))
mean = _op("mean", _math.mean)
min = _op("min", _extreme(math.reduce_min, math.reduce_all))
minimum = _op("minimum", _math.promoting(math.minimum))
ones = _op("ones", lambda shape, dtype=None: _array_ops.ones(shape, dtype or "float32"))
relu = _op("relu", activations.relu)
reshape = _op("reshape", lambda x, newshape: _array_ops.reshape(x, newshape))
sigmoid = _op("sigmoid", activations.sigmoid)
softmax = _op("softmax", activations.softmax)
sqrt = _op("sqrt", _of_floats(math.sqrt))
square = _op("square", _square)
stack = _op("stack", lambda x, axis=0: _array_ops.stack(_math.promoted(*x), axis))
sum = _op("sum", _sum)
tanh = _op("tanh", _of_floats(math.tanh))
transpose = _op("transpose", _transpose)
where = _op("where", _where)
zeros = _op("zeros", lambda shape, dtype=None: _array_ops.zeros(shape, dtype or "float32"))

__getattr__ = _unsupported.missing_names("tf.keras.ops")
