"""`tf.random`."""

from typing import Any

from tracescope import _engine
from tracescope.tf import dtypes
from tracescope.tf._unsupported import lazy_names


def set_seed(seed: int | None) -> None:
    _engine.set_random_seed(None if seed is None else int(seed))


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


def _seeds(seed: int | None) -> dict[str, int]:
    return dict(zip(("seed", "seed2"), _engine.next_seeds(seed)))


def shuffle(value: Any, seed: int | None = None, name: str | None = None) -> Any:
    return _engine.op("RandomShuffle", (value,), name, _seeds(seed))


def categorical(
    logits: Any, num_samples: Any, dtype: Any = None, seed: int | None = None, name: str | None = None
) -> Any:
    return _engine.op("Multinomial", (logits, num_samples), name, {**_seeds(seed), "output_dtype": dtype})


_LAZY_NAMES = {
    "_ops._generators": "Algorithm Generator create_rng_state fold_in get_global_generator set_global_generator split "
    "stateless_categorical stateless_normal stateless_truncated_normal stateless_uniform"
}
__getattr__ = lazy_names("tf.random", globals())
