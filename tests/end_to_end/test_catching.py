"""Catching a NaN on the built-in engine, and which NaN of a run matters."""

import json

import numpy as np
import pytest
from catching_checks import LATE_NAN, CatchingChecks
from conftest import PROGRAM
from retracing_checks import program
from window_driver import Window
from wire_format import field, node

FLOAT = field(6, 1)


class TestBuiltInEngine(CatchingChecks):
    pass


@pytest.fixture
def search(tracescope, tmp_path):
    """The report on a function of p = [0, 0.25, 0.75] and a zero, whose body is given."""

    def run(body, *flags, status):
        source = program(f"@tf.function\ndef f(p, zero):\n    {body}\n")
        source += "f(tf.constant([0, 0.25, 0.75]), tf.constant(0.0))\n"
        (tmp_path / "f.py").write_text(source)
        tracescope("trace", "f.py")
        return json.loads(tracescope("run", "f.tftrace", "--stop-on-nonfinite", "--json", *flags, status=status).stdout)

    return run


MASKED = "tf.where(p > 0.0, p * tf.math.log(p), 0.0)"


@pytest.mark.parametrize("body", [MASKED, "tf.nn.softmax(tf.math.log(p))", "tf.math.log(p)[1:]"])
def test_a_masked_infinity_is_harmless(search, body):
    report = search("return " + body, status=0)
    assert report["first_nonfinite"] is None and report["harmless"] == ["Log"] and len(report["outputs"]) == 1


def test_the_search_goes_on_to_the_one_that_matters(search):
    report = search(f"return {MASKED} + 1.0 / zero", "--steps", status=1)
    assert (report["first_nonfinite"], report["harmless"]) == ("truediv", ["Log"])
    assert report["steps"][-1]["name"] == "truediv" and len(report["steps"]) == report["step_count"]


@pytest.mark.parametrize("body", ["tf.argmax(tf.sqrt(p - 0.5))", "p / tf.exp(p * 1000.0)"])
def test_what_an_op_swallows_is_not_called_harmless(search, body):
    report = search("return " + body, status=1)
    assert report["first_nonfinite"] in ("Sqrt", "Exp") and "computes with it" in report["verdict"][-1]


def test_a_nan_is_followed_through_a_list(search):
    body = "return tf.map_fn(lambda item: tf.sqrt(item - 0.1), p)"
    assert search(body, status=1)["nonfinite"]["iteration"] == 0


def test_a_nan_that_is_fed_in_fails_and_is_named(tracescope, tmp_path):
    (tmp_path / "g.pb").write_bytes(node("image", "Placeholder", dtype=FLOAT) + node("y", "Neg", "image", T=FLOAT))
    np.save(tmp_path / "x.npy", np.array([[1, 2], [3, np.nan]], np.float32))
    text = tracescope("run", "g.pb", "--feed", "image=x.npy", "--stop-on-nonfinite", status=1).stdout
    assert text.startswith("No op made the NaN: 'image:0' brought it in.") and "NaN at [1, 1]" in text


@pytest.mark.parametrize(
    "backward, forward",
    [
        (node("gradient_tape/SqrtGrad", "SqrtGrad", "near", "one", T=FLOAT), "near"),
        # It could belong to any op that reads `x`.
        (node("gradient_tape/truediv", "RealDiv", "one", "x", T=FLOAT), None),
    ],
)
def test_a_files_forward_op_comes_from_the_dataflow_or_is_not_given(tracescope, tmp_path, backward, forward):
    graph = node("x", "Placeholder", dtype=FLOAT) + node("one", "Placeholder", dtype=FLOAT)
    graph += node("near", "Sqrt", "x", T=FLOAT) + node("twice", "Sqrt", "near", T=FLOAT)
    graph += node("gap", "Sub", "near", "x", T=FLOAT) + backward
    (tmp_path / "g.pb").write_bytes(graph)
    flags = ["--feed", "x=0", "--feed", "one=1", "--stop-on-nonfinite", "--json"]
    fetch = "gradient_tape/" + ("SqrtGrad" if forward else "truediv")
    report = json.loads(tracescope("run", "g.pb", "--fetch", fetch, *flags, status=1).stdout)
    assert report["nonfinite"]["forward_op"] == forward


@pytest.mark.parametrize("calls", ["0", "5-3", "a", "1,,2"])
def test_calls_that_cannot_be_meant_are_refused(tracescope, tmp_path, calls):
    (tmp_path / "any.py").write_text("print(1)\n")
    assert "--keep-calls" in tracescope("trace", "any.py", "--keep-calls", calls, status=2).stderr


@pytest.mark.parametrize(
    "flags",
    [["--catch-nan", "--no-values"], ["--keep-calls=2", "--no-values"], ["--catch-nan", "--profile"]],
)
def test_a_recording_that_cannot_be_made_is_refused_before_anything_runs(tracescope, tmp_path, flags):
    (tmp_path / "script.py").write_text("print('ran')")
    done = tracescope("trace", "script.py", *flags, status=2)
    assert f"excludes {flags[1]}" in done.stderr and not done.stdout and not list(tmp_path.glob("*.tftrace"))


def test_the_window_opens_on_the_caught_op(display, tracescope, tmp_path):
    (tmp_path / "train.py").write_text(program(LATE_NAN).replace("30", "400").replace("== 20", "== 300"))
    tracescope("trace", "train.py", "--catch-nan")
    with Window(PROGRAM, display, tmp_path, tmp_path / "train.tftrace") as window:
        window.expect("current", "Sqrt")
        assert "made at train.py:" in window.get("verdict") and "Call 301 of 400" in window.get("basis")
        window.click("link:Show row 2 of the batch")
        window.expect("row:x", "[1 -1]")
        window.click("tab:History")
        window.expect("bad-call-note", "Call 301 gave a NaN.")
