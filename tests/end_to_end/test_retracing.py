"""Causes, cures and findings on the built-in engine, and the parts of the recorder that need no TensorFlow."""

import os
import subprocess
import sys

import pytest
from conftest import BUILD, OWN_PYTHON
from cure_checks import CureChecks
from privacy_checks import PrivacyChecks
from recording_checks import NotesChecks, RecordingChecks


class TestBuiltInEngine(CureChecks, RecordingChecks, NotesChecks, PrivacyChecks):
    pass


class TestRecorderWithoutTensorFlow(RecordingChecks):
    flags = ("--tensorflow", sys.executable)
    test_threads_trace_once = test_a_budget_counts_the_workers_of_that_run = None
    test_a_failed_worker_breaks_a_budget = test_no_value_ends_a_recording = None


def test_a_tensorflow_that_the_hooks_do_not_fit_is_named(tracescope, tmp_path):
    (tmp_path / "tensorflow.py").write_text("__version__ = '9.1'\n")
    (tmp_path / "script.py").write_text("import tensorflow\nprint('ran')\nraise SystemExit(3)\n")
    done = tracescope("trace", "script.py", "-o", "run", "--tensorflow", sys.executable, status=3)
    assert done.stdout == "ran\n" and "does not fit TensorFlow 9.1" in done.stderr
    assert "does not fit TensorFlow 9.1" in tracescope("history", "run").stderr


def test_a_missing_interpreter_is_named(tracescope, tmp_path):
    (tmp_path / "script.py").write_text("pass\n")
    assert "./nowhere: cannot start" in tracescope("trace", "script.py", "--tensorflow", "./nowhere", status=2).stderr


def test_record_covers_only_its_block(tracescope, tmp_path):
    source = """
import tracescope, tracescope.tf as tf
f = tf.function(lambda x: x)
with tracescope.record("run"):
    f(1), f(2)
f(3)
"""
    environment = {**os.environ, "PYTHONPATH": str(BUILD / "python")}
    subprocess.run([OWN_PYTHON, "-c", source], cwd=tmp_path, env=environment, check=True)
    assert "2 traces, 2 calls" in tracescope("history", "run").stdout


@pytest.mark.parametrize("engine", ["import tracescope.tf", ""])
def test_record_keeps_a_file_that_is_no_trace(tmp_path, engine):
    (tmp_path / "notes").write_text("mine")
    source = f"import tracescope\n{engine}\nwith tracescope.record('notes'): print('ran')"
    environment = {**os.environ, "PYTHONPATH": str(BUILD / "python")}
    done = subprocess.run([OWN_PYTHON, "-c", source], cwd=tmp_path, env=environment, capture_output=True, text=True)
    assert "OSError: notes: it is not a trace" in done.stderr and done.stdout == ""
    assert (tmp_path / "notes").read_text() == "mine"


def test_a_block_that_raised_breaks_a_budget(tracescope, tmp_path):
    source = "import tracescope, tracescope.tf\nwith tracescope.record('run'):\n    raise KeyError('lr')"
    environment = {**os.environ, "PYTHONPATH": str(BUILD / "python")}
    assert subprocess.run([OWN_PYTHON, "-c", source], cwd=tmp_path, env=environment).returncode == 1
    done = tracescope("history", "run", "--max-traces", 9, status=1)
    assert "KeyError: 'lr'" in done.stdout and "the program failed" in done.stderr
