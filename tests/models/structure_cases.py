"""The ops that make, move, gather, scatter, list, print and hold values, at their edges.

Each graph also has what TensorFlow refuses to run, under the scope `refused`. Recording fails if it runs one of them.
"""

import numpy as np
import saved_cases
import tensorflow as tf

v1, inf, nan = tf.compat.v1, np.inf, np.nan
FLOAT, UNKNOWN = tf.float32, -1
ANONYMOUS = "cd2c89b7-88b7-44c8-ad83-06c2a9158347"


def hidden(value):
    """Of unknown shape, so that the kernel judges it and no shape rule does."""
    return value if isinstance(value, tf.Tensor) else v1.placeholder_with_default(value, None)


def unforeseeable(value):
    """It passes through an op with state, so that no shape rule knows the value either."""
    return op("StackPushV2", op("StackV2", -1, elem_type=tf.constant(value).dtype), value)


def op(kind, *inputs, **attrs):
    for arg, value in zip(v1.get_default_graph().op_def_for_type(kind).input_arg, inputs):
        is_list = arg.number_attr or arg.type_list_attr
        attrs[arg.name] = [hidden(item) for item in value] if is_list else hidden(value)
    return getattr(tf.raw_ops, kind)(**attrs)


def ramp(*dims):
    return np.arange(1, 1 + np.prod(dims), dtype=np.float32).reshape(dims)


def after(first, then):
    with tf.control_dependencies(tf.nest.flatten(first)):
        return then()


def refuse(*builds):
    """In each, it must be the op made last that fails."""
    graph = v1.get_default_graph()
    for build in builds:
        with tf.name_scope("refused/"):
            last = tf.nest.flatten(build())[0]
            last = getattr(last, "op", last)
            after(last, lambda: tf.no_op("end"))
        with v1.Session(graph=graph, config=saved_cases.PLAIN) as session:
            try:
                session.run(last)
            except tf.errors.OpError as error:
                assert error.op is None or error.op is last, error.message
                continue
        raise AssertionError(f"TensorFlow runs {last.name}")


def exact_made_values(fed):
    big, half = np.int64, np.float16
    spaced = [(0.0, inf, 3), (-3e38, 3e38, 4), (inf, 2.0, 1), (1.0, nan, 1), (inf, inf, 3)]
    refuse(
        lambda: op("Range", 0.0, unforeseeable(nan), 1.0),
        lambda: op("Range", big(2**60 + 1), unforeseeable(big(2**60)), big(1)),
        lambda: op("Shape", op("Fill", big([2**31, 0]), 1.0)),
    )
    return [
        op("Range", big(1700000000000000001), big(1700000000000000004), big(1)),
        op("Range", big(-(2**63)), big(2**63 - 1), big(2**62)),
        op("Range", big(2**63 - 1), big(-(2**63)), big(-(2**63))),
        op("Range", [0], [3], [1]),
        op("Range", half(0), half(1), half(0.1)),
        op("Range", half(0.1), half(3), half(0.07)),
        [op("LinSpace", *arguments) for arguments in spaced],
        op("Fill", [2], [nan]),
    ]


def exact_moved_values(fed):
    lenient, outside = {"bad_indices_policy": "IGNORE"}, [[5], [1], [-1], [2]]
    empty_shapes = [((0,), [-1, 0]), ((0, 3), [0, -1]), ((2, 0, 3), [-1, 0]), ((0, 6), [0, -1, 2])]
    refuse(
        lambda: op("GatherNd", ramp(3), outside, bad_indices_policy="ERROR"),
        lambda: op("GatherNd", ramp(3, 0), [[1]]),
        lambda: op("GatherV2", ramp(3), [1], [0]),
        lambda: op("ScatterNd", outside, ramp(4), [3]),
        lambda: op("ScatterNd", [[1]], ramp(1, 0), [2, 0]),
        lambda: op("MatrixBandPart", ramp(2, 3), 5, 0),
        lambda: op("ReverseSequence", ramp(2, 3), np.int64([1, 2]), seq_dim=-1),
        lambda: op("MirrorPad", ramp(0, 2), [[0, 0], [1, 1]], mode="REFLECT"),
        lambda: op("ConcatOffset", 0, [[2, 3], [1, 4]]),
        lambda: op("InvertPermutation", [-1, 0]),
        lambda: op("StridedSlice", ramp(3), [1], [0], [-1], shrink_axis_mask=1),
        lambda: op("StridedSliceGrad", [4], [0], [2], [1], ramp(1)),
    )
    return [
        op("GatherNd", ramp(3), outside, **lenient),
        op("ScatterNd", outside, ramp(4), [3], **lenient),
        [op(kind, ramp(3), outside, ramp(4), **lenient) for kind in ("TensorScatterUpdate", "TensorScatterAdd")],
        op("ScatterNd", [[1], [1], [0]], [True, False, False], [3]),
        op("ScatterNd", [[1], [1], [0]], ["a", "b", "c"], [2]),
        op("ScatterNd", [[0], [0], [0]], np.float16([2048, 1, 1]), [1]),
        op("ScatterNd", [[0], [0]], np.int64([2**62, 2**53 + 1]), [1]),
        op("MirrorPadGrad", [1, 2, 3, 4, 5], [[1, 1]], mode="REFLECT"),
        [op("Shape", op("Reshape", ramp(*dims), wanted)) for dims, wanted in empty_shapes],
        op("ReverseV2", 1.0, [0]),
    ]


