"""`tracescope.record`, and the choice between the two engines' recorders. This must load without the extension."""

from __future__ import annotations

import contextlib
import importlib
import os
import sys
from collections.abc import Iterator
from typing import Protocol

from tracescope import _workers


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


def start(run: _workers.Run, path: str, is_worker: bool = False) -> Recorder:
    """Raises OSError if the file cannot be made, or if what is there is neither a trace nor empty."""
    global active
    module = importlib.import_module("tracescope._recorder.session" if run.on_tensorflow else "tracescope._builtin")
    recorder: Recorder = module.start(run, path, is_worker)
    active = recorder
    if not is_worker:
        _workers.invite(run, path)
    return recorder


def stop() -> None:
    global active
    _workers.stop_inviting()
    if active is not None:
        active.stop()
    active = None


@contextlib.contextmanager
def record(path: str | os.PathLike[str], *, values: bool = True) -> Iterator[None]:
    """Records every `tf.function` that is traced or called inside the `with` block into a new trace file.

    It records real TensorFlow, unless the program has imported `tracescope.tf` instead. With `values=False`, no
    tensor's or variable's value is kept. Each worker process that the block starts writes a file of its own beside
    it. Raises OSError if the file cannot be made, or if what is there is neither a trace nor empty; a later failure is
    only a warning.
    """
    if active is not None:
        print(f"tracescope: warning: this program is being recorded already, so {path} is not made", file=sys.stderr)
        yield
        return
    script = getattr(sys.modules.get("__main__"), "__file__", "")
    start(_workers.Run(_workers.new_run_id(), script, "tracescope.tf" not in sys.modules, values), os.fspath(path))
    try:
        yield
    finally:
        stop()
