"""`tf.compat.v1.Session`."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator
from typing import Any

import numpy as np

from tracescope import _engine
from tracescope.tf import dtypes, nest
from tracescope.tf._graphs import _graph
from tracescope.tf._tensor import Tensor
from tracescope.tf._threads import stacks
from tracescope.tf._variable import Variable


class Session:
    def __init__(self, target: str = "", graph: _graph.Graph | None = None, config: Any = None) -> None:
        self.graph = graph or _graph.get_default_graph()
        self._native: _engine.Session | None = _engine.Session(self.graph._native)
        self._contexts = contextlib.ExitStack()

    @property
    def graph_def(self) -> Any:
        return self.graph.as_graph_def()

    def _resolve(self, element: Any) -> Any:
        if isinstance(element, str):
            find = self.graph.get_tensor_by_name if ":" in element else self.graph.get_operation_by_name
            return find(element)
        if isinstance(element, Variable):
            return element._graph_element()
        if not isinstance(element, (Tensor, _graph.Operation)):
            raise TypeError(f"{element!r} is neither a tensor, an operation nor the name of one.")
        if isinstance(element, _graph.Operation) and element.graph is not self.graph:
            raise ValueError(f"{element!r} is not an element of this session's graph.")
        return element

    def _feed(self, key: Any, value: Any) -> tuple[Tensor, Any]:
        try:
            tensor = self._resolve(key)
        except (KeyError, ValueError) as error:
            raise TypeError(f"Cannot interpret feed_dict key as Tensor: {error}") from None
        if not isinstance(tensor, Tensor) or isinstance(value, Tensor):
            raise TypeError("A feed maps a tensor to a Python or numpy value.")
        return tensor, np.asarray(value, None if tensor.dtype is dtypes.string else tensor.dtype.as_numpy_dtype)

    def run(self, fetches: Any, feed_dict: Any = None) -> Any:
        if self._native is None:
            raise RuntimeError("Attempted to use a closed Session.")
        elements = [self._resolve(fetch) for fetch in nest.flatten(fetches)]
        tensors = [element for element in elements if isinstance(element, Tensor)]
        targets = [element._node for element in elements if not isinstance(element, Tensor)]
        feeds = [self._feed(key, value) for key, value in (feed_dict or {}).items()]
        values = iter(self._native.run(tensors, feeds, targets))
        return nest.pack_sequence_as(fetches, [next(values)[()] if isinstance(e, Tensor) else None for e in elements])

    @contextlib.contextmanager
    def as_default(self) -> Iterator[Session]:
        stacks.sessions.append(self)
        try:
            yield self
        finally:
            stacks.sessions.pop()

    def close(self) -> None:
        self._native = None

    def __enter__(self) -> Session:
        self._contexts.enter_context(self.graph.as_default())
        self._contexts.enter_context(self.as_default())
        return self

    def __exit__(self, *exception: object) -> None:
        self._contexts.close()
        self.close()


class InteractiveSession(Session):
    """The default session from its creation until it is closed."""

    def __init__(self, target: str = "", graph: _graph.Graph | None = None, config: Any = None) -> None:
        super().__init__(target, graph, config)
        self._contexts.enter_context(self.as_default())

    def close(self) -> None:
        self._contexts.close()
        super().close()
