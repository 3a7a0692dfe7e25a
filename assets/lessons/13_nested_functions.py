import tensorflow as tf


@tf.function
def square(x):
    print("tracing square for", x.shape)
    return x * x


@tf.function
def distance(a, b):
    print("tracing distance")
    return tf.sqrt(square(a) + square(b))


print(distance(tf.constant([3.0]), tf.constant(4.0)).numpy())

# lesson: Nested functions
# step: A tf.function that is called while another is traced has its own cache and its own graph.
# step: The outer graph only gets a call op. Double-click one to see the inner graph in place.
# predict: square is called twice, by one call of distance. How often is it traced?
# answer: Twice, because one argument is a vector and the other a scalar.
# exercise: Make both calls share one trace of square.
# check: traces square == 1
# check: calls square == 2
# solution: constant(4.0) ==> constant([4.0])
