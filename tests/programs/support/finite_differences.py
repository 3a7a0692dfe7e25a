"""Checks first and second derivatives against central differences, and prints each row that disagrees."""

import numpy as np
import tensorflow as tf
from gradient_rows import FIRST_ORDER_ONLY, ROWS, X, derivative
from graphs import listing

from tracescope import _engine


def by_differences(function, step):
    def weighted_sum(x):
        result = np.asarray(function(tf.constant(x))).ravel()
        return result @ np.cos(np.arange(result.size))

    nudges = np.eye(X.size).reshape(-1, *X.shape) * step
    return np.reshape([(weighted_sum(X + nudge) - weighted_sum(X - nudge)) / (2 * step) for nudge in nudges], X.shape)


stored = tf.Variable(X)


def with_state(x):
    """Stateful calls, branches and loops."""
    branch = tf.function(lambda x: tf.cond(x[0, 0] > 0, lambda: x * x * stored, lambda: x))
    return tf.while_loop(lambda i, y: i < 2, lambda i, y: (i + 1, tf.sin(y * stored)), (0, branch(x)))[1]


MORE_ROWS = {
    "state": with_state,
    "pooling gradient": derivative(ROWS["pooling"]),
    "inverse hyperbolic": lambda x: tf.asinh(x) + tf.acosh(x * x + 2) + tf.atanh(x / 2),
    "matrices": lambda x: tf.linalg.inv(x[:, :2]) * tf.linalg.det(x[:, 1:]) + tf.linalg.inv(x[:, 1:], adjoint=True),
    "solutions": lambda x: tf.linalg.solve(x[:, :2], x * x) + tf.linalg.solve(x[:, 1:], x, adjoint=True),
    "parts": lambda x: tf.tensor_scatter_nd_sub(
        tf.linalg.band_part(x * x, 0, 1), [[1]], tf.math.segment_sum(x, [0, 0])
    ),
    "old sum": lambda x: _engine.op("Add", (x, x * x), None, {}),
}
# TensorFlow's second derivatives of these leave out a term, through the mean and the labels, and so do ours.
INEXACT_SECOND_ORDER = {"statistics", "cross-entropies"}

unchecked = set(_engine.differentiable_ops())
for label, row in {**ROWS, **MORE_ROWS}.items():
    # That row rounds to float32, which a tiny step would not survive.
    step, tolerance = (1e-2, 1e-3) if label == "casts" else (1e-6, 1e-5)
    for order, function in enumerate(
        [row] if label in FIRST_ORDER_ONLY | INEXACT_SECOND_ORDER else [row, derivative(row)], 1
    ):
        expected = by_differences(function, step)
        for gradient in (derivative(function), tf.function(derivative(function), autograph=False)):
            actual = gradient(tf.constant(X))
            if not np.allclose(0 if actual is None else actual, expected, tolerance, tolerance):
                print(f"{label}, order {order}: {actual} is not {expected}")
        graph = tf.function(function, autograph=False).get_concrete_function(tf.TensorSpec(X.shape, tf.float64)).graph
        unchecked -= {op for op, _ in listing(graph.as_graph_def())}


def of_variable():
    return tf.gather(stored, [1, 1, 0]) ** 2 + stored[0] * stored[1]


def at(x):
    stored.assign(x)
    return of_variable()


with tf.GradientTape() as tape:
    total = tf.reduce_sum(at(X) * np.cos(np.arange(9)).reshape(3, 3))
if not np.allclose(tape.gradient(total, stored), by_differences(at, 1e-6), 1e-5, 1e-5):
    print("the gradient of a variable is wrong")
unchecked -= {op for op, _ in listing(tf.function(of_variable).get_concrete_function().graph.as_graph_def())}
print("Not differentiated:", *sorted(unchecked))
