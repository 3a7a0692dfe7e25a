"""What the built-in engine does beyond printing TensorFlow's answers: messages, files, and checks of its own."""

import json
import subprocess

import pytest
from conftest import OWN_PYTHON, ROOT

HEADER = "import tensorflow as tf\n"


def run(tracescope, tmp_path, source, *arguments, status=0):
    (tmp_path / "script.py").write_text(HEADER + source)
    return tracescope("trace", "script.py", "-o", "run", *arguments, status=status)


def test_every_gradient_agrees_with_finite_differences(tracescope):
    done = tracescope("trace", ROOT / "tests/programs/support/finite_differences.py", "-o", "run")
    assert done.stdout == "Not differentiated:\n"


def test_the_gradient_of_a_band_of_diagonals_follows_its_alignment(tracescope, tmp_path):
    """Only a loaded model has such ops. Each moves elements, so its gradient moves them back."""
    source = """
from tracescope import _engine
for align in ("LEFT_LEFT", "LEFT_RIGHT", "RIGHT_LEFT", "RIGHT_RIGHT"):
    for op, more in (("MatrixDiagV3", (-1, -1, 0.0)), ("MatrixDiagPartV3", (0.0,))):
        x = tf.Variable(tf.reshape(tf.range(1.0, 13.0), [3, 4]))
        with tf.GradientTape() as tape:
            y = _engine.op(op, (x, [-1, 1], *more), None, {"align": align})
        moved = set(y.numpy().flat)
        print(list(tape.gradient(y, x, y).numpy().flat) == [each * (each in moved) for each in x.numpy().flat])
"""
    assert run(tracescope, tmp_path, source).stdout.split() == ["True"] * 8


MISTAKES = {
    "one branch assigns": ("if x > 0:\n        y = x\n    return y", "ValueError", "'y'", 4),
    "branches differ in dtype": ("y = 1.5\n    if x > 0:\n        y = x\n    return y", "TypeError", "dtype", 5),
    "a shape grows": (
        "for _ in tf.range(3):\n        x = tf.stack([x, x])\n    return x",
        "ValueError",
        "shape_invariants",
        4,
    ),
    "a tensor breaks a Python loop": (
        "for i in range(3):\n        if x > i:\n            break",
        "NotImplementedError",
        "tf.range",
        4,
    ),
    "a value at trace time": ("return x.numpy()", "AttributeError", "tf.print", 4),
    "a variable on every call": ("return tf.Variable(1)", "ValueError", "first call", 4),
}


@pytest.mark.parametrize("mistake", MISTAKES)
def test_a_classic_mistake_points_at_its_line_and_its_cure(tracescope, tmp_path, mistake):
    body, error, advice, line = MISTAKES[mistake]
    stderr = run(tracescope, tmp_path, f"@tf.function\ndef f(x):\n    {body}\nf(tf.constant(1))\n", status=1).stderr
    frames = [frame for frame in stderr.splitlines() if frame.startswith("  File")]
    assert frames[-1].endswith(f'script.py", line {line}, in f')
    assert advice in stderr[stderr.index(f"\n{error}: ") :]


def test_to_code_is_python_without_the_branch(tracescope, tmp_path):
    source = "def f(x):\n    if x > 0:\n        x = -x\n    return x\nprint(tf.autograph.to_code(f))"
    code = run(tracescope, tmp_path, source).stdout
    compile(code, "converted", "exec")
    assert "if_stmt(" in code and "if x > 0:" not in code


def test_v1_scripts_get_placeholders_and_their_graph_is_kept(tracescope, tmp_path):
    source = "x = tf.placeholder(tf.float32, name='x')\nprint(tf.Session().run(x * 2, {x: 4}), tf.executing_eagerly())"
    assert run(tracescope, tmp_path, source, "--v1").stdout == "8.0 False\n"
    assert [op["name"] for op in json.loads(tracescope("ops", "run", "--json").stdout)] == ["x", "mul/y", "mul"]
    assert "--v1" in run(tracescope, tmp_path, source, status=1).stderr


@pytest.mark.parametrize("name", ["weights", "model.weights.h5"])
def test_weights_come_back(tracescope, tmp_path, name):
    source = f"""
class Line(tf.keras.Model):
    def __init__(self, slope):
        super().__init__()
        self.slope = tf.Variable(slope)
    def call(self, x):
        return x * self.slope
first, second = Line(3.0), Line(0.0)
first(tf.ones([1])), second(tf.ones([1]))
first.save_weights({name!r})
second.load_weights({name!r})
print(second.predict(tf.constant([2.0])))
"""
    assert run(tracescope, tmp_path, source).stdout == "[6.]\n"
    assert (tmp_path / name).read_bytes().startswith(b"\x89HDF")


def test_written_graphs_open_again(tracescope, tmp_path):
    source = """
tf.constant(1, name="one") + 2
tf.io.write_graph(tf.get_default_graph(), "out", "graph.pbtxt")
tf.summary.FileWriter("log", tf.get_default_graph()).close()
"""
    run(tracescope, tmp_path, source, "--v1")
    for path in ("out/graph.pbtxt", "log"):
        assert [op["name"] for op in json.loads(tracescope("ops", path, "--json").stdout)] == ["one", "add/y", "add"]


def test_history_says_that_xla_is_not_run(tracescope, tmp_path):
    run(tracescope, tmp_path, "tf.function(lambda: 1, jit_compile=True)()")
    assert "XLA" in tracescope("history", "run").stdout


def test_the_listed_subset_is_current():
    listing = subprocess.check_output([OWN_PYTHON, ROOT / "scripts/list_subset.py"], text=True)
    assert listing == (ROOT / "docs/subset.md").read_text(), "run scripts/list_subset.py > docs/subset.md"
