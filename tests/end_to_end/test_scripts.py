"""`tracescope trace`: ordinary Python files on the built-in engine."""

import functools
import json
import signal
import subprocess

import pytest
from conftest import BUILD, MODELS, PROGRAMS, assert_same_output, run_program
from ops_run import ops_of_calls, ops_of_case

TRACED = "import tensorflow as tf\n\n@tf.function\ndef f(x):\n    return x + 1\n\nprint(int(f(1)))\n"


def trace(tracescope, tmp_path, source, *arguments, status=0):
    (tmp_path / "script.py").write_text(source)
    return tracescope("trace", "script.py", "-o", "run", *arguments, status=status)


def causes(tracescope):
    functions = json.loads(tracescope("history", "run", "--json").stdout)["functions"]
    return {
        function["name"]: [
            [cause["kind"] + ":" + cause.get("path", "") for cause in trace["causes"]] for trace in function["traces"]
        ]
        for function in functions
    }


@pytest.fixture(scope="module")
def run_once(tmp_path_factory):
    """Gives what a program printed, and its trace file."""

    @functools.cache
    def run(program):
        folder = tmp_path_factory.mktemp(program.stem)
        return run_program(folder, "trace", program, "-o", "run").stdout, folder / "run"

    return run


@pytest.mark.parametrize("program", PROGRAMS, ids=lambda path: path.stem)
def test_prints_what_tensorflow_printed(run_once, program):
    assert_same_output(run_once(program)[0], program.with_suffix(".out").read_text())


def test_every_registered_op_is_in_a_graph_that_is_run_and_compared(tracescope, tmp_path, run_once):
    listing = "from tracescope import _engine\nprint(*_engine.registered_ops())"
    registered = set(trace(tracescope, tmp_path, listing).stdout.split())
    called = [ops_of_calls(run_once(program)[1]) for program in PROGRAMS]
    assert sorted(registered.difference(*called, *map(ops_of_case, MODELS.iterdir()))) == []


def test_arguments_and_exit_status_pass_through(tracescope, tmp_path):
    source = "import sys\nprint(__name__, sys.argv)\nsys.exit(7)"
    done = trace(tracescope, tmp_path, source, "--", "-o", "history", "a b", status=7)
    assert done.stdout == "__main__ ['script.py', '-o', 'history', 'a b']\n"


def test_an_error_shows_the_scripts_own_lines_and_keeps_earlier_traces(tracescope, tmp_path):
    done = trace(tracescope, tmp_path, TRACED + "f('text')\n", status=1)
    frames = [line.split(", ")[1] for line in done.stderr.splitlines() if line.startswith("  File")]
    assert frames == ["line 8", "line 5"]
    assert causes(tracescope) == {"f": [["first:"]]}
    assert "The script failed: TypeError" in tracescope("history", "run").stdout


def test_a_killed_script_leaves_a_readable_trace(tracescope, tmp_path):
    trace(tracescope, tmp_path, TRACED + "import os\nos.kill(os.getpid(), 9)\n", status=-signal.SIGKILL)
    assert causes(tracescope) == {"f": [["first:"]]}


def test_a_name_outside_the_subset_fails_by_name(tracescope, tmp_path):
    assert (
        "does not support tf.signal"
        in trace(tracescope, tmp_path, "import tensorflow as tf\ntf.signal", status=1).stderr
    )


