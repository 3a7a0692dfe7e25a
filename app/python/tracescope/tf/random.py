"""`tf.random`."""

from typing import Any

from tracescope import _engine
from tracescope.tf import dtypes
from tracescope.tf._unsupported import missing_names


def set_seed(seed: int | None) -> None:
    _engine.set_random_seed(seed)


def normal(
    shape: Any,
    mean: Any = 0.0,
    stddev: Any = 1.0,
    dtype: Any = dtypes.float32,
    seed: int | None = None,
    name: str | None = None,
) -> Any:
    return _engine.random_normal(shape, mean, stddev, dtype, seed, name, "RandomStandardNormal")


def truncated_normal(
    shape: Any,
    mean: Any = 0.0,
    stddev: Any = 1.0,
    dtype: Any = dtypes.float32,
    seed: int | None = None,
    name: str | None = None,
) -> Any:
    return _engine.random_normal(shape, mean, stddev, dtype, seed, name, "TruncatedNormal")


def uniform(
    shape: Any,
    minval: Any = 0,
    maxval: Any = None,
    dtype: Any = dtypes.float32,
    seed: int | None = None,
    name: str | None = None,
) -> Any:
    if maxval is None and dtypes.as_dtype(dtype).is_integer:
        raise ValueError("Must specify maxval for an integer dtype")
    return _engine.random_uniform(shape, minval, 1 if maxval is None else maxval, dtype, seed, name)


__getattr__ = missing_names("tf.random")
