"""The `diff` command on models of two formats."""

import json
import xml.etree.ElementTree as ElementTree

import h5py
import numpy as np
import onnx_format as onnx
import pytest
from conftest import MODELS, PROGRAM
from window_driver import Window

NUMBERS = np.random.default_rng(1)
KERNEL, HEAD = (NUMBERS.normal(size=shape).astype("f") for shape in [(3, 3, 2, 4), (36, 5)])
GAMMA, BETA, MEAN, VARIANCE = NUMBERS.uniform(0.5, 2, (4, 4)).astype("f")


@pytest.fixture(autouse=True)
def keras_file(tmp_path):
    layers = [
        ("InputLayer", {"name": "image", "batch_input_shape": [None, 5, 5, 2]}, {}),
        ("Conv2D", {"name": "stem", "filters": 4, "kernel_size": [3, 3], "use_bias": False}, {"kernel": KERNEL}),
        (
            "BatchNormalization",
            {"name": "norm", "epsilon": 0.001, "axis": [3]},
            {"gamma": GAMMA, "beta": BETA, "moving_mean": MEAN, "moving_variance": VARIANCE},
        ),
        ("Activation", {"name": "gate", "activation": "relu"}, {}),
        ("Flatten", {"name": "flat"}, {}),
        ("Dropout", {"name": "drop", "rate": 0.5}, {}),
        ("Dense", {"name": "head", "units": 5}, {"kernel": HEAD, "bias": np.zeros(5, "f")}),
    ]
    write_sequential(tmp_path / "model.h5", layers)


def write_sequential(path, layers):
    with h5py.File(path, "w") as file:
        described = [{"class_name": kind, "config": config} for kind, config, _ in layers]
        file.attrs["model_config"] = json.dumps({"class_name": "Sequential", "config": {"layers": described}})
        for _, config, weights in layers:
            group = file.create_group(f"model_weights/{config['name']}")
            group.attrs["weight_names"] = [f"{config['name']}/{name}:0".encode() for name in weights]
            for name, value in weights.items():
                group[f"{config['name']}/{name}:0"] = value


@pytest.fixture
def report(tracescope):
    return lambda *arguments, status=0: json.loads(tracescope(*arguments, "--json", status=status).stdout)


def converted(activation="Relu", stem=1, head=1, reorders_rows=True, location=None):
    """With the channels first, the normalisation folded, and no bias of zeros."""
    scale = GAMMA / np.sqrt(VARIANCE + np.float32(0.001))
    rows = HEAD.reshape(9, 4, 5).transpose(1, 0, 2).reshape(36, 5) if reorders_rows else HEAD
    ops = [onnx.op("Conv", "x,w,b", "c", "first")]
    ops += [onnx.op(activation, "c", "a", "second")] if activation else []
    ops += [onnx.op("Flatten", "a" if activation else "c", "f"), onnx.op("Gemm", "f,v", "y", "last", transB=1)]
    stored = [onnx.tensor("w", (KERNEL * scale * np.float32(stem)).transpose(3, 2, 0, 1))]
    stored += [onnx.tensor("b", BETA - MEAN * scale), onnx.tensor("v", rows.T * np.float32(head), location)]
    return onnx.model(onnx.graph(ops, [onnx.value("x", "batch", 2, 5, 5)], ["y"], stored))


@pytest.mark.parametrize("order", [1, -1])
def test_a_faithful_conversion_is_no_difference(tracescope, tmp_path, order):
    (tmp_path / "model.onnx").write_bytes(converted())
    text = tracescope("diff", *["model.h5", "model.onnx"][::order], "--values").stdout
    assert "No difference in 4 layers" in text and "4 weights equal" in text


def test_changed_weights_are_ranked_by_relative_error(tracescope, report, tmp_path):
    (tmp_path / "model.onnx").write_bytes(converted(stem=1.01, head=1.5))
    values = report("diff", "model.h5", "model.onnx")["values"]
    assert [value["name"] for value in values] == ["head/kernel", "stem/kernel with norm folded in"]
    assert [value["relative_difference"] for value in values] == pytest.approx([0.5, 0.01], rel=1e-3)
    assert "relative error 0.5\n" in tracescope("diff", "model.h5", "model.onnx", "--values", status=1).stdout


def test_rows_that_were_left_in_the_other_layout_are_a_changed_weight(report, tmp_path):
    (tmp_path / "model.onnx").write_bytes(converted(reorders_rows=False))
    assert [value["name"] for value in report("diff", "model.h5", "model.onnx")["values"]] == ["head/kernel"]


def test_a_weight_that_cannot_be_read_is_not_vouched_for(tracescope, tmp_path):
    (tmp_path / "model.onnx").write_bytes(converted(location="gone.bin"))
    assert "Not compared: head/kernel" in tracescope("diff", "model.h5", "model.onnx", "--values", status=2).stdout


