"""`tf.dtypes`."""

import builtins
from typing import Any

import numpy as np

from tracescope.tf._unsupported import missing_names


class DType:
    def __init__(self, number: int, name: str, numpy_type: Any) -> None:
        self.as_datatype_enum = number
        self.name = name
        self.as_numpy_dtype = numpy_type
        self.is_floating = "float" in name
        self.is_integer = "int" in name
        self.is_unsigned = name.startswith("uint")
        self.is_complex = name.startswith("complex")
        self.is_bool = name == "bool"
        self.is_numeric = self.is_floating or self.is_integer or self.is_complex
        self.base_dtype = self

    @property
    def size(self) -> int:
        return np.dtype(self.as_numpy_dtype).itemsize

    @property
    def min(self) -> Any:
        return self._limits().min

    @property
    def max(self) -> Any:
        return self._limits().max

    def _limits(self) -> Any:
        if not (self.is_floating or self.is_integer):
            raise TypeError(f"{self.name} has no smallest or largest value")
        return np.finfo(self.as_numpy_dtype) if self.is_floating else np.iinfo(self.as_numpy_dtype)

    def is_compatible_with(self, other: Any) -> builtins.bool:
        return self is as_dtype(other)

    def __eq__(self, other: object) -> builtins.bool:
        try:
            return self is other or self is as_dtype(other)
        except TypeError:
            return False

    def __hash__(self) -> int:
        return self.as_datatype_enum

    def __str__(self) -> str:
        return f"<dtype: '{self.name}'>"

    def __repr__(self) -> str:
        return f"tf.{self.name}"

    def __reduce__(self) -> tuple[Any, ...]:
        return as_dtype, (self.name,)


float32 = DType(1, "float32", np.float32)
float64 = double = DType(2, "float64", np.float64)
int32 = DType(3, "int32", np.int32)
uint8 = DType(4, "uint8", np.uint8)
string = DType(7, "string", np.object_)
int64 = DType(9, "int64", np.int64)
bool = DType(10, "bool", np.bool_)
resource = DType(20, "resource", None)
variant = DType(21, "variant", None)
int16 = DType(5, "int16", np.int16)
int8 = DType(6, "int8", np.int8)
uint16 = DType(17, "uint16", np.uint16)
float16 = half = DType(19, "float16", np.float16)
uint32 = DType(22, "uint32", np.uint32)
uint64 = DType(23, "uint64", np.uint64)
# These can be named, and describe a spec or placeholder, but no tensor can hold them.
complex64 = DType(8, "complex64", np.complex64)
complex128 = DType(18, "complex128", np.complex128)

_BY_NUMBER = {dtype.as_datatype_enum: dtype for dtype in list(globals().values()) if isinstance(dtype, DType)}
_BY_ALIAS: dict[Any, DType] = {
    **_BY_NUMBER,
    **{dtype.name: dtype for dtype in _BY_NUMBER.values()},
    **{dtype.as_numpy_dtype: dtype for dtype in _BY_NUMBER.values() if dtype.as_numpy_dtype},
    **{"float": float32, "double": float64, "half": float16, float: float32, builtins.bool: bool},
}


def as_dtype(type_value: Any) -> DType:
    if isinstance(type_value, DType):
        return type_value
    if isinstance(type_value, np.dtype):
        type_value = "string" if type_value.kind in "OSU" else type_value.name
    try:
        return _BY_ALIAS[type_value]
    except (KeyError, TypeError):
        if type_value in (int, str, bytes, object):
            return as_dtype(np.dtype(type_value))
    raise TypeError(f"Cannot convert {type_value!r} to a TensorFlow DType.")


__getattr__ = missing_names("tf.dtypes")
