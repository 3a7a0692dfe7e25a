import tempfile

import tensorflow as tf


def double(x):
    return x * 2.0


model = tf.Module()
model.double = tf.function(double)
model.double(tf.ones([2]))
with tempfile.TemporaryDirectory() as folder:
    tf.saved_model.save(model, folder)
    loaded = tf.saved_model.load(folder)
try:
    print("loaded", loaded.double(tf.ones([3])).numpy())
except ValueError:
    print("refused: no saved graph fits")

# lesson: Exporting a SavedModel
# step: A SavedModel holds a graph for each signature that was traced, and no Python. That lets a
#   server use it.
# step: So a loaded function can never trace your code again.
# predict: It was traced for two numbers. What does the loaded one do with three?
# choice: It doubles them
# choice: It traces again
# right: It raises
# answer: The only saved graph is for shape (2,), and the Python that could make another is gone.
# exercise: Save one graph that takes a vector of any length.
# hint: Give tf.function an input_signature.
# check: printed loaded [2. 2. 2.] == 1
# check: traces double == 2
# otherwise: One trace should serve every length. Saving makes the second.
# solution: function(double) ==> function(double, [tf.TensorSpec([None])])
