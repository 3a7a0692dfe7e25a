"""The HTML page in a real browser, and the notebook in a real kernel."""

import os
import random
import subprocess

import nbclient
import nbformat
import pytest
from browser import chromium, firefox
from conftest import BUILD, EXAMPLE, IS_SANITIZED, LESSONS, OWN_PYTHON, ROOT, run_program
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.common.actions.action_builder import ActionBuilder
from selenium.webdriver.common.actions.pointer_input import PointerInput
from wire_format import node

ATTACK = "</script><img src=x onerror=\"document.title='broken'\">"
ENVIRONMENT = {**os.environ, "PYTHONPATH": str(BUILD / "python")}


# The ends of wires that are neither on a closed box nor at another wire.
LOOSE_ENDS = """
const all = (selector) => [...document.querySelectorAll(selector)];
const wires = all(".wire").map((wire) =>
  [0, wire.getTotalLength()].map((length) => wire.getPointAtLength(length).matrixTransform(wire.getCTM())));
const boxes = all("[role=button] > rect:first-of-type").map((box) =>
  [[0, 0], [box.width.baseVal.value, box.height.baseVal.value]].map((corner) =>
    new DOMPoint(...corner).matrixTransform(box.getCTM())));
const reach = 3 * document.getElementById("camera").getCTM().a;
const isIn = (end, low, high) => [..."xy"].every((a) => end[a] > low[a] - reach && end[a] < high[a] + reach);
const goesOn = (end, side) => wires.some((other) => isIn(end, other[1 - side], other[1 - side]));
return wires.flatMap((ends) =>
  ends.filter((end, side) => !boxes.some((box) => isIn(end, ...box)) && !goesOn(end, side))).length;
"""


@pytest.fixture(scope="module", params=[chromium, firefox], ids=["chromium", "firefox"])
def browser(request):
    with request.param() as opened:
        yield opened


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    folder = tmp_path_factory.mktemp("course")
    run_program(folder, "lesson", "--html", "site", env={**os.environ, "XDG_DATA_HOME": str(folder)})
    return folder / "site"


@pytest.fixture
def show(browser, tracescope, tmp_path):
    def export_and_open(source, *flags):
        if isinstance(source, bytes):
            (tmp_path / "run").write_bytes(source)
        else:
            tracescope("trace", source, "-o", "run")
        tracescope("export", "run", "-o", "page.html", *flags)
        browser.get((tmp_path / "page.html").as_uri())
        return (tmp_path / "page.html").read_text()

    return export_and_open


def text_of(browser, name):
    return browser.find_element("id", name).text


def click_text(browser, text):
    browser.find_element("xpath", f"//*[self::a or self::button or self::label][contains(., '{text}')]").click()


def click_box(browser, title):
    ActionChains(browser).click(boxes(browser)[title]).perform()


def selected(browser):
    return browser.find_element("css selector", ".selected").get_attribute("data-title")


def press(browser, *keys):
    ActionChains(browser).send_keys(*keys).perform()


def boxes(browser):
    return {box.get_attribute("data-title"): box for box in browser.find_elements("css selector", "[data-title]")}


