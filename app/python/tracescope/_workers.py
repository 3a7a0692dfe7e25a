"""How a recording reaches the new Python interpreters that its program starts. A forked one has it anyway."""

from __future__ import annotations

import os
import sys
from collections.abc import Sequence
from typing import NamedTuple

_VARIABLE = "TRACESCOPE_WORKER_RECORDING"
_STARTUP_FOLDER = os.path.join(os.path.dirname(__file__), "_recorder", "startup")


class Run(NamedTuple):
    """What all the processes of one recording share."""

    id: str
    script: str
    on_tensorflow: bool
    keeps_values: bool
    catches_nan: bool = False
    # The rest is set only for a script that tracescope itself runs.
    runs_script: bool = False
    edited_copy: str = ""
    uses_v1: bool = False
    is_eager: bool = False
    borrowed_folders: Sequence[str] = ()
    # First and last, among each function's calls.
    chosen_calls: Sequence[tuple[int, int]] = ()
    tries_cures: bool = False
    profiles: bool = False


def new_run_id() -> str:
    return os.urandom(16).hex()


def _interpreter() -> str:
    return f"{sys.prefix} {sys.version}"


def invite(run: Run, path: str) -> None:
    """From now on, each Python that this process starts runs `_recorder/startup/sitecustomize.py` first."""
    os.environ["PYTHONPATH"] = os.pathsep.join(filter(None, [_STARTUP_FOLDER, os.environ.get("PYTHONPATH")]))
    os.environ[_VARIABLE] = ascii((tuple(run), os.path.abspath(path), _interpreter()))


def stop_inviting() -> None:
    if os.environ.pop(_VARIABLE, None) is None:
        return
    others = [entry for entry in os.environ.pop("PYTHONPATH", "").split(os.pathsep) if entry != _STARTUP_FOLDER]
    if any(others):
        os.environ["PYTHONPATH"] = os.pathsep.join(others)


def invitation() -> tuple[Run, str] | None:
    """The run that this interpreter is a worker of, and the path of its trace."""
    if _VARIABLE not in os.environ:
        return None
    import ast

    fields, path, interpreter = ast.literal_eval(os.environ[_VARIABLE])
    run = Run(*fields)
    # Another Python may not be able to load the built-in engine, and keeps whatever TensorFlow it has.
    return (run, path) if run.on_tensorflow or interpreter == _interpreter() else None
