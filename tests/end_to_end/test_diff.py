"""The `diff` command."""

import json
import xml.etree.ElementTree as ElementTree

from conftest import EXAMPLE
from wire_format import FLOAT, field, node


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
