"""What TensorFlow's arithmetic gives for zeros, subnormals, huge values, infinities, NaN, nothing, and large integers.

`edges` writes `table.json.xz`, which tests/end_to_end/test_edges.py reads. A row has an op, its attributes and inputs,
and either `fails` or `answers`. TensorFlow's vector code and the scalar code that ends its loops do not always agree,
so each row is computed whole and piece by piece, and has more than one answer where these differ.
"""

import inspect
import itertools
import json
import lzma
import math
import os
import pathlib
import subprocess
import sys

import numpy as np
import saved_cases
import tensorflow as tf
from tensorflow.python.framework import op_def_registry

FLOATS = ["float32", "float64", "float16", "bfloat16"]
INTEGERS = ["int8", "int16", "int32", "int64", "uint8", "uint16", "uint32", "uint64"]
NUMBERS = FLOATS + INTEGERS
INF, NAN = math.inf, math.nan
# A multiple of every vector's length, four times unrolled.
WHOLE_VECTORS = 256

UNARY = """Abs Acos Acosh Asin Asinh Atan Atanh Ceil Cos Cosh Elu Erf Erfc Exp Expm1 Floor Inv IsFinite IsInf IsNan
    LeakyRelu Lgamma Log Log1p Neg Reciprocal Relu Relu6 Rint Rsqrt Selu Sigmoid Sign Sin Sinh Softplus Softsign
    Sqrt Square Tan Tanh""".split()
BINARY = """Add AddV2 Atan2 BitwiseAnd BitwiseOr BitwiseXor DivNoNan EluGrad Equal Greater GreaterEqual LeakyReluGrad
    LeftShift Less LessEqual Maximum Minimum Mul MulNoNan NotEqual ReciprocalGrad Relu6Grad ReluGrad RightShift
    RsqrtGrad SeluGrad SigmoidGrad SoftplusGrad SoftsignGrad SqrtGrad SquaredDifference Sub TanhGrad Xdivy Xlog1py
    Xlogy""".split()
DIVISIONS = "Div FloorDiv FloorMod Mod RealDiv TruncateDiv TruncateMod".split()
REDUCTIONS = "Max Mean Min Prod Sum".split()
SEGMENTS = "SegmentMax SegmentMean SegmentMin SegmentProd SegmentSum".split()
UNSORTED_SEGMENTS = "UnsortedSegmentMax UnsortedSegmentMin UnsortedSegmentProd UnsortedSegmentSum".split()


def array(values, dtype):
    with np.errstate(over="ignore"):
        return np.array(values, tf.as_dtype(dtype).as_numpy_dtype)


def limits(dtype):
    """The smallest normal float and the largest, or the lowest and the highest integer."""
    if dtype in INTEGERS:
        return int(np.iinfo(dtype).min), int(np.iinfo(dtype).max)
    return (2.0**-126, 3.38e38) if dtype == "bfloat16" else (float(np.finfo(dtype).tiny), float(np.finfo(dtype).max))


