"""The large graphs that the benchmark makes for itself, each as a stream of GraphDef pieces."""

import random

from wire_format import FLOAT, constant, field, node, shape

SHAPES = field(1, field(7, shape(32, 64)))


def op(name, op_type, *inputs):
    return node(name, op_type, *inputs, T=FLOAT, _output_shapes=SHAPES)


def scoped(op_count, edited=None, first=0):
    """Residual blocks of varying depth in nested scopes, with variables.

    The block numbered `edited` gets one more op, and the blocks' names count from `first`.
    """
    chooser = random.Random(1)
    yield node("x", "Placeholder", dtype=FLOAT)
    last, made, block = "x", 1, 0
    while made < op_count:
        scope, skip = f"model/stage{block // 20}/block{block + first}", last
        for layer in range(chooser.randint(2, 5)):
            name = f"{scope}/dense{layer}"
            yield node(f"{name}/kernel", "VarHandleOp", dtype=FLOAT)
            yield node(f"{name}/read", "ReadVariableOp", f"{name}/kernel", dtype=FLOAT, _output_shapes=SHAPES)
            yield op(f"{name}/MatMul", "MatMul", last, f"{name}/read")
            yield op(f"{name}/gate", chooser.choice(["Sigmoid", "Tanh", "Relu"]), f"{name}/MatMul")
            yield op(f"{name}/mul", "Mul", f"{name}/gate", f"{name}/MatMul")
            last, made = f"{name}/mul", made + 5
        if block == edited:
            yield op(f"{scope}/extra", "Softmax", last)
            last = f"{scope}/extra"
        yield op(f"{scope}/add", "AddV2", skip, last)
        last, made, block = f"{scope}/add", made + 1, block + 1


def flat(op_count):
    """No scopes and no repeating pattern: each op reads two of the few before it."""
    chooser = random.Random(2)
    yield node("op0", "Placeholder", dtype=FLOAT)
    for index in range(1, op_count):
        other = max(0, index - chooser.randint(1, 6))
        yield op(f"op{index}", chooser.choice(["AddV2", "Mul", "Sub", "MatMul"]), f"op{index - 1}", f"op{other}")


def frozen(layer_count=256, floats_per_layer=1 << 20):
    """By default, 1 GiB of weights."""
    yield node("layer0/out", "Placeholder", dtype=FLOAT)
    for index in range(1, layer_count + 1):
        yield constant(f"layer{index}/weights", floats_per_layer)
        yield op(f"layer{index}/out", "MatMul", f"layer{index - 1}/out", f"layer{index}/weights")
