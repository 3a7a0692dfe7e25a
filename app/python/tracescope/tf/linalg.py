"""`tf.linalg`."""

from typing import Any

from tracescope import _engine
from tracescope.tf import dtypes
from tracescope.tf._unsupported import UnsupportedError, missing_names


def matmul(
    a: Any,
    b: Any,
    transpose_a: bool = False,
    transpose_b: bool = False,
    adjoint_a: bool = False,
    adjoint_b: bool = False,
    name: str | None = None,
) -> Any:
    return _engine.matmul(a, b, bool(transpose_a or adjoint_a), bool(transpose_b or adjoint_b), name)


def matvec(a: Any, b: Any, transpose_a: bool = False, adjoint_a: bool = False, name: str | None = None) -> Any:
    return _engine.matvec(a, b, bool(transpose_a or adjoint_a), name)


def eye(
    num_rows: int,
    num_columns: int | None = None,
    batch_shape: Any = None,
    dtype: Any = dtypes.float32,
    name: str | None = None,
) -> Any:
    if not isinstance(num_rows, int) or num_columns not in (None, num_rows) or batch_shape is not None:
        raise UnsupportedError("tf.eye other than for one square matrix of a fixed size")
    return _engine.eye(num_rows, dtype, name)


__getattr__ = missing_names("tf.linalg")
