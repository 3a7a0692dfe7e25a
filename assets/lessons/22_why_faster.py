import tensorflow as tf

runs = []


def score(x):
    runs.append("ran")
    tf.exp(x, name="unused")
    return tf.math.log(tf.nn.softmax(x))


graph = tf.function(score)
graph(tf.ones([4]))
for _ in range(100):
    score(tf.ones([4]))
print(f"runs of Python: {len(runs)}.")

# lesson: Why a graph is faster
# step: A graph needs no Python between its ops. TensorFlow also sees all of it at once, and
#   rewrites it before it runs.
# step: Open the recording of real TensorFlow, and compare the trace with its optimised graph (W).
#   Ops were fused, a constant was folded, and Log of Softmax became one op.
# recording: recordings/why_faster.tftrace, as_graph#1
# predict: Nothing uses the Exp op. Does real TensorFlow run it?
# choice: Yes, it was traced
# right: No
# answer: It is in the traced graph, but is pruned before the run. Eagerly, it is computed on every
#   call.
# exercise: Let the loop use the graph, so that Python runs score only once.
# hint: The graph is there already.
# check: printed runs of Python: 1. == 1
# check: calls score == 101
# solution:     score(tf.ones ==>     graph(tf.ones
