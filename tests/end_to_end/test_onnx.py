"""Shapes, costs and weights of small ONNX models. tests/reference/test_onnx.py asks the real libraries."""

import json

import numpy as np
import pytest
from onnx_format import function, graph, in_modules, model, op, tensor, value
from wire_format import field


@pytest.fixture
def report(tracescope, tmp_path):
    def ask(content, command, *arguments):
        (tmp_path / "m.onnx").write_bytes(content)
        return json.loads(tracescope(command, "m.onnx", *arguments, "--json").stdout)

    return ask


def ones(name, *shape):
    return tensor(name, np.ones(shape, "f"))


def output_shapes(report, content):
    return [output["shape"] for output in report(content, "info")["outputs"]]


def test_shapes_follow_pytorchs_expand(report):
    ops = [
        op("Shape", "x", "batch", end=1),
        op("Concat", "batch,open", "wanted", axis=0),
        op("Equal", "wanted,minus", "is_open"),
        op("Where", "is_open,one,wanted", "sizes"),
        op("Expand", "token,sizes", "tokens"),
        op("Concat", "tokens,x", "all", axis=1),
        op("MatMul", "all,w", "y"),
    ]
    stored = [tensor("open", [-1, -1]), tensor("minus", -1), tensor("one", 1), ones("token", 1, 1, 8), ones("w", 8, 3)]
    content = model(graph(ops, [value("x", "n", "length", 8)], ["y"], stored))
    assert report(content, "summary")["multiply_adds"] is None
    assert report(content, "summary", "--shape", "x=2,9,8")["multiply_adds"] == 2 * 10 * 24


def test_a_shape_that_does_not_fit_is_reported(tracescope, tmp_path):
    main = graph([op("MatMul", "x,w", "y")], [value("x", "n", "width")], ["y"], [ones("w", 8, 3)])
    (tmp_path / "m.onnx").write_bytes(model(main))
    assert "do not fit" in tracescope("summary", "m.onnx", "--shape", "x=2,9", status=1).stderr


def test_an_open_first_axis_need_not_be_a_batch(tracescope, report):
    main = graph([op("Reshape", "x,sizes", "y")], [value("x", "samples")], ["y"], [tensor("sizes", [-1, 4])])
    assert output_shapes(report, model(main)) == [[None, 4]]
    assert tracescope("summary", "m.onnx").stderr == ""


def test_a_custom_op_is_not_free_and_declared_shapes_help_after_it(report):
    ops = [op("Relu", "x", "t", domain="com.example"), op("MatMul", "t,w", "y", "product")]
    declared = [value("t", "n", "length", 4)]
    content = model(graph(ops, [value("x", "n", "length", 8)], ["y"], [ones("w", 4, 3)], declared))
    summary = report(content, "summary", "--shape", "x=2,5,8")
    assert summary["multiply_adds"] is None
    assert [(row["shape"], row["multiply_adds"]) for row in summary["layers"]] == [([2, 5, 4], None), ([2, 5, 3], 120)]


def test_a_custom_op_may_run_its_subgraph_any_number_of_times(report):
    decoder = graph([op("MatMul", "v,w", "r")], [value("v", 1, 4)], ["r"], [ones("w", 4, 4)])
    search = op("BeamSearch", "x", "y", domain="com.microsoft", decoder=decoder)
    content = model(graph([search], [value("x", 1, 4)], ["y"]))
    assert report(content, "summary")["multiply_adds"] is None and output_shapes(report, content) == [None]


def test_a_loop_and_a_scan_count_their_trips(report):
    step = [op("MatMul", "v,w", "next"), op("Relu", "next", "each")]
    stored = [ones("w", 4, 4), tensor("count", 5)]
    body = graph(
        step, [value("i", dtype="int64"), value("more", dtype="bool"), field(1, "v")], ["more", "next", "each"]
    )
    looped = graph([op("Loop", "count,,x", "y,all", body=body)], [value("x", 2, 4)], ["y", "all"], stored)
    body = graph(step, [field(1, "v"), field(1, "row")], ["next", "each"])
    scan = op("Scan", "x,rows", "y,all", body=body, num_scan_inputs=1)
    scanned = graph([scan], [value("x", 2, 4), value("rows", 5, 3)], ["y", "all"], stored)
    for main in (looped, scanned):
        assert report(model(main), "summary")["multiply_adds"] == 5 * 32
        assert output_shapes(report, model(main)) == [[2, 4], [5, 2, 4]]


def test_a_branch_that_is_not_taken_need_not_fit(report):
    branches = {
        "then_branch": graph([op("MatMul", "x,x", "a")], [], ["a"]),
        "else_branch": graph([op("Transpose", "x", "b")], [], ["b"]),
    }
    main = graph([op("If", "no", "y", **branches)], [value("x", "n", 3)], ["y"], [tensor("no", False)])
    assert output_shapes(report, model(main)) == [[3, None]]


