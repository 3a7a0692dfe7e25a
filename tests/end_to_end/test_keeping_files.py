"""No output replaces an input, and no result comes from a file that changed while it was in use."""

import os
import shutil
import subprocess
import time

import numpy as np
import pytest
from conftest import MODELS, PROGRAM, ROOT
from window_driver import Window
from wire_format import FLOAT, constant, event, field, node

SMALL = node("x", "Placeholder", dtype=FLOAT) + node("y", "Neg", "x", T=FLOAT)
# Files from 64 MiB on are mapped.
WEIGHT_COUNT = 17 << 20


@pytest.fixture
def files(tmp_path):
    shutil.copytree(MODELS / "saved_training_step/model", tmp_path / "model")
    shutil.copy(ROOT / "tests/data/version1.tftrace", tmp_path / "recording")
    for name, content in {
        "graph.pb": SMALL,
        "binary": SMALL,
        "text": b'node { name: "x" op: "NoOp" }',
        "script.py": b"VALUE = 1",
        "tool": b"#!/usr/bin/env python3\n",
        "checkpoint": b'model_checkpoint_path: "weights"',
        "weights.data-00000-of-00001": b"1234",
        "model/assets/words.dot": b"word",
        "logs/run/events.out.tfevents.1": event(field(4, SMALL)),
    }.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_bytes(content)
    return tmp_path


@pytest.mark.parametrize(
    "source, part",
    [
        ("graph.pb", "graph.pb"),
        ("graph.pb", "checkpoint"),
        ("graph.pb", "weights.data-00000-of-00001"),
        ("model", "model/saved_model.pb"),
        ("model/", "model/variables/variables.index"),
        ("model/saved_model.pb", "model/assets/words.dot"),
        ("logs", "logs/run/events.out.tfevents.1"),
    ],
)
def test_no_export_replaces_a_part_of_its_input_through_a_link(tracescope, files, source, part):
    before = (files / part).read_bytes()
    (files / "link.svg").symlink_to(part)
    for command in (["export", source], ["diff", "binary", source]):
        assert "its own source" in tracescope(*command, "-o", "logs/../link.svg", status=2).stderr
    assert (files / part).read_bytes() == before


def test_an_export_may_replace_an_earlier_one_inside_the_model(tracescope, files):
    (files / "model/picture.dot").write_text("earlier")
    tracescope("export", "model", "-o", "model/picture.dot")
    assert (files / "model/picture.dot").read_text().startswith("digraph")


def test_a_screenshot_replaces_no_script_model_or_checkpoint(tracescope, files, display):
    environment = {**os.environ, "DISPLAY": display}
    for name in "script.py tool binary text recording checkpoint model/assets/words.dot".split():
        before = (files / name).read_bytes()
        assert "would overwrite" in tracescope("view", "logs", "--screenshot", name, status=2, env=environment).stderr
        assert (files / name).read_bytes() == before
    (files / "shot").write_text("earlier")
    tracescope("view", "logs", "--screenshot", "shot", env=environment)
    assert (files / "shot").read_bytes().startswith(b"\x89PNG")


def answer_dialog(window, name):
    window.type(name)
    window.press("Return")


def test_the_window_writes_over_neither_a_fed_array_nor_a_script(display, files):
    np.save(files / "fed.npy", np.float32([1, 2]))
    with Window(PROGRAM, display, files, "graph.pb") as window:
        window.click("tab:Step")
        window.click("feed:x")
        answer_dialog(window, "fed.npy")
        window.press("F5")
        window.click("tensor:x:0")
        for name in ("fed.npy", "script.py"):
            window.click("link:Save as .npy")
            answer_dialog(window, name)
            window.until(lambda facts: f"{name}: the output would overwrite" in facts["error"])
    assert (files / "script.py").read_text() == "VALUE = 1"


def test_the_window_exports_over_no_compared_file(display, files):
    with Window(PROGRAM, display, files, "view", "binary", "--compare", "graph.pb") as window:
        window.press("ctrl+e")
        answer_dialog(window, "graph.pb")
        window.until(lambda facts: "its own source" in facts["error"])
    assert (files / "graph.pb").read_bytes() == SMALL


@pytest.fixture
def slow_program(tmp_path):
    """A copy of the program whose layout worker says that it was asked, and never answers."""
    (tmp_path / "bin").mkdir()
    worker = tmp_path / "bin/tracescope-layout"
    worker.write_text(f"#!/bin/sh\nhead -c 1 > '{tmp_path}/asked'\nexec sleep 60\n")
    worker.chmod(0o755)
    for name in ("tracescope-window", "tracescope-cairo.so"):
        shutil.copy(PROGRAM.with_name(name), tmp_path / "bin")
    return shutil.copy(PROGRAM, tmp_path / "bin")


FORK = node("A/x", "NoOp") + node("A/left", "Neg", "A/x") + node("A/right", "Abs", "A/x") + node("z", "Neg", "A/left")


