"""The built-in engine's recording, as a `Recorder`."""

import os
import sys

from tracescope import _engine
from tracescope._catch_report import CatchReport, Caught
from tracescope._workers import Run


class _EngineRecorder:
    def is_tracing(self) -> bool:
        return not _engine.executing_eagerly()

    def note_source(self, path: str) -> None:
        _engine.locate(path, 1)

    def output(self, phase: int, text: str, to_stderr: bool) -> None:
        _engine.record_output(phase, text, to_stderr)

    def error(self, summary: str, traceback: str, path: str, line: int) -> None:
        _engine.record_error(summary, traceback, _engine.locate(path, line))

    def catch_report(self) -> CatchReport:
        path, watched_count, caught = _engine.catch_report()
        calls = [Caught(name.decode(errors="replace"), number, is_nan) for name, number, is_nan in caught]
        return CatchReport(os.fsdecode(path), watched_count, 0, calls)

    def stop(self) -> None:
        graphs = sys.modules.get("tracescope.tf._graphs._graph")
        if graphs is not None:
            graphs.record_explicit_graphs()
        _engine.stop_recording()


def start(run: Run, path: str, is_worker: bool) -> _EngineRecorder:
    _engine.start_recording(
        os.fsencode(path), run.script, run.keeps_values, run.id, is_worker, run.catches_nan, list(run.chosen_calls)
    )
    return _EngineRecorder()