def test_a_call_finds_its_overload(report):
    forms = [function("F", [op(kind, "t", "r")], "t", "r", kind) for kind in ("Relu", "Transpose")]
    ops = [op("F", "x", "a", overload="Relu"), op("F", "x", "b", overload="Transpose")]
    assert output_shapes(report, model(graph(ops, [value("x", 2, 3)], ["a", "b"]), *forms)) == [[2, 3], [3, 2]]


def test_resize_rounds_as_runtimes_do(report):
    main = graph([op("Resize", "x,,s", "y")], [value("x", 1, 10)], ["y"], [tensor("s", np.float32([1, 0.7]))])
    assert output_shapes(report, model(main)) == [[1, 7]]
    assert report(model(main), "summary")["parameters"] == 0


def test_quantised_weights_count_and_their_scales_and_indices_do_not(report):
    # Four int4 numbers, the first in the low half of its byte: 7, -8, 1 and -1.
    nibbles = field(1, 1) + field(1, 4) + field(2, 22) + field(8, "w") + field(9, b"\x87\xf1")
    stored = [nibbles, tensor("scale", np.float32([0.5, 2, 1, 1])), tensor("b", np.int32([3, 4, 5, 6]))]
    ops = [
        op("DequantizeLinear", "w,scale", "kernel", axis=1),
        op("DequantizeLinear", "b,scale", "bias", axis=0),
        op("Gemm", "x,kernel,bias", "s"),
        op("Gather", "s,places", "y", axis=1),
    ]
    content = model(graph(ops, [value("x", 1, 1)], ["y"], [*stored, tensor("places", np.zeros(100, "i"))]))
    assert report(content, "summary")["parameters"] == 8
    real = {row["name"]: (row["min"], row["max"]) for row in report(content, "weights", "--real")["weights"]}
    assert (real["w"], real["b"]) == ((-16, 3.5), (1.5, 8))


@pytest.mark.parametrize("scales, extremes", [([1, 3], (2, 6)), ([[1, 2, 3, 4], [5, 6, 7, 8]], (2, 16))])
def test_a_quantised_lstm_has_scales_by_direction_or_by_column(report, scales, extremes):
    stored = [tensor(name, np.full([2, 1, 4], 2, "b")) for name in "wr"]
    stored += [tensor("s", np.float32(scales)), tensor("z", np.zeros_like(scales, "b"))]
    lstm = op("DynamicQuantizeLSTM", "x,w,r,,,,,,s,z,s,z", "y", domain="com.microsoft", hidden_size=1)
    rows = report(model(graph([lstm], [value("x", 5, 1, 1)], ["y"], stored)), "weights", "--real")["weights"]
    assert [(row["min"], row["max"]) for row in rows] == [extremes] * 2


def test_unrolled_steps_do_not_fit_another_length_but_fit_another_batch(report, tracescope):
    ops = [op("Gather", f"x,at{step}", f"step{step}", axis=1) for step in range(3)]
    ops += [op("Sum", "step0,step1,step2", "sum"), op("MatMul", "sum,w", "y")]
    stored = [ones("w", 4, 2), *(tensor(f"at{step}", step) for step in range(3))]
    content = model(graph(ops, [value("x", 3, 3, 4)], ["y"], stored))
    assert report(content, "summary", "--shape", "5x3x4")["multiply_adds"] == 40
    assert "3 steps built in" in tracescope("summary", "m.onnx", "--shape", "3x6x4", status=1).stderr


def test_a_loop_whose_limit_was_the_old_length_has_no_cost_at_another(report):
    step = [op("Gather", "rows,i", "row"), op("MatMul", "row,w", "each"), op("Identity", "rows", "kept")]
    arguments = [value("i", dtype="int64"), value("more", dtype="bool"), field(1, "rows")]
    loop = op("Loop", "count,,x", "y,all", body=graph(step, arguments, ["more", "kept", "each"]))
    content = model(graph([loop], [value("x", 5, 2, 4)], ["all"], [ones("w", 4, 4), tensor("count", 5)]))
    assert report(content, "summary", "--shape", "5x3x4")["multiply_adds"] == 5 * 48
    assert report(content, "summary", "--shape", "9x2x4")["multiply_adds"] is None


def layer_types(report, ops, stored):
    content = model(graph(ops, [value("x", 1, 2, 4, 4)], ["y"], stored))
    return [(layer["name"], layer["type"]) for layer in report(content, "summary")["layers"]]


def test_noted_modules_are_layers_and_nodes_keep_their_names(tracescope, report, tmp_path):
    block = [("body", "torch.nn.Sequential"), ("body.0", "my.Block")]
    relu = ("body.0.relu", "torch.nn.ReLU")
    ops = [
        in_modules(op("Conv", "x,stem.weight", "a", "node_Conv_9"), ("norm", "torch.nn.BatchNorm2d")),
        in_modules(op("Conv", "a,v", "b", "node_conv2d"), *block, ("body.0.one", "torch.nn.Conv2d")),
        in_modules(op("Relu", "b", "c", "node_relu"), *block, relu),
        op("Neg", "c", "d", "node_Neg_4"),
        in_modules(op("Conv", "d,w", "e", "node_conv2d_1"), *block, ("body.0.two", "torch.nn.Conv2d")),
        in_modules(op("Relu", "e", "y", "node_relu_1"), *block, relu),
    ]
    assert layer_types(report, ops, [ones(name, 2, 2, 1, 1) for name in ("stem.weight", "v", "w")]) == [
        ("stem", "Conv"),
        ("body/body.0/one", "Conv2d"),
        ("body/body.0/relu", "ReLU"),
        ("body/body.0/Neg", "Neg"),
        ("body/body.0/two", "Conv2d"),
        ("body/body.0/relu_1", "ReLU"),
    ]
    for name in ("node_conv2d_1", "body/body.0/two"):
        tracescope("export", "m.onnx", "-o", "out.dot", "--scope", name)
        assert "two" in (tmp_path / "out.dot").read_text()


