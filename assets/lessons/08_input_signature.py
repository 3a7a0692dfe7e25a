import tensorflow as tf


@tf.function
def total(x):
    print("tracing for", x.shape)
    return tf.reduce_sum(x)


for length in (2, 3, 5):
    print(float(total(tf.ones([length]))))

trace = total.get_concrete_function(tf.TensorSpec([5]))
print("called directly:", float(trace(tf.ones([5]))))

# lesson: input_signature and concrete functions
# step: Each trace is a concrete function: one graph, for one signature. get_concrete_function hands
#   it to you.
# step: An input_signature fixes the signature in advance. None stands for any size, and other
#   inputs are refused.
# predict: Does get_concrete_function trace a fourth time?
# choice: Yes
# right: No
# answer: A trace for five floats is in the cache already.
# exercise: Give total an input_signature, so that one trace serves every length.
# hint: tf.function takes input_signature=[...], with a tf.TensorSpec for each parameter.
# check: traces total == 1
# check: printed called directly: 5.0 == 1
# solution: @tf.function\ndef ==> @tf.function(input_signature=[tf.TensorSpec([None])])\ndef
