"""The commonest of `tf.keras.ops`. Unlike TensorFlow's own functions, they take the functional API's stand-ins too."""

from collections.abc import Callable
from typing import Any

from tracescope.tf import _tensor, _unsupported, linalg, math, nest, nn
from tracescope.tf._ops import _array_ops
from tracescope.tf.keras import _symbolic


def _op(name: str, function: Callable[..., Any]) -> Callable[..., Any]:
    def apply(*args: Any, **kwargs: Any) -> Any:
        if any(isinstance(leaf, _symbolic.KerasTensor) for leaf in nest.flatten(args)):
            return _symbolic.call_symbolically(_symbolic.Operation(name, function), args, kwargs)
        return function(*args, **kwargs)

    return apply


def _of_floats(function: Callable[..., Any]) -> Callable[..., Any]:
    """As in NumPy, integers become floats first."""

    def apply(x: Any, *args: Any, **kwargs: Any) -> Any:
        x = _tensor.convert_to_tensor(x)
        return function(x if x.dtype.is_floating else _array_ops.cast(x, "float32"), *args, **kwargs)

    return apply


abs = _op("abs", math.abs)
argmax = _op(
    "argmax", lambda x, axis=None: math.argmax(_array_ops.reshape(x, [-1]) if axis is None else x, axis, "int32")
)
cast = _op("cast", _array_ops.cast)
concatenate = _op("concatenate", lambda xs, axis=0: _array_ops.concat(xs, axis))
convert_to_tensor = _op("convert_to_tensor", _tensor.convert_to_tensor)
exp = _op("exp", _of_floats(math.exp))
expand_dims = _op("expand_dims", _array_ops.expand_dims)
log = _op("log", _of_floats(math.log))
matmul = _op("matmul", linalg.matmul)
max = _op("max", math.reduce_max)
maximum = _op("maximum", math.maximum)
mean = _op("mean", _of_floats(math.reduce_mean))
min = _op("min", math.reduce_min)
minimum = _op("minimum", math.minimum)
ones = _op("ones", _array_ops.ones)
relu = _op("relu", nn.relu)
reshape = _op("reshape", _array_ops.reshape)
sigmoid = _op("sigmoid", _of_floats(math.sigmoid))
softmax = _op("softmax", nn.softmax)
sqrt = _op("sqrt", _of_floats(math.sqrt))
square = _op("square", math.square)
stack = _op("stack", _array_ops.stack)
sum = _op("sum", math.reduce_sum)
tanh = _op("tanh", _of_floats(math.tanh))
transpose = _op("transpose", lambda x, axes=None: _array_ops.transpose(x, axes))
where = _op("where", _array_ops.where)
zeros = _op("zeros", _array_ops.zeros)

__getattr__ = _unsupported.missing_names("tf.keras.ops")
