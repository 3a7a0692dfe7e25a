"""The part of TensorFlow's API that the built-in engine implements. Any other name fails, and says so."""

from typing import Any as _Any

from tracescope.tf import compat, config, dtypes, errors, linalg, math, nest, nn, random
from tracescope.tf._array_ops import (
    boolean_mask,
    broadcast_to,
    cast,
    clip_by_value,
    concat,
    constant,
    ensure_shape,
    expand_dims,
    fill,
    gather,
    gather_nd,
    identity,
    one_hot,
    ones,
    ones_like,
    pad,
    range,
    rank,
    reshape,
    reverse,
    shape,
    size,
    slice,
    split,
    squeeze,
    stack,
    stop_gradient,
    tile,
    transpose,
    unstack,
    where,
    zeros,
    zeros_like,
)
from tracescope.tf._function import function
from tracescope.tf._graph import (
    Graph,
    Operation,
    control_dependencies,
    executing_eagerly,
    get_current_name_scope,
    group,
    init_scope,
    inside_function,
    name_scope,
    no_op,
)
from tracescope.tf._print import print
from tracescope.tf._shapes import TensorShape, TensorSpec
from tracescope.tf._tensor import Tensor, convert_to_tensor, get_static_value, is_symbolic_tensor, is_tensor
from tracescope.tf._unsupported import missing_names as _missing_names
from tracescope.tf._variable import Variable
from tracescope.tf.dtypes import (
    DType,
    as_dtype,
    bool,
    complex64,
    complex128,
    double,
    float16,
    float32,
    float64,
    half,
    int8,
    int16,
    int32,
    int64,
    resource,
    string,
    uint8,
    uint16,
    uint32,
    uint64,
    variant,
)
from tracescope.tf.linalg import eye, matmul
from tracescope.tf.math import (
    abs,
    add,
    add_n,
    argmax,
    argmin,
    atan,
    cos,
    cumsum,
    divide,
    equal,
    exp,
    floor,
    greater,
    greater_equal,
    less,
    less_equal,
    logical_and,
    logical_not,
    logical_or,
    maximum,
    minimum,
    multiply,
    negative,
    not_equal,
    pow,
    reduce_all,
    reduce_any,
    reduce_max,
    reduce_mean,
    reduce_min,
    reduce_prod,
    reduce_sum,
    round,
    sigmoid,
    sign,
    sin,
    sqrt,
    square,
    subtract,
    tan,
    tanh,
    truediv,
)

# The release whose behaviour the engine follows.
__version__ = "2.19.1"

newaxis = None


def get_logger() -> _Any:
    import logging

    return logging.getLogger("tensorflow")


__getattr__ = _missing_names("tf")
