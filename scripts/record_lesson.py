#!/usr/bin/env python3
"""Records the programs in assets/lessons/recordings on real TensorFlow. Usage: record_lesson.py PYTHON."""

import pathlib
import struct
import subprocess
import sys
import tempfile
from collections.abc import Iterator

ROOT = pathlib.Path(__file__).resolve().parent.parent
sys.path.insert(0, str(ROOT / "app/python"))

from tracescope._recorder import wire  # noqa: E402
from tracescope._trace_schema import RunStarted, SourceFile, TraceRecord  # noqa: E402

HEADER_BYTES = 16


def payloads(trace: bytes) -> Iterator[bytes]:
    offset = HEADER_BYTES
    while offset < len(trace):
        (length,) = struct.unpack_from("<Q", trace, offset)
        yield trace[offset + 12 : offset + 12 + length]
        offset += 16 + length


def without_folder(payload: bytes, script: pathlib.Path) -> bytes:
    """Only the first record and the script's own name it by its path."""
    for record, field in ((TraceRecord.run, RunStarted.script), (TraceRecord.source, SourceFile.path)):
        if payload[0] >> 3 == record:
            start = next(index for index in range(1, len(payload)) if payload[index] < 128) + 1
            return wire.message(
                record, payload[start:].replace(wire.text(field, str(script)), wire.text(field, script.name))
            )
    return payload


def record(script: pathlib.Path, python: str) -> None:
    with tempfile.TemporaryDirectory() as folder:
        output = pathlib.Path(folder, "run.tftrace")
        flags = ["--tensorflow", python, "--profile", "--no-values", "-o", str(output)]
        subprocess.run([str(ROOT / "build/tracescope"), "trace", str(script), *flags], check=True)
        recorded = output.read_bytes()
    trace = recorded[:HEADER_BYTES] + b"".join(wire.framed(without_folder(each, script)) for each in payloads(recorded))
    for private in (str(ROOT), "site-packages", tempfile.gettempdir() + "/"):
        if private.encode() in trace:
            sys.exit(f"the recording of {script.name} mentions {private}")
    script.with_suffix(".tftrace").write_bytes(trace)


if __name__ == "__main__":
    for path in sorted((ROOT / "assets/lessons/recordings").glob("*.py")):
        record(path, sys.argv[1])
