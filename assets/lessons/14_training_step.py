import tensorflow as tf

w, b = tf.Variable(0.0), tf.Variable(0.0)


@tf.function
def train(x, y):
    with tf.GradientTape() as tape:
        with tf.name_scope("loss"):
            loss = tf.reduce_mean((w * x + b - y) ** 2)
    slopes = tape.gradient(loss, [w, b])
    w.assign_sub(0.25 * slopes[0])
    return loss


x, y = tf.constant([-1.0, 1.0]), tf.constant([-1.0, 3.0])
for _ in range(30):
    loss = train(x, y)
print(f"loss {float(loss):.3f}")

# lesson: A training step and its gradient
# step: The tape works at trace time. It notes each forward op, and tape.gradient adds the backward
#   ops, in the scope gradient_tape.
# step: When the graph runs, there is no tape any more, only ops.
# predict: The data lies on the line y = 2x + 1. Where does the loss end?
# choice: At 0
# right: At 1
# choice: It grows
# answer: b has a gradient, but no op ever updates it.
# exercise: Update b as well.
# hint: Its slope is the second in the list.
# check: ops train AssignSubVariableOp|AssignAddVariableOp|AssignVariableOp == 2
# check: printed loss 0.000 == 1
# solution:     return loss ==>     b.assign_sub(0.25 * slopes[1])\n    return loss
