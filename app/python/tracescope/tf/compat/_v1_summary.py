"""`tf.compat.v1.summary.FileWriter`, for graphs."""

from __future__ import annotations

import itertools
import os
import time
from typing import Any

from tracescope import _engine
from tracescope.tf._unsupported import missing_names


class FileWriter:
    """Each graph goes to an event file of its own, which appears whole or not at all."""

    def __init__(
        self, logdir: Any, graph: Any = None, *, graph_def: Any = None, filename_suffix: str | None = None
    ) -> None:
        if _engine.executing_eagerly():
            raise RuntimeError(
                "v1.summary.FileWriter is not compatible with eager execution. Create it inside a graph's `as_default`."
            )
        self._folder = os.fspath(logdir)
        self._suffix = filename_suffix or ""
        os.makedirs(self._folder, exist_ok=True)
        if graph is not None or graph_def is not None:
            self.add_graph(graph_def if graph is None else graph)

    def add_graph(self, graph: Any, global_step: Any = None) -> None:
        encoded = graph._native.graph_def(True) if hasattr(graph, "as_graph_def") else graph.SerializeToString()
        now = time.time()
        stem = os.path.join(self._folder, f"events.out.tfevents.{int(now)}.{os.uname().nodename}")
        paths = (f"{stem}{f'.{count}' if count else ''}{self._suffix}" for count in itertools.count())
        path = next(path for path in paths if not os.path.exists(path))
        _engine.write_file(os.fsencode(path), _engine.event_log_of(encoded, now))

    def get_logdir(self) -> Any:
        return self._folder

    def flush(self) -> None:
        """Nothing is ever held back."""

    close = flush

    def __enter__(self) -> FileWriter:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __getattr__(self, name: str) -> Any:
        missing_names("tf.compat.v1.summary.FileWriter")(name)
