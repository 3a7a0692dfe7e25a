import tensorflow as tf


@tf.function
def area(width, height):
    print("Python is in area, and width is", type(width).__name__)
    return width * height


def eager_area(width, height):
    print("Python is in eager_area, and width is", float(width))
    return width * height


for side in (2.0, 3.0, 4.0):
    print(float(area(tf.constant(side), tf.constant(5.0))), float(eager_area(tf.constant(side), tf.constant(5.0))))

# lesson: Eager against graph
# step: Without tf.function, Python runs every line on every call, and each op computes at once.
# step: With it, Python runs once, on stand-ins that have a shape but no value. The ops go into a
#   graph.
# step: Every call then runs that graph. Open the Replay tab and press Next to watch.
# predict: Each function is called three times. How often does each one print?
# answer: eager_area prints three times. area prints once, while it is traced.
# exercise: Make eager_area a graph too. A stand-in has no value, so its print must change.
# check: traces eager_area == 1
# check: calls eager_area == 3
# solution: def eager_area ==> @tf.function\ndef eager_area
# solution: float(width)) ==> width.shape)
