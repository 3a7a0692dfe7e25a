"""The shapes, costs and weights of TensorFlow Lite models that are written by hand."""

import json

import numpy as np
import pytest
from tflite_format import Model, integers


@pytest.fixture
def model():
    return Model()


@pytest.fixture
def report(tracescope, tmp_path, model):
    return lambda *arguments: json.loads(tracescope(*arguments, model.save(tmp_path / "m.tflite"), "--json").stdout)


def ones(*shape, dtype="float32"):
    return np.ones(shape, dtype)


def test_steps_that_are_folded_into_the_batch_are_all_charged(model, report):
    x, rows, y = model.tensor("x", [-1, 12, 10]), model.tensor("rows", [1, 10]), model.tensor("y", [1, 3])
    model.op("RESHAPE", [x, model.stored("sizes", integers(-1, 10))], [rows])
    model.op("FULLY_CONNECTED", [rows, model.stored("kernel", ones(3, 10)), -1], [y])
    model.close([x], [y])
    assert report("summary")["multiply_adds"] == 12 * 30
    assert report("summary", "--shape=x=2x7x10")["multiply_adds"] == 14 * 30
    assert report("ops")[-1]["outputs"][0]["shape"] == [None, 3]


def test_a_backbone_between_loose_arithmetic_and_an_unnamed_head_keeps_its_layers(model, report):
    x, centred, last = (model.tensor(name, [1, 3]) for name in ["x", "net/Sub", "net/clip/Relu"])
    model.op("SUB", [x, model.stored("mean", ones())], [centred])
    model.op("RELU", [centred], [last])
    for index, name in enumerate(["net/base/first/MatMul", "net/base/second/MatMul", "StatefulPartitionedCall:0"]):
        given, last = last, model.tensor(name, [1, 3])
        model.op("FULLY_CONNECTED", [given, model.stored(f"kernel{index}", ones(3, 3))], [last])
    model.close([x], [last])
    rows = report("summary", "--depth=2")["layers"]
    assert [row["name"] for row in rows] == ["Sub", "clip", "base/first", "base/second", "fully_connected"]


@pytest.mark.parametrize(
    "first, expected", [("a/Conv2D;a/BiasAdd;b/Conv2D", ["a", "b"]), ("b/Conv2D", ["Conv2D", "Conv2D_1"])]
)
def test_convolutions_are_not_merged_because_their_names_agree(model, report, first, expected):
    x = last = model.tensor("x", [1, 4, 4, 2])
    for index, name in enumerate([first, "b/Conv2D"]):
        given, last = last, model.tensor(name, [1, 4, 4, 2])
        model.op("CONV_2D", [given, model.stored(f"kernel{index}", ones(2, 1, 1, 2))], [last], (1, {1: 1, 2: 1}))
    model.close([x], [last])
    assert [(row["name"], row["parameters"]) for row in report("summary")["layers"]] == [(name, 4) for name in expected]


def test_an_unknown_rank_is_no_scalar(model, report):
    x, y = model.tensor("x", None), model.tensor("y", None)
    model.op("RELU", [x], [y])
    model.close([x], [y])
    assert [op["outputs"][0]["shape"] for op in report("ops")] == [None, None]


def test_parameters_go_by_role_and_a_shared_buffer_counts_once(model, report):
    x, y, z = (model.tensor(name, [1, 2], "int8") for name in "xyz")
    shared = model.buffer(ones(2, 2, dtype="int8"))
    model.op("FULLY_CONNECTED", [x, model.tensor("a", [2, 2], "int8", shared), model.stored("b", integers(1, 2))], [y])
    model.op("FULLY_CONNECTED", [y, model.tensor("tied", [2, 2], "int8", shared)], [z])
    picked = model.tensor("picked", [100, 2], "int8")
    model.op("GATHER", [z, model.stored("places", np.zeros(100, "i4"))], [picked])
    model.close([x], [picked])
    assert report("info")["parameters"] == 4 + 2


