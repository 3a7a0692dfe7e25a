"""`tf.random.Generator` and the stateless functions, whose numbers follow from a key and a counter."""

from __future__ import annotations

import enum
import os
from collections.abc import Callable
from typing import Any

import numpy as np

from tracescope import _engine
from tracescope.tf import dtypes, math
from tracescope.tf._graphs import _graph
from tracescope.tf._ops import _array_ops
from tracescope.tf._tensor import convert_to_tensor
from tracescope.tf._tracking import Trackable
from tracescope.tf._unsupported import UnsupportedError
from tracescope.tf._variable import Variable

Name = str | None
# Gives the key and the counter for a draw of that shape.
Source = Callable[[Any], tuple[Any, Any]]
_STATE_SIZE = 3


class Algorithm(enum.Enum):
    PHILOX = 1
    THREEFRY = 2
    AUTO_SELECT = 3


def _require_philox(alg: Any) -> None:
    if alg not in (None, "philox", "auto_select", 1, 3, Algorithm.PHILOX, Algorithm.AUTO_SELECT):
        raise UnsupportedError(f"the random algorithm {alg!r}")


def _draw(op: str, source: Source, shape: Any, dtype: Any, *bounds: Any) -> Any:
    sizes = convert_to_tensor(shape, dtype_hint=dtypes.int32, name="shape")
    return _engine.op(
        op, (sizes, *source(sizes), Algorithm.PHILOX.value, *bounds), None, {} if bounds else {"dtype": dtype}
    )


def _normal(op: str, source: Source, shape: Any, mean: Any, stddev: Any, dtype: Any, name: Name) -> Any:
    with _graph.op_scope(name, "stateless_random_normal") as scope:
        mean, stddev = convert_to_tensor(mean, dtype, name="mean"), convert_to_tensor(stddev, dtype, name="stddev")
        return math.add(_draw(op, source, shape, dtype) * stddev, mean, scope)


def _uniform(source: Source, shape: Any, minval: Any, maxval: Any, dtype: Any, name: Name) -> Any:
    is_integer = dtypes.as_dtype(dtype).is_integer
    if is_integer and (minval is None) != (maxval is None):
        raise ValueError("For an integer dtype, give both `minval` and `maxval`, or None for both.")
    with _graph.op_scope(name, "stateless_random_uniform") as scope:
        if is_integer and minval is None:
            return _draw("StatelessRandomUniformFullIntV2", source, shape, dtype)
        low, high = convert_to_tensor(minval, dtype, name="min"), convert_to_tensor(
            1 if maxval is None else maxval, dtype, name="max"
        )
        if is_integer:
            return _draw("StatelessRandomUniformIntV2", source, shape, dtype, low, high)
        return math.add(_draw("StatelessRandomUniformV2", source, shape, dtype) * (high - low), low, scope)


def _seeded(seed: Any, alg: Any) -> Source:
    _require_philox(alg)

    def source(_shape: Any) -> tuple[Any, Any]:
        key, counter = _engine.apply_op("StatelessRandomGetKeyCounter", (seed,), None, {}).outputs
        return key, counter

    return source


def stateless_normal(
    shape: Any,
    seed: Any,
    mean: Any = 0.0,
    stddev: Any = 1.0,
    dtype: Any = dtypes.float32,
    name: Name = None,
    alg: Any = "auto_select",
) -> Any:
    return _normal("StatelessRandomNormalV2", _seeded(seed, alg), shape, mean, stddev, dtype, name)


def stateless_truncated_normal(
    shape: Any,
    seed: Any,
    mean: Any = 0.0,
    stddev: Any = 1.0,
    dtype: Any = dtypes.float32,
    name: Name = None,
    alg: Any = "auto_select",
) -> Any:
    return _normal(
        "StatelessTruncatedNormalV2",
        _seeded(seed, alg),
        shape,
        mean,
        stddev,
        dtype,
        name or "stateless_truncated_normal",
    )


def stateless_uniform(
    shape: Any,
    seed: Any,
    minval: Any = 0,
    maxval: Any = None,
    dtype: Any = dtypes.float32,
    name: Name = None,
    alg: Any = "auto_select",
) -> Any:
    return _uniform(_seeded(seed, alg), shape, minval, maxval, dtype, name)


def stateless_categorical(
    logits: Any, num_samples: Any, seed: Any, dtype: Any = dtypes.int64, name: Name = None
) -> Any:
    return _engine.op("StatelessMultinomial", (logits, num_samples, seed), name, {"output_dtype": dtype})


def split(seed: Any, num: int = 2, alg: Any = "auto_select") -> Any:
    seed = convert_to_tensor(seed)
    return stateless_uniform([num, 2], seed, None, None, seed.dtype, alg=alg)


