"""Writes ONNX models field by field."""

import numpy as np
from wire_format import field

DTYPES = {"float32": 1, "int8": 3, "int32": 6, "int64": 7, "bool": 9}


def value(name, *sizes, dtype="float32"):
    axes = [field(1, field(2 if isinstance(size, str) else 1, size)) for size in sizes]
    return field(1, name) + field(2, field(1, field(1, DTYPES[dtype]), field(2, b"", *axes)))


def tensor(name, array, location=None):
    array = np.asarray(array)
    head = b"".join(field(1, size) for size in array.shape) + field(2, DTYPES[array.dtype.name]) + field(8, name)
    return head + (field(13, field(1, "location"), field(2, location)) if location else field(9, array.tobytes()))


def attribute(name, content):
    if isinstance(content, list):
        return field(1, name) + b"".join(field(8, item) for item in content)
    return field(1, name) + field(6 if isinstance(content, bytes) else 3, content)


def op(kind, inputs, outputs, name="", domain="", overload="", **attributes):
    """`inputs` and `outputs` are names with commas between them. An attribute of bytes is a graph."""
    ends = [field(number, each) for number, names in ((1, inputs), (2, outputs)) for each in names.split(",")]
    return b"".join(
        [
            *ends,
            field(3, name),
            field(4, kind),
            field(7, domain),
            field(8, overload),
            *(field(5, attribute(*each)) for each in attributes.items()),
        ]
    )


def in_modules(node, *modules):
    """With the notes of PyTorch's newer exporter. Each module is a name and a class."""
    names, classes = zip(("", "Net"), *modules, ("op", "aten.op.default"))
    notes = {"name_scopes": names, "class_hierarchy": classes}
    return node + b"".join(
        field(9, field(1, f"pkg.torch.onnx.{key}"), field(2, str(list(items)))) for key, items in notes.items()
    )


def graph(ops, inputs, outputs, stored=(), declared=()):
    lists = ((1, ops), (5, stored), (11, inputs), (12, [field(1, name) for name in outputs]), (13, declared))
    return b"".join(field(number, item) for number, items in lists for item in items)


def function(name, ops, parameter, result, overload=""):
    return field(
        25,
        field(1, name),
        field(13, overload),
        field(4, parameter),
        field(5, result),
        *(field(7, each) for each in ops),
    )


def model(main, *functions):
    return field(1, 8) + field(7, main) + b"".join(functions)


def classifier(location=None):
    """As PyTorch exports one, with the batch taken from the input's shape."""
    ops = [
        op("Conv", "image,conv.weight", "c", "/conv/Conv", pads=[1, 1, 1, 1], strides=[2, 2]),
        op("MaxPool", "c", "p", "/pool/MaxPool", kernel_shape=[3, 3], strides=[2, 2], ceil_mode=1),
        op("Shape", "p", "s"),
        op("Gather", "s,zero", "n"),
        op("Unsqueeze", "n", "u", axes=[0]),
        op("Concat", "u,rest", "target", axis=0),
        op("Reshape", "p,target", "flat", "/Reshape"),
        op("Gemm", "flat,fc.weight", "scores", "/fc/Gemm", transB=1),
    ]
    stored = [tensor("conv.weight", np.ones([4, 3, 3, 3], "f")), tensor("zero", np.int64(0)), tensor("rest", [-1])]
    stored.append(tensor("fc.weight", np.full([5, 64], 2, "f"), location))
    return model(graph(ops, [value("image", "batch", 3, 16, 16)], ["scores"], stored))


def steered():
    """An If inside a Loop, both of which read an outer value, and a call of a local function."""
    branches = {
        "then_branch": graph([op("Sin", "x", "a")], [], ["a"]),
        "else_branch": graph([op("Cos", "v", "b")], [], ["b"]),
    }
    parameters = [value("i", dtype="int64"), value("more", dtype="bool"), value("v", 2)]
    body = graph([op("If", "more", "next", **branches)], parameters, ["more", "next"])
    ops = [op("Soften", "x", "soft"), op("Loop", "count,,soft", "y", body=body)]
    main = graph(ops, [value("x", 2), value("count", dtype="int64")], ["y"])
    return model(main, function("Soften", [op("Tanh", "t", "r")], "t", "r"))
