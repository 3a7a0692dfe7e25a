"""`tf.lookup`: a table that is filled once."""

from typing import Any

from tracescope import _engine
from tracescope.tf import _unsupported, dtypes
from tracescope.tf._graphs import _graph
from tracescope.tf._tensor import convert_to_tensor


class KeyValueTensorInitializer:
    def __init__(
        self, keys: Any, values: Any, key_dtype: Any = None, value_dtype: Any = None, name: str | None = None
    ) -> None:
        with _graph.init_scope():
            self._keys, self._values = convert_to_tensor(keys, key_dtype), convert_to_tensor(values, value_dtype)
        self.key_dtype, self.value_dtype = self._keys.dtype, self._values.dtype


class StaticHashTable:
    def __init__(self, initializer: KeyValueTensorInitializer, default_value: Any, name: str | None = None) -> None:
        self.key_dtype, self.value_dtype, self._default = initializer.key_dtype, initializer.value_dtype, default_value
        with _graph.init_scope():
            self._handle = _engine.op(
                "AnonymousHashTable", (), None, {"key_dtype": self.key_dtype, "value_dtype": self.value_dtype}
            )
            _engine.apply_op("LookupTableImportV2", (self._handle, initializer._keys, initializer._values), None, {})

    def lookup(self, keys: Any, name: str | None = None) -> Any:
        if keys.dtype != self.key_dtype:
            raise TypeError(f"The table's keys are {self.key_dtype.name}, not {dtypes.as_dtype(keys.dtype).name}.")
        return _engine.op(
            "LookupTableFindV2", (self._handle, keys, convert_to_tensor(self._default, self.value_dtype)), name, {}
        )

    __getitem__ = lookup

    def size(self, name: str | None = None) -> Any:
        return _engine.op("LookupTableSizeV2", (self._handle,), name, {})

    def _trackable_children(self) -> Any:
        raise _unsupported.UnsupportedError("saving a lookup table")


__getattr__ = _unsupported.missing_names("tf.lookup")