def test_numbered_nodes_are_named_after_their_weights(report):
    ops = [
        op("ConstantOfShape", "sizes", "first_w_0"),
        op("Conv", "x,first_w_0", "1"),
        op("Conv", "1,net.0.weight", "2"),
        op("Relu", "2", "3"),
        op("Conv", "3,net.2.weight", "4"),
        op("Conv", "4,last.weight", "5"),
        op("Add", "5,x", "y", "n7"),
    ]
    stored = [
        tensor("sizes", [2, 2, 1, 1]),
        *(ones(f"{name}.weight", 2, 2, 1, 1) for name in ("net.0", "net.2", "last")),
    ]
    names = ["first", "net/net.0", "net/Relu", "net/net.2", "last", "Add_7"]
    assert layer_types(report, ops, stored) == list(zip(names, ["Conv", "Conv", "Relu", "Conv", "Conv", "Add"]))


def test_a_block_whose_weights_are_filled_in_has_its_layers_and_its_end(report):
    ops = [op("ConstantOfShape", "sizes", f"fire/{name}_w_0") for name in ("left", "right")]
    ops += [op("Conv", "x,fire/left_w_0", "1"), op("Conv", "x,fire/right_w_0", "2"), op("Concat", "1,2", "3", axis=1)]
    layers = layer_types(report, [*ops, op("Relu", "3", "y", "n4")], [tensor("sizes", [2, 2, 1, 1])])
    assert [kind for _, kind in layers] == ["Conv", "Conv", "Concat", "Relu"]
    assert [name.rpartition("/")[2] for name, _ in layers] == ["left", "right", "Concat", "Relu"]


def test_a_joined_name_is_cut_to_that_of_the_product(report):
    ops = [op("Conv", "x,v", "a", "act/Relu;one/BiasAdd;one/Conv2D"), op("Conv", "a,w", "y", "two/Conv2D;two/Conv2D")]
    assert layer_types(report, ops, [ones(name, 2, 2, 1, 1) for name in "vw"]) == [("one", "Conv"), ("two", "Conv")]


def test_boxes_say_what_they_compute(tracescope, tmp_path):
    ops = [
        op("Conv", "image,w0,w1", "c", "stem", strides=[2, 2]),
        op("Reshape", "c,flat", "r", "rows"),
        op("Sub", "one,r", "y", "rest"),
    ]
    stored = [ones("w0", 8, 3, 3, 3), ones("w1", 8), tensor("flat", [-1, 8]), ones("one")]
    (tmp_path / "m.onnx").write_bytes(model(graph(ops, [value("image", "batch", 3, 9, 9)], ["y"], stored)))
    tracescope("export", "m.onnx", "--depth", "all", "-o", "m.dot")
    picture = (tmp_path / "m.dot").read_text()
    for words in ("batch×3×9×9", "Conv 8, 3×3, stride 2", "kernel · 8×3×3×3", "bias · [8]", "1 − rows"):
        assert words in picture


def test_a_transpose_that_two_layers_use_belongs_to_neither(report):
    ops = [
        op("Transpose", "x", "t", "one/Conv2D__7", perm=[0, 1, 3, 2]),
        op("Conv", "t,v", "a", "one/Conv2D"),
        op("Conv", "t,w", "b", "two/Conv2D"),
        op("Add", "a,b", "y", "sum/Add"),
    ]
    layers = layer_types(report, ops, [ones(name, 2, 2, 1, 1) for name in "vw"])
    assert layers[:3] == [("Transpose_7", "Transpose"), ("one", "Conv"), ("two", "Conv")]


def test_an_op_between_two_ops_of_a_layer_belongs_to_it(report):
    ops = [op("Conv", "x,w", "a", "/fc/Conv"), op("Cast", "a", "b", "a_cast", to=1), op("Mul", "b,b", "y", "/fc/Mul")]
    assert [name for name, _ in layer_types(report, ops, [ones("w", 2, 2, 1, 1)])] == ["fc"]


def test_a_made_up_size_name_is_drawn_as_unknown(tracescope, tmp_path):
    (tmp_path / "m.onnx").write_bytes(model(graph([op("Relu", "x", "y")], [value("x", "unk__749", "time", 3)], ["y"])))
    tracescope("export", "m.onnx", "-o", "m.dot")
    picture = (tmp_path / "m.dot").read_text()
    assert "?×time×3" in picture and "unk__" not in picture
