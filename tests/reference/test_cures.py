"""Cures, and arguments and functions that only real TensorFlow has."""

import ast
import json
import os
import pathlib
import re

import pytest
from real_tensorflow import tensorflow
from retracing_checks import program

FLAGS = ("--tensorflow", os.environ["TRACESCOPE_REFERENCE_PYTHON"])
FIELD = pathlib.Path(__file__).resolve().parents[3] / "shared/conformance/field"
CASES = sorted(path for group in ("cures", "recorded") for path in (FIELD / group).glob("*/input.py"))

# Makes a program repeatable, and prints what each outermost call of a tf.function gives.
PRELUDE = """
import numpy, random, tensorflow
random.seed(0), numpy.random.seed(0), tensorflow.keras.utils.set_random_seed(0)
_Function = type(tensorflow.function(len))
def _reporting(self, *args, _call=_Function.__call__, **kwargs):
    result = _call(self, *args, **kwargs)
    if tensorflow.executing_eagerly():
        for leaf in tensorflow.nest.flatten(result, expand_composites=True):
            print("RESULT", *(numpy.ravel(leaf) if tensorflow.is_tensor(leaf) else ()))
    return result
_Function.__call__ = _reporting
exec(compile(open(__import__("sys").argv[1]).read(), __import__("sys").argv[1], "exec"))
"""


@pytest.fixture
def history(tracescope, tmp_path):
    def run(source, *flags, status=0):
        (tmp_path / "script.py").write_text(source)
        tracescope("trace", "script.py", "-o", "run.tftrace", *FLAGS, *flags, status=status)
        return json.loads(tracescope("history", "run.tftrace", "--json").stdout)["functions"]

    return run


def results_of(source, folder):
    (folder / "script.py").write_text(source)
    (folder / "reporting.py").write_text(PRELUDE)
    lines = tensorflow("reporting.py", "script.py", cwd=folder).splitlines()
    words = [word for line in lines if line.startswith("RESULT") for word in line.split()[1:]]
    return [float(word) if re.fullmatch(r"[-+.\de]+", word) else word for word in words]


def paste_wrapping(tree, cure):
    line = cure["at"]["line"]
    for node in ast.walk(tree):
        if cure["code"].startswith("@") and isinstance(node, ast.FunctionDef):
            pasted = ast.parse(cure["code"][1:], mode="eval").body
            node.decorator_list = [pasted if each.lineno == line else each for each in node.decorator_list]
        elif not cure["code"].startswith("@") and isinstance(node, ast.Assign) and node.lineno == line:
            node.value = ast.parse(cure["code"].strip()).body[0].value


def paste_conversion(tree, function, cure):
    name = function["name"].rpartition(".")[2]
    definition = next(node for node in ast.walk(tree) if isinstance(node, ast.FunctionDef) and node.name == name)
    position = [each.arg for each in definition.args.args if each.arg != "self"].index(cure["path"])
    for node in list(ast.walk(tree)):
        if isinstance(node, ast.Call) and ast.unparse(node.func).rpartition(".")[2] == name:
            conversion = ast.parse(cure["code"], mode="eval").body
            conversion.args[0], node.args[position] = node.args[position], conversion


def with_cures(source, cures):
    tree = ast.parse(source)
    for function, cure in cures:
        assert cure["code"], f"this test cannot follow: {cure['text']}"
        paste_wrapping(tree, cure) if cure["option"] else paste_conversion(tree, function, cure)
    return ast.unparse(tree)


@pytest.mark.parametrize("case", CASES, ids=lambda path: path.parent.name)
def test_a_pasted_cure_stops_the_retracing_and_keeps_the_results(history, tmp_path, case):
    source = case.read_text()
    sick = history(source, status=int(case.parent.name == "failed_trace"))
    doubted = {"fails", "needs-changes"}
    cures = [(function, cure) for function in sick for cure in function["cures"] if cure["verdict"] not in doubted]
    if not cures:
        pytest.skip("it has no cure that is offered as it stands")
    pasted = with_cures(source, cures)
    cured = {function["name"]: function for function in history(pasted)}
    for function, _ in cures:
        after = cured[function["name"]]
        assert len(after["traces"]) < len(function["traces"])
        assert all(cure["verdict"] in doubted for cure in after["cures"])
    expected = results_of(source, tmp_path)
    assert expected and results_of(pasted, tmp_path) == pytest.approx(expected, rel=1e-5)


def test_a_signature_holds_ragged_sparse_and_dataset_arguments(history):
    source = """
        @tf.function
        def f(ragged, sparse, dataset):
            return tf.reduce_sum(ragged) + tf.sparse.reduce_sum(sparse)
        for size in (2, 3, 4):
            dense = tf.ones([size, 2])
            f(tf.RaggedTensor.from_tensor(dense), tf.sparse.from_dense(dense), tf.data.Dataset.from_tensors(dense))
    """
    ((cure,),) = (function["cures"] for function in history(program(source), "--try-cures"))
    assert (cure["kind"], cure["verdict"], cure["traces_left"]) == ("input-signature", "works", 1)
    assert all(spec in cure["code"] for spec in ("RaggedTensorSpec", "SparseTensorSpec", "DatasetSpec"))


def test_a_cure_is_tried_on_a_keras_model(history):
    source = """
        infer = tf.function(tf.keras.Sequential([tf.keras.Input([None, 3]), tf.keras.layers.Dense(2)]))
        for size in (2, 3, 4):
            infer(tf.ones([1, size, 3]))
    """
    (function,) = history(program(source), "--try-cures")
    assert [(cure["verdict"], cure["traces_left"]) for cure in function["cures"]] == [("works", 1)]


def test_an_object_whose_comparison_raises_is_known_again(history):
    source = """
        class Touchy:
            def __hash__(self):
                return 1
            def __eq__(self, other):
                raise RuntimeError
        f, touchy = tf.function(lambda x, touchy: x), Touchy()
        f(tf.ones([1]), touchy), f(tf.ones([2]), touchy)
    """
    (function,) = history(program(source))
    assert [cause["kind"] for cause in function["traces"][1]["causes"]] == ["shape"]


def test_folds_need_their_traces_and_a_reloaded_model_does_not(history):
    source = """
        x = tf.ones([8, 2])
        for fold in range(2):
            model = tf.keras.Sequential([tf.keras.Input([2]), tf.keras.layers.Dense(1)])
            model.compile("sgd", "mse")
            model.fit(x, x[:, :1], verbose=0)
        model.save("model.keras")
        for request in range(2):
            tf.keras.models.load_model("model.keras").predict(x, verbose=0)
    """
    cures = {function["title"]: function["cures"] for function in history(program(source))}
    (training,) = (found for title, found in cures.items() if "fit" in title)
    ((hoist,),) = (found for title, found in cures.items() if "predict" in title)
    assert training == [] and (hoist["kind"], hoist["at"]["line"]) == ("hoist", 8)


def test_functions_that_the_program_only_caused_are_shown(history):
    source = """
        def parse(x):
            return x + 1
        for size in (1, 2):
            tf.data.Dataset.range(size).map(parse)
            tf.vectorized_map(parse, tf.ones([2]))
    """
    counts = {function["name"]: len(function["traces"]) for function in history(program(source))}
    assert counts == {"parse (Dataset.map)": 2, "tf.vectorized_map": 2}
