"""What a page or a picture gives away, and what writing the lessons' site replaces."""

import os
import subprocess

import pytest
from conftest import BUILD, LESSONS, OWN_PYTHON, PROGRAM, run_program
from window_driver import Window

# Each marker is put together at run time, so that the source has none but its own.
SCRIPT = """import os, warnings
import numpy as np
import tensorflow as tf
# MARK-source
def mark(name):
    return "MARK" + "-" + name
TABLE = np.full(9, 987654, np.float32)
label = mark("frozen")
here = os.path.abspath("my data/rows.csv")

@tf.function
def score(names, x, path):
    tf.print(mark("template"), x)
    known = tf.strings.length(tf.constant(mark("constant"))) + tf.strings.length(tf.constant(here)) + len(label)
    return tf.cast(tf.strings.length(names) + known, tf.float32) * x * tf.reduce_sum(TABLE)

@tf.function
def fails(x):
    raise ValueError(f"{mark('error')} in {here}")

@tf.function(input_signature=[tf.TensorSpec([2])])
def strict(x):
    return x

score(tf.constant([mark("batch")]), tf.ones([1]), here)
label = mark("thawed")
score(tf.constant([mark("batch")]), tf.ones([1]), here)
score(tf.constant([mark("batch")]), tf.ones([2]), here)  # the cited call
for function in (fails, strict):
    try:
        function(mark("rejected") if function is strict else 1)
    except (ValueError, TypeError):
        pass
print(mark("output"), here, __file__)
warnings.warn(here)
raise OSError(f"{mark('last')} {here}")
"""
WHOLE_RUN = ["source", "frozen", "template", "constant", "error", "batch", "output", "last"]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    made = tmp_path_factory.mktemp("home") / "ann lee" / "work"
    made.mkdir(parents=True)
    (made / "script.py").write_text(SCRIPT)
    assert "MARK-last" in run_program(made, "trace", made / "script.py", "-o", "run.tftrace", status=1).stderr
    return made


def assert_no_folder(text, folder):
    for name in ("pytest-", folder.parents[1].name, "ann lee", "lee/work", "my data"):
        assert name not in text


def assert_no_data(text, folder):
    assert "MARK-" not in text and "987654" not in text
    assert_no_folder(text, folder)


@pytest.mark.parametrize("flags", [[], ["--raw"]])
@pytest.mark.parametrize("name", ["out.html", "out.svg", "out.dot", "out.pdf"])
def test_by_default_no_export_has_the_data_of_the_run(folder, name, flags):
    run_program(folder, "export", folder / "run.tftrace", "--graph", "score", "--depth", "all", "-o", name, *flags)
    text = subprocess.check_output(["pdftotext", name, "-"] if name == "out.pdf" else ["cat", name], cwd=folder)
    assert b"StringLength" in text
    assert_no_data(text.decode(), folder)


def test_a_default_page_has_the_findings_and_the_lines_that_they_cite(folder):
    assert "whole run" not in run_program(folder, "export", "run.tftrace", "-o", "page.html").stderr
    page = (folder / "page.html").read_text()
    for part in ("axis 0: 1 → 2", "# the cited call", "`label` has changed", '"ValueError"', "rejected 1 call"):
        assert part in page
    assert "failed with OSError." in page and "import numpy" not in page


def test_the_whole_run_is_asked_for_and_announced_and_has_no_absolute_path(folder):
    assert "whole run" in run_program(folder, "export", "run.tftrace", "-o", "page.html", "--whole-run").stderr
    page = (folder / "page.html").read_text()
    assert [name for name in WHOLE_RUN if f"MARK-{name}" not in page] == []
    assert "987654" in page and "…/rows.csv" in page and "holds the whole run" in page
    assert_no_folder(page.replace('abspath(\\"my data/', ""), folder)
    assert ".html" in run_program(folder, "export", "run.tftrace", "-o", "a.svg", "--whole-run", status=2).stderr


def test_a_notebook_saves_the_whole_run_only_if_asked(folder):
    def shown(arguments):
        code = f"import tracescope; print(tracescope.show({arguments})._repr_mimebundle_())"
        environment = {**os.environ, "PYTHONPATH": str(BUILD / "python")}
        return subprocess.check_output([OWN_PYTHON, "-c", code], cwd=folder, env=environment, text=True)

    assert_no_data(shown("'run.tftrace'"), folder)
    assert "MARK-output" in shown("'run.tftrace', whole_run=True")


def test_the_window_exports_the_whole_run_only_while_the_box_is_ticked(display, folder):
    with Window(PROGRAM, display, folder, "run.tftrace") as window:
        window.get("graph")
        for name in ("whole.html", "default.html"):
            window.press("ctrl+e")
            window.type(name)
            if name == "whole.html":
                window.click("export-whole-run")
                window.click("dialog-name")
            window.press("Return")
            window.until(lambda facts: name in facts["notice"])
    assert "MARK-output" in (folder / "whole.html").read_text()
    assert_no_data((folder / "default.html").read_text(), folder)


def test_the_site_replaces_only_its_own_pages(tracescope, tmp_path, folder):
    site = tmp_path / "site"
    for _ in range(2):
        tracescope("lesson", LESSONS[0], "--html", site)
    run_program(folder, "export", "run.tftrace", "-o", site / "lesson-01.html")
    assert "lesson-01.html: it is not a page" in tracescope("lesson", LESSONS[0], "--html", site, status=2).stderr
    (tmp_path / "home").mkdir()
    (tmp_path / "home/index.html").write_text("<!doctype html>mine")
    assert "index.html" in tracescope("lesson", LESSONS[0], "--html", "home", status=2).stderr
    assert [path.read_text() for path in (tmp_path / "home").iterdir()] == ["<!doctype html>mine"]
