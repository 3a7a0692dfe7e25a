import tensorflow as tf


@tf.function
def scale(x: tf.Tensor, factor: float) -> tf.Tensor:
    return x * factor


scale(tf.ones([2]), 1.0)
scale(tf.ones([2]), 2.0)

# lesson: Your title
# step: Change the code and these comments, and press Run to see the result here.
# step: Save it in ~/.local/share/tracescope/lessons to have it in the Lessons menu.
# predict: How many traces do the two calls make?
# answer: Two, because each Python number is a key of its own.
# exercise: Make it trace once.
# check: traces scale == 1
# solution: [2]), 1.0 ==> [2]), tf.constant(1.0)
# solution: [2]), 2.0 ==> [2]), tf.constant(2.0)
