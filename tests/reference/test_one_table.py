"""One model, saved in each format, gives one table of layers."""

import collections
import json
import os
import pathlib

import pytest
from real_tensorflow import tensorflow

GENERATOR = pathlib.Path(__file__).parents[1] / "models" / "random_keras.py"
MODEL_COUNT = int(os.environ.get("TRACESCOPE_GENERATED_MODELS", "4"))
# A converter may split these into their parts, or write them out as plain products.
FAMILIES = {
    "SeparableConv": "Conv",
    "DepthwiseConv": "Conv",
    "Recurrent": "Dense",
    "Attention": "Dense",
    "MatMul": "Dense",
}


@pytest.fixture(params=range(MODEL_COUNT))
def model(request, tmp_path):
    tensorflow(GENERATOR, tmp_path, request.param, request.param + 1, "--convertible")
    return tmp_path / str(request.param)


def weighted_layers(summary):
    keys = ("class", "parameters", "multiply_adds", "calls")
    return {row["name"]: [row[key] for key in keys] for row in summary["layers"] if row["parameters"]}


def work_by_family(summary):
    work = collections.Counter()
    for row in summary["layers"]:
        work[FAMILIES.get(row["class"], row["class"])] += row["multiply_adds"]
    return +work


def test_each_format_gives_the_same_layers(tracescope, model):
    keras, h5, saved, lite = (
        json.loads(tracescope("summary", model / name, "--json", "--depth", "all").stdout)
        for name in ("model.keras", "model.h5", "saved_model", "model.tflite")
    )
    facts = json.loads((model / "facts.json").read_text())
    expected = weighted_layers(keras)
    assert {name: row[1:] for name, row in expected.items()} == {
        name: [row["parameters"], row["multiply_adds"], row["calls"]]
        for name, row in facts["layers"].items()
        if row["parameters"]
    }
    assert weighted_layers(h5) == expected
    assert weighted_layers(saved) == expected
    assert keras["parameters"] == h5["parameters"] == saved["parameters"] == facts["parameters"]
    assert keras["trainable_parameters"] == h5["trainable_parameters"] == facts["trainable"]
    assert keras["multiply_adds"] == saved["multiply_adds"] == facts["multiply_adds"]
    # The converter computes two calls of a model once if their inputs are equal, as relu(x) and relu(relu(x)) are.
    if any(row["calls"] > 1 and "/" in row["name"] for row in keras["layers"]):
        assert work_by_family(lite) <= work_by_family(keras)
        assert work_by_family(lite).keys() == work_by_family(keras).keys()
    else:
        assert work_by_family(lite) == work_by_family(keras)
