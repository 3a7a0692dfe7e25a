"""`tracescope.record`, and the choice between the two engines' recorders. This must load without the extension."""

from __future__ import annotations

import contextlib
import importlib
import os
import sys
from collections.abc import Iterator
from typing import Protocol


class Recorder(Protocol):
    """What running a script needs from either engine. After a failed write, each warns once and does nothing more."""

    def is_tracing(self) -> bool:
        ...

    def note_source(self, path: str) -> None:
        ...

    def output(self, phase: int, text: str, to_stderr: bool) -> None:
        ...

    def error(self, summary: str, traceback: str, path: str, line: int) -> None:
        ...

    def stop(self) -> None:
        ...


active: Recorder | None = None


def start(path: str, script: str, *, real_tensorflow: bool, values: bool) -> Recorder:
    """Raises OSError if the file cannot be made."""
    global active
    module = importlib.import_module("tracescope._recorder.session" if real_tensorflow else "tracescope._builtin")
    recorder: Recorder = module.start(path, script, values)
    active = recorder
    return recorder


def stop() -> None:
    global active
    if active is not None:
        active.stop()
    active = None


@contextlib.contextmanager
def record(path: str | os.PathLike[str], *, values: bool = True) -> Iterator[None]:
    """Records every `tf.function` that is traced or called inside the `with` block into a new trace file.

    It records real TensorFlow, unless the program has imported `tracescope.tf` instead. With `values=False`, no
    tensor's or variable's value is kept. Raises OSError if the file cannot be made; a later failure is only a warning.
    """
    if active is not None:
        print(f"tracescope: warning: this program is being recorded already, so {path} is not made", file=sys.stderr)
        yield
        return
    script = getattr(sys.modules.get("__main__"), "__file__", "")
    start(os.fspath(path), script, real_tensorflow="tracescope.tf" not in sys.modules, values=values)
    try:
        yield
    finally:
        stop()