def exact_lists(fed):
    def pushed(capacity, count):
        items = op("EmptyTensorList", UNKNOWN, capacity, element_dtype=FLOAT)
        for _ in range(count):
            items = op("TensorListPushBack", items, 1.0)
        return items

    def reserved(size, *first_items):
        items = op("TensorListReserve", UNKNOWN, size, element_dtype=FLOAT)
        for index, item in enumerate(first_items):
            items = op("TensorListSetItem", items, index, item)
        return items

    def joined(items, shape=UNKNOWN, leading_dims=()):
        return op("TensorListConcatV2", items, shape, np.int64(leading_dims), element_dtype=FLOAT)

    refuse(
        lambda: pushed(1, 2),
        lambda: op("TensorListSplit", ramp(3), UNKNOWN, np.int64([1, 1])),
        lambda: op("TensorListSplit", ramp(3, 2), [-1, 3], np.int64([1, 2])),
        lambda: op("TensorListScatterV2", ramp(2), [0, 3], UNKNOWN, 2),
        lambda: joined(reserved(3, ramp(2), ramp(1))),
        lambda: joined(reserved(1, ramp(2)), [3]),
        lambda: op("TensorListGather", reserved(2, ramp(2)), [1], UNKNOWN, element_dtype=FLOAT),
        lambda: op("OptionalGetValue", op("OptionalFromValue", [ramp(2)]), output_types=[FLOAT], output_shapes=[[3]]),
    )
    rows = op("TensorListFromTensor", ramp(2, 2), UNKNOWN)
    return [
        op("TensorListLength", pushed(2, 2)),
        op("TensorListLength", op("TensorListPushBack", op("ZerosLike", pushed(1, 1)), 1.0)),
        op("TensorListElementShape", rows, shape_type=tf.int32),
        joined(op("TensorListPushBack", rows, ramp(3))),
        joined(reserved(2, ramp(2)), leading_dims=[2, 3]),
        joined(reserved(2, ramp(2))),
        joined(reserved(2), [3]),
        joined(reserved(0), [-1, 2]),
        op("TensorListGather", reserved(3, ramp(2), ramp(3)), [2, 1], UNKNOWN, element_dtype=FLOAT),
    ]


class OldArray:
    """TensorFlow 1's TensorArray, without the checks of its Python class."""

    def __init__(self, size, **attrs):
        self.handle, self.flow = op("TensorArrayV3", size, dtype=FLOAT, **attrs)

    def run(self, kind, *inputs, **attrs):
        result = op(f"TensorArray{kind}V3", self.handle, *inputs, self.flow, **attrs)
        self.flow = after(result, lambda: tf.identity(self.flow))
        return result

    def then(self, kind, *inputs, **attrs):
        self.run(kind, *inputs, **attrs)
        return self

    def gradient(self):
        self.handle, self.flow = self.run("Grad", source="gradients")
        return self


def exact_tensor_arrays(fed):
    def written(size, **attrs):
        return OldArray(size, **attrs).then("Write", 0, ramp(2))

    def stacked(capacity, count):
        handle = last = op("StackV2", capacity, elem_type=FLOAT)
        for item in range(count):
            last = after(last, lambda: op("StackPushV2", handle, float(item)))
        return last

    floats = {"dtype": FLOAT}
    refuse(
        lambda: written(1).run("Write", 1, ramp(2)),
        lambda: written(1).run("Write", 0, ramp(2)),
        lambda: written(2).run("Scatter", [1, 2], ramp(2, 2)),
        lambda: written(1).then("Read", 0, **floats).run("Read", 0, **floats),
        lambda: written(1).then("Concat", **floats).run("Gather", [0], **floats),
        lambda: written(2).run("Read", 1, **floats),
        lambda: written(1).run("Read", 0, dtype=tf.int32),
        lambda: written(2, element_shape=[2]).then("Read", 1, **floats).run("Write", 1, ramp(2)),
        lambda: written(2, element_shape=[2]).run("Write", 1, ramp(3)),
        lambda: written(2, identical_element_shapes=True).run("Write", 1, ramp(3)),
        lambda: written(1).run("Concat", element_shape_except0=[2], **floats),
        lambda: written(1, dynamic_size=True).gradient().run("Write", 1, ramp(2)),
        lambda: stacked(1, 2),
    )
    return [
        written(1, dynamic_size=True).then("Write", 3, ramp(1)).run("Size"),
        written(1, clear_after_read=False).run("Gather", [0, 0], **floats),
        written(2, identical_element_shapes=True).run("Read", 1, **floats),
        written(2).run("Gather", [0, 1], element_shape=[2], **floats),
        written(1).gradient().then("Write", 0, ramp(2)).then("Write", 0, ramp(2)).run("Read", 0, **floats),
        OldArray(0).run("Concat", element_shape_except0=[2], **floats),
        stacked(2, 2),
    ]


