"""Copies what a script prints into its trace, marked with the moment at which it was printed."""

from __future__ import annotations

import contextvars
import io
import sys
from typing import TextIO

from tracescope._record import Recorder
from tracescope._trace_schema import Phase

# Set while an op of the built-in engine calls back into Python.
in_callback = contextvars.ContextVar("in_callback", default=False)


class RecordingStream(io.TextIOWrapper):
    """Stands in for stdout or stderr, and writes to the same buffer."""

    def __init__(self, original: TextIO, is_stderr: bool, recorder: Recorder) -> None:
        super().__init__(
            original.buffer,
            encoding=original.encoding,
            errors=original.errors,
            line_buffering=bool(original.line_buffering),
            write_through=getattr(original, "write_through", False),
        )
        self.mode = "w"  # type: ignore[misc]
        self._is_stderr = is_stderr
        self._recorder = recorder
        self._pending: list[str] = []
        self._pending_phase = Phase.EAGER

    def write(self, text: str, /) -> int:
        outside_trace = Phase.RUN_TIME if in_callback.get() else Phase.EAGER
        return self.write_in_phase(text, Phase.TRACE_TIME if self._recorder.is_tracing() else outside_trace)

    def write_in_phase(self, text: str, phase: int) -> int:
        count = super().write(text)
        if phase != self._pending_phase:
            self.record_pending()
        # `print` writes each argument by itself, so pieces wait for the end of their line.
        self._pending_phase = phase
        self._pending.append(text)
        if "\n" in text or "\r" in text:
            self.record_pending()
        return count

    def record_pending(self) -> None:
        if self._pending:
            # Another thread may print meanwhile.
            pieces, self._pending = self._pending, []
            self._recorder.output(self._pending_phase, "".join(pieces), self._is_stderr)

    def close(self) -> None:
        """Leaves the buffer open, since the original stream shares it."""
        self.flush()


_streams: dict[bool, RecordingStream] = {}


def record_standard_streams(recorder: Recorder) -> None:
    sys.stdout = _streams[False] = RecordingStream(sys.stdout, False, recorder)
    sys.stderr = _streams[True] = RecordingStream(sys.stderr, True, recorder)


def finish_recording_streams() -> None:
    for stream in _streams.values():
        stream.record_pending()


def write_run_time_output(encoded: bytes, to_stderr: bool) -> None:
    """Writes what `tf.print` printed. As in TensorFlow, `contextlib.redirect_stdout` does not catch it."""
    text = encoded.decode("utf-8", "backslashreplace")
    if to_stderr in _streams:
        _streams[to_stderr].write_in_phase(text, Phase.RUN_TIME)
    else:
        (sys.stderr if to_stderr else sys.stdout).write(text)
