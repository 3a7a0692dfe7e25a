"""Turns real TensorFlow's functions, arguments, graphs and values into plain data that refers to none of them."""

from __future__ import annotations

import contextlib
import inspect
import weakref
from collections.abc import Mapping, Sequence
from typing import Any

import tensorflow as tf

from tracescope import _signatures
from tracescope._parameters import Parameters
from tracescope._recorder import places
from tracescope._recorder.trace_file import NOWHERE, FunctionFacts, encode_parameters
from tracescope._signatures import Description
from tracescope._trace_schema import Kind, Origin


def _instance_of(python_function: Any) -> Any:
    """The object that a decorated method is bound to, which TensorFlow hides behind a weak stand-in."""
    stand_in: Any = getattr(inspect.unwrap(python_function, stop=inspect.ismethod), "__self__", None)
    return stand_in.target if type(stand_in).__name__ == "TfMethodTarget" else None


def _wrapped_step(python_function: Any, depth: int = 4) -> str:
    """Keras 3 wraps `train_step` and `test_step` in the same closures, which only this tells apart."""
    for cell in getattr(python_function, "__closure__", None) or ():
        with contextlib.suppress(ValueError):
            content = cell.cell_contents
            if inspect.ismethod(content):
                return content.__name__ + "."
            inner = content.python_function if hasattr(type(content), "python_function") else content
            if depth > 0 and inspect.isfunction(inner) and (step := _wrapped_step(inner, depth - 1)):
                return step
    return ""


def function_facts(function: Any, caller: int) -> FunctionFacts:
    """`caller` is whose code called it, as `places` says."""
    name, code = _signatures.definition(function.python_function)
    defined_at = (code.co_filename, code.co_firstlineno) if code else NOWHERE
    author = places.owner_of(defined_at[0])
    origin = Origin.OWN
    if places.USER not in (author, caller):
        is_restored = "/saved_model/" in defined_at[0]
        origin = Origin.LIBRARY if author == places.LIBRARY or is_restored else Origin.INTERNAL
        name = _wrapped_step(function.python_function) + name if origin == Origin.LIBRARY else function._name
    options = (function.input_signature is not None, bool(function._reduce_retracing), bool(function._jit_compile))
    return FunctionFacts(name, defined_at, *options, origin)


def helper_facts(name: str) -> FunctionFacts:
    """Of what TensorFlow traces without a `tf.function`, such as variable initialisers."""
    return FunctionFacts(name, NOWHERE, False, False, False, Origin.INTERNAL)


def parameters_of(function: Any) -> Parameters:
    return Parameters(inspect.unwrap(function.python_function, stop=inspect.ismethod))


class ArgumentDescriber:
    def __init__(self) -> None:
        self._by_equality: weakref.WeakKeyDictionary[Any, int] = weakref.WeakKeyDictionary()
        self._by_key: dict[tuple[str, int], int] = {}
        self._aliases: dict[int, int] = {}

    def encode(self, function: Any, args: Sequence[Any], kwargs: Mapping[str, Any]) -> bytes:
        names, values = [*(f"args_{index}" for index in range(len(args))), *kwargs], [*args, *kwargs.values()]
        described = []
        if function is not None:
            with contextlib.suppress(TypeError, ValueError):
                names, values, _ = parameters_of(function).bind(tuple(args), dict(kwargs))
            instance = _instance_of(function.python_function)
            if instance is not None:
                described.append(_signatures.describe_object("self", instance, self._number(instance)))
        self._aliases = {}
        return encode_parameters(described + [self._describe(name, value, 0) for name, value in zip(names, values)])

    def _number(self, value: Any) -> int:
        """Equal objects get one number. One that cannot be weakly referenced is known by its hash, or its address."""
        try:
            return self._by_equality.get(value) or self._by_equality.setdefault(value, _signatures.next_object_number())
        except TypeError:
            key = type(value).__qualname__, id(value) if type(value).__hash__ is None else hash(value)
            return self._by_key.get(key) or self._by_key.setdefault(key, _signatures.next_object_number())

    def _describe(self, name: str, value: Any, depth: int) -> Description:
        identity = _signatures.value_identity(value, (tf.DType, tf.TensorShape))
        if identity is not None:
            return Kind.VALUE, name, repr(value), identity, None
        if isinstance(value, tf.Variable) or type(value).__name__ == "VariableSpec":
            alias = self._aliases.setdefault(id(value), len(self._aliases))
            return Kind.VARIABLE, name, "", f"{alias}{'' if value.trainable else ' (not trainable)'}", value
        if isinstance(value, (tf.Tensor, tf.TensorSpec)):
            return Kind.TENSOR, name, "", "", value
        container = _container(value) if depth < _signatures.MAX_NESTING - 1 else None
        if container is None:
            return _signatures.describe_object(name, value, self._number(value))
        kind, label, identity, children = container
        return kind, name, label, identity, [self._describe(key, child, depth + 1) for key, child in children]


def _container(value: Any) -> tuple[int, str, str, list[tuple[str, Any]]] | None:
    """Its kind, label, identity and named children."""
    label = type(value).__name__
    if hasattr(type(value), "__tf_tracing_type__") and not hasattr(type(value), "_type_spec"):
        return _composite(value) if isinstance(value, tf.TypeSpec) else None
    if isinstance(value, Mapping):
        return (
            Kind.MAPPING,
            label,
            "dict",
            sorted(((repr(key), value[key]) for key in value), key=lambda e: e[0]),
        )
    if isinstance(value, tuple) and hasattr(value, "_fields"):
        return Kind.RECORD, label, label, list(zip(value._fields, value))
    if isinstance(value, (list, tuple)):
        label = "list" if isinstance(value, list) else "tuple"
        return Kind.SEQUENCE, label, label, [("", child) for child in value]
    if hasattr(type(value), "__attrs_attrs__"):
        return Kind.RECORD, label, label, [(a.name, getattr(value, a.name)) for a in value.__attrs_attrs__]
    return _composite(value._type_spec) if hasattr(type(value), "_type_spec") else None


def _composite(spec: Any) -> tuple[int, str, str, list[tuple[str, Any]]]:
    """An iterator, a dataset, a ragged tensor or the like, by the part of its type that can vary."""
    label = type(spec).__name__.removesuffix("Spec")
    if hasattr(spec, "_element_spec"):
        children = [("element_spec", spec._element_spec)]
    elif hasattr(spec, "shape") and hasattr(spec, "dtype"):
        children = [("spec", tf.TensorSpec(spec.shape, spec.dtype))]
    else:
        children = [("spec", repr(spec))]
    return Kind.RECORD, label, "composite " + label, children
