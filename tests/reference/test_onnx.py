"""Shapes, costs and weights of ONNX models, against onnx and onnxruntime in TRACESCOPE_ONNX_PYTHON."""

import collections
import json
import os
import subprocess

import numpy as np
import pytest
from conftest import ROOT, run_program

PYTHON = os.environ.get("TRACESCOPE_ONNX_PYTHON")
pytestmark = pytest.mark.skipif(not PYTHON, reason="TRACESCOPE_ONNX_PYTHON is not set")


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    made = tmp_path_factory.mktemp("onnx")
    subprocess.run([PYTHON, ROOT / "tests/models/make_onnx.py", made], check=True)
    return made


def answers_with(folder, key):
    answers = json.loads((folder / "answers.json").read_text())
    chosen = {name: answer for name, answer in answers.items() if key in answer}
    assert chosen
    return chosen.items()


def report(folder, command, name):
    return json.loads(run_program(folder, command, f"{name}.onnx", "--json").stdout)


def verdict(ours, theirs):
    shape, dtype = ours["shape"], theirs["dtype"].replace("object", "string")
    if ours["dtype"] not in (dtype, "unknown", None):
        return "wrong"
    if shape is None:
        return "unknown"
    if len(shape) != len(theirs["shape"]) or any(a not in (b, None) for a, b in zip(shape, theirs["shape"])):
        return "wrong"
    return "unknown" if None in shape else "right"


def test_no_shape_is_wrong_and_few_are_unknown(folder):
    cases = collections.defaultdict(list)
    for name, answer in answers_with(folder, "outputs"):
        ours = {output["name"]: output for output in report(folder, "info", name)["outputs"]}
        for key, theirs in answer["outputs"].items():
            cases[verdict(ours[key], theirs)].append(name)
    print({kind: len(names) for kind, names in cases.items()}, "unknown:", *sorted(set(cases["unknown"])))
    assert cases["wrong"] == []
    assert [name for name in cases["unknown"] if not name.startswith("test_")] == []
    assert len(cases["unknown"]) < len(cases["right"]) / 12


@pytest.mark.parametrize("figure", ["multiply_adds", "parameters"])
def test_fused_and_quantised_models_have_the_figures_of_their_plain_forms(folder, figure):
    expected = {name: answer[figure] for name, answer in answers_with(folder, figure)}
    assert {name: report(folder, "summary", name)[figure] for name in expected} == expected


def test_real_numbers_are_onnxruntimes(folder):
    for name, answer in answers_with(folder, "real"):
        run_program(folder, "weights", f"{name}.onnx", "w", "--real", "-o", f"{name}.npy")
        np.testing.assert_allclose(np.load(folder / f"{name}.npy"), answer["real"], 1e-5, 1e-5, err_msg=name)
