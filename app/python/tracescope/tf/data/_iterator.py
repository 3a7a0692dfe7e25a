"""Iterators over datasets, and the optionals that they can give."""

from __future__ import annotations

from typing import Any

from tracescope import _engine
from tracescope.tf import errors, nest
from tracescope.tf._composite import Handle, HandleSpec
from tracescope.tf._unsupported import UnsupportedError, UnsupportedNameError
from tracescope.tf.data import _elements


class Optional(Handle):
    def has_value(self, name: str | None = None) -> Any:
        return _engine.op("OptionalHasValue", (self.flow,), name, {})

    def get_value(self, name: str | None = None) -> Any:
        result = _engine.apply_op("OptionalGetValue", (self.flow,), name, _elements.declared(self.element_spec))
        return _elements.from_flat(self.element_spec, result.outputs)


class OptionalSpec(HandleSpec):
    value_type = Optional


class Iterator(Handle):
    def __iter__(self) -> Iterator:
        return self

    def __next__(self) -> Any:
        try:
            return self.get_next()
        except errors.OutOfRangeError:
            raise StopIteration from None

    next = __next__

    def get_next(self) -> Any:
        result = _engine.apply_op("IteratorGetNext", (self.flow,), None, _elements.declared(self.element_spec))
        return _elements.from_flat(self.element_spec, result.outputs)

    def get_next_as_optional(self) -> Optional:
        flow = _engine.op("IteratorGetNextAsOptional", (self.flow,), None, _elements.declared(self.element_spec))
        return Optional(flow, OptionalSpec(self.element_spec))

    def _trackable_children(self) -> Any:
        raise UnsupportedError("saving an iterator's place in a checkpoint")


class IteratorSpec(HandleSpec):
    value_type = Iterator


class NumpyIterator:
    def __init__(self, dataset: Any) -> None:
        self._iterator = iter(dataset)

    def __iter__(self) -> NumpyIterator:
        return self

    def __next__(self) -> Any:
        return nest.map_structure(lambda leaf: leaf if leaf is None else leaf.numpy(), next(self._iterator))

    next = __next__
    _trackable_children = Iterator._trackable_children

    def __getattr__(self, name: str) -> Any:
        if name in ("save", "restore"):
            raise UnsupportedNameError(f"tf.data.NumpyIterator.{name}")
        raise AttributeError(f"'NumpyIterator' object has no attribute '{name}'")
