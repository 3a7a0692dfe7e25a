"""Runs one script on the built-in engine, as `python SCRIPT` would, and records it."""

import atexit
import builtins
import importlib
import os
import sys
import traceback
from types import ModuleType, TracebackType

from tracescope import _alias, _engine, _output, _sources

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


def _report(error: BaseException) -> None:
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
    text = "".join(traceback.format_exception(error))
    _output.finish_recording_streams()
    _engine.record_error(f"{type(error).__name__}: {error}", text, _engine.locate(path, line or 0))
    sys.stdout.flush()
    print(text, end="", file=sys.__stderr__)


def _finish() -> None:
    graphs = sys.modules.get("tracescope.tf._graph")
    if graphs is not None:
        graphs.record_explicit_graphs()
    _output.finish_recording_streams()
    _engine.stop_recording()


def main() -> int:
    """The arguments are TensorFlow's major version, the trace file, the script, and then the script's own."""
    major_version, trace_path, script, *script_arguments = sys.argv[1:]
    path = os.path.abspath(script)
    try:
        text = _sources.load_script(path)
    except (OSError, SyntaxError, UnicodeError) as error:
        print(f"tracescope: {script}: cannot be read as a Python script: {error}", file=sys.stderr)
        return _BAD_INPUT
    try:
        _engine.start_recording(os.fsencode(trace_path), path)
    except OSError as error:
        print(f"tracescope: {error}", file=sys.stderr)
        return _BAD_INPUT
    _engine.locate(path, 1)
    # Registered first, so it runs after the script's own exit handlers.
    atexit.register(_finish)
    _output.record_standard_streams()
    _alias.alias_tensorflow("tracescope.tf.compat.v1" if major_version == "1" else "tracescope.tf")
    if major_version == "1":
        importlib.import_module("tracescope.tf.compat.v1").disable_eager_execution()

    module = sys.modules["__main__"] = ModuleType("__main__")
    module.__dict__.update(__file__=path, __builtins__=builtins)
    sys.argv = [script, *script_arguments]
    sys.path[0] = os.path.dirname(os.path.realpath(path))
    try:
        exec(compile(text, path, "exec", dont_inherit=True), module.__dict__)
    except SystemExit:
        raise
    except BaseException as error:
        _report(error)
        return _SCRIPT_FAILED
    return 0
