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
# step: Only TensorFlow ops go into the graph. Anything else that Python does happens at trace time,
#   and leaves no node.
# step: tf.print is an op, so it runs on every call. The output marks which is which.
# predict: After three calls, how long is the list?
# choice: Empty
# right: One item
# choice: Three items
# answer: The append ran once, while tracing. The graph knows nothing of it.
# exercise: Make "reporting" appear on all three calls, with still one trace.
# hint: The printing must be an op of the graph.
# check: run-time reporting == 3
# check: traces report == 1
# otherwise: A new trace runs Python again, but that is slow.
# solution: print("reporting") ==> tf.print("reporting")
