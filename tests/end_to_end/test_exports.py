"""Each export format, for a whole view, one scope and a focus."""

import json
import resource
import struct
import subprocess
import time

import pytest
from conftest import IS_SANITIZED
from wire_format import FLOAT, constant, field, node, shape, varint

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


def drawn_by_dot(source):
    done = subprocess.run(["dot", "-Tdot_json"], input=source, capture_output=True, check=True)
    assert done.stderr == b""
    graph = json.loads(done.stdout)
    nodes = {node["label"].split("\\n")[0]: node for node in graph["objects"][graph["_subgraph_cnt"] :]}
    return graph, nodes


def test_dot_follows_the_direction_and_the_theme(export):
    plain, _ = drawn_by_dot(export("out.dot"))
    turned, nodes = drawn_by_dot(export("out.dot", "--direction", "right", "--theme", "dark"))
    assert (plain.get("rankdir"), plain["bgcolor"]) == (None, "#ffffff")
    assert (turned["rankdir"], turned["bgcolor"], nodes["y"]["fontcolor"]) == ("LR", "#15181e", "#e4e8ee")


def test_dot_has_the_colours_their_legend_and_the_badges(export):
    _, nodes = drawn_by_dot(export("out.dot", "--color", "device", "--depth", "all"))
    assert nodes["mul"]["color"] == nodes["/device:GPU:0"]["color"] != nodes["y"]["color"]
    assert nodes["y"]["color"] == nodes["no device"]["color"]
    _, nodes = drawn_by_dot(export("out.dot", "--color", "parameters", "--depth", 0))
    assert nodes["A"]["label"].endswith("›") and "‹" not in nodes["B"]["label"]


def test_raw_dot_has_only_ops_and_inputs_even_with_a_legend(export):
    graph, nodes = drawn_by_dot(export("out.dot", "--raw", "--depth", "all", "--color", "device"))
    assert (len(nodes), len(graph["edges"])) == (7, 7)
    assert "/device:GPU:0" in graph["label"]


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


def test_a_signature_input_that_the_graph_computes_becomes_a_placeholder(tracescope, tmp_path):
    beside_default = field(1, field(2, "loc:@default"))
    graph = constant("default", 1) + node("x", "PlaceholderWithDefault", "default", dtype=FLOAT)
    graph += node("y", "Neg", "x", T=FLOAT, _class=beside_default)

    def tensor(number, name):
        return field(number, field(1, name), field(2, field(1, name + ":0"), field(2, 1), field(3, shape(7))))

    signature = field(5, field(1, "serving_default"), field(2, tensor(1, "x"), tensor(2, "y")))
    (tmp_path / "saved_model.pb").write_bytes(field(1, 1) + field(2, field(2, graph), signature))
    tracescope("export", "saved_model.pb", "-o", "out.pb")
    assert tracescope("ops", "out.pb").stdout.split()[:5] == ["x", "Placeholder", "()", "->", "float32[7]"]
    assert inputs_by_op(tracescope, "out.pb") == {"x": [], "y": ["x"]}
    assert b"default" not in (tmp_path / "out.pb").read_bytes()


@pytest.mark.skipif(IS_SANITIZED, reason="a sanitizer needs more memory than the limit")
def test_a_graph_above_the_limit_is_stripped_or_refused_without_being_copied(tracescope, tmp_path):
    size = 2200 << 20

    def opening(number, start):
        """Of a field that holds `start` and then the weights."""
        return varint(number << 3 | 2) + varint(len(start) + size) + start

    tensor = opening(8, field(1, 1) + field(2, shape(size // 4)) + opening(4, b""))
    start = opening(1, field(1, "weights") + field(2, "Const") + opening(5, field(1, "value") + opening(2, tensor)))
    with open(tmp_path / "huge.pb", "wb") as file:
        file.write(start)
        file.truncate(len(start) + size)

    def export(*arguments, status=0):
        def limit_memory():
            resource.setrlimit(resource.RLIMIT_DATA, (512 << 20, 512 << 20))

        return tracescope("export", "huge.pb", "-o", *arguments, status=status, preexec_fn=limit_memory)

    export("slim.pb", "--strip-constants")
    assert (tmp_path / "slim.pb").stat().st_size < 100
    for name in ("whole.pb", "whole.pbtxt"):
        assert "limit is 2 GiB" in export(name, status=2).stderr
