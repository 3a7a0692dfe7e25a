"""Names and reports for what real TensorFlow and Keras make."""

import json
import os

import pytest
from real_tensorflow import tensorflow

FIT = """
import keras, numpy as np
model = keras.Sequential([keras.Input((2,)), keras.layers.Dense(1)])
model.compile("sgd", "mse")
rows = np.ones((8, 2), "float32")
model.fit(rows, rows[:, :1], validation_split=0.5, verbose=0)
"""
SAVE = """
import json, keras, tensorflow as tf
class Scorer(tf.Module):
    def __init__(self):
        self.net = keras.Sequential([keras.Input((4,)), keras.layers.Dense(2)])
    @tf.function(input_signature=[tf.TensorSpec([1, 4])])
    def infer(self, x):
        return self.net(x)
scorer = Scorer()
tf.saved_model.save(scorer, "untracked", signatures=scorer.infer.get_concrete_function())

base = keras.layers.Dense(3, name="base", trainable=False)
model = keras.Sequential([keras.Input((4,)), base, keras.layers.Dense(2)])
model.export("exported", verbose=False)
model.save("model.keras")

erf = tf.function(tf.math.erf).get_concrete_function(tf.TensorSpec([3]))
converter = tf.lite.TFLiteConverter.from_concrete_functions([erf], tf.Module())
converter.target_spec.supported_ops = [tf.lite.OpsSet.TFLITE_BUILTINS, tf.lite.OpsSet.SELECT_TF_OPS]
open("flex.tflite", "wb").write(converter.convert())
json.dump([tf.__version__, sum(weight.numpy().size for weight in model.trainable_weights)], open("facts.json", "w"))
"""


@pytest.fixture
def report(tracescope):
    return lambda *arguments: json.loads(tracescope(*arguments, "--json").stdout)


def test_the_steps_of_a_fit_are_found_by_their_titles(tracescope, report, tmp_path):
    (tmp_path / "fit.py").write_text(FIT)
    tracescope("trace", "fit.py", "-o", "run", "--tensorflow", os.environ["TRACESCOPE_REFERENCE_PYTHON"])
    graphs = {function["title"]: function["traces"] for function in report("history", "run")["functions"]}
    for step, title in (("train_step", "train_step of Model.fit"), ("test_step", "test_step of Model.evaluate")):
        for name, trace in ((title, -1), (step, -1), (step + "#1", 0)):
            assert report("info", "run", "--graph", name)["graph"] == graphs[title][trace]["graph"]


def test_info_tells_the_producer_what_trains_and_what_will_fail(report, tmp_path):
    tensorflow("-c", SAVE, cwd=tmp_path)
    version, trainable = json.loads((tmp_path / "facts.json").read_text())
    assert report("info", "exported")["properties"]["producer"] == f"TensorFlow {version}"
    for model in ("exported", "model.keras"):
        assert (report("info", model)["trainable_parameters"], report("info", model)["warnings"]) == (trainable, [])
        frozen = {row["name"] for row in report("weights", model)["weights"] if row["trainable"] is False}
        assert [name.split("/")[-2] for name in frozen] == ["base", "base"]
    (warning,) = report("info", "untracked")["warnings"]
    assert (warning["kind"], warning["severity"], len(warning["names"])) == ("unrestored-variables", "error", 2)
    (warning,) = report("info", "flex.tflite")["warnings"]
    assert (warning["kind"], warning["names"]) == ("flex-ops", ["FlexErf"])


QUANTISE = """
import json, numpy as np, tensorflow as tf
function = tf.function(lambda x: x @ tf.constant(np.float32([[1, -2], [3, 5]]))).get_concrete_function(tf.zeros([1, 2]))
converter = tf.lite.TFLiteConverter.from_concrete_functions([function], tf.Module())
converter.optimizations = [tf.lite.Optimize.DEFAULT]
converter.representative_dataset = lambda: ([np.float32([[step, -step / 3]])] for step in range(9))
converter.target_spec.supported_ops = [tf.lite.OpsSet.TFLITE_BUILTINS_INT8]
converter.inference_input_type = converter.inference_output_type = tf.int8
open("model.tflite", "wb").write(converter.convert())
interpreter = tf.lite.Interpreter("model.tflite")
ends = interpreter.get_input_details() + interpreter.get_output_details()
json.dump([end["quantization"] for end in ends], open("ends.json", "w"))
"""


def test_inputs_and_outputs_have_the_interpreters_scales(tracescope, report, tmp_path):
    tensorflow("-c", QUANTISE, cwd=tmp_path)
    wanted = json.loads((tmp_path / "ends.json").read_text())
    info = report("info", "model.tflite")
    assert [[end["scale"], end["zero_point"]] for end in info["inputs"] + info["outputs"]] == wanted
    assert f"zero point {wanted[0][1]}" in tracescope("info", "model.tflite").stdout
