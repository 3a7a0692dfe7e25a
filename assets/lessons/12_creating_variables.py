import tensorflow as tf

state = {}


@tf.function
def count():
    print("tracing")
    state["total"] = tf.Variable(0)
    return state["total"].assign_add(1)


try:
    for _ in range(3):
        print("count", int(count()))
except ValueError:
    print("refused: a new variable on every trace")

# lesson: Creating variables
# step: A variable outlives the call, so making one on every call would make no sense in a graph.
# step: If the first trace makes a variable, TensorFlow traces again at once, to check that the
#   second makes none.
# predict: How often is "tracing" printed before the error?
# answer: Twice. The first trace may create a variable; the second one tries to, and is refused.
# exercise: Create the variable only if there is none yet, so that it counts to 3.
# check: printed count 3 == 1
# solution:     state["total"] = ==>     if not state:\n        state["total"] =
