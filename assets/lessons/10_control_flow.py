import tensorflow as tf


@tf.function
def grow(x):
    for _ in range(4):
        print("Python is in the loop")
        x = x * 2.0
    if x > 10.0:
        x = x - 10.0
    return x


print(float(grow(tf.constant(1.0))))

# lesson: Tensor against Python control flow
# step: A loop over a Python range runs while tracing, and leaves a copy of its body for each round.
#   Watch it in Replay.
# step: AutoGraph turns an if or a loop on a tensor into one If or While op. Tick AutoGraph for the
#   rewritten code.
# predict: How many Mul ops has the graph, and how many branches of the if?
# answer: Four Muls, one for each round. And both branches: which one runs is not known until the
#   graph does.
# exercise: Make the loop one While op.
# check: ops grow Mul == 1
# check: printed 6.0 == 1
# solution: in range(4) ==> in tf.range(4)
