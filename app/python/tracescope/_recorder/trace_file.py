"""Writes the records of formats/proto/trace.proto, whose field numbers these are."""

from __future__ import annotations

import contextlib
import fcntl
import functools
import os
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from tracescope import _signatures, _sources
from tracescope._recorder import wire

_HEADER = b"\x89TFTRACE\r\n\x1a\n\x01\x00\x00\x00"

# A file's path and a line in it.
Place = tuple[str, int]
NOWHERE: Place = ("", 0)


class FunctionFacts(NamedTuple):
    name: str
    defined_at: Place
    has_input_signature: bool
    reduce_retracing: bool
    jit_compile: bool
    origin: int


class TraceFacts(NamedTuple):
    parameters: bytes
    graph_def: bytes
    inputs: list[str]
    outputs: list[str]
    lines: dict[str, list[Place]]
    called_at: Place
    seconds: float
    created_variables: bool


def encode_parameters(described: Iterable[_signatures.Description], field: int = 2) -> bytes:
    """The encoding holds no reference to the arguments."""
    encoded = []
    for kind, name, text, identity, content in described:
        parts = [wire.integer(1, kind), wire.text(2, name), wire.text(5, text), wire.text(6, identity)]
        if kind in (_signatures.TENSOR, _signatures.VARIABLE):
            shape = content.shape.as_proto().SerializeToString()
            parts += wire.integer(3, content.dtype.as_datatype_enum), wire.message(4, shape)
        elif content is not None:
            parts.append(encode_parameters(content, 7))
        encoded.append(wire.message(field, *parts))
    return b"".join(encoded)


def worker_path(path: str) -> str:
    stem, extension = os.path.splitext(path)
    return f"{stem}.{os.getpid()}{extension}"


def _lock(descriptor: int) -> bool:
    """False only if another process holds the file. Some file systems have no locks."""
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except OSError as error:
        return not isinstance(error, BlockingIOError)
    return True


def _write_all(descriptor: int, content: bytes) -> None:
    written = os.write(descriptor, content)
    while written < len(content):
        written += os.write(descriptor, memoryview(content)[written:])


def _replace(path: str, start: bytes) -> int | None:
    """A locked descriptor of a new file at `path`, or None if another recorder is writing there."""
    temporary = f"{path}.{os.getpid()}.new"
    with contextlib.ExitStack() as undo, open(path, "ab") as earlier:
        if not _lock(earlier.fileno()) or not os.path.samestat(os.fstat(earlier.fileno()), os.stat(path)):
            return None
        if not os.path.isfile(path):
            raise OSError(0, "it is not a regular file")
        descriptor = os.open(temporary, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o666)
        undo.callback(os.close, descriptor)
        undo.callback(os.unlink, temporary)
        _lock(descriptor)
        _write_all(descriptor, start)
        os.replace(temporary, path)
        undo.pop_all()
    return descriptor


class TraceFile:
    """Each record reaches the operating system at once. Not thread-safe. Every method raises OSError."""

    def __init__(self, path: str, script: str) -> None:
        self._script = script
        self._sources: dict[str, int] = {}
        self._function_count = self._trace_count = 0
        # A loop repeats one call record, and its checksum would cost more than the write.
        self._plain_call = functools.lru_cache(1024)(self._encode_call)
        for self.path in (os.path.realpath(path), worker_path(os.path.realpath(path))):
            try:
                descriptor = _replace(self.path, _HEADER + self._encode_run("TensorFlow"))
            except OSError as error:
                raise OSError(f"{path}: cannot write: {error.strerror}") from None
            if descriptor is not None:
                self._descriptor = descriptor
                return
        raise OSError(f"{path}: cannot write: another program is recording to it")

    def close(self) -> None:
        os.close(self._descriptor)

    def _encode_run(self, engine: str) -> bytes:
        return wire.framed(wire.message(1, wire.text(1, engine), wire.text(2, self._script)))

    def _append(self, field: int, *parts: bytes) -> None:
        _write_all(self._descriptor, wire.framed(wire.message(field, *parts)))

    def engine(self, name: str) -> None:
        _write_all(self._descriptor, self._encode_run(name))

    def source(self, path: str) -> int:
        if path and path not in self._sources:
            self._append(2, wire.text(1, path), wire.text(2, _sources.read_source(path)))
            self._sources[path] = len(self._sources)
        return self._sources.get(path, 0)

    def _line(self, field: int, place: Place) -> bytes:
        return wire.message(field, wire.integer(1, self.source(place[0])), wire.integer(2, place[1]))

    def function(self, facts: FunctionFacts) -> int:
        options = (facts.has_input_signature, facts.reduce_retracing, facts.jit_compile, facts.origin)
        self._append(
            3, wire.text(1, facts.name), self._line(2, facts.defined_at), *map(wire.integer, (4, 5, 6, 7), options)
        )
        self._function_count += 1
        return self._function_count - 1

    def _node_lines(self, function: str, places: Sequence[Place]) -> bytes:
        sources = wire.packed(2, [self.source(path) for path, _ in places])
        return wire.message(6, wire.text(1, function), sources, wire.packed(3, [line for _, line in places]))

    def trace(self, function: int, facts: TraceFacts) -> int:
        self._append(
            4,
            wire.integer(1, function),
            facts.parameters,
            wire.message(3, facts.graph_def),
            *(wire.text(4, name) for name in facts.inputs),
            *(wire.text(5, name) for name in facts.outputs),
            *(self._node_lines(*entry) for entry in facts.lines.items()),
            self._line(7, facts.called_at),
            wire.double(8, facts.seconds),
            wire.integer(9, facts.created_variables),
        )
        self._trace_count += 1
        return self._trace_count - 1

    def _encode_call(self, trace: int, traced: bool, while_tracing: bool, place: Place, *more: bytes) -> bytes:
        flags = map(wire.integer, (1, 2, 3), (trace, traced, while_tracing))
        return wire.framed(wire.message(5, *flags, self._line(4, place), *more))

    def call(self, trace: int, traced: bool, while_tracing: bool, place: Place, values: list[Any] | None) -> None:
        """`values` holds, for each input, its encoded TensorProto and its variable's number or 0."""
        if values is None:
            return _write_all(self._descriptor, self._plain_call(trace, traced, while_tracing, place))
        encoded = [wire.message(6, wire.message(1, tensor), wire.integer(2, variable)) for tensor, variable in values]
        _write_all(
            self._descriptor, self._encode_call(trace, traced, while_tracing, place, wire.integer(5, 1), *encoded)
        )

    def output(self, phase: int, text: str, to_stderr: bool) -> None:
        self._append(6, wire.integer(1, phase), wire.text(2, text), wire.integer(3, to_stderr))

    def error(self, summary: str, traceback: str, place: Place) -> None:
        self._append(7, wire.text(1, summary), wire.text(2, traceback), self._line(3, place))

    def rejection(self, function: int, place: Place, reason: str) -> None:
        self._append(8, wire.integer(1, function), self._line(2, place), wire.text(3, reason))

    def warning(self, text: str) -> None:
        self._append(9, wire.text(1, text))
