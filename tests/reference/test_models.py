"""Saved models, made and run by real TensorFlow now."""

import os
import subprocess

import numpy as np
import pytest
from conftest import ROOT, assert_runs_as_expected
from real_tensorflow import tensorflow

PUBLIC = ROOT.parent / "shared/conformance/files/public"
FROZEN = """
import sys, numpy as np, tensorflow as tf
tf.compat.v1.disable_eager_execution()
tf.graph_util.import_graph_def(tf.compat.v1.GraphDef.FromString(open(sys.argv[1], "rb").read()), name="")
with tf.compat.v1.Session() as session:
    np.savez("expected.npz", **session.run({sys.argv[2]: sys.argv[2]}, dict(np.load("feeds.npz"))))
"""


def test_freshly_made_models_agree(tracescope, tmp_path):
    # Some gradients exist only with oneDNN, which TensorFlow turns on by itself only for some processors.
    command = [os.environ["TRACESCOPE_REFERENCE_PYTHON"], ROOT / "tests/models/make.py", tmp_path / "cases"]
    subprocess.run(command, env={**os.environ, "TF_ENABLE_ONEDNN_OPTS": "1"}, check=True)
    for case in (tmp_path / "cases").iterdir():
        assert_runs_as_expected(tracescope, tmp_path, case)


@pytest.mark.parametrize("name", ["ResNet50", "MobileNetV2", "EfficientNetB0"])
def test_keras_applications_agree(tracescope, tmp_path, name):
    tensorflow(ROOT / "tests/models/applications.py", tmp_path, name)
    assert_runs_as_expected(tracescope, tmp_path, tmp_path / name, tolerance=5e-4)
    (theirs,) = np.load(tmp_path / name / "expected.npz").values()
    assert theirs.std() > 0.01 and np.abs(np.load(tmp_path / "0.npy") - theirs).max() < 1e-4


@pytest.mark.skipif(not PUBLIC.exists(), reason="the public sample files are not beside the checkout")
@pytest.mark.parametrize(
    "path, fetch, feeds",
    [
        ("ml-kws/DS_CNN_S.pb", "labels_softmax:0", {"Mfcc:0": (1, 49, 10)}),
        ("tensorflow-onnx/lstm_frozen.pb", "output:0", {"X:0": (2, 784), "keep_prob:0": ()}),
    ],
)
def test_public_frozen_graphs_agree(tracescope, tmp_path, path, fetch, feeds):
    (tmp_path / "model").symlink_to(PUBLIC / path)
    random = np.random.default_rng(0)
    np.savez(
        tmp_path / "feeds.npz",
        **{name: np.float32(random.normal(size=dims) if dims else 1) for name, dims in feeds.items()},
    )
    tensorflow("-c", FROZEN, "model", fetch, cwd=tmp_path)
    assert_runs_as_expected(tracescope, tmp_path, tmp_path)
