"""What `info` and `ops` say of a graph's inputs, outputs and variables, and which graph a trace opens on."""

import json

import pytest
from conftest import MODELS
from test_saved_files import MODEL, meta_graph, saved_model, signature
from wire_format import FLOAT, constant, field, node, shape

STRING, INT32, INT64 = field(6, 7), field(6, 3), field(6, 9)


@pytest.fixture
def report(tracescope, tmp_path):
    def run(command, graph, *flags):
        (tmp_path / "graph.pb").write_bytes(graph)
        return json.loads(tracescope(command, "graph.pb", "--json", *flags).stdout)

    return run


def types(*numbers):
    return field(1, *(field(6, number) for number in numbers))


def shapes(*each):
    return field(1, *(field(7, shape(*sizes)) for sizes in each))


def strings(name, *texts):
    tensor = field(1, 7) + field(2, shape(len(texts))) + b"".join(field(8, text) for text in texts)
    return node(name, "Const", dtype=STRING, value=field(8, tensor))


def variable(name, *sizes):
    return node(name, "VariableV2", dtype=FLOAT, shape=field(7, shape(*sizes)))


def names(tensors):
    return [tensor["name"] for tensor in tensors]


ELEMENTS = {"output_types": types(1, 1), "output_shapes": shapes((8, 3), (8, 2))}
TRAINING = (
    node("iterator", "OneShotIterator", **ELEMENTS)
    + node("IteratorToStringHandle", "IteratorToStringHandle", "iterator")
    + node("batch", "IteratorGetNext", "iterator", **ELEMENTS)
    + variable("w", 3, 2)
    + variable("w/Momentum", 3, 2)
    + node("MatMul", "MatMul", "batch", "w", T=FLOAT)
    + node("chances", "Softmax", "MatMul", T=FLOAT)
    + node("xent", "SoftmaxCrossEntropyWithLogits", "MatMul", "batch:1", T=FLOAT)
    + node("gradients/MatMul", "MatMul", "batch", "xent:1", T=FLOAT, transpose_a=field(5, 1))
    + constant("rate", 1)
    + node("Momentum/update", "ApplyMomentum", "w", "w/Momentum", "rate", "gradients/MatMul", "rate", T=FLOAT)
)


def test_a_training_graph_gives_its_predictions_as_a_guess(report, tracescope):
    info = report("info", TRAINING)
    assert info["outputs"] == [{"name": "chances", "dtype": "float32", "shape": [8, 2]}] and info["outputs_guessed"]
    assert "Outputs (a guess):" in tracescope("info", "graph.pb").stdout


def test_the_optimisers_state_is_counted_apart(report):
    info = report("info", TRAINING)
    assert (info["parameters"], info["optimizer_state"]) == (6, 6)
    assert [each.get("state") for each in info["variables"]] == [None, "optimizer"]


def test_stored_results_are_the_outputs(report):
    graph = node("a", "_Arg", T=FLOAT) + node("first", "Neg", "a", T=FLOAT) + node("second", "Abs", "a", T=FLOAT)
    graph += node("idle", "Exp", "a", T=FLOAT) + node("r1", "_Retval", "second", T=FLOAT, index=field(3, 1))
    info = report("info", graph + node("r0", "_Retval", "first", T=FLOAT, index=field(3, 0)))
    assert names(info["outputs"]) == ["first", "second"] and not info["outputs_guessed"]


def test_shapes_pass_through_a_queue(report):
    both = types(1, 9)
    graph = node("queue", "FIFOQueueV2", component_types=both, shapes=shapes((5, 3), ()))
    graph += node("count", "Const", dtype=INT32, value=field(8, field(1, 3), field(7, 4)))
    graph += node("batch", "QueueDequeueManyV2", "queue", "count", component_types=both)
    assert [output["shape"] for output in report("ops", graph)[-1]["outputs"]] == [[4, 5, 3], [4]]


def test_the_features_of_examples_are_listed(report, tracescope):
    graph = node("examples", "Placeholder", dtype=STRING) + strings("none") + strings("sparse", "tags")
    graph += strings("dense", "size", "age") + constant("no_default", 0) + constant("default", 1)
    inputs = ("examples", "none", "sparse", "dense", "none", "no_default", "default")
    attrs = {"Tdense": types(1, 1), "dense_shapes": shapes((2,), (1,)), "sparse_types": types(7)}
    attrs.update(num_sparse=field(3, 1), ragged_value_types=types(), ragged_split_types=types())
    features = report("info", graph + node("parse", "ParseExampleV2", *inputs, **attrs))["features"]
    assert [tuple(feature.values()) for feature in features] == [
        ("age", "float32", [1], "dense", False, "examples"),
        ("size", "float32", [2], "dense", True, "examples"),
        ("tags", "string", [None], "sparse", False, "examples"),
    ]
    assert "size  float32[2]  dense, required" in tracescope("info", "graph.pb").stdout


def test_damaged_keras_metadata_is_only_a_warning(tracescope, tmp_path):
    (tmp_path / "saved_model.pb").write_bytes(saved_model(meta_graph("serve", MODEL, signature("serving_default"))))
    (tmp_path / "keras_metadata.pb").write_bytes(field(1, field(5, '{"name": ')))
    done = tracescope("info", ".")
    assert "skipped keras_metadata.pb" in done.stderr and "scores" in done.stdout


def test_a_checkpoint_with_more_than_the_signature_uses(tracescope, tmp_path):
    stored = next((MODELS / "saved_training_step").rglob("variables.index")).parent
    (tmp_path / "variables").symlink_to(stored)
    (tmp_path / "saved_model.pb").write_bytes(saved_model(meta_graph("serve", MODEL, signature("serving_default"))))
    unused = json.loads(tracescope("info", ".", "--json").stdout)["unused_in_checkpoint"]
    assert unused > 0 and f"stores {unused:,} numbers, and this signature uses 0" in tracescope("info", ".").stdout


SCRIPT = """
import tensorflow as tf
@tf.function
def helper(x):
    return -x
@tf.function
def step(x):
    return tf.exp(helper(x))
for size in (1, 2, 3):
    helper(tf.ones([size]))
for size in (1, 2, 2, 2):
    step(tf.ones([size]))
"""


def test_a_trace_opens_on_the_trace_that_did_the_work(tracescope, tmp_path):
    (tmp_path / "script.py").write_text(SCRIPT)
    tracescope("trace", "script.py", "-o", "run.tftrace")
    tracescope("export", "run.tftrace", "-o", "default.dot")
    tracescope("export", "run.tftrace", "-o", "named.dot", "--graph", "step#2")
    assert (tmp_path / "default.dot").read_text() == (tmp_path / "named.dot").read_text()
    assert json.loads(tracescope("info", "run.tftrace", "--json").stdout)["graph"] == "helper#1"


def test_ops_inside_calls_follow_their_caller(tracescope, tmp_path):
    (tmp_path / "script.py").write_text(SCRIPT)
    tracescope("trace", "script.py", "-o", "run.tftrace")
    ops = json.loads(tracescope("ops", "run.tftrace", "--graph", "step", "--inside", "--json").stdout)
    assert names(ops) == ["x", "PartitionedCall", "PartitionedCall/Neg", "PartitionedCall/Identity", "Exp", "Identity"]
    assert "helper" in ops[2]["function"] and ops[2]["outputs"][0]["shape"] == [2] and "function" not in ops[4]
