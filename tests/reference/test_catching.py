"""Catching a NaN on real TensorFlow."""

import os

import pytest
from catching_checks import CatchingChecks
from conftest import BUILD
from real_tensorflow import tensorflow

# Row 11 of the 26th batch has a negative pixel.
FIT = """
    import numpy as np
    tf.keras.utils.set_random_seed(0)
    tf.config.set_logical_device_configuration(
        tf.config.list_physical_devices("CPU")[0], [tf.config.LogicalDeviceConfiguration()] * 2)
    strategy = tf.distribute.MirroredStrategy(["CPU:0", "CPU:1"]) if {mirrored} else tf.distribute.get_strategy()
    x = np.random.default_rng(0).uniform(1, 2, [16 * 28, 6]).astype("float32")
    x[16 * 25 + 11, 2] = -1
    layers = tf.keras.layers
    with strategy.scope():
        model = tf.keras.Sequential([tf.keras.Input([6]), layers.Lambda(lambda t: tf.math.log(t)), layers.Dense(4),
                                     layers.Dropout(0.3), layers.Dense(1)])
        model.compile("adam", "mse", {options})
    log = tf.keras.callbacks.LambdaCallback(on_train_batch_end=lambda batch, logs: print(logs["loss"]))
    model.fit(x, x[:, :1], batch_size=16, shuffle=False, verbose=0, callbacks=[log])
"""


class TestRealTensorFlow(CatchingChecks):
    flags = ("--tensorflow", os.environ["TRACESCOPE_REFERENCE_PYTHON"])

    @pytest.mark.parametrize(
        "mirrored, options, call, row",
        [(False, "jit_compile=True", 26, 11), (False, "steps_per_execution=4", 7, 11), (True, "", 26, 3)],
    )
    def test_a_fit_is_caught_and_goes_as_it_would(self, trace, replay, tmp_path, mirrored, options, call, row):
        printed = trace(FIT.format(mirrored=mirrored, options=options), "--catch-nan").stdout
        assert printed == tensorflow("train.py", cwd=tmp_path)
        report = replay("--stop-on-nonfinite", status=1)
        assert (report["call"], report["made_up"], report["nonfinite"]["batch_row"]["row"]) == (call, [], row)
        assert report["first_nonfinite"].endswith("/Log")
        assert replay("--call", 2)["differences"] == []

    def test_tables_and_ops_without_a_kernel_are_fed_back(self, trace, replay):
        source = """
            table = tf.lookup.StaticHashTable(tf.lookup.KeyValueTensorInitializer(["a", "b"], [2.0, -3.0]), 0.0)
            @tf.function
            def f(word):
                return tf.math.polygamma(table.lookup(word), 1.0) + 1
            f(tf.constant("a"))
            f(tf.constant("b"))
        """
        trace(source)
        report = replay("--stop-on-nonfinite", status=1)
        assert (report["call"], report["first_nonfinite"], report["differences"]) == (2, "Polygamma", [])

    def test_a_replay_says_where_grappler_kept_a_value_finite(self, trace, replay):
        trace("\n    tf.function(lambda x: tf.math.log(tf.nn.softmax(x)))(tf.constant([[0.0, 200.0]]))")
        report = replay("--stop-on-nonfinite", status=1)
        assert "had only finite" in report["differences"][0]["text"] and "LogSoftmax" in report["verdict"][-1]

    def test_seeded_numbers_go_on_after_a_recording_ends(self, tmp_path):
        source = f"""
import contextlib, sys, tensorflow as tf
sys.path.append({str(BUILD / "python")!r})
import tracescope
draw, earlier = (tf.function(lambda: tf.random.uniform([], seed=3)) for _ in range(2))
print(earlier())
with tracescope.record("run.tftrace") if sys.argv[1] else contextlib.nullcontext():
    print([(float(draw()), float(earlier())) for _ in range(10)])
print(draw(), earlier())
"""
        assert tensorflow("-c", source, "yes", cwd=tmp_path) == tensorflow("-c", source, "", cwd=tmp_path)
