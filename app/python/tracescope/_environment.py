"""Which Python runs a script on the built-in engine, when a virtualenv or conda environment is active."""

from __future__ import annotations

import os
import sys

_BORROWED_VARIABLE = "TRACESCOPE_BORROWED_FOLDERS"
_PACKAGE_PARENT = os.path.dirname(os.path.dirname(__file__))
_PROBE = "import sys; sys.path[0] = sys.argv[1]; import tracescope._engine"
_PROBE_SECONDS = 60


def _refusal(python: str) -> str:
    """Why that interpreter cannot load the engine, or nothing if it can."""
    import subprocess

    try:
        command = [python, "-c", _PROBE, _PACKAGE_PARENT]
        done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, timeout=_PROBE_SECONDS)
    except (OSError, subprocess.TimeoutExpired) as error:
        return f"its Python cannot be started ({error})"
    version = "{}.{}".format(*sys.version_info)
    return (
        f"its Python cannot load the built-in engine, which was built for Python {version}" if done.returncode else ""
    )


def borrow_folders() -> list[str]:
    """After `move_to_active`, lets the script find numpy and the like even if the environment lacks them."""
    folders = list(filter(None, os.environ.pop(_BORROWED_VARIABLE, "").split(os.pathsep)))
    sys.path += folders
    return folders


def move_to_active() -> str:
    """Starts this command anew in the active environment's Python. It returns only if there is no need, with nothing,
    or no way, with what to tell the user."""
    folder = os.environ.get("VIRTUAL_ENV") or os.environ.get("CONDA_PREFIX")
    if not folder or _BORROWED_VARIABLE in os.environ or os.path.realpath(folder) == os.path.realpath(sys.prefix):
        return ""
    python = os.path.join(folder, "bin", "python")
    if refusal := _refusal(python):
        return (
            f"The packages of the active environment {folder} cannot be imported: {refusal}. The script runs in "
            f"{sys.executable}. To use them, install tracescope there with pip, or pass --tensorflow {python}."
        )
    own_packages = os.pathsep.join(entry for entry in sys.path if entry.endswith("-packages"))
    os.execve(python, [python, *sys.orig_argv[1:]], {**os.environ, _BORROWED_VARIABLE: own_packages})
