"""Functions of one float tensor of shape (2, 3), which between them use every op that has a gradient."""

import numpy as np
import tensorflow as tf

X = np.array([[0.6, -1.4, 0.25], [1.7, 0.35, -0.8]])


def fixed(x, *shape):
    return tf.constant(np.cos(np.arange(np.prod(shape))).reshape(shape), x.dtype)


def image(x):
    return tf.reshape(tf.concat([x, x * x, tf.sin(x * 3)], 1), [-1, 3, 3, 2])


def through_array(x):
    array = tf.TensorArray(x.dtype, 2, clear_after_read=False).unstack(x)
    grown = tf.TensorArray(x.dtype, 0, dynamic_size=True).write(0, array.read(1) * 2).write(1, x[0] * x[1])
    return grown.stack() * tf.TensorArray(x.dtype, 2).scatter([1, 0], x).gather([0, 1])


def through_branch(x):
    return tf.cond(x[0, 0] > 0, lambda: tf.sin(x * 2) * x, lambda: x) + tf.cond(x[0, 1] > 0, lambda: x, lambda: x * x)


def through_loop(x):
    return tf.while_loop(lambda i, y: i < 3, lambda i, y: (i + 1, tf.sin(y * x) + y), (0, x))[1]


def through_nested_loops(x):
    def step(i, y):
        return i + 1, tf.cond(i % 2 == 0, lambda: through_loop(y) * 0.5, lambda: tf.tanh(y) * x)

    return tf.while_loop(lambda i, y: i < 3, step, (0, x))[1]


@tf.function
def called(a, b):
    return tf.sin(a * b) * a, b + 1


@tf.custom_gradient
def cubed(x):
    return x * x * x, lambda gradient: gradient * 3 * x * x


