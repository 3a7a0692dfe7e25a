"""Lessons, the editor and the replay."""

import pytest
from conftest import LESSONS, PROGRAM
from window_driver import Window

SCRIPT = """import tensorflow as tf
@tf.function
def f(x):
    for _ in range(2):
        print("tracing")
        x = x * 2
    tf.print("running")
    return x
f(tf.constant(1))
f(tf.constant(2))
"""


@pytest.fixture
def window(display, tmp_path):
    (tmp_path / "script.py").write_text(SCRIPT)
    with Window(PROGRAM, display, tmp_path, tmp_path / "script.py") as opened:
        opened.expect("graph", "f#1")
        yield opened


def append_line(window, text):
    x, y = window.place("source:2")
    window.act("mousemove", x + 200, y, "click", 1)
    window.press("ctrl+End")
    window.type(text)


@pytest.mark.parametrize("lesson", LESSONS, ids=lambda path: path.stem)
def test_an_exercise_fails_as_given_and_passes_with_its_solution(tracescope, lesson):
    assert "without an error" not in tracescope("lesson", lesson, status=1).stdout
    assert "failed" not in tracescope("lesson", lesson, "--solution").stdout


def test_the_replay_tells_trace_time_from_run_time(window):
    story = []
    for _ in range(15):
        window.press("Next")
        story.append((window.get("moment"), int(window.get("line")), int(window.get("output-lines"))))
        if len(story) == 3:
            place, absent = window.place("box:mul_1"), int(window.get("absent-boxes"))
        if story[-1][0] == "A hit":
            break
    tracing = [(line, printed) for moment, line, printed in story if moment == "Trace time"]
    assert story[0] == ("A miss", 9, 0) and tracing[1:5] == [(5, 1), (6, 1), (5, 2), (6, 2)]
    assert story[-3:] == [("Run time", 9, 2), ("Run time", 9, 3), ("A hit", 10, 3)]
    assert window.get("skipped-line") == "4"
    assert absent > 3 and window.get("absent-boxes") == "0" and window.place("box:mul_1") == place


def test_autograph_and_the_eager_run_are_on_show(window):
    window.click("autograph")
    assert "tf__f" in window.get("converted")
    window.click("eager")
    window.expect("eager-lines", "6")
    assert window.get("output-lines") == "4"


def test_edit_run_undo_and_save(window, tmp_path):
    append_line(window, "f(oops)")
    window.press("ctrl+r")
    window.expect("error-line", "11")
    window.press(*["ctrl+z"] * 5)
    window.type("1.5)")
    window.click("button:Run")
    window.expect("history", "Traced 2 times for 3 calls")
    assert (tmp_path / "script.py").read_text() == SCRIPT
    window.click("button:Save")
    assert (tmp_path / "script.py").read_text() == SCRIPT + "f(1.5)"


def test_edits_are_never_lost_without_a_question(window, tmp_path):
    append_line(window, "# mine")
    window.press("Escape")
    (tmp_path / "script.py").write_text(SCRIPT + "# theirs\n")
    window.expect("notice", "The file has changed, and your edits are kept")
    window.press("ctrl+q")
    window.click("button:Cancel")
    window.press("ctrl+q")
    window.click("button:Save them")
    window.send("mousemove", *window.place("button:Overwrite it"), "click", 1)
    assert window.process.wait(30) == 0 and (tmp_path / "script.py").read_text() == SCRIPT + "# mine"


def test_saving_asks_before_it_overwrites_a_newer_save(window, tmp_path):
    append_line(window, "# mine")
    (tmp_path / "script.py").write_text(SCRIPT + "# theirs\n")
    window.press("ctrl+s")
    window.click("button:Cancel")
    window.press("ctrl+s")
    window.click("button:Save mine elsewhere")
    window.type("mine.py")
    window.press("Return")
    assert (tmp_path / "mine.py").read_text() == SCRIPT + "# mine"
    assert (tmp_path / "script.py").read_text() == SCRIPT + "# theirs\n"


def test_a_script_is_saved_byte_for_byte_outside_the_edits(display, tmp_path):
    script = tmp_path / "script.py"
    last = "# 😀 \u3400 \ue000 \u202e \ufffd \f\té"
    text = "\ufeffimport tensorflow as tf\r\n# 𝒙 🎉\n\f\rif tf:\r\n\tpass\r" + last
    script.write_bytes(text.encode())

    def save_and_expect(expected):
        window.press("ctrl+s")
        assert script.read_bytes() == expected.encode()

    with Window(PROGRAM, display, tmp_path, script) as window:
        append_line(window, "!")
        save_and_expect(text + "!")
        window.press("BackSpace", "shift+Home", "ctrl+c", "End", "Return", "ctrl+v")
        save_and_expect(text + "\r" + last)
        window.press("ctrl+a", "Delete", "ctrl+z", "ctrl+End", "x")
        save_and_expect(text + "\r" + last + "x")


def test_a_script_that_cannot_be_edited_says_why(display, tmp_path):
    content = b"# coding: latin-1\n# caf\xe9\nimport tensorflow\n"
    (tmp_path / "script.py").write_bytes(content)
    with Window(PROGRAM, display, tmp_path, "script.py") as window:
        assert "not UTF-8" in window.get("read-only")
        append_line(window, "#")
        window.press("ctrl+s")
        assert (tmp_path / "script.py").read_bytes() == content


def test_an_endless_script_can_be_stopped(window):
    append_line(window, "while True: pass")
    stop = window.place("button:Stop")
    window.send("key", "ctrl+r", "sleep", 0.5)
    window.send("mousemove", *stop, "click", 1, settled=False)
    window.expect("graph", "f#1")


def test_a_lesson_from_the_start_page_waits_for_run_and_is_never_overwritten(display, tmp_path):
    bundled = PROGRAM.parent / "lessons/07_python_numbers.py"
    original = bundled.read_text()
    with Window(PROGRAM, display, tmp_path) as window:
        window.click("lesson:Python numbers as arguments")
        assert window.get("lesson") and "graph" not in window.facts()
        window.click("button:Run")
        window.expect("solved", "no")
        window.click("link:Put in the solution")
        window.expect("solved", "yes")
        window.press("ctrl+s")
        window.press("Return")
        window.until(lambda facts: facts["notice"].startswith("Wrote") or (tmp_path / bundled.name).exists())
        assert bundled.read_text() == original != (tmp_path / bundled.name).read_text()
        scale = float(window.get("scale"))
        window.press("z")
        assert float(window.get("scale")) > 1.3 * scale


def test_a_new_lesson_joins_the_menu_once_it_is_saved(display, tmp_path):
    with Window(PROGRAM, display, tmp_path, XDG_DATA_HOME=str(tmp_path / "data")) as window:
        window.click("menu:Lessons")
        window.click("item:Write a new one")
        window.click("button:Run")
        window.expect("solved", "no")
        window.click("link:Put in the solution")
        window.expect("solved", "yes")
        window.press("ctrl+s")
        window.type("data/tracescope/lessons/mine.py")
        window.press("Return")
        window.click("menu:Lessons")
        assert window.get("item:Your title")
