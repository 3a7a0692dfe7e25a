import tensorflow as tf

tax = 1.5


@tf.function
def with_tax(price):
    return price * tax


print("first", float(with_tax(tf.constant(10.0))))
tax = 2.0
print("second", float(with_tax(tf.constant(10.0))))

# lesson: Stale captured values
# step: A Python value from outside the function is read once, at trace time, and becomes a
#   constant. Find it in the graph.
# step: It is no part of the key, so changing it causes no retrace. A tf.Variable is read on every
#   run instead.
# predict: What does the second call give?
# answer: 15 again. The graph still holds 1.5.
# exercise: Make the second call give 20, with still one trace.
# check: printed second 20.0 == 1
# check: traces with_tax == 1
# solution: tax = 1.5 ==> tax = tf.Variable(1.5)
# solution: tax = 2.0 ==> tax.assign(2.0)
