"""The built-in Keras refuses by name what it lacks. tests/programs/keras_arguments.py compares the rest."""

import json

import pytest
from conftest import ROOT

SUPPORT = ROOT / "tests/programs/support"
REFUSALS = f"""
import sys
sys.path.insert(0, {str(SUPPORT.parent)!r})
from support.keras_table import REFUSED
from support.keras_walk import use
for path, needed, refused in REFUSED:
    for argument, value in refused.items():
        try:
            use(path, {{**needed, argument: value}})
            print(path, "accepts", argument)
        except (NotImplementedError, TypeError) as error:
            is_function = path.split(".")[-1].islower()
            is_named = argument in str(error) and (is_function or isinstance(error, NotImplementedError))
            print("refused" if is_named else f"{{path}} does not name {{argument}}: {{error}}")
"""


def trace(tracescope, tmp_path, source, status=0):
    (tmp_path / "script.py").write_text(source)
    return tracescope("trace", "script.py", "-o", "run", status=status)


def test_every_name_and_argument_is_compared_or_refused(tracescope):
    found = json.loads(tracescope("trace", SUPPORT / "keras_coverage.py", "-o", "run").stdout)
    assert "layers.Dense" in found["positional"] and found["missing"] == []


def test_each_refusal_names_its_argument(tracescope, tmp_path):
    assert set(trace(tracescope, tmp_path, REFUSALS).stdout.splitlines()) == {"refused"}


@pytest.mark.parametrize(
    "line, named",
    [
        ("model.summary(line_length=40)", "line_length"),
        ("model.export('a', format='onnx')", "format"),
        ("model.predict(x, steps=1)", "steps"),
        ("model.predict(tf.data.Dataset.from_tensors(x))", "dataset"),
        ("model.load_weights('a', skip_mismatch=True)", "skip_mismatch"),
        ("model.add_weight((), autocast=False)", "autocast"),
        ("model.add_weight((), constraint='non_neg')", "non_neg"),
        ("model.load_weights('a', True)", "skip_mismatch"),
        ("model.pop()", "pop"),
        ("tf.keras.metrics.Recall(top_k=1)", "`top_k` of Keras's Recall"),
        ("tf.keras.optimizers.schedules.CosineDecay(0.1, 2, warmup_target=1.0)", "warmup_target"),
        ("tf.keras.optimizers.Adam().get_config()", "get_config"),
        ("tf.keras.optimizers.Adam.from_config({})", "from_config"),
        ("model(x, mask=x > 0)", "mask"),
        (
            "type('Own', (tf.keras.layers.Identity,), {'compute_mask': lambda self, x, mask: x > 0})()(x)",
            "compute_mask",
        ),
    ],
)
def test_a_method_refuses_by_name(tracescope, tmp_path, line, named):
    start = "import tensorflow as tf\nx = tf.ones([1, 1])\nmodel = tf.keras.Sequential([tf.keras.layers.Dense(1)])\n"
    message = trace(tracescope, tmp_path, start + line, status=1).stderr.split("Error: ")[-1]
    assert named in message and "built-in engine does not support" in message


def test_each_way_in_which_a_checkpoint_loses_weights_warns(tracescope):
    warnings = tracescope("trace", SUPPORT.parent / "keras_checkpoints.py", "-o", "run").stderr
    assert "neither saves nor restores scale/variable_1:" in warnings
    assert "does not restore m/held/_kernel: Holder was not built yet" in warnings
    assert "does not restore o/_trainable_variables/0, o/_trainable_variables/1: only the optimizer" in warnings


@pytest.mark.parametrize("first_call", ["model(x)", ""])
def test_a_checkpoint_of_the_first_release_restores_whole(tracescope, tmp_path, first_call):
    source = f"""
import tensorflow as tf
class Net(tf.keras.Model):
    def __init__(self):
        super().__init__()
        self.hidden, self.out = [tf.keras.layers.Dense(2)], tf.keras.layers.Dense(1)
    def call(self, x):
        return self.out(self.hidden[0](x))
model, x = Net(), tf.ones([1, 2])
{first_call}
status = tf.train.Checkpoint(m=model).read({str(ROOT / "tests/data/version1_checkpoint/keras")!r})
print(float(model(x)[0, 0]))
status.assert_consumed()
"""
    done = trace(tracescope, tmp_path, source)
    # Every stored weight is 7.
    assert done.stdout == "301.0\n" and "warning" not in done.stderr


def test_weights_are_stored_under_the_paths_and_in_the_order_that_keras_uses(tracescope):
    printed = tracescope("trace", SUPPORT / "keras_weights.py", "-o", "run").stdout
    assert printed == (SUPPORT / "keras_weights.txt").read_text()
