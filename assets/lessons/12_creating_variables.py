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
# step: A variable outlives the call, so a graph cannot make a new one on every call.
# step: If the first trace makes a variable, TensorFlow traces again at once, to check that the
#   second makes none.
# predict: How often is "tracing" printed before the error?
# choice: Once
# right: Twice
# choice: Three times
# answer: The first trace may create a variable. The second one tries to, and is refused.
# exercise: Create the variable only if there is none yet, so that the graph counts to 3.
# hint: An if on the dictionary is Python's, and is decided while tracing.
# check: printed count 3 == 1
# check: calls count == 3
# solution:     state["total"] = ==>     if not state:\n        state["total"] =
