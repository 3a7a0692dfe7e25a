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
    *,
    name: str | None = None,
) -> Any:
    return _engine.matmul(a, b, bool(transpose_a or adjoint_a), bool(transpose_b or adjoint_b), name)


def matvec(a: Any, b: Any, transpose_a: bool = False, adjoint_a: bool = False, *, name: str | None = None) -> Any:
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


def einsum(equation: str, *inputs: Any, name: str | None = None) -> Any:
    return _engine.einsum(equation, list(inputs), name)


def tensordot(a: Any, b: Any, axes: Any, name: str | None = None) -> Any:
    if isinstance(axes, int):
        if axes < 0:
            raise ValueError("`axes` must be at least 0.")
        return _engine.tensordot(a, b, list(range(-axes, 0)), list(range(axes)), name)
    first, second = ([side] if isinstance(side, int) else list(side) for side in axes)
    if len(first) != len(second):
        raise ValueError(f"Different number of contraction axes: {len(first)} and {len(second)}.")
    return _engine.tensordot(a, b, first, second, name)


def norm(
    tensor: Any, ord: Any = "euclidean", axis: Any = None, keepdims: bool | None = None, name: str | None = None
) -> Any:
    axes = [axis] if isinstance(axis, int) else axis
    is_matrix = axes is not None and len(axes) == 2
    if is_matrix and ord == 2:
        raise UnsupportedError("the spectral norm of a matrix")
    order = 2 if ord in ("euclidean", "fro") else ord
    if isinstance(order, str) or order <= 0 or (is_matrix and order not in (1, 2, float("inf"))):
        raise ValueError(f"{ord!r} is no order of a {'matrix' if is_matrix else 'vector'} norm.")
    return _engine.norm(tensor, order, axes, bool(keepdims), name)


def diag(diagonal: Any, name: str = "diag") -> Any:
    return _engine.op("MatrixDiagV3", (diagonal, 0, -1, -1, 0), name, {})


def diag_part(input: Any, name: str = "diag_part") -> Any:
    return _engine.op("MatrixDiagPartV3", (input, 0, 0), name, {})


__getattr__ = missing_names("tf.linalg")
