"""`tf.linalg`."""

import collections
from typing import Any

import numpy as np

from tracescope import _engine
from tracescope.tf import _slices, dtypes, math
from tracescope.tf._ops import _array_ops
from tracescope.tf._unsupported import UnsupportedError, missing_names


def _transposes(operand: str, transpose: Any, adjoint: Any) -> bool:
    if transpose and adjoint:
        raise ValueError(f"Only one of `transpose_{operand}` and `adjoint_{operand}` can be True.")
    return bool(transpose or adjoint)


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
    return _engine.matmul(
        a, b, _transposes("a", transpose_a, adjoint_a), _transposes("b", transpose_b, adjoint_b), name
    )


def matvec(a: Any, b: Any, transpose_a: bool = False, adjoint_a: bool = False, *, name: str | None = None) -> Any:
    return _engine.matvec(a, b, _transposes("a", transpose_a, adjoint_a), name)


def eye(
    num_rows: int,
    num_columns: int | None = None,
    batch_shape: Any = None,
    dtype: Any = dtypes.float32,
    name: str | None = None,
) -> Any:
    if isinstance(num_rows, int) and num_columns in (None, num_rows) and batch_shape is None:
        return _engine.eye(num_rows, dtype, name)
    matrix = _array_ops.cast(
        _array_ops.one_hot(_array_ops.range(num_rows), num_rows if num_columns is None else num_columns), dtype
    )
    sizes = _array_ops.concat(
        [_array_ops.cast([] if batch_shape is None else batch_shape, dtypes.int32), _array_ops.shape(matrix)], 0
    )
    return _array_ops.broadcast_to(matrix, sizes, name)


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
    order = 2 if ord == "euclidean" or (ord == "fro" and is_matrix) else ord
    if isinstance(order, str) or order <= 0 or (is_matrix and order not in (1, 2, float("inf"))):
        raise ValueError(f"{ord!r} is no order of a {'matrix' if is_matrix else 'vector'} norm.")
    return _engine.norm(tensor, order, axes, bool(keepdims), name)


def diag(diagonal: Any, name: str = "diag") -> Any:
    return _engine.op("MatrixDiagV3", (diagonal, 0, -1, -1, 0), name, {})


def diag_part(input: Any, name: str = "diag_part") -> Any:
    return _engine.op("MatrixDiagPartV3", (input, 0, 0), name, {})


def set_diag(input: Any, diagonal: Any, name: str = "set_diag") -> Any:
    return _engine.op("MatrixSetDiagV3", (input, diagonal, 0), name, {})


def tensor_diag(diagonal: Any, name: str | None = None) -> Any:
    return _engine.op("Diag", (diagonal,), name, {})


def band_part(input: Any, num_lower: Any, num_upper: Any, name: str | None = None) -> Any:
    return _engine.op("MatrixBandPart", (input, num_lower, num_upper), name, {})


def trace(x: Any, name: str | None = None) -> Any:
    return math.reduce_sum(diag_part(x), -1, name=name)


def matrix_transpose(a: Any, name: str = "matrix_transpose", conjugate: bool = False) -> Any:
    a = _engine.convert(a, None, None, "a")
    rank = a.shape.rank or 0
    if rank < 2:
        raise ValueError(f"`a` must have at least two axes, but has the shape {a.shape}.")
    return _array_ops.transpose(a, [*range(rank - 2), rank - 1, rank - 2], name=name)


def adjoint(matrix: Any, name: str | None = None) -> Any:
    return matrix_transpose(matrix, name or "adjoint")


def cross(a: Any, b: Any, name: str | None = None) -> Any:
    def turned(vectors: Any, first: int) -> Any:
        return _array_ops.gather(
            _array_ops.ensure_shape(vectors, vectors.shape[:-1] + [3]),
            [(first + axis) % 3 for axis in range(3)],
            axis=-1,
        )

    a, b = (_engine.convert(each, None, None, None) for each in (a, b))
    return math.subtract(turned(a, 1) * turned(b, 2), turned(a, 2) * turned(b, 1), name)


