"""Describes Python arguments to the engine's trace cache, and swaps their tensors for placeholders.

`_signatures.py` says what a description is. An input is the tuple (tensor or None, placeholder name, creation order).
"""

import weakref
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from tracescope import _engine
from tracescope._parameters import BoundArguments
from tracescope._signatures import (
    MAX_NESTING,
    Description,
    describe_object,
    key_text,
    next_object_number,
    value_identity,
    value_text,
)
from tracescope._trace_schema import Kind
from tracescope.tf import _slices, nest
from tracescope.tf._composite import Handle, HandleSpec
from tracescope.tf._shapes import TensorShape, TensorSpec
from tracescope.tf._tensor import SymbolicTensor, Tensor
from tracescope.tf._tensor_array import TensorArray
from tracescope.tf._unsupported import UnsupportedError
from tracescope.tf._variable import Variable
from tracescope.tf.dtypes import DType


class ObjectNumbers:
    """Gives equal objects one number, without keeping any alive that can be weakly referenced."""

    def __init__(self) -> None:
        self._weak: weakref.WeakKeyDictionary[Any, int] = weakref.WeakKeyDictionary()
        self._strong: dict[Any, int] = {}

    def number(self, value: Any, keeps_alive: bool = False) -> int:
        try:
            hash(value)
        except TypeError:
            raise TypeError(
                f"A {type(value).__name__} is not hashable, so tf.function cannot key a trace on it."
            ) from None
        table = self._weak if type(value).__weakrefoffset__ and not keeps_alive else self._strong
        return table.get(value) or table.setdefault(value, next_object_number())


def _is_array(value: Any) -> bool:
    return hasattr(value, "__array__") and not isinstance(value, (type, str, bytes, Tensor, Variable))


