import tensorflow as tf

seen = []


@tf.function
def report(x):
    seen.append("a call")
    print("reporting")
    return x + 1


for number in range(3):
    report(tf.constant(number))
print("the list has", len(seen))

# lesson: Side effects
# step: Only TensorFlow ops go into the graph. Anything else that Python does happens once, at trace
#   time.
# step: In the Replay tab, see the print fire without leaving a node.
# step: tf.print is an op, so it runs on every call. The Output pane marks which is which.
# predict: After three calls, how long is the list?
# answer: One. The append ran while tracing, and the graph knows nothing of it.
# exercise: Make "reporting" appear on all three calls, with still one trace.
# check: run-time reporting == 3
# check: traces report == 1
# solution: print("reporting") ==> tf.print("reporting")
