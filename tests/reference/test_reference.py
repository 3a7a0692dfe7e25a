"""Live comparisons with real TensorFlow. Run them through scripts/test-reference."""

import json
import os
import re

import pytest
from conftest import EXAMPLE, PROGRAMS, ROOT, assert_same_output
from real_tensorflow import tensorflow


@pytest.mark.parametrize("program", [*PROGRAMS, EXAMPLE], ids=lambda path: path.stem)
def test_both_engines_print_the_same(tracescope, program):
    assert_same_output(tracescope("trace", program, "-o", "run").stdout, tensorflow(program))


def test_thousands_of_random_programs_agree(tracescope):
    program, seeds = ROOT / "tests/programs/random_programs.py", ("100", os.environ.get("RANDOM_PROGRAMS", "2000"))
    assert_same_output(tracescope("trace", program, "-o", "run", "--", *seeds).stdout, tensorflow(program, *seeds))


def test_random_input_pipelines_agree(tracescope):
    program, seeds = ROOT / "tests/programs/dataset_table.py", ("100", "400")
    assert_same_output(tracescope("trace", program, "-o", "run", "--", *seeds).stdout, tensorflow(program, *seeds))


def assert_each_loads_what_the_other_saved(tracescope, tmp_path, program, *arguments):
    def ours(*more):
        return tracescope("trace", program, "-o", "run", "--", *arguments, *more).stdout

    def theirs(*more):
        return tensorflow(program, *arguments, *more)

    own, other = tmp_path / "ours", tmp_path / "theirs"
    own.mkdir()
    other.mkdir()
    assert_same_output(ours("save", own), theirs("save", other))
    assert_same_output(ours("load", other), theirs("load", own))
    assert_same_output(ours("load", other), ours("load", own))


def test_saved_models_and_checkpoints_cross_between_the_engines(tracescope, tmp_path):
    assert_each_loads_what_the_other_saved(tracescope, tmp_path, ROOT / "tests/programs/saving.py")
    serve = """
import tensorflow.compat.v1 as tf
with tf.Session(graph=tf.Graph()) as session:
    signature = tf.saved_model.load(session, ["serve"], "ours/net").signature_def["plain"]
    print(session.run(signature.outputs["output_0"].name, {signature.inputs["x"].name: [1, 3, 2]}))
"""
    assert tensorflow("-c", serve, cwd=tmp_path) == "10.0\n"


def test_random_programs_with_datasets_cross_between_the_engines(tracescope, tmp_path):
    count = int(os.environ.get("RANDOM_PROGRAMS", "2000")) // 2
    program = ROOT / "tests/programs/random_saved_programs.py"
    assert_each_loads_what_the_other_saved(tracescope, tmp_path, program, 100, count)


def listed_names():
    sections = (ROOT / "docs/subset.md").read_text().split("\n## ")
    return [
        f"{text.split()[0]}.{name}"
        for text in sections
        if text.startswith("tf")
        for name in re.findall(r"`(\w+)`", text)
    ]


def test_tensorflow_has_every_listed_name():
    names = listed_names()
    check = f"""
import tensorflow as tf
print(*(name for name in {names} if not hasattr(eval(name.rpartition(".")[0]), name.split(".")[-1])))
"""
    assert len(names) > 300 and tensorflow("-c", check).strip() == ""


def test_a_positional_argument_means_what_it_does_in_tensorflow(tracescope, tmp_path):
    source = f"""
import inspect, json, tensorflow as tf
def positional(function):
    parameters = inspect.signature(function).parameters.values()
    return [each.name for each in parameters if each.kind <= each.POSITIONAL_OR_KEYWORD]
def has_signature(value):
    return inspect.isfunction(value.__init__ if inspect.isclass(value) else value)
print(json.dumps({{name: positional(eval(name)) for name in {listed_names()} if has_signature(eval(name))}}))
"""
    (tmp_path / "parameters.py").write_text(source)
    ours = json.loads(tracescope("trace", "parameters.py", "-o", "run").stdout)
    theirs = json.loads(tensorflow(tmp_path / "parameters.py"))
    # Scripts do not make dtypes of their own.
    shared = {name for name in ours.keys() & theirs.keys() if not name.endswith("DType")}
    assert len(shared) > 250
    assert {name: ours[name] for name in shared if any(map(str.__ne__, ours[name], theirs[name]))} == {}


def test_the_op_table_is_current():
    assert tensorflow(ROOT / "scripts/generate_op_signatures.py") == (ROOT / "assets/op_signatures.tsv").read_text()


