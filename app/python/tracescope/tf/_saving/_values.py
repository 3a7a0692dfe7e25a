"""Python values and signatures, as a SavedModel stores them."""

import collections
import inspect
from collections.abc import Mapping
from typing import Any

from tracescope.tf import dtypes
from tracescope.tf._shapes import TensorShape, TensorSpec
from tracescope.tf._tensor import Tensor
from tracescope.tf._unsupported import UnsupportedError

_PLAIN_FIELDS = {bool: "bool_value", int: "int64_value", float: "float64_value", str: "string_value"}
_Parameter = inspect.Parameter


def write_shape(shape: TensorShape, message: Any) -> None:
    message.SetInParent()
    message.unknown_rank = shape.rank is None
    for size in shape or ():
        message.dim.add(size=-1 if size is None else size)


def write_value(value: Any, message: Any) -> None:
    """A tensor is stored as its spec."""
    if value is None:
        message.none_value.SetInParent()
    elif type(value) in _PLAIN_FIELDS:
        setattr(message, _PLAIN_FIELDS[type(value)], value)
    elif type(value) is TensorSpec or isinstance(value, Tensor):
        message.tensor_spec_value.name = value.name or "" if isinstance(value, TensorSpec) else ""
        message.tensor_spec_value.dtype = value.dtype.as_datatype_enum
        write_shape(value.shape, message.tensor_spec_value.shape)
    elif isinstance(value, TensorShape):
        write_shape(value, message.tensor_shape_value)
    elif isinstance(value, dtypes.DType):
        message.tensor_dtype_value = value.as_datatype_enum
    elif isinstance(value, Mapping) and all(isinstance(key, str) for key in value):
        message.dict_value.SetInParent()
        for key, item in value.items():
            write_value(item, message.dict_value.fields[key])
    elif isinstance(value, tuple) and hasattr(value, "_fields"):
        message.named_tuple_value.name = type(value).__name__
        for key, item in zip(value._fields, value):
            write_value(item, message.named_tuple_value.values.add(key=key).value)
    elif isinstance(value, (list, tuple)):
        sequence = message.list_value if isinstance(value, list) else message.tuple_value
        sequence.SetInParent()
        for item in value:
            write_value(item, sequence.values.add())
    else:
        raise UnsupportedError(f"saving a function that takes or gives a {type(value).__name__}")


def read_value(message: Any) -> Any:
    """Protobuf's limit on nesting bounds the recursion."""
    kind = message.WhichOneof("kind")
    stored: Any = kind and getattr(message, kind)
    if kind in _PLAIN_FIELDS.values():
        return stored
    if kind in ("list_value", "tuple_value"):
        return (list if kind == "list_value" else tuple)(map(read_value, stored.values))
    if kind == "dict_value":
        return {key: read_value(stored.fields[key]) for key in sorted(stored.fields)}
    if kind == "named_tuple_value":
        # The names are checked to be identifiers.
        record: Any = collections.namedtuple(stored.name, [field.key for field in stored.values])  # type: ignore[misc]
        return record(*(read_value(field.value) for field in stored.values))
    if kind == "tensor_spec_value":
        return TensorSpec(stored.shape, stored.dtype, stored.name or None)
    if kind in ("tensor_shape_value", "tensor_dtype_value"):
        return TensorShape(stored) if kind == "tensor_shape_value" else dtypes.as_dtype(stored)
    if kind != "none_value":
        raise UnsupportedError("a saved function that takes or gives variables, datasets, or ragged or sparse tensors")


def write_parameters(signature: inspect.Signature, input_signature: Any, message: Any) -> None:
    def of_kind(*kinds: Any) -> list[_Parameter]:
        return [each for each in signature.parameters.values() if each.kind in kinds]

    positional, keyword = of_kind(_Parameter.POSITIONAL_ONLY, _Parameter.POSITIONAL_OR_KEYWORD), of_kind(
        _Parameter.KEYWORD_ONLY
    )
    stored = inspect.FullArgSpec(
        [each.name for each in positional],
        next((each.name for each in of_kind(_Parameter.VAR_POSITIONAL)), None),
        next((each.name for each in of_kind(_Parameter.VAR_KEYWORD)), None),
        tuple(each.default for each in positional if each.default is not each.empty) or None,
        [each.name for each in keyword],
        {each.name: each.default for each in keyword if each.default is not each.empty} or None,
        {},
    )
    write_value(stored, message.fullargspec)
    write_value(input_signature, message.input_signature)


def read_parameters(message: Any) -> inspect.Signature:
    stored = read_value(message.fullargspec)
    defaults = {**dict(zip(reversed(stored.args), reversed(stored.defaults or ()))), **(stored.kwonlydefaults or {})}
    groups = (
        (stored.args[message.is_method :], _Parameter.POSITIONAL_OR_KEYWORD),
        ([stored.varargs], _Parameter.VAR_POSITIONAL),
        (stored.kwonlyargs or (), _Parameter.KEYWORD_ONLY),
        ([stored.varkw], _Parameter.VAR_KEYWORD),
    )
    return inspect.Signature(
        [
            _Parameter(name, kind, default=defaults.get(name, _Parameter.empty))
            for names, kind in groups
            for name in names
            if name
        ]
    )
