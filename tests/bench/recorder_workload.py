"""The programs that recorder.py runs on real TensorFlow."""

import contextlib
import importlib
import pathlib
import statistics
import sys
import time

import numpy as np
import tensorflow as tf

STEPS = 1000


def fit(trace, package_folder):
    """Recorded and plain fits take turns in one process, so that the machine's drift hits both alike."""
    sys.path.append(package_folder)
    record = importlib.import_module("tracescope").record
    layers = tf.keras.layers
    model = tf.keras.Sequential([tf.keras.Input([16]), layers.Dense(16, "relu"), layers.Dense(1)])
    model.compile("sgd", "mse")
    x = np.ones([8 * STEPS, 16], np.float32)

    def seconds_per_step(context):
        marks = []
        clock = tf.keras.callbacks.LambdaCallback(on_epoch_end=lambda *_: marks.append(time.perf_counter()))
        with context:
            model.fit(x, x[:, :1], batch_size=8, epochs=2, verbose=0, callbacks=[clock])
        return (marks[1] - marks[0]) / STEPS

    pairs = [(seconds_per_step(contextlib.nullcontext()), seconds_per_step(record(trace))) for _ in range(21)]
    plain, extra = statistics.median(a for a, _ in pairs), statistics.median(b / a - 1 for a, b in pairs)
    print(f"a step of fit takes {plain * 1e6:.0f} µs, and recording adds {extra:.1%}")


def calls():
    def resident_mib():
        return int(pathlib.Path("/proc/self/status").read_text().split("VmRSS:")[1].split()[0]) / 1024

    step, x, sizes = tf.function(lambda x: x + 1), tf.ones([4]), []
    for _ in range(10):
        for _ in range(100_000):
            step(x)
        sizes.append(resident_mib())
    print(f"resident after 100,000 recorded calls {sizes[0]:.1f} MiB, after 1,000,000 {sizes[-1]:.1f} MiB")


{"fit": fit, "calls": calls}[sys.argv[1]](*sys.argv[2:])
