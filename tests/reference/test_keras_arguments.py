"""The table of Keras's arguments, and the recorded layout of a weights file, beside the real library."""

import json

from conftest import ROOT
from real_tensorflow import tensorflow

SUPPORT = ROOT / "tests/programs/support"


def test_the_table_has_every_argument_and_we_take_them_in_the_same_order(tracescope, tmp_path):
    theirs = json.loads(tensorflow(SUPPORT / "keras_coverage.py", cwd=tmp_path))
    ours = json.loads(tracescope("trace", SUPPORT / "keras_coverage.py", "-o", "run").stdout)["positional"]
    assert theirs["missing"] == []
    # Keras's own `Optimizer` takes `*args`.
    del ours["optimizers.Optimizer"]
    assert {path: names for path, names in ours.items() if names != theirs["positional"][path][: len(names)]} == {}


def test_keras_writes_the_recorded_weights_file(tmp_path):
    printed = tensorflow(SUPPORT / "keras_weights.py", cwd=tmp_path)
    assert printed == (SUPPORT / "keras_weights.txt").read_text()
