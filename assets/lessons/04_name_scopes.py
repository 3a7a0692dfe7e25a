import tensorflow as tf


def layer(x, width):
    return tf.nn.relu(tf.matmul(x, tf.ones([x.shape[1], width])) + 0.1)


@tf.function
def network(x):
    with tf.name_scope("hidden"):
        x = layer(x, 4)
    x = layer(x, 2)
    return x


print([op.name for op in network.get_concrete_function(tf.TensorSpec([1, 3])).graph.get_operations()])

# lesson: Name scopes
# step: A name scope puts a prefix on the names of the ops made inside it. It changes nothing that
#   is computed.
# step: Viewers draw each prefix as a box. Double-click "hidden" to open and close it.
# predict: Both layers make a MatMul. What are the two called?
# answer: hidden/MatMul and MatMul. Without the scope, the second would have been MatMul_1.
# exercise: Put the second layer into a scope called "output".
# check: ops network output >= 4
# solution:     x = layer(x, 2) ==>     with tf.name_scope("output"):\n        x = layer(x, 2)
