import tensorflow as tf


@tf.function
def shift(x):
    return x * 2.0 + 1.0


trace = shift.get_concrete_function(tf.TensorSpec([]))
for node in trace.graph.as_graph_def().node:
    print(node.name, node.op, list(node.input))
print("of 3:", float(trace(tf.constant(3.0))))

# lesson: Reading a GraphDef
# step: A graph is stored as a GraphDef: a flat list of nodes, each with a name, an op type and the
#   names of its inputs.
# step: In the picture, a constant is a chip on the op that uses it.
# predict: The function has two operators. How many nodes has its graph?
# choice: Two
# choice: Four
# right: Six
# answer: A Placeholder for x, two constants, Mul, AddV2, and an Identity that marks the result.
# exercise: Double x without a constant, so that the graph has five nodes.
# hint: Twice x is also a sum.
# check: ops shift == 5
# check: printed of 3: 7.0 == 1
# otherwise: The result must stay the same.
# solution: x * 2.0 + ==> x + x +
