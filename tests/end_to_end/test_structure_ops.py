"""What tests/models/structure_cases.py recorded, compared exactly, and the text that Print and Assert write."""

import json

import pytest
from conftest import MODELS, assert_runs_as_expected
from wire_format import FLOAT, field, node

REFUSING = ["exact_made_values", "exact_moved_values", "exact_lists", "exact_tensor_arrays"]
FLOATS = field(1, field(6, 1))
X = node("x", "Placeholder", dtype=FLOAT)


@pytest.mark.parametrize("case", [*REFUSING, "exact_variables"])
def test_values_are_tensorflows_to_the_last_bit(tracescope, tmp_path, case):
    assert_runs_as_expected(tracescope, tmp_path, MODELS / case, tolerance=0)


@pytest.mark.parametrize("case", REFUSING)
def test_what_tensorflow_refuses_fails_at_the_same_op(tracescope, case):
    model = MODELS / case / "model"
    ends = [op for op in json.loads(tracescope("ops", model, "--json").stdout) if op["name"].startswith("refused/end")]
    assert ends
    for end in ends:
        report = json.loads(tracescope("run", model, "--fetch", end["name"], "--json", status=1).stdout)
        assert ["^" + report["failed_at"]] == end["inputs"]


@pytest.mark.parametrize(
    "value, count, text",
    [
        ("0.333333333", 3, "[0.333333343]"),
        ("[1, 2, 3, 4, 5]", 3, "[1 2 3...]"),
        ("[1, 2, 3, 4, 5]", 0, "[...]"),
        ("[[1, 2, 3], [4, 5, 6]]", 3, "[[1 2 3]...]"),
        ("[[1, 2, 3], [4, 5, 6]]", 4, "[[1 2 3][4...]...]"),
        ("[[[1, 2], [3, 4]], [[5, 6], [7, 8]]]", 100, "[[[1 2][3 4]][[5 6][7 8]]]"),
    ],
)
def test_print_and_assert_show_the_first_elements_as_tensorflow_does(tracescope, tmp_path, value, count, text):
    graph = X + node("no", "Placeholder", dtype=field(6, 10))
    graph += node("print", "Print", "x", "x", T=FLOAT, U=FLOATS, summarize=field(3, count))
    graph += node("assert", "Assert", "no", "print", T=FLOATS, summarize=field(3, count))
    (tmp_path / "g.pb").write_bytes(graph)
    stderr = tracescope("run", "g.pb", f"--feed=x={value}", "--feed=no=zeros", "--fetch=assert", status=1).stderr
    assert stderr.startswith(text + "\n") and f"assertion failed: {text}" in stderr


@pytest.mark.parametrize("first_n, lines", [(0, 0), (2, 2), (9, 5), (-1, 5)])
def test_each_print_in_a_loop_stops_after_its_first_n(tracescope, tmp_path, first_n, lines):
    def typed(name, op, *inputs, **attrs):
        return node(name, op, *inputs, T=FLOAT, **attrs)

    def printing(name, source):
        return typed(
            name, "Print", source, "x_in", U=FLOATS, message=field(2, name), first_n=field(3, first_n % 2**64)
        )

    loop = {"frame_name": field(2, "loop")}
    graph = X + typed("start", "Neg", "x") + typed("enter", "Enter", "start", **loop)
    graph += typed("x_in", "Enter", "x", is_constant=field(5, 1), **loop)
    graph += typed("merge", "Merge", "enter", "next", N=field(3, 2)) + typed("more", "Less", "merge", "x_in")
    graph += node("goes_on", "LoopCond", "more") + typed("switch", "Switch", "merge", "goes_on")
    graph += printing("tick", "switch:1") + printing("tock", "tick") + typed("one", "OnesLike", "tock")
    graph += typed("sum", "AddV2", "tock", "one") + typed("next", "NextIteration", "sum") + typed("y", "Exit", "switch")
    (tmp_path / "g.pb").write_bytes(graph)
    done = tracescope("run", "g.pb", "--feed=x=2.5", "--fetch=y")
    assert done.stdout == "y: float32[] 2.5\n" and done.stderr == "tick[2.5]\ntock[2.5]\n" * lines


def test_a_variable_in_a_container_can_be_fed(tracescope, tmp_path):
    variable = node("v", "VarHandleOp", dtype=FLOAT, shape=field(7, b""), container=field(2, "box"))
    (tmp_path / "g.pb").write_bytes(variable + node("y", "ReadVariableOp", "v", dtype=FLOAT))
    assert tracescope("run", "g.pb", "--feed=v=3", "--fetch=y").stdout == "y: float32[] 3\n"


def test_an_unknown_policy_for_bad_indices_is_refused_by_name(tracescope, tmp_path):
    graph = X + node("at", "Placeholder", dtype=field(6, 3))
    graph += node("y", "GatherNd", "x", "at", Tparams=FLOAT, Tindices=field(6, 3), bad_indices_policy=field(2, "CLIP"))
    (tmp_path / "g.pb").write_bytes(graph)
    assert "bad_indices_policy" in tracescope("run", "g.pb", "--feed=x=[1]", "--feed=at=[[0]]", status=1).stderr