ROWS = {
    "sums": lambda x: (x + x[0]) * (1 - x) - x[:, :1] + tf.add_n([x, x * x, x]),
    "products": lambda x: x * x[1] * 2 + tf.math.multiply_no_nan(x, x[0]) + tf.math.multiply_no_nan(x, x),
    "quotients": lambda x: x / x[0] + tf.math.divide_no_nan(x[1], x) + x % (x[0] * x[0] + 0.21),
    "powers": lambda x: (x * x) ** x[0] + x**3 + 2**x + tf.math.squared_difference(x, x[0] * 2),
    "extremes": lambda x: (tf.maximum(x, x[0] * 0.5) + tf.minimum(x, 0.3) + tf.clip_by_value(x, -1, 1)) * x,
    "roots": lambda x: tf.sqrt(x * x + 1) + tf.math.rsqrt(tf.square(x) + 1) + tf.math.reciprocal(x),
    "signs": lambda x: -x * tf.abs(x) + tf.sign(x),
    "exponentials": lambda x: tf.exp(x) + tf.math.expm1(x) + tf.math.log(x * x) + tf.math.log1p(x * x),
    "angles": lambda x: tf.sin(x) + tf.cos(x) + tf.tan(x / 2) + tf.atan(x) + tf.atan2(x, x[0] + 3),
    "more angles": lambda x: tf.asin(x / 2) + tf.acos(x / 3) + tf.sinh(x) + tf.cosh(x),
    "error functions": lambda x: tf.math.erf(x) + tf.math.erfc(x * 2) + tf.nn.gelu(x) + tf.nn.gelu(x, True),
    "rectifiers": lambda x: (tf.nn.relu(x) + tf.nn.relu6(x * 5) + tf.nn.leaky_relu(x, 0.1)) * x,
    "squashers": lambda x: tf.tanh(x) * tf.sigmoid(x) + tf.nn.elu(x) * tf.nn.selu(x) + tf.nn.softplus(x),
    "softsign": lambda x: tf.nn.softsign(x),
    "softmax": lambda x: tf.nn.softmax(x) + tf.nn.log_softmax(x) * tf.nn.bias_add(x, x[0]),
    "selections": lambda x: tf.where(x > 0, x * x, x[0]) + tf.compat.v1.where(x > 1, x, x * x),
    "reductions": lambda x: tf.reduce_sum(x * x) + tf.reduce_sum(x, 0) * tf.reduce_mean(x, 1, True) + tf.reduce_mean(x),
    "more reductions": lambda x: tf.reduce_max(x, 0) * tf.reduce_min(x, 1, True) + tf.reduce_prod(x, 0),
    "statistics": lambda x: tf.math.reduce_std(x, 0) + tf.reduce_logsumexp(x, 0) + tf.nn.moments(x, [0])[1],
    "norms": lambda x: tf.norm(x) + tf.norm(x, 1, 0) + tf.norm(x, 3, 0) + tf.norm(x, np.inf, [0, 1]) + tf.nn.l2_loss(x),
    "normalising": lambda x: tf.math.l2_normalize(x, 1) + tf.clip_by_norm(x, 1.0),
    "scans": lambda x: tf.cumsum(x * x, 1) + tf.math.cumprod(x, 1, exclusive=True, reverse=True),
    "matmul": lambda x: tf.matmul(x, x, True) @ tf.matmul(fixed(x, 2, 3), x, True) + tf.matmul(x, x, False, True)[0, 1],
    "transposed matmul": lambda x: tf.matmul(x, fixed(x, 3, 2) * x[0, 0], True, True),
    "batch matmul": lambda x: tf.matmul(fixed(x, 2, 2, 2) * x[0, 0], x) + tf.matmul(x[None], x[None], False, True) @ x,
    "tensordot": lambda x: tf.tensordot(x, x, [[1], [1]]) + tf.tensordot(x, fixed(x, 3, 2), 1),
    "einsum": lambda x: tf.einsum("ij,kj->ik", x, x) + tf.einsum("ij->i", x * x) + tf.einsum("ij,kl->i", x, x),
    "einsum diagonal": lambda x: tf.einsum("ii->i", x[:, :2] ** 2) + tf.einsum("...j,...j->...", x, x[:1]),
    "reshapes": lambda x: tf.reshape(x, [-1]) ** 2 + tf.squeeze(tf.reshape(tf.transpose(tf.expand_dims(x, 0)), [6, 1])),
    "repeats": lambda x: tf.tile(x, [2, 1]) ** 2 + tf.broadcast_to(x[0], [4, 3]) * tf.fill([4, 3], x[1, 1]),
    "identities": lambda x: tf.identity(x) * tf.ensure_shape(x, [2, 3]) + tf.identity_n([tf.reverse(x, [1])])[0],
    "defaults": lambda x: tf.compat.v1.placeholder_with_default(x, None) * tf.debugging.check_numerics(x, "x"),
    "casts": lambda x: tf.cast(tf.cast(x, tf.float32), x.dtype) * x + tf.cast(tf.cast(x, tf.float64), x.dtype),
    "joins": lambda x: tf.concat([x * x, x], 1)[:, 1:4] + tf.stack([x[1], x[0] * x[1]]),
    "splits": lambda x: tf.split(x, 3, 1)[1] * tf.split(x, [2, 1], 1)[0] + tf.unstack(x, axis=1)[2],
    "pads": lambda x: tf.pad(x, [[0, 0], [1, 1]]) * tf.pad(x, [[0, 0], [2, 0]], constant_values=2),
    "mirrors": lambda x: tf.pad(x, [[1, 0], [0, 2]], "REFLECT") * tf.pad(x, [[0, 1], [2, 0]], "SYMMETRIC"),
    "slices": lambda x: x[::-1, 1:] * tf.slice(x, [0, 0], [2, 2]),
    "gathers": lambda x: tf.gather(x, [2, 2, 0], axis=1) * tf.gather(x, [[1], [0]], batch_dims=1),
    "gather_nd": lambda x: tf.gather_nd(x, [[0, 1], [1, 2], [0, 1]]) ** 2,
    "scatters": lambda x: tf.scatter_nd([[1, 0], [0, 2], [1, 0]], x[0], [2, 3]) * x,
    "updates": lambda x: tf.tensor_scatter_nd_update(x, [[0, 1]], x[1, :1])
    * tf.tensor_scatter_nd_add(x, [[0, 0]], x[1, 2:]),
    "top_k": lambda x: tf.math.top_k(x, 2).values ** 2,
    "diagonals": lambda x: tf.linalg.diag(x[0]) ** 2 + tf.linalg.diag_part(tf.matmul(x, x, True)),
    "cross-entropies": lambda x: tf.nn.softmax_cross_entropy_with_logits(tf.nn.softmax(x * x), x),
    "sparse cross-entropy": lambda x: tf.nn.sparse_softmax_cross_entropy_with_logits([2, 0], x) ** 2,
    "sigmoid cross-entropy": lambda x: tf.nn.sigmoid_cross_entropy_with_logits(tf.sigmoid(x), x),
    "convolution": lambda x: tf.nn.conv2d(image(x), fixed(x, 2, 2, 2, 3) * x[0], 2, "SAME") ** 2,
    "pooling": lambda x: tf.nn.max_pool2d(image(x), 2, 1, "VALID") * tf.nn.avg_pool2d(image(x), 2, 2, "SAME"),
    "arrays": through_array,
    "map": lambda x: tf.map_fn(lambda row: tf.sin(row) * x[0], x),
    "branch": through_branch,
    "loop": through_loop,
    "nested loops": through_nested_loops,
    "call": lambda x: called(x, x * 2)[0],
    "custom": cubed,
    "python": lambda x: tf.py_function(lambda y: y * y, [x], x.dtype),
    # TensorFlow's gradient of these is an IndexedSlices, so only the values are compared.
    "sparse rows": lambda x: tf.gather(x, [1, 1, 0]) ** 2 + tf.math.unsorted_segment_sum(x * x, [2, -1], 3),
    "sparse stitch": lambda x: tf.dynamic_stitch([[2, 0], [1]], [x, x[:1] * x[1:]]) ** 2,
}

# TensorFlow has no second derivative of these.
FIRST_ORDER_ONLY = {"softsign", "python"}


def derivative(function):
    """The gradient of a weighted sum of the function's result."""

    def gradient(x):
        with tf.GradientTape() as tape:
            tape.watch(x)
            y = function(x)
            total = tf.reduce_sum(
                y * tf.cos(tf.stop_gradient(tf.reshape(tf.cast(tf.range(tf.size(y)), y.dtype), tf.shape(y))))
            )
        return tape.gradient(total, x)

    return gradient
