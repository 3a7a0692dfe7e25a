import tensorflow as tf


def layer(x):
    return tf.nn.relu(tf.matmul(x, x))


@tf.function
def network(x):
    with tf.name_scope("hidden"):
        x = layer(x)
    x = layer(x)
    return x


trace = network.get_concrete_function(tf.eye(2))
for op in trace.graph.get_operations():
    print(op.name)

# lesson: Name scopes
# step: A name scope puts a prefix on the names of the ops made inside it. It changes nothing that
#   is computed.
# step: Viewers draw each prefix as a box. Double-click "hidden" to open and close it.
# predict: Both layers make a MatMul. What is the second one called?
# right: MatMul
# choice: MatMul_1
# choice: hidden/MatMul
# answer: The first is hidden/MatMul, so the name MatMul is still free. Without the scope, the
#   second would be MatMul_1.
# exercise: Put the second layer into a scope of its own, called "output".
# hint: It needs its own with statement, beside the first and not inside it.
# check: ops network output == 2
# check: ops network hidden == 2
# solution:     x = layer(x)\n    return ==>     with tf.name_scope("output"):\n        x = layer(x)\n    return
