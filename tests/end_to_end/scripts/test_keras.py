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
            print("refused" if argument in str(error) else f"{{path}} does not name {{argument}}: {{error}}")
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
    assert named in message and "--tensorflow" in message


def test_weights_are_stored_under_the_paths_and_in_the_order_that_keras_uses(tracescope):
    printed = tracescope("trace", SUPPORT / "keras_weights.py", "-o", "run").stdout
    assert printed == (SUPPORT / "keras_weights.txt").read_text()
