"""Each export format, for a whole view, one scope and a focus."""

import json
import struct
import subprocess
import time

import pytest
from wire_format import FLOAT, constant, node

GRAPH = b"".join(
    [
        node("x", "Split", T=FLOAT, num_split=b"\x18\x02"),
        constant("A/weights", 5000),
        node("A/mul", "Mul", "x:1", "A/weights", "^x", device="/device:GPU:0"),
        node("B/first", "Neg", "A/mul"),
        node("B/aside", "Abs", "A/mul"),
        node("B/second", "Neg", "B/first"),
        node("y", "Neg", "B/second"),
    ]
)


@pytest.fixture
def export(tracescope, tmp_path):
    (tmp_path / "graph.pb").write_bytes(GRAPH)

    def run(name, *flags):
        tracescope("export", "graph.pb", "-o", name, *flags)
        return (tmp_path / name).read_bytes()

    return run


def inputs_by_op(tracescope, name):
    return {op["name"]: op["inputs"] for op in json.loads(tracescope("ops", name, "--json").stdout)}


def test_every_format_is_deterministic(export):
    names = [f"out.{extension}" for extension in ("svg", "png", "pdf", "dot", "pb", "pbtxt")]
    first = [export(name, "--depth", "all") for name in names]
    time.sleep(1.1)  # A time stamp would have changed by now.
    assert [export(name, "--depth", "all") for name in names] == first


def test_dot_renders_without_complaint(export, tmp_path):
    export("out.dot", "--depth", "all")
    done = subprocess.run(["dot", "-Tsvg", tmp_path / "out.dot"], capture_output=True, text=True, check=True)
    assert done.stderr == "" and done.stdout.count('class="cluster"') == 2


def test_png_takes_any_scale_that_fits_and_pdf_has_fonts(export, tracescope, tmp_path):
    width, height = struct.unpack(">II", export("out.png")[16:24])
    assert struct.unpack(">II", export("out.png", "--scale", 8)[16:24]) == (8 * width, 8 * height)
    assert b"/FontDescriptor" in export("out.pdf")
    (tmp_path / "long.pb").write_bytes(b"".join(node(f"n{i}", "Neg", f"n{max(i - 1, 0)}") for i in range(300)))
    assert (
        "use a scale below" in tracescope("export", "long.pb", "-o", "x.png", "--raw", "--scale", 100, status=2).stderr
    )


def test_one_scope_is_drawn_alone(export):
    for name in ("out.svg", "out.dot"):
        picture = export(name, "--scope", "B")
        assert b"second" in picture and b"Split" not in picture


def test_a_scope_becomes_a_graph_with_placeholders(export, tracescope):
    export("part.pb", "--scope", "A")
    assert inputs_by_op(tracescope, "part.pb") == {
        "x_output_1": [],
        "A/weights": [],
        "A/mul": ["x_output_1", "A/weights"],
    }


def test_large_constants_are_kept_or_stripped(export, tracescope):
    assert export("whole.pb") == GRAPH
    assert len(export("slim.pb", "--strip-constants")) < 500
    assert tracescope("ops", "slim.pb").stdout == tracescope("ops", "graph.pb").stdout


def test_focus_keeps_a_neighbourhood_or_the_paths_between_two_ops(export, tracescope):
    export("near.pb", "--focus", "y")
    assert set(inputs_by_op(tracescope, "near.pb")) == {"A/mul", "B/first", "B/second", "y"}
    picture = export("paths.svg", "--focus", "B/second", "--focus", "x")
    assert b">first<" in picture and b">Out of focus<" in picture and b"aside" not in picture
    assert (
        "did you mean 'B/first'"
        in tracescope("export", "graph.pb", "-o", "a.svg", "--focus", "B/frist", status=2).stderr
    )


def test_colouring_changes_the_picture(export):
    assert len({export("out.svg", "--color", mode) for mode in ("family", "device", "dtype")}) == 3