def fold_in(seed: Any, data: Any, alg: Any = "auto_select") -> Any:
    data = convert_to_tensor(data)
    return _array_ops.stack([stateless_uniform([], seed, None, None, data.dtype, alg=alg), data])


def create_rng_state(seed: Any, alg: Any) -> Any:
    """A number fills the state from its start, 64 bits at a time, and a list from its end."""
    _require_philox(alg)
    parts = (
        [seed >> 64 * index for index in range(_STATE_SIZE)]
        if isinstance(seed, int)
        else list(map(int, seed))[:_STATE_SIZE]
    )
    words = [0] * (_STATE_SIZE - len(parts)) + [part % 2**64 for part in parts]
    return convert_to_tensor(np.array(words, np.uint64).view(np.int64))


class Generator(Trackable):
    """Its state is a counter of 128 bits, and then a key."""

    algorithm = Algorithm.PHILOX.value

    def __init__(self, copy_from: Generator | None = None, state: Any = None, alg: Any = None) -> None:
        _require_philox(alg)
        if (copy_from is None) == (state is None):
            raise ValueError("Give either `copy_from`, or `state` and `alg`.")
        state = convert_to_tensor(state if copy_from is None else copy_from.state, dtypes.int64)
        state.shape.assert_is_compatible_with([_STATE_SIZE])
        self._state_var = Variable(state, trainable=False, name="StateVar")

    @classmethod
    def from_state(cls, state: Any, alg: Any) -> Generator:
        return cls(state=state, alg=alg)

    @classmethod
    def from_seed(cls, seed: Any, alg: Any = None) -> Generator:
        return cls(state=create_rng_state(seed, alg))

    @classmethod
    def from_non_deterministic_state(cls, alg: Any = None) -> Generator:
        return cls.from_seed(int.from_bytes(os.urandom(8 * _STATE_SIZE), "little"), alg)

    @classmethod
    def from_key_counter(cls, key: Any, counter: Any, alg: Any) -> Generator:
        return cls(state=[counter[0], counter[1], key], alg=alg)

    @property
    def state(self) -> Variable:
        return self._state_var

    @property
    def key(self) -> Any:
        return self._state_var[-1]

    def reset(self, state: Any) -> None:
        self._state_var.assign(state)

    def reset_from_seed(self, seed: Any) -> None:
        self.reset(create_rng_state(seed, None))

    def skip(self, delta: Any) -> Any:
        """Returns the state before."""
        inputs = self._state_var.handle, self.algorithm, _array_ops.cast(delta, dtypes.uint64)
        return _engine.op("RngReadAndSkip", inputs, None, {})

    def _source(self, shape: Any) -> tuple[Any, Any]:
        state = _array_ops.bitcast(self.skip(math.reduce_prod(shape)), dtypes.uint64)
        return state[2:3], state[:2]

    def normal(
        self, shape: Any, mean: Any = 0.0, stddev: Any = 1.0, dtype: Any = dtypes.float32, name: Name = None
    ) -> Any:
        return _normal("StatelessRandomNormalV2", self._source, shape, mean, stddev, dtype, name or "stateful_normal")

    def truncated_normal(
        self, shape: Any, mean: Any = 0.0, stddev: Any = 1.0, dtype: Any = dtypes.float32, name: Name = None
    ) -> Any:
        return _normal(
            "StatelessTruncatedNormalV2", self._source, shape, mean, stddev, dtype, name or "truncated_normal"
        )

    def uniform(
        self, shape: Any, minval: Any = 0, maxval: Any = None, dtype: Any = dtypes.float32, name: Name = None
    ) -> Any:
        return _uniform(self._source, shape, minval, maxval, dtype, name or "stateful_uniform")

    def uniform_full_int(self, shape: Any, dtype: Any = dtypes.uint64, name: Name = None) -> Any:
        return _uniform(self._source, shape, None, None, dtype, name or "stateful_uniform_full_int")

    def make_seeds(self, count: int = 1) -> Any:
        keys = self.uniform_full_int([count], dtypes.int64)
        return _array_ops.stack([keys, _array_ops.zeros_like(keys)])

    def split(self, count: int = 1) -> list[Generator]:
        return [
            Generator(state=[0, 0, key]) for key in _array_ops.unstack(self.uniform_full_int([count], dtypes.int64))
        ]


_global: list[Generator] = []


def get_global_generator() -> Generator:
    if not _global:
        with _graph.init_scope():
            _global.append(Generator.from_non_deterministic_state())
    return _global[0]


def set_global_generator(generator: Generator) -> None:
    _global[:] = [generator]
