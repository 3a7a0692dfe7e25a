"""`diff` of generated Keras models and their conversions. CONVERTED_MODELS sets their number."""

import json
import os

import pytest
from conftest import ROOT
from real_tensorflow import tensorflow

FORMS = ["model.h5", "saved_model", "float.tflite", "int8.tflite"]
# The converter computes layers twice to move their biases on, or stores one tensor's integers for two weights.
AWKWARD_SEEDS = [15, 50, 51]


@pytest.mark.parametrize("seed", sorted({*range(int(os.environ.get("CONVERTED_MODELS", 4))), *AWKWARD_SEEDS}))
def test_a_faithful_conversion_is_not_accused_and_a_planted_weight_is_found(tracescope, tmp_path, seed):
    tensorflow(ROOT / "tests/models/conversions.py", tmp_path, seed, seed + 1)
    folder = tmp_path / str(seed)
    layer = (folder / "planted.txt").read_text()
    for form in FORMS:
        assert json.loads(tracescope("diff", folder / "model.keras", folder / form, "--json").stdout)["values"] == []
        (changed,) = json.loads(tracescope("diff", folder / "planted.keras", folder / form, "--json").stdout)["values"]
        assert changed["name"].startswith(layer) and "kernel" in changed["name"]
    assert (
        json.loads(tracescope("diff", folder / "float.tflite", folder / "int8.tflite", "--json").stdout)["values"] == []
    )
