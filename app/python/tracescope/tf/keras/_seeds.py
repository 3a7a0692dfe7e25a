"""The seeds of Keras's stateless random numbers."""

import random
from typing import Any

import numpy as np

from tracescope import _engine

# Keras reduces each seed by this number, so that it fits an int32.
MODULUS = 2**31 - 2


def set_random_seed(seed: int) -> None:
    if not isinstance(seed, int):
        raise ValueError(f"`seed` must be an integer, not {seed!r}.")
    random.seed(seed)
    np.random.seed(seed)
    _engine.set_random_seed(seed)


def given_or_drawn(seed: Any) -> int:
    if seed is not None and not isinstance(seed, int):
        raise ValueError(f"`seed` must be an integer or None, not {seed!r}.")
    return random.randint(1, 10**9) if seed is None else seed
