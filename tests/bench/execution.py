"""Times running a saved model beside real TensorFlow, and stepping back through a long loop."""

import statistics
import tempfile

from beside_tensorflow import HERE, output_of

LOOP = """import tensorflow as tf
@tf.function
def settle(x):
    for _ in tf.range(100_000):
        x = tf.tanh(x + tf.random.normal([256]))
    return x
settle.get_concrete_function(tf.zeros([256]))
"""


def measure(program, helper, python):
    with tempfile.TemporaryDirectory() as folder:
        output_of([python, HERE.parent / "models/applications.py", folder, "ResNet50"])
        commands = ([helper, "runs"], [python, HERE / "model_workload.py"])
        here, there = ([*map(float, output_of([*command, f"{folder}/ResNet50/model"]).split())] for command in commands)
        ours, theirs = statistics.median(here[1:]), statistics.median(there[1:])
        print(f"ResNet-50: {ours:.3f} s, TensorFlow {theirs:.3f} s ({ours / theirs:.2f}x)", end="; ")
        print(f"the first run {here[0]:.3f} s, TensorFlow {there[0]:.3f} s")
        with open(f"{folder}/loop.py", "w") as script:
            script.write(LOOP)
        output_of([program, "trace", script.name, "-o", f"{folder}/loop"])
        print("100,000 iterations:", output_of([helper, "steps", f"{folder}/loop"]), end="", flush=True)
