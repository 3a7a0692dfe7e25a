"""Turns the arguments of real TensorFlow's functions into plain data that refers to none of them."""

from __future__ import annotations

import contextlib
import inspect
import weakref
from collections.abc import Mapping, Sequence
from typing import Any

import tensorflow as tf
from tensorflow.core.function import trace_type

from tracescope import _signatures
from tracescope._parameters import BoundArguments, Parameters
from tracescope._recorder import functions
from tracescope._recorder.trace_file import encode_parameters
from tracescope._signatures import Description
from tracescope._trace_schema import Kind

# Its kind, label, identity and named children.
_Container = tuple[int, str, str, list[tuple[str, Any]]]


def parameters_of(function: Any) -> Parameters:
    return Parameters(inspect.unwrap(functions.original_of(function).python_function, stop=inspect.ismethod))


def bind(function: Any, args: Sequence[Any], kwargs: Mapping[str, Any]) -> BoundArguments:
    if function is not None:
        with contextlib.suppress(TypeError, ValueError):
            # A loaded function takes anything, and knows the names that it was saved with.
            saved = getattr(function, "_function_type", None) if hasattr(function, "concrete_functions") else None
            parameters = parameters_of(function) if saved is None else Parameters(saved)
            return parameters.bind(tuple(args), dict(kwargs))
    return BoundArguments(
        [*(f"args_{index}" for index in range(len(args))), *kwargs], [*args, *kwargs.values()], len(args)
    )


class ArgumentDescriber:
    def __init__(self) -> None:
        self._by_hash: dict[int, list[tuple[weakref.ref[Any], int]]] = {}
        self._by_key: dict[tuple[str, int], int] = {}
        self._aliases: dict[int, int] = {}

    def encode(self, function: Any, arguments: BoundArguments) -> bytes:
        described = []
        instance = functions.body_of(function)[1] if function is not None else None
        # A function that wraps a bound method is not made anew for each instance.
        if (
            instance is not None
            and type(
                getattr(inspect.unwrap(function.python_function, stop=inspect.ismethod), "__self__", None)
            ).__name__
            == "TfMethodTarget"
        ):
            described.append(_signatures.describe_object("self", instance, self._number(instance)))
        self._aliases = {}
        return encode_parameters(
            described + [self._describe(*entry, 0) for entry in zip(arguments.names, arguments.values)]
        )

    def _number(self, value: Any) -> int:
        """Equal objects get one number. One that cannot be weakly referenced is known by its hash, or its address. The
        program's own `__hash__` and `__eq__` may raise anything."""
        with contextlib.suppress(Exception):
            if not hasattr(type(value), "__tf_tracing_type__"):
                # A dictionary asks `==` even of the object that it holds, since its keys are weak references.
                alike = self._by_hash.setdefault(hash(value), [])
                alike[:] = [(known, number) for known, number in alike if known() is not None]
                for known, number in alike:
                    if known() is value or known() == value:
                        return number
                alike.append((weakref.ref(value), _signatures.next_object_number()))
                return alike[-1][1]
        key = type(value).__qualname__, id(value)
        with contextlib.suppress(Exception):
            key = key[0], hash(trace_type.from_value(value) if hasattr(type(value), "__tf_tracing_type__") else value)
        return self._by_key.get(key) or self._by_key.setdefault(key, _signatures.next_object_number())

    def _describe(self, name: str, value: Any, depth: int) -> Description:
        """What cannot be looked into is described as an object."""
        with contextlib.suppress(Exception):
            if (described := self._describe_content(name, value, depth)) is not None:
                return described
        return _signatures.describe_object(name, value, self._number(value))

    def _describe_content(self, name: str, value: Any, depth: int) -> Description | None:
        identity = _signatures.value_identity(value, (tf.DType, tf.TensorShape))
        if identity is not None:
            return Kind.VALUE, name, _signatures.value_text(value), identity, None
        if isinstance(value, tf.Variable) or type(value).__name__ == "VariableSpec":
            alias = self._aliases.setdefault(id(value), len(self._aliases))
            return Kind.VARIABLE, name, "", f"{alias}{'' if value.trainable else ' (not trainable)'}", value
        if isinstance(value, (tf.Tensor, tf.TensorSpec)):
            return Kind.TENSOR, name, "", "", value
        container = _container(value) if depth < _signatures.MAX_NESTING - 1 else None
        if container is None:
            return None
        kind, label, identity, children = container
        return kind, name, label, identity, [self._describe(key, child, depth + 1) for key, child in children]


def _container(value: Any) -> _Container | None:
    label = type(value).__name__
    if isinstance(value, tf.TypeSpec):
        return _composite(value)
    if hasattr(type(value), "_type_spec"):
        return _composite(value._type_spec)
    if hasattr(type(value), "__tf_tracing_type__"):
        return None
    if isinstance(value, Mapping):
        return Kind.MAPPING, label, "dict", [(_signatures.key_text(key), value[key]) for key in sorted(value, key=repr)]
    if isinstance(value, tuple) and hasattr(value, "_fields"):
        return Kind.RECORD, label, label, list(zip(value._fields, value))
    if isinstance(value, (list, tuple)):
        label = "list" if isinstance(value, list) else "tuple"
        return Kind.SEQUENCE, label, label, [("", child) for child in value]
    if hasattr(type(value), "__attrs_attrs__"):
        return Kind.RECORD, label, label, [(a.name, getattr(value, a.name)) for a in value.__attrs_attrs__]
    if hasattr(type(value), "__tf_flatten__"):
        metadata, components = value.__tf_flatten__()
        fields = {id(content): key for key, content in getattr(value, "__dict__", {}).items()}
        children = [(fields.get(id(part), f"component_{index}"), part) for index, part in enumerate(components)]
        return Kind.RECORD, label, "composite " + label, children + ([("metadata", metadata)] if metadata else [])
    return None


def _composite(spec: Any) -> _Container:
    """By the parts of its type. engine/findings/covering_signature.cpp writes a spec from these."""
    label = type(spec).__name__.removesuffix("Spec")
    if hasattr(spec, "_tf_extension_type_fields"):
        label = spec.value_type.__qualname__.rpartition("<locals>.")[2]
        fields = [(field.name, getattr(spec, field.name)) for field in spec._tf_extension_type_fields()]
        return Kind.RECORD, label, "extension " + label, fields
    if hasattr(spec, "_element_spec"):
        children = [("element_spec", spec._element_spec)]
    elif hasattr(spec, "_value_specs"):
        children = [("values", tuple(spec._value_specs))]
    elif isinstance(spec, (tf.RaggedTensorSpec, tf.SparseTensorSpec)):
        children = [("spec", tf.TensorSpec(spec.shape, spec.dtype))]
        children += [(key, getattr(spec, key)) for key in ("ragged_rank", "row_splits_dtype") if hasattr(spec, key)]
    else:
        as_spec = [tf.TensorSpec(part) if isinstance(part, tf.TensorShape) else part for part in spec._serialize()]
        children = [("parts", tuple(as_spec))]
    return Kind.RECORD, label, "composite " + label, children
