"""`tf.nn`."""

from typing import Any

from tracescope import _engine
from tracescope.tf import math
from tracescope.tf._op_wrappers import activation
from tracescope.tf._unsupported import UnsupportedError, missing_names

elu = activation("Elu")
relu = activation("Relu")
relu6 = activation("Relu6")
selu = activation("Selu")
softsign = activation("Softsign")
log_softmax = math.log_softmax
sigmoid = math.sigmoid
softmax = math.softmax
softplus = math.softplus
tanh = math.tanh


def leaky_relu(features: Any, alpha: float = 0.2, name: str | None = None) -> Any:
    return _engine.op("LeakyRelu", (features,), name, {"alpha": alpha})


def _require_channels_last(data_format: str | None) -> None:
    if data_format is not None and not data_format.endswith("C"):
        raise UnsupportedError(f"the data format {data_format}")


def bias_add(value: Any, bias: Any, data_format: str | None = None, name: str | None = None) -> Any:
    _require_channels_last(data_format)
    return _engine.bias_add(value, bias, name)


__getattr__ = missing_names("tf.nn")