def exact_variables(fed):
    def first_after_both(name, *containers):
        """Reads 2 if the two handles are of one variable, and otherwise 1."""
        first, second = (op("VarHandleOp", dtype=FLOAT, shape=[], shared_name=name, container=at) for at in containers)
        done = after(op("AssignVariableOp", first, 1.0), lambda: op("AssignVariableOp", second, 2.0))
        return after(done, lambda: op("ReadVariableOp", first, dtype=FLOAT))

    def updated(value, kind, *inputs):
        handle = op("VarHandleOp", dtype=value.dtype, shape=None, shared_name=ANONYMOUS)
        done = after(op("AssignVariableOp", handle, value), lambda: op(kind, handle, *inputs))
        return after(done, lambda: op("ReadVariableOp", handle, dtype=value.dtype))

    half = np.float16
    return [
        first_after_both("a", "one", "other"),
        first_after_both("b", "", "other"),
        first_after_both("c", "", "localhost"),
        first_after_both(ANONYMOUS, "", ""),
        updated(half([2048]), "ResourceScatterAdd", [0, 0], half([1, 1])),
        updated(half([1, 2]), "ResourceStridedSliceAssign", [0], [1], [1], half([5])),
        updated(ramp(4), "ResourceStridedSliceAssign", [2], [4], [1], ramp(1, 2)),
        updated(ramp(4), "ResourceStridedSliceAssign", [2], [2], [1], ramp(3)),
    ]


def exact_text(fed):
    numbers = np.array([0.1, 1 / 3, 1e-5, 2.5, 60000.7, nan, -inf, -0.0])
    wide = np.append(numbers, [1e6, 16777216, 1e20])
    values = [wide, np.float32(wide), np.float16(numbers), np.uint64([2**64 - 1]), ["é", 'a"\n'], True]
    abridged = [(ramp(7), 2), (ramp(3, 1, 3), 1), (ramp(7), 0), (ramp(2, 0), 1), (1.0, 0)]
    return [
        [op("StringFormat", [value], summarize=-1) for value in values],
        [op("StringFormat", [value], summarize=count) for value, count in abridged],
    ]


def inputs_that_must_fit(fed):
    """Ops whose inputs depend too much on each other for the test of signatures to make them up."""
    image, window = ramp(1, 3, 3, 1), {"ksize": [1, 2, 2, 1], "strides": [1, 1, 1, 1], "padding": "VALID"}
    pooled = op("MaxPool", image, **window)
    border = {"strides": [1, 1, 1, 1], "padding": "EXPLICIT", "explicit_paddings": [0, 0, 1, 0, 0, 1, 0, 0]}
    lacking = {"num_sparse": 0, "sparse_keys": [], "sparse_types": [], "dense_keys": ["a"], "dense_shapes": [[2]]}
    return [
        op("AvgPoolGrad", [1, 3, 3, 1], pooled, **window),
        op("MaxPoolGrad", image, pooled, pooled, **window),
        op("MaxPoolGradGrad", image, pooled, image, **window),
        op("Conv2DBackpropFilter", image, [2, 2, 1, 1], image, **border),
        op("OneHot", [1], 2, 5.0, 3.0),
        op("ConcatOffset", 0, [[2, 3], [1, 3]]),
        op("MirrorPad", ramp(3), [[2, 1]], mode="REFLECT"),
        op("StridedSliceGrad", [5], [1], [4], [2], ramp(2)),
        op("OptionalGetValue", op("OptionalFromValue", [ramp(2)]), output_types=[FLOAT], output_shapes=[[2]]),
        op("ParseSingleExample", "", [ramp(2)], **lacking).dense_values,
    ]


ALL = [
    inputs_that_must_fit,
    exact_made_values,
    exact_moved_values,
    exact_lists,
    exact_tensor_arrays,
    exact_variables,
    exact_text,
]
