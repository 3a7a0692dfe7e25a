import tensorflow as tf


@tf.function
def decayed(rate, epoch):
    print("tracing")
    return rate * 0.5**epoch


for epoch in (0.0, 1.0, 2.0, 3.0):
    print(float(decayed(tf.constant(8.0), epoch)))

# lesson: Python numbers as arguments
# step: A Python number is not an input of the graph. Its value is baked in, so the value itself is
#   part of the key.
# step: In the History tab, compare two traces: only a constant differs.
# predict: How often is "tracing" printed?
# answer: Four times, once for each value of epoch. In a real training loop, that is a new graph
#   every epoch.
# exercise: Make this trace once.
# check: traces decayed == 1
# check: calls decayed == 4
# solution: (8.0), epoch) ==> (8.0), tf.constant(epoch))
