"""Notices when a Python value that a trace has frozen into its graph changes afterwards."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from tracescope._study.body_reader import Read
from tracescope._study.notes import Definition, Note
from tracescope._trace_schema import Topic

_PLAIN = (bool, int, float, complex, str, bytes, type(None))
_MOST_ITEMS = 1024
# After so many calls, only one in so many is checked.
_CHECK_EVERY = 64


def snapshot(value: Any) -> tuple[Any, str] | None:
    """What to compare, and what to show. None for what a graph does not freeze, such as a variable or a function."""
    kind = type(value)
    if isinstance(value, _PLAIN):
        return (repr(float(value)) if isinstance(value, (int, float)) and abs(value) < 1e15 else repr(value)), repr(
            value
        )[:60]
    if isinstance(value, (list, tuple)) and len(value) <= _MOST_ITEMS and all(isinstance(v, _PLAIN) for v in value):
        return repr(list(value)), repr(list(value))[:60]
    if kind.__module__ == "numpy" and hasattr(value, "tobytes") and not isinstance(value, type):
        return (value.flat[:: value.size // _MOST_ITEMS + 1].tobytes(), value.shape), str(
            value
        ) if value.ndim == 0 else ""
    if kind.__name__ == "EagerTensor":
        # The graph holds the tensor, so no other gets its address.
        return id(value), ""
    return None


class FrozenValues:
    """Of one trace. It belongs with that trace, since it may hold the function's closure."""

    def __init__(self, function: Definition, reads: Iterable[Read]) -> None:
        self.function = function
        snapshots = {read.text: (read, snapshot(read.reference.get())) for read in reversed(list(reads))}
        self._watched = [(read, state) for read, state in snapshots.values() if state is not None]
        self._call_count = 0

    def __bool__(self) -> bool:
        return bool(self._watched)

    def changes(self) -> list[Note]:
        """For a call that reuses the trace. Each value is reported once."""
        self._call_count += 1
        if self._call_count > _CHECK_EVERY and self._call_count % _CHECK_EVERY:
            return []
        notes = []
        for entry in list(self._watched):
            read, (then, shown) = entry
            now = (
                snapshot(read.reference.get())
                if read.reference.root() is not None or not read.reference.steps
                else None
            )
            if now is not None and now[0] != then:
                notes.append(Note(Topic.FROZEN, read.at, read.text, shown, now[1]))
                self._watched = [other for other in self._watched if other is not entry]
        return notes
