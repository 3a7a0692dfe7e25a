"""What `info` and the Node tab say of a file, and what they warn of."""

import json

import onnx_format as onnx
import pytest
from conftest import MODELS, PROGRAM
from window_driver import Window
from wire_format import FLOAT, field, node, shape

INPUT = node("x", "Placeholder", dtype=FLOAT)
SAVED = MODELS / "saved_training_step/model"


@pytest.fixture
def info(tracescope, tmp_path):
    def both_forms(model, name="model.pb"):
        if isinstance(model, bytes):
            (tmp_path / name).write_bytes(model)
            model = name
        return tracescope("info", model).stdout, json.loads(tracescope("info", model, "--json").stdout)

    return both_forms


def warned(report):
    return {warning["kind"]: warning["names"] for warning in report["warnings"]}


def test_a_saved_model_tells_who_made_it(info):
    text, report = info(SAVED)
    properties = report["properties"]
    assert (properties["format version"], properties["tags"]) == ("1", "serve")
    assert properties["producer"].startswith("TensorFlow 2.") and f"producer: {properties['producer']}" in text
    assert report["warnings"] == [] and "Warnings" not in text


def test_captured_state_of_an_optimiser_is_named_after_its_weight(info):
    def captured(scope, *sizes):
        read, shapes = f"{scope}/ReadVariableOp", field(1, field(7, shape(*sizes)))
        handle = node(f"{read}/resource", "Placeholder", dtype=field(6, 20))
        return handle + node(read, "ReadVariableOp", f"{read}/resource", dtype=FLOAT, _output_shapes=shapes)

    gradient = "gradient_tape/head/MatMul"
    step = INPUT + captured("head", 2, 2) + node("head/MatMul", "MatMul", "x", "head/ReadVariableOp")
    step += node("head/Relu", "Relu", "head/MatMul") + node("Square", "Square", "head/Relu")
    step += node("gradient_tape/head/ReluGrad", "ReluGrad", "head/Relu", "head/Relu")
    step += node(gradient, "MatMul", "x", "gradient_tape/head/ReluGrad")
    for scope in ("adam/Sub_2", "adam/Sub_3"):
        step += captured(scope, 2, 2) + node(scope, "Sub", gradient, f"{scope}/ReadVariableOp")
        step += node(f"{scope}_update", "AssignAddVariableOp", f"{scope}/ReadVariableOp/resource", scope)
        step += node(f"{scope}_new", "ReadVariableOp", f"{scope}/ReadVariableOp/resource", f"^{scope}_update")
    step += captured("adam/Cast") + node("adam/Mul", "Mul", "adam/Sub_2_new", "adam/Cast/ReadVariableOp")
    step += node("adam/Sqrt", "Sqrt", "adam/Sub_3_new") + node("adam/div", "RealDiv", "adam/Mul", "adam/Sqrt")
    step += node("adam/update", "AssignSubVariableOp", "head/ReadVariableOp/resource", "adam/div")
    names = [variable["name"] for variable in info(step)[1]["variables"]]
    assert sorted(names) == ["adam/Cast", "head", "head momentum", "head velocity"]


def test_a_graph_def_tells_its_version_only_if_it_has_one(info):
    assert info(INPUT + field(4, field(1, 27)))[1]["properties"] == {"GraphDef version": "27"}
    assert info(INPUT)[1]["properties"] == {}


def test_ops_that_tensorflow_lacks_and_python_callbacks_are_warned_of(info):
    text, report = info(INPUT + node("a", "Relu", "x") + node("b", "MyKernel", "a") + node("c", "PyFunc", "b"))
    assert warned(report) == {"python-callbacks": ["PyFunc"], "undeclared-ops": ["MyKernel"]}
    assert all(warning["severity"] == "warning" and warning["text"] in text for warning in report["warnings"])


def test_a_custom_onnx_op_is_warned_of(info):
    ops = [onnx.op("Relu", "x", "a"), onnx.op("Mystery", "a", "y") + field(7, "com.example")]
    _, report = info(onnx.model(onnx.graph(ops, [onnx.value("x", 2)], ["y"])), "model.onnx")
    assert ["Mystery" in name for name in warned(report)["custom-ops"]] == [True]


def test_metadata_is_printable_and_cut(info):
    entries = field(14, field(1, "note"), field(2, "\x1b[2J" + "long " * 100_000))
    text, report = info(onnx.classifier() + entries, "model.onnx")
    assert "note: \\x1b[2J" in text and len(text) < 2000
    assert report["metadata"]["note"].startswith("\x1b[2J") and len(report["metadata"]["note"]) <= 4000


def test_the_node_tab_has_the_same_report(info, display, tmp_path):
    with Window(PROGRAM, display, tmp_path, SAVED) as window:
        window.expect("file:producer", info(SAVED)[1]["properties"]["producer"])
