"""`tf.keras.activations`."""

from collections.abc import Callable
from typing import Any

from tracescope.tf import math, nn
from tracescope.tf._unsupported import UnsupportedError, missing_names
from tracescope.tf.keras import _math


def _of_x(function: Callable[[Any], Any]) -> Callable[[Any], Any]:
    """Keras calls the input `x`, and its further parameters are not those of `tf.nn`."""

    def apply(x: Any) -> Any:
        return function(x)

    apply.__name__ = apply.__qualname__ = function.__name__
    return apply


elu = _of_x(nn.elu)
relu = _of_x(nn.relu)
relu6 = _of_x(nn.relu6)
selu = _of_x(nn.selu)
silu = swish = _of_x(nn.silu)
softplus = _of_x(nn.softplus)
softsign = _of_x(nn.softsign)


def exponential(x: Any) -> Any:
    return math.exp(_math.as_float(x))


def tanh(x: Any) -> Any:
    return nn.tanh(_math.as_float(x))


def gelu(x: Any, approximate: bool = False) -> Any:
    return nn.gelu(x, approximate)


def leaky_relu(x: Any, negative_slope: float = 0.2) -> Any:
    return nn.leaky_relu(x, negative_slope)


def _with_logits(probabilities: Any, logits: Any) -> Any:
    """As in Keras, a cross-entropy takes the logits in place of the probabilities, which is more exact."""
    probabilities._keras_logits = logits
    return probabilities


def sigmoid(x: Any) -> Any:
    return _with_logits(nn.sigmoid(x), x)


def _one_axis(axis: Any) -> int:
    if not isinstance(axis, int):
        raise UnsupportedError("a softmax whose `axis` is not one integer")
    return axis


def softmax(x: Any, axis: int = -1) -> Any:
    return _with_logits(nn.softmax(x, _one_axis(axis)), x)


def log_softmax(x: Any, axis: int = -1) -> Any:
    return nn.log_softmax(x, _one_axis(axis))


def linear(x: Any) -> Any:
    return x


def get(identifier: Any) -> Any:
    if identifier is None or callable(identifier):
        return identifier or linear
    found = globals().get(identifier)
    return found if getattr(found, "__module__", None) == __name__ else __getattr__(identifier)


__getattr__ = missing_names("tf.keras.activations")
