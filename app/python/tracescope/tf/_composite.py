"""Values that are no tensors, but pass through calls, branches and loops as one."""

from __future__ import annotations

from typing import Any

from tracescope.tf import nest
from tracescope.tf._shapes import TensorShape, TensorSpec


class Composite:
    flow: Any  # The tensor that stands for it.

    def _with_flow(self, flow: Any) -> Any:
        raise NotImplementedError


class Handle(Composite):
    """A dataset, an iterator or an optional."""

    def __init__(self, variant_tensor: Any, spec: HandleSpec) -> None:
        self.flow, self._type_spec = variant_tensor, spec

    @property
    def element_spec(self) -> Any:
        return self._type_spec.element_spec

    def _with_flow(self, flow: Any) -> Any:
        return self._type_spec._holding(flow)


class HandleSpec:
    """The type of a Handle, which is all that a trace is keyed on."""

    value_type: type[Handle]

    def __init__(self, element_spec: Any) -> None:
        self.element_spec = element_spec

    @classmethod
    def from_value(cls, value: Handle) -> HandleSpec:
        return value._type_spec

    def _holding(self, flow: Any) -> Any:
        return self.value_type(flow, self)

    def is_compatible_with(self, spec_or_value: Any) -> bool:
        other = getattr(spec_or_value, "_type_spec", spec_or_value)
        return common_type(self, other) is not NotImplemented and all(
            ours is None or ours.is_compatible_with(theirs)
            for ours, theirs in zip(nest.flatten(self.element_spec), nest.flatten(other.element_spec))
        )

    def __eq__(self, other: Any) -> bool:
        return type(self) is type(other) and bool(self.element_spec == other.element_spec)

    def __hash__(self) -> int:
        return hash(tuple(nest.flatten(self.element_spec)))

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self.element_spec!r},)"


def common_shape(first: TensorShape, second: TensorShape) -> TensorShape:
    if first.rank is None or first.rank != second.rank:
        return TensorShape(None)
    return TensorShape([a if a == b else None for a, b in zip(first, second)])


def common_type(first: Any, second: Any) -> Any:
    """The most specific structure of specs that covers both. NotImplemented if they differ in more than shapes."""

    def of_leaves(a: Any, b: Any) -> Any:
        if isinstance(a, TensorSpec) and isinstance(b, TensorSpec) and a.dtype is b.dtype:
            return TensorSpec(common_shape(a.shape, b.shape), a.dtype, a.name)
        if isinstance(a, HandleSpec) and type(a) is type(b):
            return type(a)(nest.map_structure(of_leaves, a.element_spec, b.element_spec))
        if a is not None or b is not None:
            raise TypeError

    try:
        return nest.map_structure(of_leaves, first, second)
    except (TypeError, ValueError):
        return NotImplemented