class Arguments:
    """One call's arguments, described."""

    def __init__(self, bound: BoundArguments, objects: ObjectNumbers) -> None:
        self.bound = bound
        self.inputs: list[tuple[Any, str, int]] = []
        self._objects = objects
        self._aliases: dict[int, int] = {}
        self.described = [self._describe(name, value, name, 0) for name, value in zip(bound.names, bound.values)]

    def tensors(self) -> list[Any]:
        tensors = [entry[0] for entry in self.inputs]
        if any(tensor is None for tensor in tensors):
            raise ValueError("A tf.TensorSpec can be passed to get_concrete_function, but a call needs real tensors.")
        return tensors

    def _describe(self, name: str, value: Any, parameter: str, depth: int) -> Description:
        if isinstance(value, Tensor):
            self.inputs.append((value, parameter, len(self.inputs)))
            if _slices.is_sliced(value):
                parts = zip(("values", "indices"), _slices.parts_of(value))
                described = [self._describe(key, part, parameter, depth + 1) for key, part in parts]
                return (
                    Kind.RECORD,
                    name,
                    "IndexedSlices",
                    "IndexedSlices",
                    [(Kind.TENSOR, "dense", "", "", value), *described],
                )
            return Kind.TENSOR, name, "", "", value
        identity = value_identity(value, (DType, TensorShape))
        if identity is not None:
            return Kind.VALUE, name, value_text(value), identity, None
        if isinstance(value, TensorSpec):
            self.inputs.append((None, value.name or parameter, len(self.inputs)))
            return Kind.TENSOR, name, "", "", value
        if isinstance(value, Variable):
            key = _engine.tensor_id(value.handle)
            if key not in self._aliases:
                self._aliases[key] = len(self._aliases)
                self.inputs.append((value.handle, parameter, len(self.inputs)))
            return (
                Kind.VARIABLE,
                name,
                "",
                str(self._aliases[key]) + ("" if value.trainable else " (not trainable)"),
                value,
            )
        if isinstance(value, (Handle, HandleSpec)):
            return self._describe_handle(name, value, parameter, depth)
        if hasattr(type(value), "__tf_tracing_type__"):
            return describe_object(name, value, self._objects.number(value.__tf_tracing_type__(None), keeps_alive=True))
        children = nest._children(value)
        if children is not None:
            return self._describe_container(name, value, children, parameter, depth)
        if isinstance(value, TensorArray):
            raise UnsupportedError("a tf.TensorArray as the argument of a tf.function")
        if _is_array(value):
            return self._describe(name, _engine.convert(value, None, None, None), parameter, depth)
        return describe_object(name, value, self._objects.number(value))

    def _describe_handle(self, name: str, value: Any, parameter: str, depth: int) -> Description:
        """The type of its elements is a part of the key, but the graph's input is the one handle."""
        count, spec = len(self.inputs), getattr(value, "_type_spec", value)
        elements = self._describe("element_spec", spec.element_spec, parameter, depth + 1)
        self.inputs[count:] = [(getattr(value, "flow", None), parameter, count)]
        label = type(spec).__name__.removesuffix("Spec")
        return Kind.RECORD, name, label, "composite " + label, [elements]

    def _describe_container(
        self, name: str, value: Any, children: tuple[Sequence[Any], Sequence[Any]], parameter: str, depth: int
    ) -> Description:
        if depth >= MAX_NESTING:
            raise ValueError(f"The argument '{parameter}' nests containers more than {MAX_NESTING} deep.")
        keys, values = children
        kind = Kind.SEQUENCE if isinstance(keys, range) else Kind.MAPPING if isinstance(value, Mapping) else Kind.RECORD
        described, starts = [], []
        for key, child in zip(keys, values):
            starts.append(len(self.inputs))
            child_name = "" if kind == Kind.SEQUENCE else key_text(key) if kind == Kind.MAPPING else key
            described.append(self._describe(child_name, child, parameter, depth + 1))
        if kind == Kind.MAPPING and keys != list(value):
            self._order_by_insertion(value, dict(zip(keys, zip(starts, [*starts[1:], len(self.inputs)]))), starts[0])
        label = ("list" if isinstance(value, list) else "tuple") if kind == Kind.SEQUENCE else type(value).__name__
        return kind, name, label, "dict" if kind == Kind.MAPPING else label, described

    def _order_by_insertion(self, mapping: Any, spans: dict[Any, tuple[int, int]], first: int) -> None:
        """A dict's inputs are sorted by key, but TensorFlow creates, and so names, them in the dict's own order."""
        for key in mapping:
            start, end = spans[key]
            self.inputs[start:end] = [
                (tensor, name, order - start + first) for tensor, name, order in self.inputs[start:end]
            ]
            first += end - start

    def with_placeholders(self, placeholders: list[Any], relax: Callable[[HandleSpec], HandleSpec]) -> list[Any]:
        """The values that the function's code receives while it is traced. `relax` gives a dataset its type."""
        remaining = iter(placeholders)
        variables: dict[int, Variable] = {}

        def substitute(_path: Any, leaf: Any) -> Any:
            if isinstance(leaf, Variable):
                key = _engine.tensor_id(leaf.handle)
                if key not in variables:
                    variables[key] = leaf._viewing(leaf._native.with_handle(next(remaining)))
                return variables[key]
            if isinstance(leaf, (Handle, HandleSpec)):
                return relax(leaf._type_spec if isinstance(leaf, Handle) else leaf)._holding(next(remaining))
            if hasattr(type(leaf), "__tf_tracing_type__"):
                return leaf.__tf_tracing_type__(None).placeholder_value(None)
            if isinstance(leaf, Tensor) and _slices.is_sliced(leaf):
                return _slices.with_parts(next(remaining), next(remaining), next(remaining))
            if isinstance(leaf, range):
                return list(leaf)
            return next(remaining) if isinstance(leaf, (Tensor, TensorSpec)) or _is_array(leaf) else leaf

        return [nest._map_with_paths(substitute, value) for value in self.bound.values]


def convert_to_spec(name: str, spec: Any, value: Any) -> Any:
    """`value` with whatever stands where `spec` has a TensorSpec turned into a tensor of its dtype."""
    if isinstance(spec, TensorSpec):
        if isinstance(value, SymbolicTensor) and spec.shape.is_subtype_of(value.shape):
            value.set_shape(spec.shape)
        if isinstance(value, (Tensor, TensorSpec)):
            return _slices.dense(value)
        try:
            return _engine.convert(value, spec.dtype, None, None)
        except (TypeError, ValueError) as error:
            raise TypeError(f"The argument '{name}' does not fit {spec}: {error}") from None
    if isinstance(spec, HandleSpec) and isinstance(value, Handle) and spec.is_compatible_with(value):
        return spec._holding(value.flow)
    wanted, given = nest._children(spec), nest._children(value)
    if wanted is None or given is None or list(wanted[0]) != list(given[0]):
        return value
    return nest._rebuilt(spec, wanted[0], [convert_to_spec(name, *pair) for pair in zip(wanted[1], given[1])])