def det(input: Any, name: str | None = None) -> Any:
    return _engine.op("MatrixDeterminant", (input,), name, {})


def slogdet(input: Any, name: str | None = None) -> Any:
    outputs = _engine.apply_op("LogMatrixDeterminant", (input,), name, {}).outputs
    return _record("LogMatrixDeterminant", "sign log_abs_determinant", outputs)


def inv(input: Any, adjoint: bool = False, name: str | None = None) -> Any:
    return _engine.op("MatrixInverse", (input,), name, {"adjoint": adjoint})


def solve(matrix: Any, rhs: Any, adjoint: bool = False, name: str | None = None) -> Any:
    return _engine.op("MatrixSolve", (matrix, rhs), name, {"adjoint": adjoint})


def triangular_solve(matrix: Any, rhs: Any, lower: bool = True, adjoint: bool = False, name: str | None = None) -> Any:
    return _engine.op("MatrixTriangularSolve", (matrix, rhs), name, {"lower": lower, "adjoint": adjoint})


def lstsq(matrix: Any, rhs: Any, l2_regularizer: Any = 0.0, fast: bool = True, name: str | None = None) -> Any:
    return _engine.op("MatrixSolveLs", (matrix, rhs, l2_regularizer), name, {"fast": fast})


def cholesky(input: Any, name: str | None = None) -> Any:
    return _engine.op("Cholesky", (input,), name, {})


def cholesky_solve(chol: Any, rhs: Any, name: str | None = None) -> Any:
    return triangular_solve(chol, triangular_solve(chol, rhs), adjoint=True, name=name)


def qr(input: Any, full_matrices: bool = False, name: str | None = None) -> Any:
    return _record("Qr", "q r", _engine.apply_op("Qr", (input,), name, {"full_matrices": full_matrices}).outputs)


def svd(tensor: Any, full_matrices: bool = False, compute_uv: bool = True, name: str | None = None) -> Any:
    outputs = _engine.apply_op(
        "Svd", (tensor,), name, {"full_matrices": full_matrices, "compute_uv": compute_uv}
    ).outputs
    return tuple(outputs) if compute_uv else outputs[0]


def eigh(tensor: Any, name: str | None = None) -> Any:
    return tuple(_engine.apply_op("SelfAdjointEigV2", (tensor,), name, {}).outputs)


def eigvalsh(tensor: Any, name: str | None = None) -> Any:
    return _engine.op("SelfAdjointEigV2", (tensor,), name, {"compute_v": False})


def pinv(a: Any, rcond: Any = None, validate_args: bool = False, name: str | None = None) -> Any:
    values, left, right = svd(a)
    rcond = (
        10 * max(left.shape[-2], right.shape[-2]) * np.finfo(values.dtype.as_numpy_dtype).eps
        if rcond is None
        else rcond
    )
    kept = _array_ops.where(values > (math.reduce_max(values, -1) * rcond)[..., None], values, np.inf)
    return matmul(right / kept[..., None, :], left, transpose_b=True, name=name)


def normalize(tensor: Any, ord: Any = "euclidean", axis: Any = None, name: str | None = None) -> Any:
    size = norm(tensor, ord, axis, keepdims=True, name=name)
    return tensor / size, size


def global_norm(t_list: Any, name: str | None = None) -> Any:
    squares = [math.reduce_sum(math.square(_slices.values_of(each))) for each in t_list if each is not None]
    return math.sqrt(math.add_n(squares), name or "global_norm")


def _clip_by_global_norm(t_list: Any, clip_norm: Any, use_norm: Any = None, name: str | None = None) -> Any:
    size = global_norm(t_list) if use_norm is None else use_norm
    # An infinite norm makes every value NaN, as in TensorFlow.
    factor = clip_norm * math.minimum(1 / size, 1 / _array_ops.cast(clip_norm, size.dtype)) + (size - size)
    return [None if each is None else _slices.map_values(lambda values: values * factor, each) for each in t_list], size


def _record(name: str, fields: str, values: list[Any]) -> Any:
    return collections.namedtuple(name, fields)(*values)


l2_normalize = math.l2_normalize


__getattr__ = missing_names("tf.linalg")
