"""GraphDefs that are valid but extreme in one way each."""

from wire_format import FLOAT, constant, field, node, shape

INPUT = node("x", "Placeholder", dtype=FLOAT, shape=field(7, shape(1)))


def chain(count=1_000_000):
    return INPUT + b"".join(node(f"n{i}", "Neg", f"n{i - 1}" if i else "x", T=FLOAT) for i in range(count))


def deep_scopes():
    return INPUT + b"".join(node("s/" * depth + "y", "Neg", "x", T=FLOAT) for depth in (1, 5_000, 10_000))


def _function(name, *nodes, result):
    """From one float to one float. A FunctionDef numbers its nodes 3, where a GraphDef numbers them 1."""
    signature = field(1, field(1, name), field(2, field(1, "a"), field(3, 1)), field(3, field(1, "b"), field(3, 1)))
    body = [b"\x1a" + each[1:] for each in nodes]
    return field(2, field(1, signature, *body, field(4, field(1, "b"), field(2, result))))


def _call(name, function, source):
    floats = field(1, field(6, b"\x01"))
    return node(name, "PartitionedCall", source, Tin=floats, Tout=floats, f=field(10, field(1, function)))


def self_call():
    return INPUT + _call("y", "f", "x") + _function("f", _call("again", "f", "a"), result="again:output:0")


def self_call_by_type():
    return INPUT + node("y", "f", "x") + _function("f", node("again", "f", "a"), result="again:b:0")


def _nested_calls(depth, calls_each):
    library = [_function(f"f{depth}", node("c", "Neg", "a", T=FLOAT), result="c:y:0")]
    for level in range(depth):
        calls = [_call(f"c{i}", f"f{level + 1}", f"c{i - 1}:output:0" if i else "a") for i in range(calls_each)]
        library.append(_function(f"f{level}", *calls, result=f"c{calls_each - 1}:output:0"))
    return INPUT + _call("y", "f0", "x") + b"".join(library)


def doubling_calls():
    return _nested_calls(40, 2)


def deep_calls():
    return _nested_calls(50_000, 1)


def many_inputs(count=100_000):
    names = [f"c{i}" for i in range(count)]
    sources = b"".join(node(name, "Neg", "x", T=FLOAT) for name in names)
    return INPUT + sources + node("y", "AddN", *names, N=field(3, count), T=FLOAT)


def many_outputs():
    return constant("c", 2) + node("y", "Unpack", "c", num=field(3, 2**31 - 1), T=FLOAT)


def terabyte_constant():
    tensor = field(1, 1) + field(2, shape(2**38)) + field(5, b"\x00\x00\x80\x3f")
    return node("c", "Const", dtype=FLOAT, value=field(8, tensor)) + node("y", "Neg", "c", T=FLOAT)


def long_name():
    name = "n" * 2**20
    return INPUT + node(name, "Neg", "x", T=FLOAT) + node(f"{name}/{name}", "Neg", name, T=FLOAT)
