"""Keras, TensorFlow Lite and ONNX files. tests/models/make_foreign.py made those in tests/data/foreign."""

import json
import pathlib
import random
import zipfile

import h5py
import numpy as np
import onnx_format as onnx
import pytest
from conftest import PROGRAM
from window_driver import Window
from wire_format import field

FOREIGN = pathlib.Path(__file__).resolve().parents[1] / "data/foreign"
KERAS = json.loads((FOREIGN / "mixed.json").read_text())


@pytest.fixture
def report(tracescope):
    return lambda *arguments, **options: json.loads(tracescope(*arguments, "--json", **options).stdout)


def by_name(rows):
    return {row["name"]: row for row in rows}


def keras2_file(path, **dataset_options):
    """Without recorded shapes, and with a nested model whose calls count from 1."""

    def layer(kind, name, *sources, **config):
        inbound = [[[source, call, 0, {}] for source, call in sources]] if sources else []
        return {"class_name": kind, "name": name, "config": {"name": name, **config}, "inbound_nodes": inbound}

    inner = [layer("InputLayer", "in", batch_input_shape=[None, 6]), layer("Dense", "fc", ("in", 0), units=2)]
    outer = [
        layer("InputLayer", "x", batch_input_shape=[None, 2, 3]),
        layer("Flatten", "flat/1", ("x", 0), limit=float("inf")),
        layer("Model", "base", ("flat/1", 0), layers=inner, input_layers=[["in", 0, 0]], output_layers=[["fc", 0, 0]]),
    ]
    config = {"layers": outer, "input_layers": [["x", 0, 0]], "output_layers": [["base", 1, 0]]}
    with h5py.File(path, "w") as file:
        file.attrs["model_config"] = np.bytes_(json.dumps({"class_name": "Model", "config": config}))
        file.create_dataset("model_weights/base/fc/kernel:0", data=np.full([6, 2], 3, "f"), **dataset_options)
        file["model_weights/base/fc/bias:0"] = np.zeros(2, "f")
        file["optimizer_weights/iterations"] = 7


@pytest.mark.parametrize("form", ["zip", "folder", "zipped anew"])
def test_a_keras_model_has_kerass_own_figures(report, tmp_path, form):
    with zipfile.ZipFile(FOREIGN / "mixed.keras") as saved, zipfile.ZipFile(tmp_path / "zipped anew", "w", 8) as anew:
        saved.extractall(tmp_path / "folder")
        for name in saved.namelist():
            anew.writestr(name, saved.read(name))
    path = FOREIGN / "mixed.keras" if form == "zip" else form
    summary = report("summary", path)
    rows = by_name(summary["layers"])
    assert summary["parameters"] == KERAS["parameters"] and summary["multiply_adds"] is None
    assert {name: rows[name]["parameters"] for name in KERAS["layers"]} == KERAS["layers"]
    assert {name: rows[name]["shape"] for name in KERAS["shapes"]} == KERAS["shapes"]
    assert (rows["scale"]["type"], rows["flip"]["type"]) == ("Scale", "Lambda")
    weights = by_name(report("weights", path)["weights"])
    for name in ("grow/kernel", "embed/embeddings", "head/kernel"):
        assert weights[name]["mean"] == pytest.approx(KERAS["kernel_means"][name.split("/")[0]], abs=1e-6)


def test_a_description_alone_implies_the_weights_of_known_layers(report, tmp_path):
    (tmp_path / "model.json").write_bytes(
        b"\xef\xbb\xbf" + zipfile.ZipFile(FOREIGN / "mixed.keras").read("config.json")
    )
    summary = report("summary", "model.json")
    rows = by_name(summary["layers"])
    assert summary["parameters"] is None and rows["scale"]["parameters"] is None
    assert all(rows[name]["parameters"] == KERAS["layers"][name] for name in ("grow", "read", "tower", "head"))


@pytest.mark.parametrize("options", [{}, {"compression": "gzip"}, {"dtype": ">f4"}], ids=str)
def test_a_keras_2_file(report, tmp_path, options):
    keras2_file(tmp_path / "größe.hdf5", **options)
    summary = report("summary", "größe.hdf5")
    assert [(row["name"], row["shape"]) for row in summary["layers"]] == [("flat/1", [None, 6]), ("base", [None, 2])]
    assert (summary["parameters"], summary["multiply_adds"]) == (14, 12)
    weights = report("weights", "größe.hdf5")["weights"]
    assert [(weight["name"], weight["mean"]) for weight in weights] == [("base/fc/kernel", 3), ("base/fc/bias", 0)]


def test_no_link_leads_out_of_an_hdf5_file(tracescope, report, tmp_path):
    keras2_file(tmp_path / "other.h5")
    keras2_file(tmp_path / "model.h5")
    with h5py.File(tmp_path / "model.h5", "a") as file:
        file["model_weights/base/fc/more"] = h5py.ExternalLink("other.h5", "model_weights/base/fc/kernel:0")
    assert report("summary", "model.h5")["parameters"] == 14
    with h5py.File(tmp_path / "model.h5", "a") as file:
        file.create_dataset("model_weights/base/fc/raw", [4], "f", external=[(str(tmp_path / "other.h5"), 0, 16)])
    assert "lies in another file" in tracescope("weights", "model.h5", status=2).stderr


