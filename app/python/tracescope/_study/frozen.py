"""Notices when a Python value that a trace has frozen into its graph changes afterwards."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from tracescope import _environment_values
from tracescope._study.body_reader import Read
from tracescope._study.notes import Definition, Note
from tracescope._trace_schema import Topic

_PLAIN = (bool, int, float, complex, str, bytes, type(None))
_MOST_ITEMS, _LONGEST_TEXT = 1024, 60
# After so many calls, only one in so many is checked.
_CHECK_EVERY = 64


def snapshot(value: Any) -> Any:
    """What to compare. None for what a graph does not freeze, such as a variable or a function."""
    kind = type(value)
    if isinstance(value, _PLAIN):
        return repr(float(value)) if isinstance(value, (int, float)) and abs(value) < 1e15 else repr(value)
    if isinstance(value, (list, tuple)) and len(value) <= _MOST_ITEMS and all(isinstance(v, _PLAIN) for v in value):
        return repr(list(value))
    if kind.__module__ == "numpy" and hasattr(value, "tobytes") and not isinstance(value, type):
        return value.flat[:: value.size // _MOST_ITEMS + 1].tobytes(), value.shape
    if kind.__name__ == "EagerTensor":
        # The graph holds the tensor, so no other gets its address.
        return id(value)
    return None


def _shown(read: Read) -> str:
    """The text of a value that has a snapshot, or nothing if a trace is not to hold it."""
    value = read.reference.get()
    is_numpy = type(value).__module__ == "numpy"
    if is_numpy and value.ndim == 0:
        return "" if _environment_values.reveals(value.item(), _LONGEST_TEXT) else str(value)[:_LONGEST_TEXT]
    if isinstance(value, (list, tuple)) and read.is_used_whole:
        items = value = list(value)
    elif isinstance(value, _PLAIN):
        items = [value]
    else:
        return ""
    is_private = any(_environment_values.reveals(item, _LONGEST_TEXT) for item in items[:_LONGEST_TEXT])
    return "" if is_private else repr(value)[:_LONGEST_TEXT]


class FrozenValues:
    """Of one trace. It belongs with that trace, since it may hold the function's closure."""

    def __init__(self, function: Definition, reads: Iterable[Read], keeps_values: bool) -> None:
        self.function = function
        self._show = _shown if keeps_values else lambda read: ""
        snapshots = {read.text: (read, snapshot(read.reference.get())) for read in reversed(list(reads))}
        self._watched = [(read, state, self._show(read)) for read, state in snapshots.values() if state is not None]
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
            read, then, shown = entry
            now = (
                snapshot(read.reference.get())
                if read.reference.root() is not None or not read.reference.steps
                else None
            )
            if now is not None and now != then:
                notes.append(Note(Topic.FROZEN, read.at, read.text, shown, self._show(read)))
                self._watched = [other for other in self._watched if other is not entry]
        return notes
