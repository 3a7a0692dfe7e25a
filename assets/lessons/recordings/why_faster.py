# Why is a graph faster? `scripts/record_lesson.py` records this program on real TensorFlow.
import timeit

import tensorflow as tf

tf.random.set_seed(0)
kernel = tf.Variable(tf.random.normal([3, 3, 4, 16]))
bias = tf.Variable(tf.zeros([16]))


def score(images):
    sums = tf.nn.conv2d(images, kernel, 1, "SAME")
    features = tf.nn.relu(tf.nn.bias_add(sums, bias))
    tf.exp(features, name="unused")
    scale = tf.constant(2.0) * 0.25
    left = tf.tanh(features * scale + 1.0)
    right = tf.sin(features) * tf.cos(features)
    return tf.math.log(tf.nn.softmax(left + right))


@tf.function
def as_graph(images):
    return score(images)


@tf.function(jit_compile=True, input_signature=[tf.TensorSpec([None, 16, 16, 4])])
def with_xla(images):
    return score(images)


batch = tf.ones([4, 16, 16, 4])
for name, way in (("eager", score), ("graph", as_graph), ("XLA", with_xla)):
    seconds = min(timeit.repeat(lambda: way(batch), number=1, repeat=30))
    print(f"{name}: {seconds * 1000:.2f} ms a call")

with_xla(tf.ones([3, 16, 16, 4]))  # no new trace, but XLA compiles again
