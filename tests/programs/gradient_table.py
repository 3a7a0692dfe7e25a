"""For each row: the nodes of its backward pass with known and unknown shapes, and its first and second derivative."""

import tensorflow as tf
from support.gradient_rows import FIRST_ORDER_ONLY, ROWS, X, derivative
from support.graphs import attempt, describe, values

CONTROL_FLOW = {"map", "branch", "loop", "nested loops"}
x = tf.constant(X, tf.float32)

for label, row in ROWS.items():
    print("==", label)
    first = derivative(row)
    traced = tf.function(first, autograph=False)
    if not label.startswith("sparse ") or label == "sparse cross-entropy":
        for shape in ([2, 3], [None, 3]):
            print(describe(traced.get_concrete_function(tf.TensorSpec(shape)).graph))
    print(values([first(x), traced(x), derivative(tf.function(row, autograph=False))(x)]))
    second = derivative(lambda x: tf.convert_to_tensor(first(x)))
    if label in FIRST_ORDER_ONLY:
        continue
    traced = tf.function(second, autograph=False)
    # For a second derivative, TensorFlow wraps each branch and loop in a call.
    if label not in CONTROL_FLOW and label != "call" and not label.startswith("sparse "):
        print(describe(traced.get_concrete_function(x).graph))
    print(attempt(lambda: values([second(x), traced(x)])))
