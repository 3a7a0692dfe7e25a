"""GraphDefs that cover, between them, every op that only saved graphs have."""

import numpy as np
import tensorflow as tf

raw, v1 = tf.raw_ops, tf.compat.v1


def with_gradients(outputs, *inputs):
    return [outputs, tf.gradients(tf.reduce_sum(tf.sin(outputs)), inputs)]


def convolutions(fed):
    x, weights, planes = fed(2, 7, 6, 4), fed(3, 2, 4, 2), fed(2, 4, 5, 6)
    return [
        with_gradients(tf.nn.depthwise_conv2d(x, weights, [1, 2, 2, 1], "SAME"), x, weights),
        tf.nn.depthwise_conv2d(x, fed(3, 3, 4, 1), [1, 1, 1, 1], "VALID"),
        tf.nn.conv2d(x, fed(3, 3, 2, 6), 1, "SAME"),
        tf.nn.conv2d(x, fed(1, 1, 4, 37), 1, "VALID"),
        tf.nn.conv2d(x, fed(1, 1, 4, 3), 2, "SAME"),
        tf.nn.atrous_conv2d(x, weights, 2, "SAME"),
        raw.BiasAdd(value=planes, bias=fed(4), data_format="NCHW"),
        raw.BiasAddV1(value=x, bias=fed(4)),
        tf.nn.local_response_normalization(x, 1, 2.0, 0.5, 0.75),
        tf.nn.depth_to_space(x, 2),
        tf.nn.space_to_depth(fed(1, 4, 6, 3), 2),
        tf.sin(fed(199, 1) * fed(300) * 9) @ tf.sin(fed(300, 1) * fed(75) * 9) @ fed(75, 2) / 100,
    ]


def batch_norms(fed):
    x, scale, offset, mean, variance = fed(3, 4, 2, 5), fed(5), fed(5), fed(5), fed(5, low=0.1)
    results = []
    for op in (raw.FusedBatchNorm, raw.FusedBatchNormV2, raw.FusedBatchNormV3):
        shared = {"x": x, "scale": scale, "offset": offset, "mean": mean, "variance": variance}
        training = op(**shared, is_training=True, exponential_avg_factor=0.25)
        results += [with_gradients(training[0], x, scale, offset), training[1:3]]
        results += with_gradients(op(**shared, is_training=False)[0], x, scale, offset)
    planes = {**shared, "x": fed(2, 5, 3, 2)}
    return [results, raw.FusedBatchNormV3(**planes, is_training=False, data_format="NCHW")[0]]


def resizes(fed):
    x = fed(1, 4, 5, 2)
    options = [{}, {"align_corners": True}, {"half_pixel_centers": True}]
    ops = (raw.ResizeBilinear, raw.ResizeNearestNeighbor)
    results = [with_gradients(op(images=x, size=[7, 3], **chosen), x) for op in ops for chosen in options]
    return [results, tf.image.resize(fed(1, 3, 3, 1, dtype=tf.uint8, low=0, high=255), [5, 5])]


def older_and_rarer_ops(fed):
    x, y, positive = fed(3, 4), fed(3, 4), fed(3, 4, low=1.1, high=3)
    whole, other = fed(8, dtype=tf.int32, low=-9, high=9), fed(8, dtype=tf.int32, low=1, high=5)
    pairs = (raw.Div, raw.TruncateDiv, raw.Mod, raw.TruncateMod, raw.BitwiseAnd, raw.BitwiseOr, raw.BitwiseXor)
    segments = {"data": x, "segment_ids": [0, 0, 2]}
    return [
        [op(x=whole, y=other) for op in (*pairs, raw.LeftShift, raw.RightShift)],
        [op(x=tf.nn.relu(x), y=positive) for op in (raw.Xlogy, raw.Xdivy, raw.Xlog1py)],
        [op(x=positive) for op in (raw.Inv, raw.Rint, raw.Asinh, raw.Acosh, raw.Lgamma)],
        [op(**segments) for op in (raw.SegmentSum, raw.SegmentMean)],
        raw.Atanh(x=x),
        raw.SoftplusGrad(gradients=x, features=y),
        raw.ClipByValue(t=x, clip_value_min=-0.5, clip_value_max=0.25),
        raw.BatchMatMul(x=fed(2, 3, 4), y=fed(2, 3, 4), adj_y=True),
        raw.BatchMatMulV3(x=fed(2, 3, 4), y=fed(4, 2), Tout=tf.float32),
        raw.Gather(params=x, indices=[2, 0]),
        raw.Concat(concat_dim=1, values=[x, y]),
        raw.Snapshot(input=raw.PreventGradient(input=x)),
        raw.AccumulateNV2(inputs=[x, y, x], shape=[3, 4]),
        raw.LinSpace(start=1.0, stop=2.0, num=5),
        tf.linalg.band_part(fed(2, 4, 5), 1, -1),
        tf.reverse_sequence(x, [2, 4, 0], seq_axis=1),
        tf.unique(other),
        tf.dynamic_partition(x, [1, 0, 1], 2),
        raw.InTopK(predictions=x, targets=[1, 2, 3], k=2),
        raw.InTopKV2(predictions=x, targets=[1, 2, 3], k=2),
        tf.bitcast(x, tf.int32),
        tf.bitcast(whole, tf.uint8),
        tf.quantization.fake_quant_with_min_max_args(x, -0.7, 0.4, 4),
        tf.quantization.fake_quant_with_min_max_vars(x, -0.2, 0.9, narrow_range=True),
        [op([3, 3], [7, 8]) for op in (tf.random.stateless_uniform, tf.random.stateless_normal)],
        tf.random.stateless_truncated_normal([5], [1, 2]),
        raw.OptionalHasValue(optional=raw.OptionalFromValue(components=[x])),
        raw.Print(input=x, data=[whole], message="printed "),
    ]


