"""Parsing, sparse, linear algebra and sampling ops fail where TensorFlow's do. test_run.py compares their values."""

import json

import pytest
from conftest import MODELS

CASE = MODELS / "algebra_refusals"


@pytest.mark.parametrize("tensor, words", json.loads((CASE / "refusals.json").read_text()).items())
def test_what_tensorflow_refused_is_refused_with_the_reason(tracescope, tensor, words):
    done = tracescope("run", CASE / "model", "--feed", CASE / "feeds.npz", f"--fetch={tensor}=out.npy", status=1)
    assert words in done.stdout + done.stderr
