"""TensorFlow Lite models, beside the real interpreter and Keras. TRACESCOPE_LITE_MODELS says how many are generated."""

import json
import math
import os

import pytest
from conftest import ROOT, run_program
from real_tensorflow import tensorflow

RECURRENT_LAYERS = {"LSTM", "GRU", "SimpleRNN", "Bidirectional"}


def check(path):
    def report(*arguments):
        return json.loads(run_program(path.parent, *arguments, path, "--json").stdout)

    facts = json.loads(path.with_suffix(".json").read_text())
    names = [tensor["name"] for tensor in report("info")["inputs"]]
    for run in facts["runs"]:
        given = [f"--shape={name}={'x'.join(map(str, shape))}" for name, shape in zip(names, run["inputs"])]
        ops = [op for op in report("ops", *given) if op["op"] not in ("Input", "Weight", "State", "Const")]
        assert len(ops) == len(run["ops"])
        for op, (kind, shapes) in zip(ops, run["ops"]):
            # The interpreter drops the results of a loop that nothing reads.
            ours = [None if shape is None else tensor["shape"] for tensor, shape in zip(op["outputs"], shapes)]
            assert (op["op"], ours) == (kind, shapes), (path.name, op["name"])
        in_loops = facts.get("loop_products_per_step", 0) * math.prod(run["inputs"][0][:2])
        assert report("summary", *given)["multiply_adds"] == run["multiply_adds"] + in_loops, path.name
    if "keras" in facts:
        total = report("summary")["multiply_adds"]
        assert total == facts["runs"][0]["multiply_adds"], path.name
        # The converter pads a dilated convolution, drops the products with a first state of zeros, and merges the calls
        # of a shared layer whose inputs are equal.
        if any(kind == "SPACE_TO_BATCH_ND" for kind, _ in facts["runs"][0]["ops"]):
            return
        if any(row["class"] in RECURRENT_LAYERS or row["calls"] > 1 for row in facts["keras"]["layers"].values()):
            assert total <= facts["keras"]["multiply_adds"], path.name
        else:
            assert total == facts["keras"]["multiply_adds"], path.name


@pytest.mark.parametrize("seed", range(int(os.environ.get("TRACESCOPE_LITE_MODELS", 2))))
def test_generated_models_have_the_shapes_and_costs_of_their_runs(tmp_path, seed):
    tensorflow(ROOT / "tests/models/random_keras.py", tmp_path, seed, seed + 1, "--convertible")
    tensorflow(ROOT / "tests/models/lite_facts.py", tmp_path, tmp_path / str(seed))
    for kind in ("float", "int8"):
        check(tmp_path / f"{seed}_{kind}.tflite")


def test_shapes_flow_through_shape_arithmetic_and_loops(tmp_path):
    tensorflow(ROOT / "tests/models/lite_facts.py", tmp_path)
    paths = sorted(tmp_path.glob("*.tflite"))
    assert len(paths) == 8
    for path in paths:
        check(path)
