"""The numbers of Keras models as TensorFlow's own graphs, against what Keras says of them.

TRACESCOPE_EXPORTED_MODELS sets how many models are generated.
"""

import json
import os

import pytest
from conftest import ROOT
from real_tensorflow import tensorflow

EXPORT = """
import json, sys
sys.path.insert(0, sys.argv[1])
import random_keras
model = random_keras.random_model(int(sys.argv[2]), True)
model.export("model", verbose=False)
print(json.dumps(random_keras.facts(model)))
"""
RENAMED = """
import random, sys
import keras, tensorflow as tf
from tensorflow.python.framework.convert_to_constants import convert_variables_to_constants_v2 as freeze

telling = "gradients gradient_tape save loss Initializer accuracy replica_1 seed_generator_state adam".split()
random.Random(int(sys.argv[1])).shuffle(telling)
for kind, names in (("plain", list("abcdefghi")), ("telling", telling)):
    keras.backend.clear_session()
    x = row = keras.Input((6,))
    for width, name in enumerate(names[2:], 3):
        x = keras.layers.Dense(width, "relu", name=name)(x)
    model = keras.Model(row, keras.layers.Activation("tanh", name=names[1])(x), name=names[0])
    model.export(f"{kind}.saved", verbose=False)
    model.compile("adam", "mse", metrics=["mae"])
    model.optimizer.build(model.trainable_variables)
    rows, labels = tf.TensorSpec([None, 6]), tf.TensorSpec([None, 9])
    frozen = freeze(tf.function(model).get_concrete_function(rows))
    step = tf.function(model.train_step).get_concrete_function((rows, labels))
    for form, function in (("frozen", frozen), ("step", step)):
        open(f"{kind}.{form}", "wb").write(function.graph.as_graph_def(add_shapes=True).SerializeToString())
"""
TOTALS = ("parameters", "optimizer_state", "multiply_adds", "gradient_multiply_adds", "other_multiply_adds")


@pytest.mark.parametrize("seed", range(int(os.environ.get("TRACESCOPE_EXPORTED_MODELS", 4))))
def test_a_generated_model_has_the_numbers_that_keras_gives(tracescope, tmp_path, seed):
    theirs = json.loads(tensorflow("-c", EXPORT, ROOT / "tests/models", seed, cwd=tmp_path).splitlines()[-1])
    ours = json.loads(tracescope("summary", "model", "--json").stdout)
    assert (ours["parameters"], ours["multiply_adds"]) == (theirs["parameters"], theirs["multiply_adds"])


@pytest.mark.parametrize("seed", range(2))
def test_renaming_changes_nothing(tracescope, tmp_path, seed):
    def numbers(path):
        report = json.loads(tracescope("summary", path, "--json").stdout)
        return [report[key] for key in TOTALS], [(row["parameters"], row["multiply_adds"]) for row in report["layers"]]

    tensorflow("-c", RENAMED, seed, cwd=tmp_path)
    for form in ("saved", "frozen", "step"):
        totals, rows = numbers(f"plain.{form}")
        assert (totals[0], totals[2]) == (292, 250), form
        assert numbers(f"telling.{form}") == (totals, rows), form
