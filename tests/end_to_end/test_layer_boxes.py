"""What a closed layer's box and its part of a figure say of its class and size."""

import numpy as np
import pytest
from onnx_format import graph, model, op, tensor, value


def ones(name, *sizes):
    return tensor(name, np.ones(sizes, "f"))


@pytest.fixture
def draw(tracescope, tmp_path):
    def run(ops, inputs, stored, *options):
        ops = [*ops, op("Relu", "y", "z", "/last/Relu")]
        (tmp_path / "m.onnx").write_bytes(model(graph(ops, inputs, ["z"], stored)))
        tracescope("export", "m.onnx", "-o", "m.dot", *(options or ("--depth", "0")))
        return (tmp_path / "m.dot").read_text()

    return run


def test_a_closed_attention_is_not_named_after_one_product(draw):
    ops = [op("MatMul", f"x,w{name}", name, f"/mix/MatMul_{index}") for index, name in enumerate("qkv")]
    ops += [
        op("MatMul", "q,k", "s", "/mix/MatMul_3"),
        op("Softmax", "s", "p", "/mix/Softmax"),
        op("MatMul", "p,v", "y", "/mix/MatMul_4"),
    ]
    text = draw(ops, [value("x", 1, 4, 4)], [ones(f"w{name}", 4, 4) for name in "qkv"])
    assert r"mix\nAttention" in text


@pytest.mark.parametrize("order", [1, -1])
def test_a_cell_has_the_units_of_its_state_in_either_order_of_its_kernels(draw, order):
    """The kernel for the input, of 8×24, could be that for the state of a GRU."""
    ops = []
    for step, (state, result) in enumerate([("h", "h1"), ("h1", "y")]):
        products = [("x,w", f"a{step}"), (f"{state},u", f"b{step}")][::order]
        ops += [op("MatMul", inputs, name, f"/cell/{name}") for inputs, name in products]
        ops.append(op("Add", f"a{step},b{step}", f"s{step}", f"/cell/s{step}"))
        ops.append(op("Slice", f"s{step}", result, f"/cell/{result}", starts=[0], ends=[6], axes=[1]))
    parts = ops, [value("x", 1, 8), value("h", 1, 6)], [ones("w", 8, 24), ones("u", 6, 24)]
    assert r"cell\nRecurrent 6" in draw(*parts)
    assert "Recurrent 6" in draw(*parts, "--figure")


@pytest.mark.parametrize("is_filled", [False, True])
def test_no_count_leaves_out_a_kernel(draw, is_filled):
    ops = [op("ConstantOfShape", "sizes", "w", "/conv/Fill")] * is_filled + [op("Conv", "x,w,b", "y", "/conv/Conv")]
    stored = [ones("b", 4), tensor("sizes", [4, 2, 3, 3]) if is_filled else ones("w", 4, 2, 3, 3)]
    parts = ops, [value("x", 1, 2, 8, 8)], stored
    assert (" weights" in draw(*parts)) != is_filled
    assert (" parameters" in draw(*parts, "--figure")) != is_filled


@pytest.mark.parametrize("groups", [1, 4])
def test_a_figure_tells_a_depthwise_convolution(draw, groups):
    ops = [op("Conv", "x,w", "y", "/conv/Conv", group=groups)]
    text = draw(ops, [value("x", 1, 4, 8, 8)], [ones("w", 4, 4 // groups, 3, 3)], "--figure")
    assert ("DepthwiseConv 3×3" if groups == 4 else '"Conv 4, 3×3') in text
