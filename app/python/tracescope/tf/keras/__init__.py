"""`tf.keras`, as far as tutorials go. It follows Keras 3."""

from typing import Any

import numpy as np

from tracescope.tf._ops import _array_ops
from tracescope.tf._tensor import is_tensor
from tracescope.tf._unsupported import missing_names, namespace
from tracescope.tf.keras import (
    _seeds,
    activations,
    initializers,
    layers,
    losses,
    metrics,
    ops,
    optimizers,
    regularizers,
)
from tracescope.tf.keras._layer import Layer
from tracescope.tf.keras._models import Input, Model, Sequential
from tracescope.tf.keras._names import reset_names

__all__ = [
    "Input",
    "Layer",
    "Model",
    "Sequential",
    "activations",
    "initializers",
    "layers",
    "losses",
    "metrics",
    "ops",
    "optimizers",
    "regularizers",
]


def _to_categorical(x: Any, num_classes: int | None = None) -> Any:
    if is_tensor(x):
        labels = _array_ops.cast(x, "int64")
        return _array_ops.one_hot(labels[..., 0] if labels.ndim > 1 and labels.shape[-1] == 1 else labels, num_classes)
    classes = np.asarray(x, np.int64)
    classes = classes[..., 0] if classes.ndim > 1 and classes.shape[-1] == 1 else classes
    return np.eye(num_classes or classes.max() + 1)[classes]


backend = namespace("tf.keras.backend", clear_session=reset_names, floatx=lambda: "float32", epsilon=lambda: 1e-7)
models = namespace("tf.keras.models", Model=Model, Sequential=Sequential)
utils = namespace("tf.keras.utils", set_random_seed=_seeds.set_random_seed, to_categorical=_to_categorical)

__getattr__ = missing_names("tf.keras")