def test_a_scope_opens_and_search_finds_an_op(browser, show):
    show(EXAMPLE)
    assert "MatMul" not in boxes(browser)
    click_box(browser, "Layer1")
    opened, below = boxes(browser)["Layer1"].rect, boxes(browser)["Layer2"].rect
    assert "MatMul" in boxes(browser) and opened["y"] + opened["height"] < below["y"]
    frame = browser.find_element("css selector", ".frame")
    ActionChains(browser).move_to_element_with_offset(frame, 4 - frame.rect["width"] // 2, 0).click().perform()
    assert "MatMul" in boxes(browser)

    browser.find_element("id", "close-all").click()
    browser.find_element("id", "search").send_keys("layer3/matmul", Keys.ENTER)
    assert selected(browser) == "MatMul"
    assert "Layer3/MatMul" in text_of(browser, "details") and "Used by" in text_of(browser, "details")
    assert "axis 0: 3 → 1" in text_of(browser, "history")
    assert browser.execute_script("return performance.getEntriesByType('resource')") == []


def test_a_page_of_one_scope_holds_nothing_else(browser, show):
    whole, part = show(EXAMPLE, "--whole-run"), show(EXAMPLE, "--whole-run", "--scope", "Layer2")
    for secret in ("Layer1", "Layer3", "import tensorflow", "axis 0"):
        assert secret in whole and secret not in part
    click_box(browser, "MatMul")
    assert "from outside this page" in text_of(browser, "details")


def test_every_edge_ends_on_a_box_after_any_opening(browser, show):
    choose, names, graph = random.Random(3), [], b""
    for index in range(40):
        inputs = choose.choices(names[-6:], k=choose.choice([1, 2, 2, 3])) if names else []
        names.append(f"block{index // 10}/{f'part{index // 3}/' * (index % 7 > 0)}op{index}")
        graph += node(names[-1], "AddN" if inputs else "Placeholder", *inputs)
    show(graph, "--raw", "--depth", "0")
    for _ in range(25):
        assert browser.execute_script(LOOSE_ENDS) == 0
        scopes = browser.find_elements("css selector", "[aria-expanded]")
        browser.execute_script("arguments[0].focus()", choose.choice(scopes))
        press(browser, Keys.ENTER)
    assert len(browser.find_elements("css selector", ".wire")) > 20


def test_the_address_holds_the_view_and_back_retraces_it(browser, show):
    show(LESSONS[5], "--whole-run")
    click_text(browser, "#3")
    click_box(browser, "add")
    link = browser.current_url
    browser.back()
    assert (
        browser.find_elements("css selector", ".selected") == []
        and "#3" in browser.find_element("css selector", ".shown").text
    )
    browser.get("about:blank")
    browser.get(link)
    assert selected(browser) == "add" and "float32[1,2]" in text_of(browser, "details")
    assert "return x + x" in browser.find_element("css selector", ".lit").text


def test_the_keyboard_reaches_boxes_hits_and_links(browser, show):
    graph = node("sum/wide/x", "Placeholder") + b"".join(node(f"in{index}", "Placeholder") for index in range(120))
    show(graph + node("wide", "AddN", *(f"in{index}" for index in range(120)), "^sum/wide/x"), "--raw", "--depth", "0")
    browser.find_element("id", "search").send_keys("wide", Keys.ENTER)
    assert selected(browser) == "wide" and "in0:0" in text_of(browser, "details")
    assert "Waits for\nsum/wide/x" in text_of(browser, "details")
    browser.execute_script(
        "arguments[0].focus()", browser.find_element("xpath", "//button[contains(., 'Show more (20 left)')]")
    )
    press(browser, Keys.ENTER, Keys.TAB, Keys.ENTER)
    assert selected(browser) == "in101"
    browser.find_element("id", "close-all").send_keys(Keys.TAB, Keys.TAB, Keys.ENTER)
    assert selected(browser) == browser.switch_to.active_element.get_attribute("data-title") != "in101"


def test_a_default_page_quotes_the_cited_lines_in_place_of_the_program(browser, show):
    show(LESSONS[5])
    assert not any(browser.find_element("id", part).is_displayed() for part in ("program", "replay"))
    assert LESSONS[5].name in browser.find_element("css selector", ".cited").text
    assert "--whole-run" in text_of(browser, "notes")
    click_text(browser, "#3")
    click_box(browser, "add")
    assert "float32[1,2]" in text_of(browser, "details")


def test_a_cure_can_be_copied(browser, show):
    show(LESSONS[7])
    click_text(browser, "Copy")
    assert "input_signature" in browser.execute_script("return String(getSelection())")


def test_the_site_takes_a_prediction_and_replays_the_lesson_and_its_solution(browser, site):
    assert len(list(site.iterdir())) == 2 * len(LESSONS) + 2
    browser.get((site / "index.html").as_uri())
    click_text(browser, "Stale captured values")
    page = browser.find_element("tag name", "body")
    assert "tax = 2.0" in page.text and "second 15.0" not in page.text and "still holds" not in page.text
    click_text(browser, "20")
    click_text(browser, "Show the run")
    assert text_of(browser, "verdict") == "✗ You predicted: 20" and "second 15.0" in text_of(browser, "output")
    press(browser, Keys.PAGE_DOWN, Keys.PAGE_DOWN)
    assert boxes(browser)["price"].is_displayed() and not boxes(browser)["mul"].is_displayed()
    press(browser, *[Keys.PAGE_DOWN] * 5)
    assert text_of(browser, "caption").startswith("A hit") and "tax = 2.0\n  was 1.5" in text_of(browser, "state")
    click_text(browser, "Open the solution")
    browser.find_element("id", "moment").send_keys(Keys.END, Keys.LEFT)
    assert "gives 20" in text_of(browser, "caption")
    assert [value.text for value in browser.find_elements("css selector", ".value")][-1] == "20"


def test_a_page_fits_a_phone_and_zooms_there(browser, site):
    # Neither browser makes its window so narrow.
    (site.parent / "phone.html").write_text('<iframe src="site/lesson-10-solution.html" width=375 height=640></iframe>')
    browser.get((site.parent / "phone.html").as_uri())
    browser.switch_to.frame(0)
    assert browser.execute_script("return document.documentElement.scrollWidth <= innerWidth")
    assert all(browser.find_element("tag name", tag).rect["width"] > 340 for tag in ("aside", "svg"))
    canvas = browser.find_element("id", "canvas")
    browser.execute_script("arguments[0].scrollIntoView({block: 'center'})", canvas)
    width = boxes(browser)["x"].rect["width"]
    touches = ActionBuilder(browser, mouse=PointerInput("touch", "left"))
    for finger, side in ((touches.pointer_inputs[0], -1), (touches.add_pointer_input("touch", "right"), 1)):
        finger.create_pointer_move(x=20 * side, origin=canvas, duration=0)
        finger.create_pointer_down(button=0)
        finger.create_pointer_move(x=60 * side, origin=canvas, duration=100)
        finger.create_pointer_up(0)
    touches.perform()
    assert boxes(browser)["x"].rect["width"] > 2 * width
    browser.switch_to.default_content()


def test_a_name_stays_text(browser, tracescope, tmp_path):
    (tmp_path / "graph.pb").write_bytes(node(ATTACK, "Placeholder") + node("@DATA@<!--", ATTACK, ATTACK))
    tracescope("export", "graph.pb", "-o", "page.html")
    browser.get((tmp_path / "page.html").as_uri())
    browser.find_element("id", "search").send_keys("onerror", Keys.ENTER)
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
