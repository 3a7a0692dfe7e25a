import numpy as np
import tensorflow as tf


@tf.function
def noisy(x):
    return x + np.random.normal()


results = set()
for _ in range(3):
    results.add(float(noisy(tf.constant(0.0))))
print("different results:", len(results))

# lesson: NumPy's randomness
# step: NumPy is Python, so it draws its number at trace time. The graph holds that number as a
#   constant.
# step: TensorFlow's random functions are ops, which draw on every run.
# predict: How many different results do the three calls give?
# right: One
# choice: Three
# answer: Every run adds the same constant. Find its chip in the graph.
# exercise: Draw new noise on every call, with still one trace.
# hint: tf.random.normal takes a shape, and [] is that of one number.
# check: printed different results: 3 == 1
# check: traces noisy == 1
# solution: np.random.normal() ==> tf.random.normal([])
