"""Seeded random ops give TensorFlow's own numbers."""

import tensorflow as tf


def draw():
    return (
        tf.random.uniform([5]),
        tf.random.uniform([2], -1, 1, seed=4),
        tf.random.uniform([3], maxval=5.0, dtype=tf.float64),
        tf.random.uniform([5], 1, 7, tf.int32),
        tf.random.uniform([3], 0, 2**40, tf.int64),
        tf.random.normal([5], 1.0, 2.0),
        tf.random.normal([3], dtype=tf.float64),
        tf.random.truncated_normal([9]),
    )


traced = tf.function(draw)
tf.random.set_seed(11)
for function in (draw, draw, traced, traced):
    for values in function():
        print(values.numpy().tolist())
print([(op.name, op.type) for op in traced.get_concrete_function().graph.get_operations()])

for kind in ("RandomUniform", "RandomNormal", "TruncatedNormal"):
    initializer = tf.function(lambda: getattr(tf.keras.initializers, kind)(seed=3)([4]))
    types = [op.type for op in initializer.get_concrete_function().graph.get_operations()]
    # TensorFlow makes the second version of each op, which gives the same numbers.
    print(
        initializer().numpy().tolist(),
        [name.removesuffix("V2") for name in types if name.endswith(("Uniform", "Normal", "UniformV2", "NormalV2"))],
    )
