import tensorflow as tf


@tf.function
def square(x):
    print("tracing square for", x.shape)
    return x * x


@tf.function
def distance(a, b):
    print("tracing distance")
    return tf.sqrt(square(a) + square(b))


a, b = tf.constant([3.0]), tf.constant(4.0)
print(distance(a, b).numpy())

# lesson: Nested functions
# step: A tf.function that is called while another is traced has its own cache and its own graph.
# step: The outer graph only gets a call op. Double-click one to see the inner graph in place.
# predict: One call of distance calls square twice. How often is square traced?
# choice: Never
# choice: Once
# right: Twice
# answer: One argument is a vector and the other a scalar, so their keys differ.
# exercise: Make both calls share one trace of square.
# hint: Give a and b the same shape.
# check: traces square == 1
# check: calls square == 2
# solution: constant(4.0) ==> constant([4.0])
