"""`tf.keras.activations`."""

from typing import Any

from tracescope.tf import math, nn
from tracescope.tf._unsupported import missing_names

elu = nn.elu
exponential = math.exp
gelu = nn.gelu
leaky_relu = nn.leaky_relu
log_softmax = nn.log_softmax
relu = nn.relu
relu6 = nn.relu6
selu = nn.selu
sigmoid = nn.sigmoid
softmax = nn.softmax
softplus = nn.softplus
softsign = nn.softsign
tanh = nn.tanh


def linear(x: Any) -> Any:
    return x


def get(identifier: Any) -> Any:
    if identifier is None or callable(identifier):
        return identifier or linear
    return globals().get(identifier) or __getattr__(identifier)


__getattr__ = missing_names("tf.keras.activations")
