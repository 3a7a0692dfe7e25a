"""The `diff` command."""

import json
import math
import shutil
import struct
import xml.etree.ElementTree as ElementTree

import pytest
from conftest import EXAMPLE, MODELS
from wire_format import FLOAT, field, node, record, shape, varint


def model(*layers):
    graph, last = node("x", "Placeholder", dtype=FLOAT), "x"
    for index, (activation, transposed) in enumerate(layers):
        scope = f"dense_{index}"
        graph += node(f"{scope}/MatMul", "MatMul", last, "x", T=FLOAT, transpose_a=field(5, int(transposed)))
        last = f"{scope}/{activation}"
        graph += node(last, activation, f"{scope}/MatMul", T=FLOAT)
    return graph


def test_two_files_as_text_json_and_a_picture(tracescope, tmp_path):
    (tmp_path / "a.pb").write_bytes(model(("Relu", False), ("Tanh", False), ("Elu", False), ("Softmax", False)))
    (tmp_path / "b.pb").write_bytes(model(("Relu", False), ("Elu", False), ("Softmax", True)))
    assert "No difference in 9 ops" in tracescope("diff", "a.pb", "a.pb").stdout
    text = tracescope("diff", "a.pb", "b.pb", "-o", "diff.svg", status=1).stdout
    assert "- dense_1/Tanh (Tanh)\n" in text and "transpose_a: false → true" in text

    report = json.loads(tracescope("diff", "a.pb", "b.pb", "--json", status=1).stdout)
    assert report["added"] == [] and sorted(op["op"] for op in report["removed"]) == ["MatMul", "Tanh"]
    assert sorted(difference["kind"] for op in report["changed"] for difference in op["differences"]) == [
        "attribute",
        "inputs",
    ]
    texts = {element.text for element in ElementTree.parse(tmp_path / "diff.svg").iter()}
    assert "Δ1" in texts and texts & {"-1", "-2"}
    assert {"+ added", "- removed", "unchanged"} <= texts


def test_traces_of_one_file(tracescope):
    tracescope("trace", EXAMPLE, "-o", "run")
    closest = tracescope("diff", "run", "--graph", "network#2", status=1).stdout
    assert "~ x (Placeholder)\n    shape: (3, 4) → (1, 4)" in closest and "network#1 → network#2: 0 added" in closest
    assert tracescope("diff", "run", "--graph", "network#1", "--graph", "network#2", status=1).stdout == closest
    assert "→ network#3" in tracescope("diff", "run", status=1).stdout
    assert "no earlier trace" in tracescope("diff", "run", "--graph", "network#1", status=2).stderr
    assert "gone.pb" in tracescope("diff", "run", "gone.pb", status=2).stderr
    assert ".svg, .png or .pdf" in tracescope("diff", "run", "-o", "x.pb", status=2).stderr


def checksum(data):
    return record(data)[-4:]


def save_variables(prefix, **variables):
    """A graph of float vectors, and beside it a checkpoint whose index has one block."""
    graph = b"".join(
        node(name, "VariableV2", dtype=FLOAT, shape=field(7, shape(len(values)))) for name, values in variables.items()
    )
    data, entries, index = b"", [(b"", field(1, 1))], bytearray()
    for name, values in sorted(variables.items()):
        packed = struct.pack(f"<{len(values)}f", *values)
        place = field(4, len(data)) + field(5, len(packed))
        entries.append((name.encode(), field(1, 1) + field(2, shape(len(values))) + place + b"\x35" + checksum(packed)))
        data += packed

    def add_block(rows):
        block = b"".join(b"\0" + varint(len(key)) + varint(len(value)) + key + value for key, value in rows)
        block += struct.pack("<II", 0, 1)
        handle = varint(len(index)) + varint(len(block))
        index.extend(block + b"\0" + checksum(block + b"\0"))
        return handle

    first = add_block(entries)
    footer = (add_block([]) + add_block([(b"~", first)])).ljust(40, b"\0") + struct.pack("<Q", 0xDB4775248B80FB57)
    prefix.with_suffix(".pb").write_bytes(graph)
    prefix.with_suffix(".index").write_bytes(index + footer)
    prefix.with_suffix(".data-00000-of-00001").write_bytes(data)


def test_changed_weights_are_reported_and_count_only_when_asked(tracescope, tmp_path):
    save_variables(tmp_path / "a", same=[1, math.nan], moved=[1, 2, 3], broken=[1, 2])
    save_variables(tmp_path / "b", same=[1, math.nan], moved=[1.5, 2, 0], broken=[1, math.nan])
    assert json.loads(tracescope("diff", "a.pb", "b.pb", "--json").stdout)["values"] == [
        {"name": "moved", "largest_difference": 3, "relative_difference": pytest.approx((9.25 / 14) ** 0.5)},
        {"name": "broken", "largest_difference": None, "relative_difference": None, "nonfinite": 1},
    ]
    text = tracescope("diff", "a.pb", "b.pb", "--values", status=1).stdout
    assert "~ moved (weight): largest difference 3\n" in text and "2 weights differ" in text
    assert "3 weights equal" in tracescope("diff", "a.pb", "a.pb", "--values").stdout


