"""Runs one script on either engine, as `python SCRIPT` would, and records it."""

from __future__ import annotations

import atexit
import builtins
import linecache
import os
import signal
import sys
import traceback
from types import ModuleType, TracebackType
from typing import Any, NoReturn

from tracescope import (
    _advice,
    _alias,
    _environment,
    _environment_values,
    _output,
    _record,
    _signatures,
    _sources,
    _workers,
)
from tracescope._request import Request
from tracescope._study import cure_trials
from tracescope._trace_schema import ScriptFault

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


def _raised_at(error: BaseException) -> tuple[str, int]:
    if isinstance(error, SyntaxError) and error.filename:
        return error.filename, error.lineno or 0
    frames = traceback.extract_tb(_without_own_frames(error.__traceback__))
    return (frames[-1].filename, frames[-1].lineno or 0) if frames else ("<string>", 0)


def _fail(
    recorder: _record.Recorder, summary: str, text: str, place: tuple[str, int], kind: int = ScriptFault.OTHER
) -> int:
    _output.finish_recording_streams()
    recorder.error(_environment_values.masked(summary), _environment_values.masked(text), *place, kind)
    sys.stdout.flush()
    print(text, end="", file=sys.__stderr__)
    return _SCRIPT_FAILED


def _record_status(recorder: _record.Recorder, status: int, place: tuple[str, int] = ("<string>", 0)) -> None:
    _output.finish_recording_streams()
    recorder.error(f"it exited with status {status:d}", f"SystemExit: {status:d}\n", *place)


def _report_exit(request: SystemExit, recorder: _record.Recorder) -> int:
    """Gives the exit status. As for Python, anything but a number or None is the message of a failure."""
    if request.code is not None and not isinstance(request.code, int):
        return _fail(recorder, f"SystemExit: {request.code}", f"{request.code}\n", _raised_at(request))
    if request.code:
        _record_status(recorder, request.code, _raised_at(request))
    return request.code or 0


def _report(error: BaseException, recorder: _record.Recorder, environment_note: str) -> int:
    """Prints and records the traceback, with only the user's own lines in it. Gives the exit status."""
    seen: set[int] = set()
    needs_tensorflow = bool(environment_note) and isinstance(error, ModuleNotFoundError)
    linked: BaseException | None = error
    while linked is not None and id(linked) not in seen:
        seen.add(id(linked))
        needs_tensorflow |= _advice.needs_tensorflow(linked)
        linked.__traceback__ = _without_own_frames(linked.__traceback__)
        linked = linked.__cause__ or linked.__context__

    summary = f"{type(error).__name__}: {error}"
    if isinstance(error, SyntaxError) and error.filename and error.lineno:
        # Python quotes the file, which need not be what the editor holds.
        error.text = linecache.getline(error.filename, error.lineno) or error.text
    text = "".join(traceback.format_exception(type(error), error, error.__traceback__))
    if advice := environment_note if isinstance(error, ModuleNotFoundError) else _advice.advice_for(error):
        summary, text = f"{summary}\n{advice}", f"{text}{advice}\n"
    kind = ScriptFault.NEEDS_TENSORFLOW if needs_tensorflow else ScriptFault.OTHER
    # One that the script's own `exec` or import raised has a line of the script in its traceback.
    if isinstance(error, SyntaxError) and error.__traceback__ is None:
        kind = ScriptFault.SYNTAX
    return _fail(recorder, summary, text, _raised_at(error), kind)


def _finish(trial_program: str = "") -> None:
    """`trial_program` is the tracescope that says which cures to try, if any are to be."""
    _output.finish_recording_streams()
    recorder = _record.active if trial_program else None
    study, report = (recorder.study(), recorder.catch_report()) if recorder else (None, None)
    _record.stop()
    if study is not None and study.seen is not None and report is not None and "tensorflow" in sys.modules:
        try:
            cure_trials.try_cures(sys.modules["tensorflow"], study.seen, trial_program, report.path)
        except OSError as error:
            print(f"tracescope: warning: the cures could not be tried: {error}", file=sys.__stderr__)


def _recorder_to_blame(main_process: int) -> _record.Recorder | None:
    """A worker that never imported TensorFlow has left no trace unmade by failing."""
    return _record.active if os.getpid() == main_process or "tensorflow" in sys.modules else None


def _record_failure_of_worker() -> None:
    """For an interpreter that a recorded program launched. Its main code is run by others."""
    request_exit = sys.exit

    def record_and_exit(status: Any = None, /) -> NoReturn:
        if isinstance(status, int) and status and (recorder := _recorder_to_blame(0)):
            _record_status(recorder, status)
        request_exit(status)

    def record_uncaught() -> None:
        if (error := getattr(sys, "last_value", None)) is not None and (recorder := _recorder_to_blame(0)):
            recorder.error(_signatures.error_summary(error), "", *_raised_at(error))

    atexit.register(record_uncaught)
    # A spawned worker catches its task's error, and leaves through `sys.exit`.
    if "--multiprocessing-fork" in sys.argv:
        sys.exit = record_and_exit


