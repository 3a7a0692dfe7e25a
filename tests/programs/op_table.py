"""One row per use of an op: the nodes that it traces to, their static shapes, and its values."""

import numpy as np
import tensorflow as tf

FLOATS = tf.constant([[0.5, -1.5, 2.0], [3.0, 0.25, -0.75]])
INTS = tf.constant([[7, -7, 2], [0, 5, -3]])
SQUARE = np.array([[1.0, 0.5, 0.0], [-1.0, 2.0, 0.25], [0.0, 1.0, 3.0]], np.float32)
weights = tf.Variable(SQUARE)

ON_FLOATS = {
    "operators": lambda x: (x + 1, 1 - x, x * x, 2 / x, x // 2, x % 2, abs(x) ** 1.5, -x, x @ SQUARE, 2**x),
    "functions": lambda x: (tf.add(x, 1), tf.subtract(x, 1), tf.multiply(x, 2), tf.divide(x, 2), tf.pow(x, 2)),
    "named": lambda x: (tf.add(x, 1, name="a"), tf.divide(x, 2, name="d"), tf.math.floordiv(x, 2), tf.math.mod(x, 2)),
    "sums": lambda x: (tf.add_n([x, x, x]), tf.add_n([x]), tf.math.squared_difference(x, 1.0)),
    "extremes": lambda x: (tf.maximum(x, 0), tf.minimum(x, 0), tf.clip_by_value(x, -1, 1)),
    "safe division": lambda x: (tf.math.divide_no_nan(x, x - 2), tf.math.divide_no_nan(1.0, x)),
    "powers": lambda x: (tf.square(x), tf.sqrt(x * x), tf.math.rsqrt(x * x), tf.math.reciprocal(x), tf.sign(x)),
    "exponentials": lambda x: (tf.exp(x), tf.math.expm1(x), tf.math.log(x * x), tf.math.log1p(x * x)),
    "angles": lambda x: (tf.sin(x), tf.cos(x), tf.tan(x), tf.atan(x), tf.math.erf(x), tf.math.erfc(x)),
    "rounding": lambda x: (tf.round(x), tf.floor(x), tf.math.ceil(x)),
    "finite": lambda x: (tf.math.is_nan(tf.sqrt(x)), tf.math.is_inf(x / 0), tf.math.is_finite(x)),
    "activations": lambda x: (tf.nn.relu(x), tf.nn.relu6(x * 3), tf.nn.leaky_relu(x), tf.tanh(x), tf.sigmoid(x)),
    "smooth activations": lambda x: (tf.nn.elu(x), tf.nn.selu(x), tf.nn.softplus(x), tf.nn.softsign(x)),
    "softmax": lambda x: (tf.nn.softmax(x), tf.nn.log_softmax(x), tf.nn.bias_add(x, [1, 2, 3])),
    "softmax on axis 0": lambda x: (tf.nn.softmax(x, axis=0), tf.nn.softmax(x, axis=-2)),
    "comparisons": lambda x: (x < 1, x <= 2, x > 0, x >= 2, x == 2, x != 2, 1 < x, tf.equal(x, x), x == x),
    "logic": lambda x: ((x > 0) & (x < 1), (x > 0) | (x < 1), (x > 0) ^ (x < 1), ~(x > 0)),
    "where": lambda x: (tf.where(x > 0, x, 0), tf.where(x > 0), tf.where(x > 0, 1, -1)),
    "masks": lambda x: (x[x > 0], tf.boolean_mask(x, [True, False, True], axis=1)),
    "reductions": lambda x: (tf.reduce_sum(x), tf.reduce_mean(x, 0), tf.reduce_max(x, [1], keepdims=True)),
    "more reductions": lambda x: (tf.reduce_min(x, -1), tf.reduce_prod(x), tf.reduce_any(x > 2), tf.reduce_all(x > 2)),
    "scalar reduction": lambda x: (tf.reduce_sum(tf.reduce_sum(x)), tf.reduce_sum([1.0, 2.0])),
    "positions": lambda x: (tf.argmax(x), tf.argmin(x, 1, tf.int32)),
    "scans": lambda x: (tf.cumsum(x, 1), tf.cumsum(x, exclusive=True, reverse=True), tf.math.cumprod(x, 1)),
    "products": lambda x: (tf.matmul(x, x, transpose_a=True), tf.matmul(x[None], x[None], transpose_b=True)),
    "matvec": lambda x: tf.linalg.matvec(x, [1.0, 2.0, 3.0]),
    "shapes": lambda x: (tf.shape(x), tf.size(x), tf.rank(x), tf.shape(x, tf.int64), tf.shape(SQUARE)),
    "unknown rank": lambda x: (tf.rank(tf.squeeze(x)), tf.transpose(tf.squeeze(x)), tf.reduce_sum(tf.squeeze(x))),
    "reshape": lambda x: (tf.reshape(x, [-1]), tf.reshape(x, [tf.shape(x)[0], 1, 3]), tf.reshape(x, tf.shape(x))),
    "axes": lambda x: (tf.expand_dims(x, 1), tf.squeeze(x[:, :1], 1), tf.transpose(x), tf.transpose(x, [0, 1])),
    "repeats": lambda x: (tf.tile(x, [2, 1]), tf.broadcast_to(x, [2, 2, 3]), tf.reverse(x, [1])),
    "identities": lambda x: (tf.identity(x), tf.stop_gradient(x), tf.ensure_shape(x, [2, None])),
    "casts": lambda x: (tf.cast(x, tf.int32), tf.cast(x, tf.bool), tf.cast(x, tf.float32), tf.cast(1, tf.float64)),
    "concat": lambda x: (tf.concat([x, x], 0), tf.concat([x, SQUARE[:2]], -1), tf.concat([x], 0)),
    "stack": lambda x: (tf.stack([x, x]), tf.stack([x, x], 2), tf.stack([1, 2]), tf.stack([x[0, 0], 1.0])),
    "split": lambda x: (*tf.split(x, 3, 1), *tf.split(x, [1, -1], 1), *tf.unstack(x, axis=1)),
    "pad": lambda x: (tf.pad(x, [[1, 0], [0, 1]]), tf.pad(x, [[0, 0], [1, 1]], constant_values=9)),
    "mirror": lambda x: (tf.pad(x, [[0, 1], [2, 0]], "REFLECT"), tf.pad(x, [[0, 1], [2, 0]], "SYMMETRIC")),
    "indexing": lambda x: (x[0], x[-1, 1], x[:, ::-1], x[..., None, 1:], x[1:, :-1], x[::2, 5:]),
    "tensor indices": lambda x: (x[tf.constant(1)], x[:, : tf.constant(2)], x[tf.constant(0, tf.int64)]),
    "slice": lambda x: (tf.slice(x, [0, 1], [-1, 2]), tf.slice(x, [1, 0], [1, -1])),
    "gather": lambda x: (tf.gather(x, [1, 1]), tf.gather(x, [2, 0], axis=1), tf.gather(x, [2, 0], batch_dims=1)),
    "gather_nd": lambda x: tf.gather_nd(x, [[0, 1], [1, 2]]),
    "fills": lambda x: (tf.zeros([2]), tf.ones([]), tf.fill([2], 3), tf.zeros(tf.shape(x)), tf.ones([tf.size(x)])),
    "large fill": lambda x: tf.reduce_sum(tf.ones([40, 25])),
    "likes": lambda x: (tf.zeros_like(x), tf.ones_like(x), tf.zeros_like(x, tf.int32), tf.ones_like(x, tf.int32)),
    "known likes": lambda x: (tf.zeros_like(x[0]), tf.ones_like(x[0]), tf.zeros_like([1, 2]), tf.ones_like([1])),
    "ranges": lambda x: (tf.range(3), tf.range(0, 1, 0.25), tf.range(tf.shape(x)[0]), tf.range(2, dtype=tf.int64)),
    "eye": lambda x: tf.eye(2),
    "constants": lambda x: (tf.constant(2, shape=[2]), tf.convert_to_tensor([x[0], x[1]]), tf.constant(SQUARE)),
    "nested lists": lambda x: tf.convert_to_tensor([[x[0, 0], 1], [2, 3]]),
    "variables": lambda x: (x @ weights, weights * 2, 2 * weights, weights[0], -weights, weights == 1, weights < 1),
    "variable reads": lambda x: (weights.read_value(), weights.value(), weights, tf.gather(weights, [2])),
    "strings": lambda x: tf.where(x[0] > 0, "a", "b") + "c",
    "text": lambda x: (tf.strings.join([tf.as_string(x, 2), "m"], " "), tf.strings.format("{}!", x)),
    "text lengths": lambda x: (
        tf.strings.length(["é", "ab"]),
        tf.strings.length("é", "UTF8_CHAR"),
        tf.as_string(x > 0),
    ),
    "linspace": lambda x: (tf.linspace(0.0, 1.0, 5), tf.linspace(x[0], x[1], 3, axis=-1), tf.linspace(0, 1, 1)),
    "counts": lambda x: (tf.math.count_nonzero(x - 2), tf.math.count_nonzero(x > 0, 1, dtype=tf.int32)),
    "old where": lambda x: tf.compat.v1.where(x[:, 0] > 1, x, -x),
    "dropout": lambda x: (tf.nn.dropout(x, 0.0), tf.shape(tf.nn.dropout(x, 0.5, seed=3))),
    "slice assignment": lambda x: weights[0, 1:].assign(SQUARE[0, 1:]),
}

ON_INTS = {
    "operators": lambda n: (n + 1, n * n, n / 2, n // -2, n % -4, n**3, abs(n), tf.sign(n), tf.round(n)),
    "reductions": lambda n: (tf.reduce_mean(n, 1), tf.reduce_max(n), tf.argmax(n, 1)),
    "product": lambda n: tf.matmul(n, n, transpose_b=True),
    "one_hot": lambda n: (tf.one_hot(n[0], 3), tf.one_hot(n[1], 2, 5, -5, axis=0)),
    "bytes": lambda n: tf.cast(n * 40, tf.uint8) + 200,
}


def show(label, function, argument):
    spec = tf.TensorSpec([None, 3], argument.dtype)
    concrete = tf.function(function, autograph=False).get_concrete_function(spec)
    print("==", label)
    for node in concrete.graph.as_graph_def().node:
        print("  ", node.name, node.op, *node.input)
    results = zip(*map(tf.nest.flatten, (concrete.structured_outputs, concrete(argument), function(argument))))
    for static, traced, eager in results:
        agree = np.array_equal(traced.numpy(), eager.numpy()) or np.allclose(traced.numpy(), eager.numpy())
        print(static.shape, traced.dtype.name, np.asarray(traced).tolist(), agree)


for name, row in ON_FLOATS.items():
    show(name, row, FLOATS)
for name, row in ON_INTS.items():
    show("integer " + name, row, INTS)
