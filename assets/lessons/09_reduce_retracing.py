import tensorflow as tf


@tf.function
def mean(x):
    print("tracing for", x.shape)
    return tf.reduce_mean(x)


for rows in (1, 2, 3, 4, 5):
    mean(tf.ones([rows, 3]))

# lesson: reduce_retracing
# step: Sometimes you cannot write a signature in advance. With reduce_retracing=True, TensorFlow
#   works one out.
# step: When a size changes, the next trace leaves that size open. Sizes that never changed stay
#   fixed.
# predict: With reduce_retracing, how many traces would these five calls make?
# choice: One
# right: Two
# choice: Five
# answer: One for (1, 3), and then one for (None, 3), which serves all the rest. Without it, as
#   here, there are five.
# exercise: Turn it on, and look at the second trace's signature.
# hint: It is an argument of tf.function.
# check: traces mean == 2
# check: calls mean == 5
# check: trace-time (None, 3) == 1
# solution: @tf.function\ndef ==> @tf.function(reduce_retracing=True)\ndef