def _finish_at_exit(main_process: int) -> None:
    """The trace must say that it is whole, and whether the program failed, however the program chooses to end."""
    # Registered first, so it runs after the script's own exit handlers.
    atexit.register(_finish)
    exit_at_once = os._exit

    def finish_and_exit(status: int) -> NoReturn:
        try:
            if status and (recorder := _recorder_to_blame(main_process)):
                _record_status(recorder, status)
            _finish()
        finally:
            exit_at_once(status)

    os._exit = finish_and_exit


def _end_with_parent(parent: str) -> None:
    """A tracescope that is killed cannot stop its script, so the kernel is asked to."""
    import ctypes

    set_parent_death_signal = 1
    ctypes.CDLL(None).prctl(set_parent_death_signal, signal.SIGKILL)
    try:
        if parent:
            os.kill(int(parent), 0)
    except ProcessLookupError:
        sys.exit(_SCRIPT_FAILED)


def _new_module(name: str, path: str) -> ModuleType:
    module = sys.modules[name] = ModuleType(name)
    module.__dict__.update(__file__=path, __builtins__=builtins)
    return module


def _share_script_with_multiprocessing(run: _workers.Run) -> None:
    """A spawned worker runs the script's file again. It must get the text that its parent got, unsaved edits too."""
    import runpy

    run_file = runpy.run_path

    def run_path(path_name: str, init_globals: Any = None, run_name: str | None = None) -> dict[str, Any]:
        if (path_name, run_name) != (run.script, "__mp_main__"):
            return run_file(path_name, init_globals, run_name)
        names = vars(_new_module("__mp_main__", run.script))
        exec(compile(_sources.load_script(run.script, run.edited_copy), run.script, "exec", dont_inherit=True), names)
        return names

    runpy.run_path = run_path


def join_as_worker() -> None:
    """For the start of an interpreter that a recorded program launched."""
    if (invitation := _workers.invitation()) is None:
        return
    run, trace_path = invitation
    sys.path += [folder for folder in run.borrowed_folders if folder not in sys.path]
    _record.start(run, trace_path, is_worker=True)
    _finish_at_exit(main_process=0)
    _record_failure_of_worker()
    if run.runs_script:
        _share_script_with_multiprocessing(run)
        if not run.on_tensorflow:
            _alias.alias_tensorflow(run.uses_v1, run.is_eager)


def main() -> int:
    """The arguments are the fields of a request, then `--`, the script and its own."""
    end = sys.argv.index("--")
    request = Request.from_words(sys.argv[1:end])
    _end_with_parent(request.parent)
    return run_script(sys.argv[end + 1 :], request)


def run_script(command: list[str], request: Request) -> int:
    """`command` is the script and its arguments. Gives the exit status."""
    script, *script_arguments = command
    path = os.path.abspath(script)
    try:
        run = request.new_run(path)
    except ValueError as error:
        print(f"tracescope: {error}", file=sys.stderr)
        return _BAD_INPUT
    # A recorded program may run `tracescope trace` itself. That is a run of its own, and no worker.
    _record.stop()
    _alias.remove_alias()
    environment_note = _environment.move_to_active() if request.follows_environment else ""
    run = run._replace(runs_script=True, borrowed_folders=_environment.borrow_folders())
    if run.profiles:
        # TensorFlow logs five lines each time that its profiler starts and stops.
        os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "1")
    try:
        text = _sources.load_script(path, run.edited_copy)
    except (OSError, SyntaxError, UnicodeError) as error:
        print(f"tracescope: {script}: cannot be read as a Python script: {error}", file=sys.stderr)
        return _BAD_INPUT
    trace_path = request.output or os.path.splitext(os.path.basename(script))[0] + ".tftrace"
    if not request.output:
        print(f"tracescope: recording to {trace_path}", file=sys.stderr)
    try:
        recorder = _record.start(run, trace_path)
    except OSError as error:
        print(f"tracescope: {error}", file=sys.stderr)
        return _BAD_INPUT
    except ImportError as error:
        advice = "Unset TRACESCOPE_PYTHON, or install tracescope for that Python."
        print(f"tracescope: {sys.executable} cannot load the built-in engine ({error}). {advice}", file=sys.stderr)
        return _BAD_INPUT
    recorder.note_source(path)
    process, tries_cures = os.getpid(), run.tries_cures
    _finish_at_exit(process)
    _output.record_standard_streams(recorder)
    if environment_note:
        print(f"tracescope: warning: {environment_note}", file=sys.stderr)
    if not run.on_tensorflow:
        _alias.alias_tensorflow(run.uses_v1, run.is_eager)

    module = _new_module("__main__", path)
    sys.argv = [script, *script_arguments]
    sys.path[0] = os.path.dirname(os.path.realpath(path))
    try:
        exec(compile(text, path, "exec", dont_inherit=True), module.__dict__)
    except SystemExit as ending:
        return _report_exit(ending, recorder)
    except BaseException as error:
        status = _report(error, recorder, environment_note)
        if not isinstance(error, KeyboardInterrupt):
            return status
        # Python then runs the exit handlers and ends by SIGINT, which stops a shell's loop too.
        tries_cures, sys.excepthook = False, lambda *already_printed: None
        raise
    finally:
        if tries_cures and os.getpid() == process:
            # Registered last, so it runs first: Keras cannot be traced once its libraries have cleaned up.
            atexit.register(_finish, request.program)
    return 0
