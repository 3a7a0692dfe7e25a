"""Arithmetic on zeros, subnormals, huge values, infinities, NaN, nothing and large integers gives TensorFlow's answers.

tests/models/edge_cases.py recorded the table, and describes its rows.
"""

import json
import lzma
import math
import struct

import numpy as np
import pytest
from conftest import MODELS
from wire_format import FLOAT, field, node, shape

TABLE = json.loads(lzma.decompress((MODELS / "edges/table.json.xz").read_bytes()))
DTYPES = dict(float32=1, float64=2, int32=3, uint8=4, int16=5, int8=6, int64=9, bool=10, bfloat16=14, uint16=17)
DTYPES.update(float16=19, uint32=22, uint64=23)
# Relative only, so that no tiny number passes for zero.
TOLERANCES = {"float64": 1e-12, "float32": 1e-5, "float16": 4e-3, "bfloat16": 2e-2}
SMALLEST_NORMALS = {"float64": 2.0**-1022, "float32": 2.0**-126, "bfloat16": 2.0**-126}
EXACT_OPS = {"Abs", "Cast", "Ceil", "Floor", "Neg", "Round", "Select", "SelectV2", "TopKV2"}
# Each takes a process of its own, so two types stand for all.
FAILURES = [row for row in TABLE if "fails" in row and row["inputs"][0]["dtype"] in ("float32", "int32")]


def as_array(tensor):
    """NumPy has no bfloat16, so that is a float32, as in the files that `run` writes."""
    return np.array(tensor["values"], tensor["dtype"].replace("bfloat16", "float32")).reshape(tensor["shape"])


def constant(name, tensor):
    values, dtype = as_array(tensor).ravel(), DTYPES[tensor["dtype"]]
    content = (values.view(np.uint16)[1::2] if tensor["dtype"] == "bfloat16" else values).tobytes()
    value = field(8, field(1, dtype), field(2, shape(*tensor["shape"])), field(4, content))
    return node(name, "Const", dtype=field(6, dtype), value=value)


def attribute(value):
    if isinstance(value, dict):
        return field(6, DTYPES[value["dtype"]])
    if isinstance(value, float):
        return b"\x25" + struct.pack("<f", value)
    return field({str: 2, int: 3, bool: 5}[type(value)], value)


def graph_of(name, row):
    inputs = {f"{name}_{index}": tensor for index, tensor in enumerate(row["inputs"])}
    attrs = {key: attribute(value) for key, value in row["attrs"].items()}
    return b"".join(constant(*item) for item in inputs.items()) + node(name, row["op"], *inputs, **attrs)


def agrees(ours, theirs, dtype, is_exact):
    if dtype not in TOLERANCES:
        return ours == theirs
    # Where TensorFlow hands a subnormal on untouched, zero is as good, since that is what the next op reads.
    if ours == 0 and 0 < abs(theirs) < SMALLEST_NORMALS.get(dtype, 0):
        return not is_exact
    # In the two short types, it is not consistent about the sign of zero.
    if ours == 0 and dtype.endswith("16"):
        return theirs == 0
    if ours == 0 or is_exact or not math.isfinite(ours):
        return repr(ours) == repr(theirs)
    return math.isclose(ours, theirs, rel_tol=TOLERANCES[dtype])


def differences(row, port, ours):
    """The places where `ours` is none of TensorFlow's answers."""
    answers = [answer[port] for answer in row["answers"]]
    theirs = [as_array(answer) for answer in answers]
    assert (ours.dtype, ours.shape) == (theirs[0].dtype, theirs[0].shape), row["attrs"]
    for place, (own, *allowed) in enumerate(zip(*(values.ravel().tolist() for values in [ours, *theirs]))):
        if not any(agrees(own, value, answers[0]["dtype"], row["op"] in EXACT_OPS) for value in allowed):
            yield place, own, allowed


@pytest.mark.parametrize("op", sorted({row["op"] for row in TABLE}))
def test_an_op_gives_what_tensorflow_gave(tracescope, tmp_path, op):
    rows = {f"row{index}": row for index, row in enumerate(TABLE) if row["op"] == op and "answers" in row}
    outputs = [(name, port) for name, row in rows.items() for port in range(len(row["answers"][0]))]
    (tmp_path / "graph.pb").write_bytes(b"".join(graph_of(*item) for item in rows.items()))
    tracescope("run", "graph.pb", *(f"--fetch={name}:{port}={name}_{port}.npy" for name, port in outputs))
    for name, port in outputs:
        wrong = list(differences(rows[name], port, np.load(tmp_path / f"{name}_{port}.npy")))
        assert wrong == [], (name, port, rows[name]["attrs"])


@pytest.mark.parametrize("op", sorted({row["op"] for row in FAILURES}))
def test_an_op_fails_where_tensorflow_failed(tracescope, tmp_path, op):
    for row in (row for row in FAILURES if row["op"] == op):
        (tmp_path / "graph.pb").write_bytes(graph_of("y", row))
        assert f"{op} 'y'" in tracescope("run", "graph.pb", "--fetch=y", status=1).stderr


def test_a_long_sum_does_not_drift(tracescope, tmp_path):
    np.save(tmp_path / "x.npy", np.full([300_000, 2], 0.1, np.float32))
    graph = node("x", "Placeholder", dtype=FLOAT) + constant("axis", {"dtype": "int32", "shape": [], "values": [0]})
    (tmp_path / "graph.pb").write_bytes(graph + node("y", "Mean", "x", "axis", T=FLOAT))
    tracescope("run", "graph.pb", "--feed=x=x.npy", "--fetch=y=y.npy")
    np.testing.assert_allclose(np.load(tmp_path / "y.npy"), [0.1, 0.1], rtol=1e-6)


def test_a_subnormal_constant_keeps_its_value_until_an_op_computes_with_it(tracescope, tmp_path):
    listed = field(8, field(1, DTYPES["float32"]), field(2, shape(2)), field(5, struct.pack("<f", 1e-40)))
    graph = node("x", "Const", dtype=FLOAT, value=listed) + node("same", "Identity", "x", T=FLOAT)
    (tmp_path / "graph.pb").write_bytes(graph + node("sum", "AddV2", "x", "x", T=FLOAT))
    done = tracescope("run", "graph.pb", "--fetch=same", "--fetch=sum", "--json")
    same, total = (output["values"] for output in json.loads(done.stdout)["outputs"])
    assert (np.float32(same).tolist(), total) == (np.float32([1e-40] * 2).tolist(), [0, 0])