def test_weights_that_were_not_compared_are_named(tracescope, tmp_path):
    save_variables(tmp_path / "a", kernel=[1, 2])
    save_variables(tmp_path / "b", kernel=[1, 2, 3])
    assert "Not compared: kernel: the shapes are" in tracescope("diff", "a.pb", "b.pb", status=1).stdout
    shutil.copy(tmp_path / "a.pb", tmp_path / "bare.pb")
    report = json.loads(tracescope("diff", "a.pb", "bare.pb", "--json").stdout)
    assert report["not_compared"] == [{"names": ["kernel"], "reason": "bare.pb has no checkpoint"}]
    assert "has no checkpoint" in tracescope("diff", "a.pb", "bare.pb", "--values", status=2).stderr


def test_an_attribute_that_cannot_be_shown_is_still_compared(tracescope, tmp_path):
    for number in (1, 2):
        tensors = field(1, field(8, field(1, 3), field(7, number)))
        (tmp_path / f"{number}.pb").write_bytes(node("x", "Unheard", tensors=tensors))
    assert "tensors" in tracescope("diff", "1.pb", "2.pb", status=1).stdout


def test_a_frozen_weight_has_its_largest_difference(tracescope, tmp_path):
    for name, last in (("a.pb", 2), ("b.pb", 2.25)):
        tensor = field(1, 1) + field(2, shape(2)) + field(4, struct.pack("<2f", 1, last))
        (tmp_path / name).write_bytes(node("kernel", "Const", dtype=FLOAT, value=field(8, tensor)))
    report = json.loads(tracescope("diff", "a.pb", "b.pb", "--json", status=1).stdout)
    assert report["values"] == [
        {"name": "kernel", "largest_difference": 0.25, "relative_difference": pytest.approx(0.25 / 5**0.5)}
    ]


def test_other_words_in_an_asset_are_a_difference(tracescope, tmp_path):
    original = MODELS / "saved_tables/model"
    shutil.copytree(original, tmp_path / "copy")
    assert "No difference" in tracescope("diff", original, "copy").stdout
    (tmp_path / "copy/assets/words.txt").write_text("b\na\nc\n")
    text = tracescope("diff", original, "copy", status=1).stdout
    assert 'contents: 3 keys with "a" = 0 → 3 keys with "a" = 1 (2 keys differ)' in text
    (tmp_path / "copy/assets/words.txt").unlink()
    assert "not compared" in tracescope("diff", original, "copy").stdout


def test_a_tables_generated_name_is_no_difference(tracescope, tmp_path):
    for number in ("200", "378"):
        table = node("table", "HashTableV2", shared_name=field(2, number), key_dtype=field(6, 7), value_dtype=FLOAT)
        (tmp_path / f"{number}.pb").write_bytes(table)
    assert "No difference in 1 op" in tracescope("diff", "200.pb", "378.pb").stdout


def test_a_bare_graph_is_set_beside_the_signature(tracescope, tmp_path):
    (tmp_path / "frozen.pb").write_bytes(model(("Relu", False)))
    saved = MODELS / "saved_for_other_checkpoints/model"
    text = tracescope("diff", saved, "frozen.pb", status=1).stdout
    assert "serving_default → frozen.pb" in text and "RestoreV2" not in text
    assert "RestoreV2" in tracescope("diff", saved, "frozen.pb", "--graph", "main", status=1).stdout


def test_the_picture_opens_on_a_rewired_edge(tracescope, tmp_path):
    for name, source in (("a.pb", "x"), ("b.pb", "y")):
        graph = node("x", "Placeholder", dtype=FLOAT) + node("y", "Placeholder", dtype=FLOAT)
        graph += node("kept/sine", "Sin", "x") + node("kept/cosine", "Cos", "kept/sine")
        graph += node("head/gap", "Sub", "kept/cosine", source)
        # More than a level of a comparison with many changes may show.
        graph += b"".join(
            node(f"head/{op}", op, "head/gap") for op in (f"Op{chr(65 + n % 26)}{chr(97 + n // 26)}" for n in range(45))
        )
        (tmp_path / name).write_bytes(graph)
    tracescope("diff", "a.pb", "b.pb", "-o", "diff.svg", status=1)
    texts = {element.text for element in ElementTree.parse(tmp_path / "diff.svg").iter()}
    assert {"gap", "gap (earlier input 1)", "kept"} <= texts and "sine" not in texts


def test_a_variable_is_compared_with_the_constant_that_freezing_made_of_it(tracescope, tmp_path):
    def scaling(weight, read):
        return node("x", "Placeholder", dtype=FLOAT) + weight + read + node("y", "Mul", "x", "net/ReadVariableOp")

    variable = scaling(node("w", "VarHandleOp", dtype=FLOAT), node("net/ReadVariableOp", "ReadVariableOp", "w"))
    constant = node("net/ReadVariableOp/resource", "Const", dtype=FLOAT)
    frozen = scaling(constant, node("net/ReadVariableOp", "Identity", "net/ReadVariableOp/resource"))
    (tmp_path / "live.pb").write_bytes(variable)
    (tmp_path / "frozen.pb").write_bytes(frozen + node("Identity", "Identity", "y"))
    text = tracescope("diff", "live.pb", "frozen.pb").stdout
    assert "No difference in 3 ops" in text and "freezing" in text and "not compared" in text
