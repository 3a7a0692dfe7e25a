import tensorflow as tf


@tf.function
def decayed(rate, epoch):
    print("tracing")
    return rate * 0.5**epoch


rate = tf.constant(8.0)
for epoch in (0.0, 1.0, 2.0, 3.0):
    print("rate", float(decayed(rate, epoch)))

# lesson: Python numbers as arguments
# step: A Python number is not an input of the graph. Its value is baked in, so the value itself is
#   part of the key.
# step: In the History tab, compare two traces: only a constant differs.
# predict: How often is "tracing" printed?
# choice: Once
# choice: Twice
# right: Four times
# answer: Once for each value of epoch. In a real training loop, that is a new graph every epoch.
# exercise: Make this trace once, with the same rates.
# hint: The key is made before the body runs, so change what the caller passes.
# check: traces decayed == 1
# check: calls decayed == 4
# check: printed rate 1.0 == 1
# solution: decayed(rate, epoch))) ==> decayed(rate, tf.constant(epoch))))
