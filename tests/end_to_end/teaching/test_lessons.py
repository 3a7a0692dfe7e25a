"""Lessons and the replay, from the command line."""

import pytest
from conftest import LESSONS, ROOT
from lesson_texts import answered_wrongly

OWN = "import tensorflow as tf\n@tf.function\ndef f(x):\n    return x\nf(1)\n"


@pytest.fixture
def replay(tracescope, tmp_path):
    def tell(script, *flags, status=0):
        (tmp_path / "script.py").write_text(script if isinstance(script, str) else script.read_text())
        tracescope("trace", "script.py", "-o", "run", *flags, status=status)
        return tracescope("history", "run", "--replay").stdout

    return tell


@pytest.mark.parametrize("lesson", LESSONS, ids=lambda path: path.stem)
def test_only_a_right_answer_solves_an_exercise(tracescope, tmp_path, lesson):
    assert "without an error" not in tracescope("lesson", lesson, status=1).stdout
    assert "failed" not in tracescope("lesson", lesson, "--solution").stdout
    (tmp_path / "wrong.py").write_text(answered_wrongly(lesson))
    assert "SyntaxError" not in tracescope("lesson", "wrong.py", status=1).stdout


def test_a_lesson_of_the_first_release_still_works(tracescope, tmp_path):
    code, _, comments = (ROOT / "tests/data/version1_lesson.txt").read_text().partition("# lesson:")
    for text in (
        code + "# lesson:" + comments,
        "# lesson:" + comments + "\n# steps: 3\n# right: a\n# right: b\n" + code,
    ):
        (tmp_path / "old.py").write_text(text)
        tracescope("lesson", "old.py", status=1)
        tracescope("lesson", "old.py", "--solution")


@pytest.mark.parametrize(
    "comments, status, message",
    [
        ("# check: traces f == 1 \n", 0, "passed: f was traced once."),
        ("# check: traces f >= 2\n# otherwise: Call it again.\n", 1, "the aim is at least twice. Call it again."),
        ("# check: traces f == 1\n# chek: calls f == 2\n", 2, "own.py: line 8: '# chek: ' is no key"),
        ("# check: traces g <= 1\n", 2, "no function of that name"),
    ],
)
def test_a_mistake_in_a_lesson_is_an_error_and_a_trailing_space_is_not(tracescope, tmp_path, comments, status, message):
    (tmp_path / "own.py").write_text(OWN + "# lesson: Own\n" + comments)
    done = tracescope("lesson", "own.py", status=status)
    assert message in done.stdout + done.stderr


def test_a_run_is_told_with_its_values_and_the_python_variables(replay):
    story = replay(LESSONS[10])
    assert "runs on price = 10, and gives 15. No Python runs." in story and "tax = 2.0, was 1.5" in story
    story = replay(LESSONS[1])
    assert story.count("Python changed seen") == 1 and "seen = ['a call'], was []" in story
    story = replay(LESSONS[1], "--no-values")
    assert "seen" not in story and "gives" not in story


def test_the_variables_of_objects_and_helpers_are_read_without_running_their_code(replay):
    story = replay(
        """import tensorflow as tf
import numpy as np
calls = 0
def note():
    global calls
    calls += 1
class Counter:
    def __init__(self):
        self.total = tf.Variable(1)
    @property
    def loud(self):
        print("property read")
        return np.pi
    @tf.function
    def step(self):
        note()
        self.total.assign_add(int(self.loud))
Counter().step()
"""
    )
    assert "calls = 1, was 0" in story and "self.total = tf.Variable 4, was tf.Variable 1" in story
    assert story.count("property read") == 1 and "np.pi" not in story


def test_a_trace_that_fails_is_replayed_up_to_its_error(replay):
    assert replay(LESSONS[11]).count("leaves no node: tracing") == 2
    nested = OWN.replace("return x", "return (x + 1).numpy()").replace("f(1)", "g = tf.function(lambda x: f(-x))")
    headings = [
        line.split(": ")[0] for line in replay(nested + "g(tf.ones([]))", status=1).splitlines() if line[0] != " "
    ]
    assert [heading for heading in headings if "Trace time" not in heading] == [
        "script.py:6 A miss",
        "script.py:5 A miss",
        "script.py:4 The trace fails",
        "script.py:4 The trace fails",
    ]


def test_a_py_function_is_told_as_python_at_run_time(replay):
    story = replay(OWN.replace("return x", "tf.py_function(lambda: print('called back'), [], [])"))
    assert "No Python runs" not in story and "Run time: An op runs, and this is printed: called back" in story
    assert "EagerPyFunc is added to the graph of f. It calls back into Python" in story


def test_a_refused_call_and_the_scripts_own_error_are_told(replay):
    story = replay(
        OWN.replace("function", "function(input_signature=[tf.TensorSpec([2])])").replace("(1)", "([1.0])"), status=1
    )
    assert [line.split(": ")[0] for line in story.splitlines()] == [
        "script.py:5 The call is refused",
        "script.py:5 The script fails",
    ]
