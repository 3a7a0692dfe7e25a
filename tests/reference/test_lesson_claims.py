"""What the lessons say, against real TensorFlow."""

import json
import os

import pytest
from conftest import LESSONS, assert_same_output
from lesson_texts import solved
from real_tensorflow import tensorflow

PYTHON = os.environ["TRACESCOPE_REFERENCE_PYTHON"]
# What a lesson states, and neither its output nor its graphs show.
CLAIMS = """
import tensorflow as tf
def names(function, *arguments):
    return [op.name for op in tf.function(function).get_concrete_function(*arguments).graph.get_operations()]
def raises(action):
    try:
        action()
    except Exception:
        return True
assert "MatMul_1" in names(lambda x: tf.matmul(tf.matmul(x, x), x), tf.eye(2))
assert raises(lambda: tf.function(tf.reduce_sum, [tf.TensorSpec([None])])(tf.ones([2, 2])))
leaked = []
tf.function(lambda x: leaked.append(x * 2))(tf.ones([]))
assert raises(lambda: leaked[0].numpy()) and raises(lambda: leaked[0] + 1)
tf.debugging.enable_check_numerics()
try:
    tf.function(lambda shares: tf.reduce_sum(shares * -tf.math.log(shares)))(tf.constant([0.5, 0.5, 0.0]))
except tf.errors.InvalidArgumentError as error:
    print('graph op "Log"' in error.message)
"""


@pytest.mark.parametrize("lesson", LESSONS, ids=lambda path: path.stem)
def test_a_lesson_and_its_solution_print_and_trace_the_same(tracescope, tmp_path, lesson):
    # One script for both, since importing TensorFlow takes most of the time.
    (tmp_path / "solution.py").write_text(solved(lesson))
    (tmp_path / "both.py").write_text(f"import runpy\nrunpy.run_path({str(lesson)!r})\nrunpy.run_path('solution.py')\n")

    def observed(*flags):
        printed = tracescope("trace", "both.py", "-o", "run", *flags).stdout
        graphs = json.loads(tracescope("info", "run", "--json").stdout)["graphs"]
        own = [
            name
            for name in graphs
            if "failed" not in name and f"def {name.split('#')[0].split()[0]}(" in lesson.read_text()
        ]
        counts = {name: json.loads(tracescope("info", "run", "--graph", name, "--json").stdout)["ops"] for name in own}
        return printed, counts

    (our_text, our_graphs), (their_text, their_graphs) = observed(), observed("--tensorflow", PYTHON)
    assert_same_output(our_text, their_text)
    if "saved_model.save" in lesson.read_text():
        # The two engines name a loaded function differently.
        our_graphs, their_graphs = (
            {name: graphs[name] for name in ("double#1", "double#2")} for graphs in (our_graphs, their_graphs)
        )
    # TensorFlow gives a trace that creates a variable an If that initialises it.
    assert list(our_graphs) == list(their_graphs)
    assert all(our_graphs[name] == ops for name, ops in their_graphs.items() if "VarIsInitializedOp" not in ops)


def test_the_last_lessons_graph_is_pruned_and_rewritten(tracescope):
    tracescope("trace", LESSONS[-1], "-o", "run", "--tensorflow", PYTHON, "--profile")
    traced, run = (
        json.loads(tracescope("info", "run", "--graph", name, "--json").stdout)["ops"]
        for name in ("score#1", "score#1@optimized")
    )
    assert {"Exp", "Log", "Softmax"} <= set(traced) and "LogSoftmax" in run and "Exp" not in run


def test_what_the_lessons_only_state_is_true():
    assert tensorflow("-c", CLAIMS) == "True\n"
