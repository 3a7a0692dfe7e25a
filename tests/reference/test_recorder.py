"""Recording real TensorFlow. These pass on every version that the recorder supports."""

import json
import os
import subprocess

from conftest import BUILD, ROOT
from cure_checks import CureChecks
from privacy_checks import PrivacyChecks
from recording_checks import NotesChecks, RecordingChecks
from retracing_checks import program

PYTHON = os.environ["TRACESCOPE_REFERENCE_PYTHON"]
MODEL = """
import numpy as np
def build(shape=(4,)):
    model = tf.keras.Sequential([tf.keras.Input(shape), tf.keras.layers.Dense(1)])
    model.compile("sgd", "mse")
    return model
"""


def only_with(functions, word):
    (history,) = [function for name, function in functions.items() if word in name and "on_data" not in name]
    return history


def traces_of(functions):
    return [trace for function in functions.values() for trace in function["traces"]]


class TestRealTensorFlow(CureChecks, RecordingChecks, NotesChecks, PrivacyChecks):
    flags = ("--tensorflow", PYTHON)

    def test_fit_with_a_short_last_batch(self, record, tracescope):
        source = MODEL + "build().fit(np.ones([70, 4]), np.ones([70, 1]), batch_size=32, epochs=2, verbose=0)\n"
        _, functions = record(program(source + "build().evaluate(np.ones([9, 4]), np.ones([9, 1]), verbose=0)\n"))
        assert only_with(functions, "test")["calls"] == 1
        step = only_with(functions, "train")
        # Keras gives its iterator an unknown batch size, so the short batch costs no trace.
        assert step["calls"] == 6 and all(trace["harmless"] for trace in traces_of(functions))
        assert {trace["called_at"]["line"] for trace in step["traces"]} == {7}
        listed = json.loads(tracescope("history", "run.tftrace", "--json", "--internal").stdout)["functions"]
        assert any(function["internal"] for function in listed) and len(listed) > len(functions)

    def test_short_batches_that_are_passed_one_by_one(self, record):
        source = MODEL + "model = build()\nfor size in (32, 32, 6):\n"
        source += "    model.train_on_batch(np.ones([size, 4]), np.ones([size, 1]))\n"
        causes = [cause for trace in traces_of(record(program(source))[1]) for cause in trace["causes"]]
        assert any(cause.get("before") == "(32, 4)" and cause["axes"] == [0] for cause in causes)

    def test_predict_on_changing_lengths(self, record):
        source = MODEL + "model = build((None, 4))\nfor length in (3, 5, 8, 13):\n"
        source += "    model.predict(np.ones([2, length, 4]), verbose=0)\n"
        traces = traces_of(record(program(source))[1])
        retraces = [trace for trace in traces if trace["causes"][0]["kind"] != "first"]
        assert retraces and all(trace["causes"][0]["kind"] == "shape" for trace in retraces)
        assert 1 in retraces[0]["causes"][0]["axes"] and retraces[0]["called_at"]["line"] == 9

    def test_a_model_rebuilt_in_a_loop(self, record):
        source = MODEL + "for trial in range(3):\n    build().predict(np.ones([2, 4]), verbose=0)\n"
        functions = record(program(source))[1]
        assert functions
        for function in functions.values():
            assert [trace["causes"][0]["kind"] for trace in function["traces"]] == ["first", *["new-function"] * 2]
            assert "model out of the loop at line 7" in function["cures"][0]["text"]

    def test_a_variable_that_is_only_gathered_from_has_its_shape(self, record, tracescope):
        record(
            program(
                "table = tf.Variable(tf.ones([9, 2]), name='table')\ntf.function(lambda: tf.gather(table, [1]))()\n"
            )
        )
        variables = json.loads(tracescope("info", "run.tftrace", "--json").stdout)["variables"]
        assert variables == [{"name": "table", "dtype": "float32", "shape": [9, 2]}]

    def test_results_are_unchanged(self, record, tmp_path):
        source = MODEL + "tf.keras.utils.set_random_seed(3)\nmodel, x = build(), tf.random.normal([64, 4])\n"
        source += "print(model.fit(x, x[:, :1], batch_size=8, epochs=2, verbose=0).history, tf.random.normal([2]))\n"
        printed, _ = record(program(source))
        assert printed == subprocess.check_output([PYTHON, "script.py"], cwd=tmp_path, text=True)

    def test_record_from_inside_a_program(self, tracescope, tmp_path):
        source = """
            import tracescope
            f = tf.function(lambda x: x)
            f(1)
            with tracescope.record("run"):
                f(1), f(2)
            f(3)
        """
        environment = {**os.environ, "PYTHONPATH": str(ROOT / "app/python")}
        subprocess.run([PYTHON, "-c", program(source)], cwd=tmp_path, env=environment, check=True)
        assert "2 traces, 2 calls" in tracescope("history", "run").stdout


def test_notebook_functions_take_real_tensorflows_objects():
    environment = {**os.environ, "PYTHONPATH": str(BUILD / "python")}
    subprocess.run([PYTHON, ROOT / "tests/programs/support/subjects.py", "tensorflow"], env=environment, check=True)
