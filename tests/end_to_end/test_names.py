"""Whatever `summary`, `history` or the picture calls a thing, the flags that take a name accept."""

import json
import re
import subprocess

import numpy as np
import onnx_format as onnx
import pytest
from conftest import EXAMPLE, MODELS, PROGRAM, ROOT, run_program
from window_driver import Window
from wire_format import FLOAT, node

FOREIGN = ROOT / "tests/data/foreign"
TRAINING = MODELS / "saved_training_step"
TOWERS = """
import numpy as np
import tensorflow as tf
keras = tf.keras
def tower(name):
    return keras.Sequential([keras.Input((4,)), keras.layers.Dense(4, "tanh", name="mix")], name=name)
rows = keras.Input((4,), name="rows")
left, twice = tower("left"), keras.layers.Dense(4, name="twice")
code = keras.layers.Dense(3, "relu", name="code")(twice(twice(tower("right")(left(rows)))))
model = keras.Model(rows, keras.layers.Dense(2, name="head")(code))
x = np.float32([[1, -2, 3, 4]])
np.savez("wanted.npz", code=keras.Model(rows, code)(x), left=left(x), kernel=model.get_layer("code").kernel.numpy())
@tf.function
def predict(rows):
    return model(rows)
predict(tf.constant(x))
"""


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    folder = tmp_path_factory.mktemp("names")
    (folder / "towers.py").write_text(TOWERS)
    (folder / "classifier.onnx").write_bytes(onnx.classifier())
    run_program(folder, "trace", "towers.py", "-o", "towers")
    run_program(folder, "trace", EXAMPLE, "-o", "example")
    return folder


def report(folder, *arguments):
    return json.loads(run_program(folder, *arguments, "--json").stdout)


def outcome(folder, *arguments):
    return subprocess.run([PROGRAM, *map(str, arguments)], cwd=folder, capture_output=True, text=True)


def assert_accepted(folder, name, *command):
    """A name that fits several things is refused with choices, which must then be accepted."""
    done = outcome(folder, *command, name)
    if choice := re.search(r"is ambiguous; name one of '([^']*)'", done.stderr):
        done = outcome(folder, *command, choice[1])
    assert done.returncode == 0, (name, command, done.stderr)


def drawn_names(folder, model):
    run_program(folder, "export", model, "-o", "first.dot")
    return set(re.findall(r'^ *".*" \[label="(.*?)\\n', (folder / "first.dot").read_text(), re.MULTILINE))


@pytest.mark.parametrize(
    "model, inputs",
    [
        ("towers", []),
        ("example", []),
        (TRAINING / "model", ["--feed", TRAINING / "feeds.npz"]),
        ("classifier.onnx", None),
        (FOREIGN / "mixed.keras", None),
        (FOREIGN / "int8.tflite", None),
    ],
    ids=["towers", "example", "saved", "onnx", "keras", "tflite"],
)
def test_every_listed_or_drawn_name_is_accepted(made, model, inputs):
    listed = {row["name"] for row in report(made, "summary", model, "--depth", "all")["layers"]}
    drawn = drawn_names(made, model)
    assert listed and drawn
    for name in sorted(listed | drawn):
        for flag in ("--expand", "--focus", "--scope"):
            assert_accepted(made, name, "export", model, "-o", "out.dot", flag)
        for flag in ("--fetch", "--break") if inputs is not None else ():
            assert_accepted(made, name, "run", model, *inputs, flag)


@pytest.mark.parametrize("model", ["towers", "example"])
def test_every_name_in_the_history_is_a_graph(made, model):
    functions = report(made, "history", model)["functions"]
    assert functions
    for function in functions:
        for name in {function["name"], function["title"], *(trace["graph"] for trace in function["traces"])}:
            run_program(made, "info", model, "--graph", name)


def test_a_fetched_layer_or_weight_gives_its_own_value(made):
    fetches = ["--fetch=code=code.npy", "--fetch=left/mix=left.npy", "--fetch=code/kernel=kernel.npy"]
    run_program(made, "run", "towers", *fetches)
    for name, wanted in np.load(made / "wanted.npz").items():
        np.testing.assert_allclose(np.load(made / f"{name}.npy"), wanted, rtol=1e-5)


def test_a_layer_is_fed_and_stopped_at_by_its_name(made):
    assert report(made, "run", "towers", "--feed", "code=[[0, 0, 0]]")["outputs"][0]["values"] == [0, 0]
    assert "/code" in "/" + report(made, "run", "towers", "--break", "code")["stopped_at"]


def test_a_miss_gives_the_nearest_names_and_a_doubt_the_choices(made):
    assert "did you mean 'code'" in run_program(made, "run", "towers", "--fetch", "cade", status=2).stderr
    refusal = run_program(made, "run", "towers", "--fetch", "mix", status=2).stderr
    assert "ambiguous; name one of 'left/mix' and 'right/mix'" in refusal
    assert "ambiguous" in run_program(made, "run", "towers", "--fetch", "twice", status=2).stderr


def test_a_shape_needs_a_name_only_among_several_inputs(made):
    assert report(made, "ops", "towers", "--shape", "7x4") == report(made, "ops", "towers", "--shape", "rows=7x4")
    assert report(made, "summary", "towers", "--shape", "7x4")["layers"][-1]["shape"] == [7, 2]
    (made / "two.pb").write_bytes(node("a", "Placeholder", dtype=FLOAT) + node("b", "Placeholder", dtype=FLOAT))
    assert "the inputs 'a' and 'b'" in run_program(made, "ops", "two.pb", "--shape", "3", status=2).stderr


def test_an_onnx_tensor_is_focused_on_and_searched_for_by_its_name(made, display):
    run_program(made, "export", "classifier.onnx", "-o", "out.dot", "--scope", "flat")
    assert "Reshape" in (made / "out.dot").read_text() and "Gemm" not in (made / "out.dot").read_text()
    with Window(PROGRAM, display, made, "classifier.onnx") as window:
        window.press("ctrl+f")
        window.type("flat")
        window.press("Return")
        assert "Reshape" in window.get("selected") and "64" in window.get("output:flat")
