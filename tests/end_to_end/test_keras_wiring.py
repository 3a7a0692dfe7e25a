"""Keras files that are written here, in the forms that Keras 2 and 3 give them."""

import json

import h5py
import numpy as np
import pytest


def tensor(name, call=0, shape=None):
    return {"class_name": "__keras_tensor__", "config": {"keras_history": [name, call, 0], "shape": shape}}


def call(*args, **kwargs):
    return {"args": args, "kwargs": kwargs}


def layer(kind, name, *calls, **config):
    return {"class_name": kind, "name": name, "config": {"trainable": True, **config}, "inbound_nodes": calls}


def start(name, *shape):
    return layer("InputLayer", name, batch_shape=[None, *shape])


def model(name, layers, inputs, outputs, *calls):
    return layer("Functional", name, *calls, layers=layers, input_layers=inputs, output_layers=outputs)


@pytest.fixture
def report(tracescope, tmp_path):
    def run(command, description, *options, weights=None):
        with h5py.File(tmp_path / "model.h5", "w") as file:
            file.attrs["model_config"] = json.dumps(description)
            for path, shape in (weights or {}).items():
                file["model_weights/" + path] = np.zeros(shape, "f")
        return json.loads(tracescope(command, "model.h5", *options, "--json").stdout)

    return run


def test_keras_3_counts_a_nested_models_calls_from_one_only_among_the_outputs(report):
    inner = [start("in", None, 4), layer("Dense", "dense", call(tensor("in")), units=2)]
    shared = model("shared", inner, ["in", 0, 0], ["dense", 0, 0], call(tensor("a")), call(tensor("b")))
    layers = [start("a", 3, 4), start("b", 5, 4), shared, layer("Flatten", "flat", call(tensor("shared", 0)))]
    info = report("info", model("", layers, [["b", 0, 0], ["a", 0, 0]], [["flat", 0, 0], ["shared", 2, 0]]))
    assert [row["name"] for row in info["inputs"]] == ["b", "a"]
    assert [row["shape"] for row in info["outputs"]] == [[None, 6], [None, 5, 2]]


def test_attention_is_called_by_keyword_and_follows_a_given_shape(report):
    attend = layer("MultiHeadAttention", "attend", call(key=tensor("m"), query=tensor("q"), value=tensor("m")))
    attend["config"] |= {"num_heads": 2, "key_dim": 4}
    description = model(
        "", [start("q", None, 8), start("m", 9, 6), attend], [["q", 0, 0], ["m", 0, 0]], ["attend", 0, 0]
    )
    summary = report("summary", description, "--shape", "q=1x5x8")
    assert summary["multiply_adds"] == 2 * 5 * 8 * 8 + 2 * 9 * 6 * 8 + 2 * 5 * 9 * 8


def test_a_layer_named_under_another_keeps_its_weights(report):
    layers = [start("x", 3), layer("Dense", "stem", units=4, use_bias=False), layer("Dense", "stem/top", units=1)]
    weights = {"stem/stem/kernel:0": [3, 4], "stem/top/stem/top/kernel:0": [4, 1], "stem/top/stem/top/bias:0": [1]}
    summary = report("summary", layer("Sequential", "", layers=layers), weights=weights)
    assert [row["parameters"] for row in summary["layers"]] == [12, 5]


def test_a_custom_layer_with_the_name_of_kerass_has_no_cost_but_later_layers_do(report):
    own = layer("Normalization", "own", call(tensor("x"))) | {"module": "__main__"}
    head = layer("Dense", "head", call(tensor("own", shape=[None, 7])), units=2)
    summary = report("summary", model("", [start("x", 3), own, head], ["x", 0, 0], ["head", 0, 0]))
    assert [row["multiply_adds"] for row in summary["layers"]] == [None, 14]


def test_sizes_flow_through_the_functions_of_keras_2(report):
    layers = [
        start("x", 5, 8),
        layer("TFOpLambda", "sizes", ["x", 0, 0, {}], function="compat.v1.shape"),
        layer("SlicingOpLambda", "batch", ["sizes", 0, 0, {"slice_spec": 0}], function="__operators__.getitem"),
        layer("TFOpLambda", "rows", ["x", 0, 0, {"shape": [["batch", 0, 0], -1, 4]}], function="reshape"),
        layer("Dense", "head", [["rows", 0, 0, {}]], units=3),
    ]
    summary = report("summary", model("", layers, [["x", 0, 0]], [["head", 0, 0]]))
    assert (summary["layers"][-1]["shape"], summary["multiply_adds"]) == ([None, 10, 3], 120)


def test_a_custom_layer_that_ends_a_nested_model_has_the_shape_recorded_outside(report):
    inner = [start("in", 3), layer("Sampling", "sampling", call(tensor("in")))]
    encoder = model("encoder", inner, ["in", 0, 0], ["sampling", 0, 0], call(tensor("x")))
    head = layer("Dense", "head", call(tensor("encoder", shape=[None, 7])), units=2)
    summary = report("summary", model("", [start("x", 3), encoder, head], ["x", 0, 0], ["head", 0, 0]))
    assert [row["multiply_adds"] for row in summary["layers"]] == [None, 14]


@pytest.mark.parametrize("dtype", ["S", h5py.string_dtype()])
def test_custom_layers_described_without_names_own_their_inner_weights(tracescope, tmp_path, dtype):
    block = {"class_name": "Block", "config": {}}
    with h5py.File(tmp_path / "model.h5", "w") as file:
        file.attrs["model_config"] = json.dumps(layer("Sequential", "net", layers=[start("x", 3), block, block]))
        file["model_weights/wide/net/wide/dense/kernel"] = np.zeros([3, 5], "f")
        file["model_weights/block/net/block/gain"] = np.zeros(5, "f")
        file["model_weights"].attrs["layer_names"] = np.array(["wide", "block"], dtype)
    rows = json.loads(tracescope("summary", "model.h5", "--json").stdout)["layers"]
    assert [(row["name"], row["parameters"]) for row in rows] == [("wide", 15), ("block", 5)]


@pytest.mark.parametrize("builder, parameters", [("a", 9), ("b", 18)])
def test_a_layer_that_two_nested_models_share_counts_once(report, builder, parameters):
    dense = layer("Dense", "dense", units=3, use_bias=False)
    towers = [layer("Sequential", name, layers=[start("in", 3), dense]) for name in "ab"]
    weights = {"a/a/dense/kernel": [3, 3], f"b/{builder}/dense/kernel": [3, 3]}
    summary = report("summary", layer("Sequential", "", layers=[start("x", 3), *towers]), weights=weights)
    assert (summary["parameters"], summary["multiply_adds"]) == (parameters, 18)
