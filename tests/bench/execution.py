"""Times saved models and replayed training steps beside real TensorFlow, and stepping back through a long loop."""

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


MODELS = ["ResNet50", "MobileNetV2", "EfficientNetB0"]


def compare(label, *commands):
    here, there = ([*map(float, output_of(command).split())] for command in commands)
    ours, theirs = statistics.median(here[1:]), statistics.median(there[1:])
    print(f"{label}: {ours:.3f} s, TensorFlow {theirs:.3f} s ({ours / theirs:.2f}x)", end="; ")
    print(f"the first run {here[0]:.3f} s, TensorFlow {there[0]:.3f} s", flush=True)


def measure(program, helper, python):
    with tempfile.TemporaryDirectory() as folder:
        output_of([python, HERE.parent / "models/applications.py", folder, *MODELS])
        for name in MODELS:
            model = f"{folder}/{name}/model"
            compare(name, [helper, "runs", model], [python, HERE / "model_workload.py", model])
        for name in ("mobilenet", "transformer"):
            script, trace = HERE / "train_workload.py", f"{folder}/{name}"
            output_of([program, "trace", script, "-o", trace, "--tensorflow", python, "--keep-calls", "2", "--", name])
            compare(f"replaying a step of the {name}", [helper, "runs", trace], [python, script, name])
        with open(f"{folder}/loop.py", "w") as script:
            script.write(LOOP)
        output_of([program, "trace", script.name, "-o", f"{folder}/loop"])
        print("100,000 iterations:", output_of([helper, "steps", f"{folder}/loop"]), end="", flush=True)
