import tensorflow as tf


@tf.function
def shift(x):
    return x * 2.0 + 1.0


graph_def = shift.get_concrete_function(tf.TensorSpec([3])).graph.as_graph_def()
for node in graph_def.node:
    print(node.name, node.op, list(node.input))

# lesson: Reading a GraphDef
# step: A graph is stored as a GraphDef: a flat list of nodes, each with a name, an op type and the
#   names of its inputs.
# step: Compare the printed list with the picture and the Ops tab. Constants are drawn as chips on
#   the op that uses them.
# predict: The function has two operators. How many nodes has its graph?
# answer: Six: a Placeholder for x, two constants, Mul, AddV2, and an Identity that marks the
#   result.
# exercise: Double x without a constant, so that the graph has five nodes.
# check: ops shift == 5
# check: ops shift AddV2 == 2
# solution: x * 2.0 + ==> x + x +
