"""The file `checkpoint`, which names the latest checkpoint of a folder and those that a manager may delete."""

import itertools
import os
from typing import Any, NamedTuple

from tracescope import _engine
from tracescope.tf import _tracking
from tracescope.tf._graphs import _protos

NAME = "checkpoint"


class State(NamedTuple):
    latest: str | None
    times: dict[str, float]  # When a manager saved each prefix. `Checkpoint.save` notes no time.
    preserved_until: float  # Whatever is no later than this is kept for good.


def read(directory: Any, name: str = NAME) -> State | None:
    from google.protobuf import text_format

    path = os.path.join(directory, name)
    if not os.path.isfile(path):
        return None
    stored = _protos.message_class("CheckpointState")()
    try:
        with open(path, encoding="utf-8-sig") as file:
            text_format.Merge(file.read(), stored, allow_unknown_field=True)
    except (text_format.ParseError, UnicodeDecodeError) as error:
        _tracking.warn_once(f"{path} is damaged, and is ignored as TensorFlow would: {error}")
        return None
    if not stored.model_checkpoint_path:
        raise ValueError(f"{path} names no checkpoint.")
    names = stored.model_checkpoint_path, *stored.all_model_checkpoint_paths
    latest, *prefixes = (os.path.join(directory, os.fsdecode(each)) for each in names)
    times = stored.all_model_checkpoint_timestamps or itertools.repeat(stored.last_preserved_timestamp)
    return State(latest, dict(zip(prefixes, times)), stored.last_preserved_timestamp)


def write(directory: Any, latest: str, times: dict[str, float] | None = None, preserved_until: float = 0) -> None:
    names = [os.fsencode(os.path.relpath(prefix, directory or ".")) for prefix in (latest, *(times or [latest]))]
    stored = _protos.message_class("CheckpointState")(
        model_checkpoint_path=names[0],
        all_model_checkpoint_paths=names[1:],
        all_model_checkpoint_timestamps=list((times or {}).values()),
        last_preserved_timestamp=preserved_until,
    )
    _engine.write_file(os.fsencode(os.path.join(directory, NAME)), str(stored).encode())