def edge_values(dtype):
    if dtype == "bool":
        return [False, True]
    low, high = limits(dtype)
    if dtype in FLOATS:
        sizes = [0.0, low / 4, low * 1.5, 1.0, 2.5, high * 0.9, INF]
        return [*sizes, *(-size for size in sizes), math.sqrt(low) / 4, 0.5, 7.0, math.sqrt(high) * 1.25, NAN]
    values = {0, 1, 2, 7, 65, high // 2 + 2, high - 1, high, low, low + 1, -1, -7, 2**53 + 1}
    return sorted(value for value in values if low <= value <= high)


def more_values(dtype):
    """Also where exponentials overflow or vanish, and where rounding is a tie."""
    sizes = [
        1e-20,
        1e-6,
        0.5,
        1.5,
        1.9999,
        6,
        12,
        17,
        20,
        80,
        87.5,
        88.5,
        89.2,
        95,
        110,
        708.6,
        709.5,
        720,
        65530,
        3e9,
        1e19,
    ]
    return edge_values(dtype) + (sizes + [-size for size in sizes] if dtype in FLOATS else [])


def tuples(values, dtype, count=2):
    return [array(column, dtype) for column in zip(*itertools.product(values, repeat=count))]


def few_values(dtype):
    low, high = limits(dtype)
    return [0.0, low / 4, -2.5, high * 0.9, INF, -INF, NAN] if dtype in FLOATS else sorted({low, 0, 3, high - 1, high})


def lines(dtype):
    """Short rows for ops that combine elements. None has a sum that depends on the order of adding."""
    low, high = limits(dtype)
    if dtype in INTEGERS:
        large = min(high - 4, 2**53 + 1)
        return array([[high, high, 1], [low, low, low + 1], [1, high, low], [large, 1, large + 1], [2, 2, 1]], dtype)
    big, root, small = high * 0.9, math.sqrt(high) * 0.8, low / 4
    rows = [[0, 0, 0], [-0.0, -0.0, -0.0], [small, small * 3, small * 2], [low * 1.5, -low, 0], [big, big, 1]]
    rows += [[-big, -big, -big], [big, 1, 0], [root, root, 1], [big, -big, 0], [0, -95, -200], [0, -720, 1], [1, 3, 3]]
    rows += [[INF, -INF, 1], [INF, INF, 0], [-INF] * 3, [NAN] * 3, [NAN, -INF, -INF], [NAN, INF, INF], [0, 0, -87.2]]
    rows += [[0, -20, -30]]
    rows += [np.roll([odd, 1, 2], place) for odd in (NAN, INF, -INF) for place in range(3)]
    return array(rows, dtype)


def row(op, *inputs, pieces=None, **attrs):
    """`pieces` is "elements" for an element-wise op, and "lines" if only the first axis can be cut."""
    return {"op": op, "inputs": [np.asarray(value) for value in inputs], "attrs": attrs, "pieces": pieces}


def element_rows(dtype):
    x, y = tuples(edge_values(dtype), dtype)
    yield from (row(op, array(more_values(dtype), dtype), pieces="elements") for op in UNARY)
    # For integers this kernel gives zeros, which is why tf.round does not call it.
    if dtype in FLOATS:
        yield row("Round", array(more_values(dtype), dtype), pieces="elements")
    yield from (row(op, x, y, pieces="elements") for op in BINARY)
    yield from (row("LeakyRelu", array(edge_values(dtype), dtype), pieces="elements", alpha=a) for a in (0.0, 2.0))
    yield row("AddN", x, y, pieces="elements")
    yield row("SelectV2", x > y, x, y)
    yield row("Select", x > y, x, y)
    yield row("Where", array(edge_values(dtype), dtype))
    few = array(few_values(dtype), dtype)
    yield row("ClipByValue", *tuples(few, dtype, 3), pieces="elements")
    yield row("ClipByValue", few, array(1, dtype), array(5, dtype))
    yield row("ClipByValue", few, array(5, dtype), array(1, dtype))
    yield row("BiasAdd", np.repeat(few[:, None], len(few), 1), few)
    yield from (row("CheckNumerics", value, message="here") for value in few)
    yield from (row(op, x[:0], y[:0]) for op in ("AddV2", "FloorDiv", "Less", "SqrtGrad"))
    if dtype in FLOATS:
        yield from (row(op, x, y, pieces="elements") for op in [*DIVISIONS, "Pow"])
        return
    # The lowest integer over -1 stops TensorFlow's process.
    divides = (y != 0) & ~((x == limits(dtype)[0]) & (y == -1))
    for op in DIVISIONS:
        yield row(op, x[divides], y[divides], pieces="elements")
        yield row(op, array([1], dtype), array([0], dtype))
    yield row("Pow", x[y >= 0], y[y >= 0], pieces="elements")
    if limits(dtype)[0] < 0:
        yield row("Pow", array([1], dtype), array([-1], dtype))


def cast_rows(dtype):
    for target in [*NUMBERS, "bool"]:
        values = array(more_values(dtype), dtype)
        if dtype in FLOATS and target in INTEGERS:
            # C++ leaves the rest undefined, and TensorFlow gives whatever its compiler chose.
            low, high = limits(target)
            values = values[[low <= float(value) <= high for value in values]]
        yield row("Cast", values, pieces="elements", DstT=tf.as_dtype(target))
        if target in FLOATS:
            yield row("Cast", values, pieces="elements", DstT=tf.as_dtype(target), Truncate=True)


def reduction_rows(dtype):
    x, first, last = lines(dtype), np.int32(0), np.int32(-1)
    nothing = x[:2, :0]
    for op in [*REDUCTIONS, "ArgMax", "ArgMin"]:
        yield from (row(op, x, last, pieces="lines"), row(op, x.T, first))
        yield from (row(op, nothing, last), row(op, nothing, first), row(op, x[:, :1], last))
    for op, flag in itertools.product(["Cumsum", "Cumprod"], [False, True]):
        yield row(op, x, last, pieces="lines", exclusive=flag, reverse=flag)
        yield row(op, nothing, last, exclusive=flag)
    yield from (row("BiasAddGrad", value) for value in (x.T, nothing, nothing.T))
    yield row("BiasAddGrad", x[None], data_format="NCHW")
    yield from (row("L2Loss", line) for line in [*x, x[0, :0]])
    # Where TensorFlow ranks a NaN depends on k and on chance.
    yield from (row("TopKV2", x[~np.isnan(x).any(1)], np.int32(count)) for count in (0, 1, 2, 3))
    yield row("ListDiff", array(edge_values(dtype), dtype), array(few_values(dtype)[2:], dtype))
    for op in SEGMENTS:
        yield from (row(op, x.T, np.int32(ids)) for ids in ([1, 1, 1], [0, 0, 2], [1, 0, 0], [-1, 0, 0]))
        yield row(op, nothing.T, np.int32([]))
    for op in UNSORTED_SEGMENTS:
        yield from (row(op, x.T, np.int32(ids), np.int32(3)) for ids in ([1, 1, 1], [2, -1, 2], [0, 3, 0]))
        yield row(op, nothing.T, np.int32([]), np.int32(2))


def long_rows():
    """Sums that would drift if they were added one by one in their own type."""
    for op, (dtype, count) in itertools.product(["Sum", "Mean"], [("float32", 20_000), ("float16", 70_000)]):
        yield row(op, array([0.1] * count, dtype), np.int32(0))
    yield from (row("L2Loss", array([0.1] * 20_000, dtype)) for dtype in ("float32", "float16"))


def layer_rows(dtype):
    x = lines(dtype)
    nothing, weights = x[:2, :0], array([[1, 0], [1, 0], [1, 2]], dtype)
    for op in ("Softmax", "LogSoftmax"):
        yield from (row(op, x, pieces="lines"), row(op, nothing), row(op, nothing.T))
    for labels in ([1, 0, 0], [0, 0.25, 0.75]):
        yield row("SoftmaxCrossEntropyWithLogits", x, array([labels] * len(x), dtype), pieces="lines")
    yield from (row("SoftmaxCrossEntropyWithLogits", value, value) for value in (nothing, nothing.T))
    for label in (0, 2, 3):
        yield row("SparseSoftmaxCrossEntropyWithLogits", x, np.int32([label] * len(x)), pieces="lines")
    yield row("SparseSoftmaxCrossEntropyWithLogits", nothing.T, np.int32([]))
    yield row("SparseSoftmaxCrossEntropyWithLogits", nothing, np.int32([0, 0]))
    for op in ("MatMul", "BatchMatMulV2"):
        yield from (row(op, x, weights), row(op, nothing, nothing.T), row(op, nothing.T, nothing))
    yield row("Einsum", x, weights, equation="ij,jk->ik")
    yield row("Einsum", x, x, equation="ij,ij->i")
    yield row("Einsum", x, weights, equation="ij,kl->il")
    yield from (row("Einsum", x, equation=equation) for equation in ("ij->i", "ij->ji"))
    yield row("Einsum", nothing, nothing, equation="ij,kj->ik")


def rows_of_one_type():
    x, y = tuples([False, True], "bool")
    yield from (row(op, x, y) for op in ("LogicalAnd", "LogicalOr", "Equal", "NotEqual"))
    yield from (row("LogicalNot", x), *cast_rows("bool"))
    for op in ("Any", "All", "ArgMax", "ArgMin"):
        yield from (row(op, np.stack([x, y]), np.int32(0)), row(op, x[:0], np.int32(0)))
    values = array(more_values("float32"), "float32")
    yield row("Bitcast", values[:-1], type=tf.uint16)
    for bits, (low, high) in itertools.product([1, 2, 8, 17], [(-6.0, 6.0), (0.0, 0.0), (0.5, 3.0)]):
        yield row("FakeQuantWithMinMaxArgs", values, pieces="elements", min=low, max=high, num_bits=bits)
        yield row("FakeQuantWithMinMaxVars", values, np.float32(low), np.float32(high), num_bits=bits)
    for a, b, product in [("int8", "int8", "int32"), ("uint8", "int8", "int32"), ("uint8", "uint8", "int32")]:
        yield row("BatchMatMulV3", lines(a), lines(b).T, Tout=tf.as_dtype(product))


def all_rows():
    for dtype, rows in itertools.product(NUMBERS, [element_rows, cast_rows, reduction_rows, layer_rows]):
        yield from rows(dtype)
    yield from rows_of_one_type()
    yield from long_rows()


def apply(case, inputs):
    tensors = [tf.constant(value) for value in inputs]
    given = [tensors] if op_def_registry.get(case["op"]).input_arg[0].number_attr else tensors
    # The exported function takes only keywords.
    return tf.nest.flatten(inspect.unwrap(getattr(tf.raw_ops, case["op"]))(*given, **case["attrs"]))


def in_pieces(case):
    inputs = case["inputs"]
    if not case["pieces"] or inputs[0].dtype.name not in FLOATS:
        return []
    pieces = [[value[at : at + 1] if value.ndim else value for value in inputs] for at in range(len(inputs[0]))]
    return [[np.concatenate(parts) for parts in zip(*(apply(case, piece) for piece in pieces))]]


def described(value):
    value = np.asarray(value.numpy() if tf.is_tensor(value) else value)
    if value.dtype.name in FLOATS:
        short = value.astype(np.float32) if value.dtype.name == "bfloat16" else value
        numbers = [float(str(number)) for number in short.flat]
    else:
        numbers = value.ravel().tolist()
    return {"dtype": value.dtype.name, "shape": value.shape, "values": numbers}


def attributes(case):
    """With the types that follow from the inputs. None if the op does not take them."""
    signature, attrs = op_def_registry.get(case["op"]), dict(case["attrs"])
    for argument, value in zip(signature.input_arg, case["inputs"]):
        if argument.type_attr:
            attrs[argument.type_attr] = tf.as_dtype(value.dtype)
        if argument.number_attr:
            attrs[argument.number_attr] = len(case["inputs"])
    for attr in signature.attr:
        allowed = attr.allowed_values.list.type
        if allowed and attr.name in attrs and attrs[attr.name].as_datatype_enum not in allowed:
            return None
    return {name: {"dtype": value.name} if isinstance(value, tf.DType) else value for name, value in attrs.items()}


def in_a_graph(case):
    """Long enough that vector code computes every element."""
    if case["pieces"] != "elements":
        return apply(case, case["inputs"])
    count = len(case["inputs"][0])
    padded = [np.resize(value, count - count % -WHOLE_VECTORS) for value in case["inputs"]]
    return [tf.raw_ops.Slice(input=apply(case, padded)[0], begin=[0], size=[count])]


def record_table():
    table, graph, fetches = [], tf.Graph(), {}
    for case in all_rows():
        attrs = attributes(case)
        if attrs is None:
            continue
        entry = {"op": case["op"], "attrs": attrs, "inputs": [described(value) for value in case["inputs"]]}
        try:
            entry["answers"] = [apply(case, case["inputs"]), *in_pieces(case)]
            with graph.as_default():
                fetches[len(table)] = in_a_graph(case)
        except (tf.errors.NotFoundError, tf.errors.UnimplementedError):
            continue
        except (tf.errors.InvalidArgumentError, tf.errors.InternalError):
            entry["fails"] = True
        table.append(entry)
    with tf.compat.v1.Session(graph=graph, config=saved_cases.PLAIN) as session:
        for index, outputs in session.run(fetches).items():
            answers = ([described(value) for value in answer] for answer in [outputs, *table[index]["answers"]])
            table[index]["answers"] = list({json.dumps(answer): answer for answer in answers}.values())
    return table


def edges(folder):
    """The table, and a model in which an underflow, a rounding and a zero gradient decide where a NaN appears."""
    # oneDNN, which TensorFlow uses on some processors only, turns some of the NaNs of a softmax into zeros.
    environment = {**os.environ, "TF_ENABLE_ONEDNN_OPTS": "0"}
    subprocess.run([sys.executable, __file__, folder / "table.json.xz"], env=environment, check=True)
    feeds = {"x:0": np.float32([[3, 4], [0, 0], [17, -95]])}
    with tf.Graph().as_default() as graph, tf.compat.v1.Session(config=saved_cases.PLAIN) as session:
        x = tf.compat.v1.placeholder(tf.float32, [3, 2], "x")
        masked_norms = tf.sqrt(tf.reduce_sum(x * x, 1)) * [1, 0, 1]
        fetches = [tf.gradients(masked_norms, x)[0], tf.math.log(tf.nn.softmax(x)) * 0, tf.math.log(1 - tf.sigmoid(x))]
        fetches += [getattr(tf.raw_ops, op)(data=x, segment_ids=[0, 2, 2]) for op in SEGMENTS]
        fetches += [getattr(tf.raw_ops, op)(data=x, segment_ids=[2, 0, 2], num_segments=4) for op in UNSORTED_SEGMENTS]
        (folder / "model").write_bytes(graph.as_graph_def().SerializeToString(deterministic=True))
        return feeds, session.run({tensor.name: tensor for tensor in fetches}, feeds)


ALL = [edges]

if __name__ == "__main__":
    pathlib.Path(sys.argv[1]).write_bytes(lzma.compress(json.dumps(record_table()).encode()))
