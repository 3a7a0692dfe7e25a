import tensorflow as tf

weight, bias = tf.Variable(0.0), tf.Variable(0.0)


@tf.function
def train(x, y):
    with tf.GradientTape() as tape:
        loss = tf.reduce_mean(tf.square(weight * x + bias - y))
    slopes = tape.gradient(loss, [weight, bias])
    weight.assign_sub(0.25 * slopes[0])
    return loss


for _ in range(30):
    loss = train(tf.constant([-1.0, 1.0]), tf.constant([-1.0, 3.0]))
print("loss", round(float(loss), 3))

# lesson: A training step and its gradient
# step: The tape runs at trace time too. It notes each forward op, and tape.gradient adds the
#   backward ops to the graph.
# step: They are in the scope gradient_tape. Select one: the Node tab links it to its forward op.
# step: When the graph runs, there is no tape any more, only ops.
# predict: The data lies on the line y = 2x + 1. Will the loss reach 0?
# answer: No, it stops at 1. The bias has a gradient, but no op ever updates it.
# exercise: Update the bias as well.
# check: ops train AssignSubVariableOp == 2
# check: printed loss 0.0 == 1
# solution:     return loss ==>     bias.assign_sub(0.25 * slopes[1])\n    return loss