def test_layers_that_were_changed_removed_and_added(report, tmp_path):
    (tmp_path / "tanh.onnx").write_bytes(converted("Tanh"))
    (changed,) = report("diff", "model.h5", "tanh.onnx", status=1)["changed"]
    assert (changed["earlier_name"], changed["name"]) == ("gate", "second")
    assert changed["differences"] == [{"kind": "attribute", "name": "activation", "before": "relu", "after": "tanh"}]

    (tmp_path / "plain.onnx").write_bytes(converted(None))
    found = report("diff", "model.h5", "plain.onnx", "-o", "diff.svg", status=1)
    assert (found["removed"], found["added"], found["changed"]) == ([{"name": "gate", "op": "Activation"}], [], [])
    assert {"gate", "first"} <= {element.text for element in ElementTree.parse(tmp_path / "diff.svg").iter()}
    assert report("diff", "plain.onnx", "model.h5", status=1)["added"] == found["removed"]


def test_the_window_lists_the_changed_layers_and_weights(display, tmp_path):
    (tmp_path / "model.onnx").write_bytes(converted("Tanh", head=2))
    with Window(PROGRAM, display, tmp_path, "model.onnx", "--compare", "model.h5") as window:
        window.expect("tab", "Changes")
        assert window.get("weight").startswith("head/kernel")
        window.click("button:Next")
        window.expect("difference", "activation: relu → tanh")
        window.expect("selected", "second")


@pytest.mark.parametrize("order", [1, -1])
def test_a_saved_model_stands_for_its_signature_on_either_side(tracescope, order):
    text = tracescope("diff", *[MODELS / "saved_for_other_checkpoints/model", "model.h5"][::order], status=1).stdout
    assert "model serving_default" in text and "saver_filename" not in text


@pytest.mark.parametrize("order", [1, -1])
def test_a_subclassed_model_has_no_layers_to_compare(tracescope, tmp_path, order):
    with h5py.File(tmp_path / "model.h5", "a") as file:
        file.attrs["model_config"] = json.dumps({"class_name": "Network", "config": {}})
    (tmp_path / "model.onnx").write_bytes(converted())
    result = tracescope("diff", *["model.h5", "model.onnx"][::order], status=2)
    assert "model.h5: its layers cannot be compared" in result.stderr and not result.stdout


def test_a_factor_that_a_custom_layer_may_have_lost_to_a_kernel_is_not_blamed_on_it(report, tmp_path):
    layers = [
        ("InputLayer", {"name": "x", "batch_input_shape": [None, 36]}, {}),
        ("Dense", {"name": "spread", "units": 5, "use_bias": False}, {"kernel": HEAD}),
        ("Sampling", {"name": "sample"}, {}),
    ]
    write_sequential(tmp_path / "model.h5", layers)

    def compared_with(kernel):
        ops = [onnx.op("MatMul", "x,w", "s", "spread"), onnx.op("Exp", "s", "y", "sample")]
        graph = onnx.graph(ops, [onnx.value("x", "batch", 36)], ["y"], [onnx.tensor("w", kernel)])
        (tmp_path / "model.onnx").write_bytes(onnx.model(graph))
        return report("diff", "model.h5", "model.onnx")

    halved = compared_with(HEAD / 2)
    assert halved["values"] == [] and halved["not_compared"][0]["names"] == ["spread/kernel"]
    assert [value["name"] for value in compared_with(HEAD + np.eye(36, 5, dtype="f"))["values"]] == ["spread/kernel"]


@pytest.mark.parametrize("masks", [True, False])
def test_the_ops_that_compute_a_keras_mask_are_no_layers(report, tmp_path, masks):
    layers = [
        ("InputLayer", {"name": "x", "batch_input_shape": [None, 3], "dtype": "int32"}, {}),
        ("Embedding", {"name": "words", "input_dim": 36, "output_dim": 5, "mask_zero": masks}, {"embeddings": HEAD}),
    ]
    write_sequential(tmp_path / "model.h5", layers)
    ops = [onnx.op("Gather", "w,x", "y", "words"), onnx.op("Equal", "x,zero", "m", "mask")]
    stored = [onnx.tensor("w", HEAD), onnx.tensor("zero", np.int32(0))]
    graph = onnx.graph(ops, [onnx.value("x", "batch", 3, dtype="int32")], ["y", "m"], stored)
    (tmp_path / "model.onnx").write_bytes(onnx.model(graph))
    added = report("diff", "model.h5", "model.onnx", status=0 if masks else 1)["added"]
    assert [layer["name"] for layer in added] == ([] if masks else ["mask"])


def test_an_onnx_attribute_at_its_default_is_no_difference(tracescope, tmp_path):
    def write(name, window, flattening):
        ops = [onnx.op("Conv", "x,w", "c", "conv", **window), onnx.op("Flatten", "c", "y", "flat", **flattening)]
        graph = onnx.graph(ops, [onnx.value("x", 1, 2, 5, 5)], ["y"], [onnx.tensor("w", KERNEL.T)])
        (tmp_path / name).write_bytes(onnx.model(graph))

    write("bare.onnx", {}, {})
    write("stated.onnx", {"group": 1, "strides": [1, 1], "pads": [0, 0, 0, 0]}, {"axis": 1})
    write("other.onnx", {"strides": [1, 2]}, {"axis": 2})
    assert "No difference" in tracescope("diff", "bare.onnx", "stated.onnx").stdout
    text = tracescope("diff", "bare.onnx", "other.onnx", status=1).stdout
    assert "axis: 1 → 2" in text and "strides: [1, 1] → [1, 2]" in text
