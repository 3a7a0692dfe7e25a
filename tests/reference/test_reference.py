"""Live comparisons with real TensorFlow. Run them through scripts/test-reference."""

import os
import subprocess

import pytest
from conftest import EXAMPLE, PROGRAMS, ROOT, assert_same_output


def tensorflow(*arguments, **options):
    command = [os.environ["TRACESCOPE_REFERENCE_PYTHON"], *arguments]
    done = subprocess.run(command, capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.mark.parametrize("program", [*PROGRAMS, EXAMPLE], ids=lambda path: path.stem)
def test_both_engines_print_the_same(tracescope, program):
    assert_same_output(tracescope("trace", program, "-o", "run").stdout, tensorflow(program))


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
