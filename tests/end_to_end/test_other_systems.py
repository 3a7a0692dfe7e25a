"""A server without graphics libraries, and the recorder where Linux's calls are missing."""

import os
import subprocess

import pytest
from conftest import EXAMPLE, OWN_PYTHON, ROOT

WITHOUT_POSIX = """
import os, sys
sys.modules["fcntl"] = None
for name in ("register_at_fork", "fork", "pread", "fchmod", "killpg"):
    delattr(os, name)
sys.platform = "other"
sys.modules["ctypes"] = None
from tracescope._record_command import main
sys.exit(main())
"""


@pytest.fixture
def server(tmp_path):
    """An environment in which each graphics library is a file that cannot be loaded."""
    for name in ("libglfw.so.3", "libOpenGL.so.0", "libGL.so.1", "libX11.so.6", "libxcb.so.1", "libcairo.so.2"):
        (tmp_path / name).write_text("absent")
    return {**os.environ, "LD_LIBRARY_PATH": str(tmp_path)}


def test_the_commands_need_no_graphics_library(tracescope, server, tmp_path):
    tracescope("trace", EXAMPLE, "-o", "run", env=server)
    for command in ("history", "info", "summary", "run"):
        assert tracescope(command, "run", env=server).stdout
    for output in ("out.svg", "out.html"):
        assert tracescope("export", "run", "-o", output, "--depth", "all", env=server).stderr == ""
    assert "SVG does not" in tracescope("export", "run", "-o", "out.png", env=server, status=2).stderr
    assert "needs GLFW and OpenGL" in tracescope("view", "run", env=server, status=2).stderr


def test_the_recorder_needs_nothing_compiled_and_nothing_of_linux(tracescope, tmp_path):
    (tmp_path / "script.py").write_text("import sys\nprint(sys.argv[1:])")
    environment = {**os.environ, "PYTHONPATH": str(ROOT / "app/python"), "PYTHONDONTWRITEBYTECODE": "1"}
    # The second recording replaces the first.
    for word in ("first", "second"):
        command = [OWN_PYTHON, "-c", WITHOUT_POSIX, "--no-values", "script.py", word, "-o"]
        assert subprocess.check_output(command, cwd=tmp_path, env=environment, text=True) == f"['{word}', '-o']\n"
    story = tracescope("history", "script.tftrace", "--replay")
    assert "second" in story.stdout and "first" not in story.stdout and story.stderr == ""