def narrow_types(fed):
    results = []
    for dtype in (tf.float16, tf.bfloat16):
        x = tf.cast(fed(3, 4), dtype)
        weights = tf.Variable(np.linspace(-1, 1, 8).reshape(4, 2), dtype=dtype)
        stacked = tf.TensorArray(dtype, 3).unstack(x).stack()
        results += [tf.nn.softmax(x @ weights.assign_add(tf.ones([4, 2], dtype))), tf.transpose(stacked) * 0.1, x > 0]
    for dtype in (tf.uint8, tf.int8, tf.int16, tf.uint16, tf.uint32):
        x = fed(6, dtype=dtype, low=0, high=120)
        results += [x * x, tf.cast(x + 100, tf.float32)]
    return [results, tf.exp(fed(4, dtype=tf.float16, low=9, high=13))]


def branches_and_lists(fed):
    x = fed(4, 3)
    counter = tf.Variable(0.0)
    branches = [lambda: x + 1, lambda: x * 2, lambda: -x]
    pieces = tf.TensorArray(tf.float32, 2, infer_shape=False).split(x, [1, 3])
    scattered = raw.TensorListScatterV2(tensor=x, indices=[3, 1, 0, 2], element_shape=[3], num_elements=4)
    return [
        [tf.switch_case(tf.constant(index) + 0, branches) for index in (1, 7)],
        tf.switch_case(tf.constant(0) + 0, [lambda: counter.assign_add(2.0), lambda: 0.0]),
        pieces.concat(),
        raw.TensorListStack(input_handle=scattered, element_shape=[3], element_dtype=tf.float32),
        with_gradients(tf.scan(lambda total, row: tf.tanh(total * row + 1), x), x),
    ]


def version1_loops(fed):
    x, weights = fed(5, 3), fed(3, 3)

    def step(total, row):
        inner = tf.while_loop(lambda i, _: i < 2, lambda i, v: (i + 1, tf.tanh(v @ weights)), (0, total))[1]
        return tf.cond(row[0] > 0, lambda: inner + row, lambda: inner * row)

    states = tf.scan(step, x, tf.ones([1, 3]))
    growing = tf.TensorArray(tf.float32, 0, dynamic_size=True, infer_shape=False).write(0, x).write(1, weights)
    counter = v1.Variable(1.0, use_resource=False)
    counted = tf.while_loop(lambda v: v < 20, lambda v: v + v1.assign_add(counter, 1.0), [0.0])
    bumped = v1.Variable(3.0, use_resource=False)
    return [
        with_gradients(states, x, weights),
        growing.concat(),
        growing.size(),
        counted,
        tf.cond(x[0, 0] < 5, lambda: v1.assign(bumped, 4.0), lambda: 0.0),
        tf.while_loop(lambda v: v > 9, lambda v: v * 2, [x[0, 0]]),
    ]


def updates(fed, use_resource):
    def after(update):
        variable = v1.Variable(np.linspace(-1, 1, 6, dtype=np.float32).reshape(3, 2), use_resource=use_resource)
        with tf.control_dependencies([update(variable)]):
            return variable.read_value()

    gradient, rows, train = fed(3, 2), tf.IndexedSlices(fed(2, 2), tf.constant([2, 0])), v1.train
    optimizers = [
        train.GradientDescentOptimizer(0.1),
        train.MomentumOptimizer(0.1, 0.9, use_nesterov=True),
        train.AdamOptimizer(0.1),
        train.AdagradOptimizer(0.1),
        train.RMSPropOptimizer(0.1, momentum=0.5),
    ]

    def twice(optimizer, variable):
        # A second step of Adam would race with the first one's update of its powers.
        if isinstance(optimizer, train.AdamOptimizer) and not use_resource:
            return optimizer.apply_gradients([(gradient, variable)])
        with tf.control_dependencies([optimizer.apply_gradients([(gradient, variable)])]):
            return optimizer.apply_gradients([(gradient * 3, variable)])

    results = [after(lambda variable: twice(optimizer, variable)) for optimizer in optimizers]
    results += [after(lambda v: getattr(v, f"scatter_{name}")(rows)) for name in ("add", "sub", "update")]
    return [results, after(lambda v: v.assign_sub(gradient)), v1.is_variable_initialized(v1.global_variables()[0])]


def version1_updates(fed):
    return updates(fed, use_resource=False)


def resource_updates(fed):
    variables = [tf.Variable([1.0, 2.0]) for _ in range(4)]
    a, b, c, d = (variable.handle for variable in variables)
    applied = [
        raw.ResourceApplyKerasMomentum(var=a, accum=b, lr=0.1, grad=fed(2), momentum=0.9),
        raw.ResourceApplyAdagradV2(var=c, accum=d, lr=0.1, epsilon=0.5, grad=fed(2)),
        raw.DisableCopyOnRead(resource=a),
    ]
    with tf.control_dependencies(applied):
        read = [variable.read_value() for variable in variables]
    return [read, updates(fed, use_resource=True)]


ALL = [
    convolutions,
    batch_norms,
    resizes,
    older_and_rarer_ops,
    narrow_types,
    branches_and_lists,
    version1_loops,
    version1_updates,
    resource_updates,
]