def test_a_plain_placement_is_mentioned(slow_program, tracescope, tmp_path):
    (tmp_path / "graph.pb").write_bytes(FORK)
    arguments = ["export", "graph.pb", "-o", "out.svg", "--depth", "all"]
    assert tracescope(*arguments).stderr == ""
    (tmp_path / "bin/tracescope-layout").unlink()
    done = subprocess.run([slow_program, *arguments], cwd=tmp_path, capture_output=True, text=True, check=True)
    assert "placed without Graphviz" in done.stderr


@pytest.mark.parametrize("second", ["second.dot", "absent/second.dot"])
def test_closing_the_window_waits_for_its_writes_and_stays_for_a_failure(slow_program, display, tmp_path, second):
    (tmp_path / "graph.pb").write_bytes(FORK)
    with Window(slow_program, display, tmp_path, "view", "graph.pb", "--depth", 0) as window:
        window.get("graph")
        for name in ("first.html", second):
            window.send("key", "ctrl+e", settled=False)
            window.until(lambda facts: "dialog-name" in facts, settled=False)
            window.send("sleep", 0.2, "type", "--args", 1, name, "key", "Return", settled=False)
            window.until(lambda facts: "dialog-name" not in facts, settled=False)
        window.send("key", "ctrl+q", settled=False)
        if second.startswith("absent"):
            window.until(lambda facts: "cannot write" in facts["error"])
            window.quit()
        else:
            assert window.process.wait(60) == 0 and (tmp_path / second).exists()
    assert (tmp_path / "first.html").exists()


def test_an_export_of_a_file_that_is_cut_short_meanwhile_fails(slow_program, tmp_path):
    (tmp_path / "large.pb").write_bytes(FORK + constant("weights", WEIGHT_COUNT))
    command = [slow_program, "export", "large.pb", "-o", "out.svg", "--depth", "all"]
    with subprocess.Popen(command, cwd=tmp_path, stderr=subprocess.PIPE, text=True) as running:
        while running.poll() is None and not ((tmp_path / "asked").exists() and (tmp_path / "asked").stat().st_size):
            time.sleep(0.01)
        os.truncate(tmp_path / "large.pb", 1 << 20)
        assert "large.pb: it was cut short" in running.communicate()[1]
    assert running.returncode == 2 and not (tmp_path / "out.svg").exists()


def test_a_run_of_a_file_that_is_cut_short_meanwhile_gives_no_result(tmp_path):
    # The steps fill the pipe, which holds the run up until they are read.
    chain = b"".join(node(f"n{i}" * 40, "Neg", f"n{i - 1}" * 40 if i else "x", T=FLOAT) for i in range(2000))
    (tmp_path / "large.pb").write_bytes(constant("x", 1) + chain + constant("weights", WEIGHT_COUNT))
    command = [PROGRAM, "run", "large.pb", "--steps", "--fetch", "n1999" * 40 + "=out.npy"]
    with subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as running:
        running.stdout.readline()
        os.truncate(tmp_path / "large.pb", 1 << 20)
        assert b"large.pb: it was cut short" in running.communicate()[1]
    assert running.returncode == 2 and not (tmp_path / "out.npy").exists()


def test_the_window_withdraws_a_file_that_is_cut_short_and_takes_up_its_next_version(display, tmp_path):
    graph = SMALL + constant("weights", WEIGHT_COUNT)
    (tmp_path / "large.pb").write_bytes(graph)
    with Window(PROGRAM, display, tmp_path, "large.pb") as window:
        window.click("box:y")
        os.truncate(tmp_path / "large.pb", 1 << 20)
        window.press("F5")
        facts = window.until(lambda facts: "large.pb: it was cut short" in facts["error"])
        assert "graph" not in facts
        (tmp_path / "large.pb").write_bytes(graph + node("more", "Neg", "y"))
        window.get("box:more")
        assert window.get("error") == ""


@pytest.mark.parametrize("opened", ["out/model", "out/model/saved_model.pb", "latest"])
def test_the_window_follows_a_model_that_is_removed_and_saved_again(display, tmp_path, opened):
    def save(name):
        (tmp_path / "out/model").mkdir(parents=True)
        (tmp_path / "out/model/saved_model.pb").write_bytes(field(1, 1) + field(2, field(2, node(name, "Abs"))))

    save("first")
    (tmp_path / "latest").symlink_to("out/model")
    with Window(PROGRAM, display, tmp_path, "view", opened) as window:
        window.get("box:first")
        for name, removed, pause in (("second", "out/model", 0), ("third", "out", 0.4)):
            shutil.rmtree(tmp_path / removed)
            time.sleep(pause)
            save(name)
            window.get("box:" + name)


def test_the_window_follows_the_runs_of_a_log_folder(display, files):
    with Window(PROGRAM, display, files, "view", "logs") as window:
        window.click("box:y")
        with open(files / "logs/run/events.out.tfevents.1", "ab", buffering=0) as log:
            log.write(event())
            time.sleep(1)
            assert window.get("selected") == "y"
            log.write(event(field(4, node("later", "Abs"))))
            window.expect("selected", "")
        window.press("bracketright")
        window.get("box:later")
        (files / "logs/second/train").mkdir(parents=True)
        (files / "logs/second/train/events.out.tfevents.2").write_bytes(event(field(4, node("other", "Abs"))))
        shutil.rmtree(files / "logs/run")
        window.get("box:other")
