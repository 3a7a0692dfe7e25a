"""`export --figure`, from the command line and the window, and text in other scripts."""

import subprocess
import xml.etree.ElementTree as ElementTree

import pytest
from conftest import PROGRAM
from window_driver import Window
from wire_format import FLOAT, field, node, shape


def dense(name, source, inputs, units):
    kernel = field(8, field(1, 1), field(2, shape(inputs, units)))
    return (
        node(f"{name}/kernel", "Const", dtype=FLOAT, value=kernel)
        + node(f"{name}/MatMul", "MatMul", source, f"{name}/kernel", T=FLOAT)
        + node(f"{name}/Relu", "Relu", f"{name}/MatMul", T=FLOAT)
    )


def write_model(path, names):
    """A frozen chain of dense layers, of which the first and last have other sizes than the rest."""
    graph = node("row", "Placeholder", dtype=FLOAT, shape=field(7, shape(4, 6)))
    sizes = [6, 16, *[8] * (len(names) - 2), 2]
    for index, name in enumerate(names):
        graph += dense(name, f"{names[index - 1]}/Relu" if index else "row", *sizes[index : index + 2])
    path.write_bytes(graph + node("scores", "Identity", f"{names[-1]}/Relu", T=FLOAT))


@pytest.fixture
def model(tmp_path):
    write_model(tmp_path / "model.pb", ["stem", *(f"hidden{letter}" for letter in "abcdefghijkl"), "head"])
    return "model.pb"


def texts_of(svg):
    return [element.text for element in ElementTree.parse(svg).iter("{http://www.w3.org/2000/svg}text")]


def output_of(*command):
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout


def test_a_figure_has_layers_a_repeat_and_a_legend(tracescope, tmp_path, model):
    tracescope("export", model, "--figure", "-o", "figure.svg")
    texts = texts_of(tmp_path / "figure.svg")
    assert {"row", "stem", "16, relu", "4×16", "×12", "head", "scores", "dense", "944 parameters."} <= set(texts)
    assert texts.count("Dense") == 3
    assert not [text for text in texts if "MatMul" in text or text.endswith(" ops")]


@pytest.mark.parametrize("extension", ["svg", "png", "pdf", "dot"])
def test_a_figure_has_the_same_bytes_each_time(tracescope, tmp_path, model, extension):
    for name, direction in [("first", "down"), ("again", "down"), ("turned", "right")]:
        tracescope("export", model, "--figure", "--direction", direction, "-o", f"{name}.{extension}")
    first, again, turned = ((tmp_path / f"{name}.{extension}").read_bytes() for name in ["first", "again", "turned"])
    assert first == again != turned


def test_the_figure_of_a_scope_has_its_inputs_and_outputs(tracescope, tmp_path, model):
    tracescope("export", model, "--figure", "--scope", "hiddena", "-o", "figure.svg")
    texts = texts_of(tmp_path / "figure.svg")
    assert {"from stem", "float32 4×16", "MatMul", "Relu", "to hiddenb"} <= set(texts)
    assert "head" not in texts


@pytest.mark.parametrize("extension", ["html", "pb", "pbtxt"])
def test_other_formats_refuse_a_figure(tracescope, tmp_path, model, extension):
    done = tracescope("export", model, "--figure", "-o", f"figure.{extension}", status=2)
    assert "a figure is written as .svg, .png, .pdf or .dot" in done.stderr
    assert not (tmp_path / f"figure.{extension}").exists()


def test_names_stay_text_in_a_dot_figure(tracescope, tmp_path):
    name = '<b>&"\\N]'
    write_model(tmp_path / "model.pb", [name, "head"])
    tracescope("export", "model.pb", "--figure", "-o", "figure.dot")
    tracescope("export", "model.pb", "--figure", "--theme", "dark", "-o", "dark.dot")
    assert 'bgcolor="#15181e"' in (tmp_path / "dark.dot").read_text()
    output_of("dot", "-Tsvg", tmp_path / "figure.dot", "-o", tmp_path / "figure.svg")
    assert name in "".join(texts_of(tmp_path / "figure.svg"))


@pytest.mark.parametrize("flags", [[], ["--figure"]])
def test_a_pdf_has_real_text_in_any_script(tracescope, tmp_path, flags):
    write_model(tmp_path / "model.pb", ["畳み込み", "طبقة"])
    tracescope("export", "model.pb", *flags, "-o", "picture.pdf")
    text = output_of("pdftotext", tmp_path / "picture.pdf", "-")
    assert "畳み込み" in text
    assert set("طبقة") <= set(text)


@pytest.mark.parametrize("names", [("畳込", "込畳"), ("طب", "بط"), ("🔥🚀", "🚀🔥")])
def test_a_png_draws_the_letters_and_not_one_box_for_all(tracescope, tmp_path, names):
    pictures = []
    for name in names:
        write_model(tmp_path / "model.pb", [name, "head"])
        tracescope("export", "model.pb", "-o", "picture.png")
        pictures.append((tmp_path / "picture.png").read_bytes())
    assert pictures[0] != pictures[1]


def test_the_window_previews_and_exports_a_figure(tracescope, display, tmp_path, model):
    with Window(PROGRAM, display, tmp_path, model) as window:
        window.get("graph")
        window.press("ctrl+e")
        window.type("shown.svg")
        window.click("export-figure")
        upright = window.get("figure-size")
        window.click("figure-direction:Right")
        size = window.until(lambda facts: facts.get("figure-size", upright) != upright)["figure-size"]
        window.click("button:Save")
        window.until(lambda facts: facts["notice"].endswith("shown.svg"))
    tracescope("export", model, "--figure", "--direction", "right", "-o", "typed.svg")
    assert (tmp_path / "shown.svg").read_bytes() == (tmp_path / "typed.svg").read_bytes()
    svg = ElementTree.parse(tmp_path / "shown.svg").getroot()
    assert size == f"{svg.get('width')} × {svg.get('height')}"


def test_the_preview_says_why_there_is_no_figure(display, tmp_path):
    (tmp_path / "idle.pb").write_bytes(node("row", "Placeholder", dtype=FLOAT))
    with Window(PROGRAM, display, tmp_path, "idle.pb") as window:
        window.get("graph")
        window.press("ctrl+e")
        window.click("export-figure")
        assert "nothing to draw" in window.get("figure-failure")