@pytest.mark.parametrize("name, options, parameters", [("FlexConv2D", "", 0), ("edgetpu-custom-op", "x" * 2000, None)])
def test_a_custom_op_is_not_free(model, report, name, options, parameters):
    x, y = model.tensor("x", [1, 4]), model.tensor("y", [1, 2])
    model.op(name, [x], [y], custom_options=options)
    model.close([x], [y])
    summary = report("summary")
    assert (summary["multiply_adds"], summary["parameters"]) == (None, parameters)


def test_fused_recurrent_ops_are_charged_for_each_step(model, report):
    x, y, z = model.tensor("x", [-1, 7, 3]), model.tensor("y", [-1, 7, 5]), model.tensor("z", [-1, 7, 2])
    kernels = [model.stored("kernel", ones(5, depth)) for depth in [3] * 4 + [5] * 4]
    model.op("UNIDIRECTIONAL_SEQUENCE_LSTM", [x, *kernels, *[-1] * 9, *[model.tensor("state", [1, 5])] * 2], [y])
    model.op("UNIDIRECTIONAL_SEQUENCE_RNN", [y, model.stored("in", ones(2, 5)), model.stored("on", ones(2, 2))], [z])
    frame, scores = model.tensor("frame", [1, 3]), model.tensor("scores", [1, 2])
    filters = [model.stored("features", ones(4, 3)), model.stored("times", ones(4, 6))]
    model.op("SVDF", [frame, *filters], [scores], (6, {0: 2}))
    model.close([x, frame], [z, scores])
    assert report("summary")["multiply_adds"] == 7 * (4 * 5 * 8 + 2 * 7) + 4 * 9


@pytest.mark.parametrize("limit, trips", [(0, 0), (1, 1), (7, 4), (100_000, 50_000)])
def test_a_loop_is_charged_for_its_trips(model, report, limit, trips):
    def variables():
        return [model.tensor("counter", [], "int32"), model.tensor("x", [1, 3])]

    x, results = model.tensor("x", [1, 3]), variables()
    model.op("WHILE", [model.stored("start", np.array(0, "i4")), x], results, (93, {0: 1, 1: 2}))
    model.close([x], results)
    given, goes_on = variables(), model.tensor("goes_on", [], "bool")
    model.op("LESS", [given[0], model.stored("limit", np.array(limit, "i4"))], [goes_on])
    model.close(given, [goes_on])
    given, results = variables(), variables()
    model.op("ADD", [given[0], model.stored("step", np.array(2, "i4"))], results[:1])
    model.op("FULLY_CONNECTED", [given[1], model.stored("kernel", ones(3, 3))], results[1:])
    model.close(given, results)
    assert report("summary")["multiply_adds"] == 9 * trips


def test_a_variable_is_listed_by_its_name_with_its_first_value(model, report):
    def handle():
        made = model.tensor("handle", [], "resource")
        model.op("VAR_HANDLE", [], [made], (111, {1: "gain"}))
        return made

    model.op("CALL_ONCE", [], [], (103, {0: 1}))
    value = model.tensor("value", [3])
    model.op("READ_VARIABLE", [handle()], [value])
    model.close([], [value])
    model.op("ASSIGN_VARIABLE", [handle(), model.stored("first", 2 * ones(3))], [])
    model.close([], [])
    assert report("info")["parameters"] == 3
    assert {row["name"]: row["mean"] for row in report("weights")["weights"]}["gain"] == 2


def test_each_block_of_a_weight_has_its_own_scale(model, tracescope, tmp_path):
    scales = model.stored("scales", np.array([[1, 2], [3, 4]], "f2"))
    kernel = model.stored("kernel", ones(2, 4, dtype="int8"), quantisation={4: 2, 5: {0: scales, 1: -1, 2: 2}})
    x, y = model.tensor("x", [1, 4]), model.tensor("y", [1, 2])
    model.op("FULLY_CONNECTED", [x, kernel], [y])
    model.close([x], [y])
    tracescope("weights", model.save(tmp_path / "m.tflite"), "kernel", "--real", "-o", "real.npy")
    assert np.load(tmp_path / "real.npy").tolist() == [[1, 1, 2, 2], [3, 3, 4, 4]]
