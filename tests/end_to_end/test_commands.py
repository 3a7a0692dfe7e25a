"""The commands that read a file."""

import json
import os
import subprocess
from xml.etree import ElementTree

import pytest
from conftest import EXAMPLE
from wire_format import field, node

AWKWARD_NAMES = ['a"b', "back\\", 'c\\"d', "<b>&amp;</b>", "%s%n", "line\nbreak", "twice", "twice", "é" * 20000]


@pytest.fixture
def run(tracescope):
    tracescope("trace", EXAMPLE, "-o", "run")
    return "run"


def svg_texts(path):
    return [element.text for element in ElementTree.parse(path).iter("{http://www.w3.org/2000/svg}text")]


@pytest.mark.parametrize("command", ["view", "trace", "history", "info", "ops", "export"])
def test_each_command_has_help_with_an_example(tracescope, command):
    assert f"Example: tracescope {command} " in " ".join(tracescope(command, "--help").stdout.split())


def test_version_and_bad_usage(tracescope):
    assert tracescope("--version").stdout.startswith("tracescope 0.")
    assert "did you mean 'history'" in tracescope("histroy", status=2).stderr
    assert "--output is required" in tracescope("export", "x", status=2).stderr


def test_history_explains_the_example_and_enforces_a_budget(tracescope, run):
    text = tracescope("history", run, "--max-traces", 3).stdout
    assert "3 traces, 5 calls" in text
    assert "x: shape (3, 4) → (1, 4) (axis 0: 3 → 1)" in text
    assert "temperature: Python value 1.0 → 0.5" in text
    assert "network was traced 3 times" in tracescope("history", run, "--max-traces", 2, status=1).stderr


def test_info_and_ops_describe_the_chosen_trace(tracescope, run):
    info = json.loads(tracescope("info", run, "--json", "--graph", "network#2").stdout)
    assert (info["kind"], info["ops"]["MatMul"], info["parameters"]) == ("trace", 3, 130)
    assert info["inputs"] == [{"name": "x", "dtype": "float32", "shape": [1, 4]}]
    ops = {op["name"]: op for op in json.loads(tracescope("ops", run, "--json").stdout)}
    assert ops["Layer1/Relu"] == {
        "name": "Layer1/Relu",
        "op": "Relu",
        "inputs": ["Layer1/add"],
        "outputs": [{"dtype": "float32", "shape": [3, 8]}],
    }


def test_a_misspelt_name_gets_the_nearest_ones(tracescope, run):
    assert "did you mean 'network#1'" in tracescope("ops", run, "--graph", "netwrok#1", status=2).stderr
    assert "did you mean 'Layer1'" in tracescope("export", run, "-o", "x.svg", "--expand", "Layr1", status=2).stderr


def test_export_follows_the_view_flags(tracescope, run, tmp_path):
    def relu_count(*flags):
        tracescope("export", run, "-o", "out.svg", *flags)
        return svg_texts(tmp_path / "out.svg").count("Relu")

    assert [relu_count(), relu_count("--expand", "Layer2"), relu_count("--depth", "all")] == [0, 1, 2]


def test_a_graph_converts_between_text_and_binary(tracescope, run, tmp_path):
    tracescope("export", run, "-o", "a.pbtxt")
    tracescope("export", "a.pbtxt", "-o", "b.pb")
    assert tracescope("ops", "b.pb").stdout == tracescope("ops", run).stdout
    assert "overwrite its own source" in tracescope("export", "b.pb", "-o", "b.pb", status=2).stderr


def test_awkward_names_stay_text(tracescope, tmp_path):
    nodes = [
        f"node {{ name: {json.dumps(name, ensure_ascii=False)} op: 'Neg' input: 'twice' }}" for name in AWKWARD_NAMES
    ]
    (tmp_path / "awkward.txt").write_text("\n".join(nodes))
    tracescope("export", "awkward.txt", "-o", "out.dot", "--raw")
    counts = subprocess.run(["gc", "-ne", tmp_path / "out.dot"], capture_output=True, text=True, check=True)
    assert counts.stdout.split()[:2] == [str(len(AWKWARD_NAMES))] * 2
    subprocess.run(["dot", "-Tsvg", "-o", tmp_path / "dot.svg", tmp_path / "out.dot"], check=True, capture_output=True)
    assert {'a"b', "back\\", "%s%n"} <= set(svg_texts(tmp_path / "dot.svg"))
    tracescope("export", "awkward.txt", "-o", "out.svg")
    assert {'a"b', "back\\", "%s%n", "line\\x0abreak"} <= set(svg_texts(tmp_path / "out.svg"))


@pytest.mark.parametrize(
    "command", [["info"], ["ops"], ["history"], ["export", "-o", "kept.svg"], ["view"]], ids=lambda c: c[0]
)
@pytest.mark.parametrize(
    "content, cause",
    [
        (None, "No such file"),
        (b"", "is empty"),
        (b"\n\x20\n\x01a", "cut short"),
        (b"node { name: 1 }", "line 1, column 14"),
    ],
)
def test_bad_input_names_the_file_and_the_cause(tracescope, tmp_path, command, content, cause):
    if content is not None:
        (tmp_path / "input.pb").write_bytes(content)
    (tmp_path / "kept.svg").write_text("before")
    without_display = {key: value for key, value in os.environ.items() if "DISPLAY" not in key}
    error = tracescope(*command, "input.pb", status=2, env=without_display).stderr
    assert "input.pb: " in error and cause in error
    assert (tmp_path / "kept.svg").read_text() == "before"


def test_reading_commands_never_run_a_script(tracescope, tmp_path):
    (tmp_path / "script.py").write_text("open('ran', 'w')")
    assert "tracescope trace" in tracescope("info", "script.py", status=2).stderr
    assert not (tmp_path / "ran").exists()


def test_characters_that_act_on_a_terminal_are_escaped_everywhere(tracescope, tmp_path):
    unsafe = "\x7f\x85\x9b\u061c\u200f\u2028\u202e\u2066"
    name = f"é{unsafe}/{unsafe}"
    graph = node(name, "Op" + unsafe, device=unsafe, note=field(2, unsafe)) + node("y", "Neg", name, "absent" + unsafe)
    (tmp_path / f"{unsafe}.pb").write_bytes(graph)
    (tmp_path / "other.pb").write_bytes(node("z", "NoOp"))
    outputs = []
    for *command, status in (["info", 0], ["ops", 0], ["diff", "other.pb", 1]):
        for form in ([], ["--json"]):
            done = tracescope(*command, f"{unsafe}.pb", *form, status=status)
            outputs += [done.stdout, done.stderr]
    for output in ("out.svg", "out.dot", "out.html", "out.pbtxt"):
        tracescope("export", f"{unsafe}.pb", "-o", output, "--depth", "all", "--color", "device")
        outputs.append((tmp_path / output).read_text())
    assert not set(unsafe) & set("".join(outputs))
    assert json.loads(tracescope("ops", f"{unsafe}.pb", "--json").stdout)[0]["name"] == name
