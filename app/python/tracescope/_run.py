"""Runs one script on either engine, as `python SCRIPT` would, and records it."""

from __future__ import annotations

import atexit
import builtins
import ctypes
import importlib
import os
import signal
import sys
import traceback
from types import ModuleType, TracebackType

from tracescope import _advice, _alias, _output, _record, _sources

_SCRIPT_FAILED = 1
_BAD_INPUT = 2


def _without_own_frames(frames: TracebackType | None) -> TracebackType | None:
    kept = []
    while frames is not None:
        if not _sources.is_own_file(frames.tb_frame.f_code.co_filename):
            kept.append(frames)
        frames = frames.tb_next
    result = None
    for entry in reversed(kept):
        result = TracebackType(result, entry.tb_frame, entry.tb_lasti, entry.tb_lineno)
    return result


def _report(error: BaseException, recorder: _record.Recorder) -> None:
    """Prints and records the traceback, with only the user's own lines in it."""
    seen: set[int] = set()
    linked: BaseException | None = error
    while linked is not None and id(linked) not in seen:
        seen.add(id(linked))
        linked.__traceback__ = _without_own_frames(linked.__traceback__)
        linked = linked.__cause__ or linked.__context__

    frames = traceback.extract_tb(error.__traceback__)
    path, line = (frames[-1].filename, frames[-1].lineno) if frames else ("<string>", 0)
    if isinstance(error, SyntaxError) and error.filename:
        path, line = error.filename, error.lineno
    summary = f"{type(error).__name__}: {error}"
    text = "".join(traceback.format_exception(type(error), error, error.__traceback__))
    if advice := _advice.advice_for(error):
        summary, text = f"{summary}\n{advice}", f"{text}{advice}\n"
    _output.finish_recording_streams()
    recorder.error(summary, text, path, line or 0)
    sys.stdout.flush()
    print(text, end="", file=sys.__stderr__)


def _finish() -> None:
    _output.finish_recording_streams()
    _record.stop()


def _end_with(parent: int) -> None:
    """A window that is killed cannot stop its script, so the kernel is asked to."""
    set_parent_death_signal = 1
    ctypes.CDLL(None).prctl(set_parent_death_signal, signal.SIGKILL)
    try:
        os.kill(parent, 0)
    except ProcessLookupError:
        sys.exit(_SCRIPT_FAILED)


def main() -> int:
    """The arguments are a list of switches, the trace file, any unsaved text, the script and its own."""
    switch_list, trace_path, edited_copy, script, *script_arguments = sys.argv[1:]
    switches = switch_list.split()
    for switch in switches:
        if switch.startswith("parent="):
            _end_with(int(switch.partition("=")[2]))
    is_real, values = "tensorflow" in switches, "no-values" not in switches
    path = os.path.abspath(script)
    try:
        text = _sources.load_script(path, edited_copy)
    except (OSError, SyntaxError, UnicodeError) as error:
        print(f"tracescope: {script}: cannot be read as a Python script: {error}", file=sys.stderr)
        return _BAD_INPUT
    try:
        recorder = _record.start(trace_path, path, real_tensorflow=is_real, values=values)
    except OSError as error:
        print(f"tracescope: {error}", file=sys.stderr)
        return _BAD_INPUT
    recorder.note_source(path)
    # Registered first, so it runs after the script's own exit handlers.
    atexit.register(_finish)
    _output.record_standard_streams(recorder)
    if is_real:
        importlib.import_module("tracescope._recorder.session").include_new_interpreters(trace_path, values)
    else:
        is_v1 = "v1" in switches
        _alias.alias_tensorflow("tracescope.tf.compat.v1" if is_v1 else "tracescope.tf")
        if is_v1:
            importlib.import_module("tracescope.tf.compat.v1").disable_eager_execution()
        if "eager" in switches:
            importlib.import_module("tracescope.tf").config.run_functions_eagerly(True)

    module = sys.modules["__main__"] = ModuleType("__main__")
    module.__dict__.update(__file__=path, __builtins__=builtins)
    sys.argv = [script, *script_arguments]
    sys.path[0] = os.path.dirname(os.path.realpath(path))
    try:
        exec(compile(text, path, "exec", dont_inherit=True), module.__dict__)
    except SystemExit:
        raise
    except BaseException as error:
        _report(error, recorder)
        return _SCRIPT_FAILED
    return 0