@pytest.mark.parametrize(
    "line, named",
    [
        ("tf.Variable([1]).batch_scatter_update(2)", "batch_scatter_update"),
        ("tf.keras.layers.Dense(1).compute_output_shape([1, 1])", "compute_output_shape"),
        ("tf.gather_nd([[1]], [[0]], batch_dims=1)", "batch_dims"),
        ("tf.gather_nd([[1]], [[0]], 1)", "positional"),
        ("from tensorflow.keras import applications", "tf.keras.applications"),
        ("from tensorflow import signal", "tf.signal"),
        ("tf.data.Dataset.list_files('*')", "list_files"),
        ("tf.train.Checkpoint(place=iter(tf.data.Dataset.range(1))).write('a')", "iterator"),
        ("x = tf.Variable([[2.0]])\nwith tf.GradientTape() as t: y = tf.linalg.svd(x)\nt.gradient(y, x)", "Svd"),
        ("tf.train.Checkpoint(place=tf.data.Dataset.range(1).as_numpy_iterator()).write('a')", "iterator"),
        ("tf.nn.embedding_lookup([tf.eye(2), tf.eye(2)], [1])", "shards"),
        ("tf.nest.flatten(tf.ragged.constant([[1], []]), expand_composites=True)", "expand_composites"),
        ("tf.keras.activations.relu(1.0, max_value=6)", "max_value"),
        ("tf.function(lambda x: sorted(x))(tf.ones([2]))", "sorted"),
    ],
)
def test_a_method_or_argument_outside_the_subset_points_to_tensorflow(tracescope, tmp_path, line, named):
    message = trace(tracescope, tmp_path, "import tensorflow as tf\n" + line, status=1).stderr.split("Error: ")[-1]
    assert named in message and "--tensorflow" in message


@pytest.mark.parametrize("line", ["[].nothing", "(lambda: 0)(x=1)", "len(1)"])
def test_the_scripts_own_slip_does_not(tracescope, tmp_path, line):
    assert "--tensorflow" not in trace(tracescope, tmp_path, "import tensorflow as tf\n" + line, status=1).stderr


def test_submodules_can_be_imported(tracescope, tmp_path):
    source = """
import tensorflow.compat.v1 as v1
from tensorflow import nn
import tensorflow as tf
print(nn is tf.nn, v1.add is tf.add)
"""
    assert trace(tracescope, tmp_path, source).stdout == "True True\n"


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-be"])
def test_a_script_may_be_saved_in_any_common_way(tracescope, tmp_path, encoding):
    (tmp_path / "größe.py").write_bytes((TRACED + "print('é')\n").replace("\n", "\r\n").encode(encoding))
    assert tracescope("trace", "größe.py").stdout == "2\né\n"
    assert (tmp_path / "größe.tftrace").exists()


def test_causes_name_the_place_and_the_instance(tracescope, tmp_path):
    source = """
import tensorflow as tf
class Model:
    @tf.function
    def run(self, batch):
        return 0
first, second = Model(), Model()
first.run({"ids": [tf.ones([1])]})
first.run({"ids": [tf.ones([2])]})
first.run({"ids": [None]})
first.run({"ids": ()})
second.run({"ids": ()})
for _ in range(2):
    tf.function(lambda: 0)()
"""
    trace(tracescope, tmp_path, source)
    assert causes(tracescope) == {
        "Model.run": [
            ["first:"],
            ["shape:batch['ids'][0]"],
            ["type:batch['ids'][0]"],
            ["structure:batch['ids']"],
            ["object:self"],
        ],
        "<lambda>": [["first:"], ["new-function:"]],
    }


def test_a_traced_method_does_not_keep_its_instance_alive(tracescope, tmp_path):
    source = """
import weakref
import tensorflow as tf
class Model:
    @tf.function
    def run(self, other):
        return 1
model, argument = Model(), Model()
model.run(argument)
references = weakref.ref(model), weakref.ref(argument)
del model, argument
print([reference() for reference in references], int(Model().run(None)))
"""
    assert trace(tracescope, tmp_path, source).stdout == "[None, None] 1\n"


def test_an_explicit_graph_is_recorded(tracescope, tmp_path):
    trace(tracescope, tmp_path, "import tensorflow as tf\nwith tf.Graph().as_default():\n    tf.constant(1) + 2\n")
    assert [op["name"] for op in json.loads(tracescope("ops", "run", "--json").stdout)] == ["Const", "add/y", "add"]


def test_the_cpp_example_writes_a_trace(tracescope, tmp_path):
    subprocess.run([BUILD / "examples/three_layers", tmp_path / "run"], check=True, capture_output=True)
    assert causes(tracescope) == {"network": [["first:"], ["shape:x"], ["value:temperature"]]}
