"""The HTML page in a real browser, and the notebook in a real kernel."""

import os
import subprocess

import nbclient
import nbformat
import pytest
from browser import chromium
from conftest import BUILD, EXAMPLE, IS_SANITIZED, OWN_PYTHON, ROOT
from wire_format import node

ATTACK = "</script><img src=x onerror=\"document.title='broken'\">"
ENVIRONMENT = {**os.environ, "PYTHONPATH": str(BUILD / "python")}


@pytest.fixture(scope="module")
def browser():
    with chromium() as opened:
        yield opened


def boxes(browser):
    return {box.get_attribute("data-title"): box for box in browser.find_elements("css selector", "[data-title]")}


def test_a_scope_opens_and_search_finds_an_op(browser, tracescope, tmp_path):
    tracescope("trace", EXAMPLE, "-o", "run")
    tracescope("export", "run", "-o", "page.html")
    browser.get((tmp_path / "page.html").as_uri())
    assert "MatMul" not in boxes(browser)
    boxes(browser)["Layer1"].click()
    opened, below = boxes(browser)["Layer1"].rect, boxes(browser)["Layer2"].rect
    assert "MatMul" in boxes(browser) and opened["y"] + opened["height"] < below["y"]

    browser.find_element("id", "close-all").click()
    browser.find_element("id", "search").send_keys("layer3/matmul\n")
    assert browser.find_element("css selector", ".selected").get_attribute("data-title") == "MatMul"
    assert "Layer3/MatMul" in browser.find_element("id", "details").text
    assert "axis 0: 3 → 1" in browser.find_element("id", "history").text
    assert browser.execute_script("return performance.getEntriesByType('resource')") == []


def test_a_name_stays_text(browser, tracescope, tmp_path):
    (tmp_path / "graph.pb").write_bytes(node(ATTACK, "Placeholder") + node("@DATA@<!--", ATTACK, ATTACK))
    tracescope("export", "graph.pb", "-o", "page.html")
    browser.get((tmp_path / "page.html").as_uri())
    browser.find_element("id", "search").send_keys("onerror\n")
    assert ATTACK in browser.find_element("id", "details").text
    assert browser.title == "graph.pb" and browser.find_elements("tag name", "img") == []


@pytest.mark.skipif(IS_SANITIZED, reason="Jupyter starts a Python without the sanitizers")
def test_the_example_notebook_runs_and_its_picture_survives_saving(browser, tmp_path):
    notebook = nbformat.read(ROOT / "assets/examples/tracing.ipynb", 4)
    nbclient.NotebookClient(notebook, timeout=120).execute(env=ENVIRONMENT, cwd=str(tmp_path))
    printed, picture, history = (
        cell.outputs[0] for cell in nbformat.reads(nbformat.writes(notebook), 4).cells if "outputs" in cell
    )
    assert printed.text.count("tracing for") == 2 and "input_signature" in history.data["text/plain"]
    assert "<svg" in picture.data["image/svg+xml"]
    (tmp_path / "output.html").write_text('<meta charset="utf-8">' + picture.data["text/html"])
    browser.get((tmp_path / "output.html").as_uri())
    browser.switch_to.frame(0)
    assert "while" in boxes(browser)


def test_every_kind_of_subject_can_be_drawn():
    subprocess.run(
        [OWN_PYTHON, ROOT / "tests/programs/support/subjects.py", "tracescope.tf"], env=ENVIRONMENT, check=True
    )
