import tensorflow as tf


class Settings:
    def __init__(self, gain):
        self.gain = gain


@tf.function
def scale(x, settings):
    return x * settings.gain


x, settings = tf.constant(1.0), Settings(2.0)
print("first", float(scale(x, settings)))
settings.gain = 3.0
print("same object", float(scale(x, settings)))
print("new object", float(scale(x, Settings(3.0))))

# lesson: Objects as keys
# step: A plain object is part of the key as itself. What it holds is not looked at.
# step: So a changed object reuses a stale graph, and a new object needs a new one.
# predict: What does "same object" give?
# right: 2
# choice: 3
# answer: It is a hit, and that graph holds the old gain. The new object is a miss, and gives 3.
# exercise: Make both of the last calls give 3, with one trace for all.
# hint: Pass the gain itself, as a tensor.
# check: printed first 2.0 == 1
# check: printed object 3.0 == 2
# check: traces scale == 1
# solution: (x, settings):\n    return x * settings.gain ==> (x, gain):\n    return x * gain
# solution: scale(x, settings)))\ns ==> scale(x, tf.constant(2.0))))\ns
# solution: scale(x, settings) ==> scale(x, tf.constant(3.0))
# solution: Settings(3.0) ==> tf.constant(3.0)