def test_tensorflow_runs_our_graph_defs(tracescope, tmp_path):
    (tmp_path / "ours.py").write_text(
        """
import tensorflow as tf
inner = tf.function(lambda x: tf.split(tf.nn.softmax(x @ x), 2))
outer = tf.function(lambda x: tf.reduce_sum(inner(x * 2)[1] * [1.0, 5.0]))
print(float(outer(tf.constant([[0.5, 1.0], [-1.0, 0.25]]))))
"""
    )
    expected = tracescope("trace", "ours.py", "-o", "run").stdout
    tracescope("export", "run", "--graph", "<lambda> (2)", "-o", "graph.pbtxt")
    theirs = """
import tensorflow.compat.v1 as tf
from google.protobuf import text_format
with tf.Session(graph=tf.Graph()) as session:
    tf.import_graph_def(text_format.Parse(open("graph.pbtxt").read(), tf.GraphDef()), name="")
    print(session.run("Identity:0", {"x:0": [[0.5, 1.0], [-1.0, 0.25]]}))
"""
    assert_same_output(expected, tensorflow("-c", theirs, cwd=tmp_path))


def test_a_saved_model_is_read_as_tensorflow_wrote_it(tracescope, tmp_path):
    save = """
import tensorflow as tf
class Model(tf.Module):
    def __init__(self):
        self.kernel = tf.Variable(tf.ones([3, 500]), name="kernel")
    @tf.function
    def apply(self, x, scale):
        return tf.matmul(x, self.kernel) * scale + tf.constant([0.5] * 500)
model = Model()
model.apply(tf.ones([1, 3]), 2.0)
tf.saved_model.save(model, "model", model.apply.get_concrete_function(tf.TensorSpec([None, 3]), 3.0))
"""
    tensorflow("-c", save, cwd=tmp_path)
    assert "Parameters: 1,500 in 1 variable" in tracescope("info", "model").stdout
    assert "scale: Python value 2.0 → 3.0" in tracescope("history", "model").stdout
    tracescope("export", "model", "--graph", "apply#1", "--strip-constants", "-o", "function.pb")
    load = """
import tensorflow.compat.v1 as tf
with tf.Graph().as_default() as graph:
    tf.import_graph_def(tf.GraphDef.FromString(open("function.pb", "rb").read()), name="")
print(graph.get_tensor_by_name("Const:0").shape, graph.get_operation_by_name("x").type)
"""
    assert tensorflow("-c", load, cwd=tmp_path) == "(500,) Placeholder\n"


def test_tensorflow_runs_our_loops_and_gradients(tracescope, tmp_path):
    ours = f"""
import sys, numpy
sys.path.insert(0, {str(ROOT / "tests/programs")!r})
import tensorflow as tf
from support.gradient_rows import ROWS, X, derivative
for number, label in enumerate(label for label in ROWS if label != "python"):
    traced = tf.function(derivative(ROWS[label]), autograph=False)
    concrete = traced.get_concrete_function(tf.TensorSpec([2, 3], name="x"))
    tf.io.write_graph(concrete.graph, "graphs", f"{{number:03}} {{concrete.outputs[0].name}}", as_text=False)
    print(concrete(tf.constant(X, tf.float32)).numpy().tolist())
numpy.save("x.npy", X)
"""
    (tmp_path / "ours.py").write_text(ours)
    expected = tracescope("trace", "ours.py", "-o", "run").stdout
    theirs = """
import glob, numpy, tensorflow.compat.v1 as tf
for path in sorted(glob.glob("graphs/*")):
    with tf.Session(graph=tf.Graph()) as session:
        tf.import_graph_def(tf.GraphDef.FromString(open(path, "rb").read()), name="")
        print(session.run(path.split()[1], {"x:0": numpy.load("x.npy")}).tolist())
"""
    assert expected.count("\n") > 50
    assert_same_output(expected, tensorflow("-c", theirs, cwd=tmp_path))


def test_tensorboard_reads_our_event_log(tracescope, tmp_path):
    source = "import tensorflow as tf\ntf.constant(1) + 2\ntf.summary.FileWriter('log', tf.get_default_graph()).close()"
    (tmp_path / "ours.py").write_text(source)
    tracescope("trace", "ours.py", "--v1", "-o", "run")
    theirs = """
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator
print(*(node.name for node in EventAccumulator("log").Reload().Graph().node))
"""
    assert tensorflow("-c", theirs, cwd=tmp_path) == "Const add/y add\n"


def test_weight_files_pass_between_keras_and_us(tracescope, tmp_path):
    (tmp_path / "model.py").write_text(
        """
import sys
import tensorflow as tf
model = tf.keras.Sequential([tf.keras.layers.Dense(3, "tanh"), tf.keras.layers.Dense(2)])
model(tf.ones([1, 4]))
getattr(model, sys.argv[1])("model.weights.h5")
print(model(tf.ones([1, 4])).numpy().tolist())
"""
    )
    engines = [
        lambda action: tracescope("trace", "model.py", "-o", "run", "--", action).stdout,
        lambda action: tensorflow("model.py", action, cwd=tmp_path),
    ]
    for writer, reader in (engines, engines[::-1]):
        assert_same_output(writer("save_weights"), reader("load_weights"))