def test_a_quantised_weight_is_given_both_ways_and_compared(tracescope, report):
    (stored,), (real,) = (report("weights", FOREIGN / "int8.tflite", *flag)["weights"] for flag in ([], ["--real"]))
    assert (stored["dtype"], stored["max"], real["dtype"]) == ("int8", 127, "float32")
    assert (real["min"], real["max"]) == pytest.approx((-1, 1.75), abs=0.01)
    assert report("summary", FOREIGN / "int8.tflite")["multiply_adds"] == 12
    text = tracescope("diff", FOREIGN / "float.tflite", FOREIGN / "int8.tflite", "--values").stdout
    assert "quantisation explains the difference in 1 weight: the relative error is at most 0.00" in text
    tracescope("diff", FOREIGN / "int8.tflite", FOREIGN / "int8.tflite", "--values")


def test_the_window_shows_a_quantised_weight_both_ways(display, tmp_path):
    with Window(PROGRAM, display, tmp_path, FOREIGN / "int8.tflite") as window:
        window.click("tab:Node")
        window.click("link:tfl.pseudo_qconst")
        window.expect("value-dtype", "int8")
        window.click("as-real")
        window.expect("value-dtype", "float32")


def test_a_closed_onnx_layer_tells_its_metadata_and_the_output_that_it_makes(display, tmp_path):
    ops = [
        onnx.op("Gemm", "x,first.weight", "h", "/first/Gemm"),
        onnx.op("Gemm", "h,fc.weight,fc.bias", "g", "/fc/Gemm") + field(9, field(1, "author"), field(2, "Ada")),
        onnx.op("Relu", "g", "scores", "/fc/Relu"),
    ]
    shapes = {"first.weight": [3, 3], "fc.weight": [3, 2], "fc.bias": [2]}
    stored = [onnx.tensor(name, np.ones(shape, "f")) for name, shape in shapes.items()]
    (tmp_path / "m.onnx").write_bytes(onnx.model(onnx.graph(ops, [onnx.value("x", 1, 3)], ["scores"], stored)))
    with Window(PROGRAM, display, tmp_path, "m.onnx") as window:
        window.click("tab:Node")
        window.click("box:fc")
        window.expect("role:fc.bias", "bias")
        window.expect("user:scores", "output")
        assert "Ada" in window.get("metadata:author")


@pytest.mark.parametrize("signature, inside", [("grow", "EXP"), ("pick", "SIN")])
def test_each_signature_opens_with_its_control_flow(tracescope, report, tmp_path, signature, inside):
    assert report("info", FOREIGN / "steered.tflite")["signatures"] == ["grow", "pick"]
    tracescope("export", FOREIGN / "steered.tflite", "--graph", signature, "--depth", "all", "-o", "out.svg")
    assert f">{inside}<" in (tmp_path / "out.svg").read_text()


def test_onnx_shapes_follow_a_symbolic_batch(report, tmp_path):
    (tmp_path / "model").write_bytes(onnx.classifier())
    shapes = {op["op"]: op["outputs"][0]["shape"] for op in report("ops", "model")}
    assert [shapes[op] for op in ("Conv", "MaxPool", "Reshape")] == [[None, 4, 8, 8], [None, 4, 4, 4], [None, 64]]
    summary = report("summary", "model")
    assert (summary["parameters"], summary["multiply_adds"]) == (108 + 320, 8 * 8 * 108 + 320)
    assert "Weight" not in report("info", "model")["ops"]


def test_onnx_bodies_open_in_place(tracescope, tmp_path):
    (tmp_path / "model.onnx").write_bytes(onnx.steered())
    assert tracescope("export", "model.onnx", "--depth", "all", "-o", "out.svg").stderr == ""
    assert all(f">{op}<" in (tmp_path / "out.svg").read_text() for op in ("Sin", "Cos", "Tanh"))


def test_an_onnx_function_that_calls_itself_is_refused(tracescope, tmp_path):
    call = onnx.op("Again", "x", "y")
    (tmp_path / "model").write_bytes(
        onnx.model(onnx.graph([call], [onnx.value("x")], ["y"]), onnx.function("Again", [call], "x", "y"))
    )
    assert "nest more than 32" in tracescope("info", "model", status=2).stderr


@pytest.mark.parametrize("location, is_read", [("data", True), ("../data", False), ("link", False)])
def test_external_data_comes_only_from_the_models_folder(tracescope, tmp_path, location, is_read):
    (tmp_path / "own").mkdir()
    for path in ("data", "own/data"):
        np.full(320, 7, "f").tofile(tmp_path / path)
    (tmp_path / "own/link").symlink_to("../data")
    (tmp_path / "own/model.onnx").write_bytes(onnx.classifier(location))
    done = tracescope("weights", "own/model.onnx", "fc.weight", status=0 if is_read else 2)
    assert " 7 " in done.stdout if is_read else "outside the model's folder" in done.stderr


@pytest.mark.parametrize("name", ["mixed.keras", "int8.tflite"])
def test_only_tensorflow_graphs_run_or_become_graph_defs(tracescope, name):
    assert "only TensorFlow graphs can be run" in tracescope("run", FOREIGN / name, status=2).stderr
    assert "only a TensorFlow graph" in tracescope("export", FOREIGN / name, "-o", "out.pb", status=2).stderr


@pytest.mark.parametrize("name", ["mixed.keras", "steered.tflite", "model.h5", "model.onnx"])
def test_a_file_that_is_cut_short_is_named(tracescope, tmp_path, name):
    keras2_file(tmp_path / "model.h5")
    (tmp_path / "model.onnx").write_bytes(onnx.classifier())
    whole = (tmp_path / name if name.startswith("model") else FOREIGN / name).read_bytes()
    for size in random.Random(0).sample(range(16, len(whole) // 2), 4):
        (tmp_path / name).write_bytes(whole[:size])
        assert tracescope("summary", name, status=2).stderr.startswith(f"tracescope: {name}: ")
