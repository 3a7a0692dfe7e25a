"""A three-layer network that is called five times and traced three times. Can you tell why?"""

import tensorflow as tf

tf.random.set_seed(1)
SIZES = [4, 8, 8, 2]
weights = [tf.Variable(tf.random.normal(SIZES[n - 1 : n + 1]), name=f"W{n}") for n in (1, 2, 3)]
biases = [tf.Variable(tf.zeros(SIZES[n]), name=f"b{n}") for n in (1, 2, 3)]


@tf.function
def network(x: tf.Tensor, temperature: float) -> tf.Tensor:
    print("tracing for", x.shape, temperature)  # Python: runs only while tracing.
    tf.print("running the graph")  # An op: runs on every call.
    for n, (w, b) in enumerate(zip(weights, biases), start=1):
        with tf.name_scope(f"Layer{n}"):
            x = tf.matmul(x, w) + b
            x = tf.nn.relu(x) if n < 3 else tf.nn.softmax(x / temperature)
    return x


rows = tf.random.uniform([7, 4])
network(rows[0:3], 1.0)  # The first call traces.
network(rows[3:6], 1.0)  # Other values of the same shape reuse that trace.
network(rows[6:], 1.0)  # A shorter batch is another shape.
network(rows[0:3], 0.5)  # A Python number is part of the signature.
print(network(rows[3:6], 0.5).numpy())
