"""`tf.nn`."""

from collections.abc import Callable
from typing import Any

from tracescope import _engine
from tracescope.tf import debugging, math
from tracescope.tf._graphs import _graph
from tracescope.tf._ops import _array_ops
from tracescope.tf._ops._op_wrappers import activation
from tracescope.tf._tensor import is_tensor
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
l2_normalize = math.l2_normalize
top_k = math.top_k
in_top_k = math.in_top_k


def leaky_relu(features: Any, alpha: float = 0.2, name: str | None = None) -> Any:
    return _engine.op("LeakyRelu", (features,), name, {"alpha": alpha})


def _require_channels_last(data_format: str | None) -> None:
    if data_format not in (None, "NC", "NWC", "NHWC", "NDHWC", "N...C"):
        raise UnsupportedError(f"the data format {data_format}")


def bias_add(value: Any, bias: Any, data_format: str | None = None, name: str | None = None) -> Any:
    _require_channels_last(data_format)
    return _engine.bias_add(value, bias, name)


def gelu(features: Any, approximate: bool = False, name: str | None = None) -> Any:
    return _engine.gelu(features, bool(approximate), name)


def dropout(x: Any, rate: Any, noise_shape: Any = None, seed: int | None = None, name: str | None = None) -> Any:
    return _engine.dropout(x, rate, noise_shape, seed, name)


def moments(x: Any, axes: Any, shift: Any = None, keepdims: bool = False, name: str | None = None) -> tuple[Any, ...]:
    return tuple(_engine.moments(x, [axes] if isinstance(axes, int) else list(axes), bool(keepdims), name))


def silu(features: Any, beta: Any = 1.0) -> Any:
    features = _engine.convert(features, None, None, "features")
    return features * sigmoid(beta * features)


swish = silu


def batch_normalization(
    x: Any, mean: Any, variance: Any, offset: Any, scale: Any, variance_epsilon: Any, name: str | None = None
) -> Any:
    with _graph.op_scope(name, "batchnorm"):
        factor = math.rsqrt(variance + variance_epsilon)
        factor = factor if scale is None else factor * scale
        return x * factor + (-mean * factor if offset is None else offset - mean * factor)


def embedding_lookup(params: Any, ids: Any, *, name: str | None = None) -> Any:
    if isinstance(params, (list, tuple)):
        if len(params) != 1:
            raise UnsupportedError("tf.nn.embedding_lookup with a list of shards as `params`")
        params = params[0]
    return _engine.gather(params, ids, None, 0, name or "embedding_lookup")


def compute_average_loss(per_example_loss: Any, sample_weight: Any = None, global_batch_size: Any = None) -> Any:
    losses = _engine.convert(per_example_loss, None, None, None)
    count = _engine.shape(losses, "int32", None)[0] if global_batch_size is None else global_batch_size
    if global_batch_size is not None and (is_tensor(count) or count < 0):
        debugging.assert_non_negative(count, "`global_batch_size` must not be negative.")
    if sample_weight is not None:
        weights = _engine.cast(sample_weight, losses.dtype, None)
        if weights.shape.rank is None or (weights.shape.rank and losses.shape.rank is None):
            raise UnsupportedError("a `sample_weight` where its rank or that of the losses is unknown")
        # A weight belongs to an example, so one more or one fewer axis is the last.
        extra = weights.shape.rank and weights.shape.rank - len(losses.shape)
        losses *= _array_ops.squeeze(weights, -1) if extra == 1 else weights[..., None] if extra == -1 else weights
    return math.divide_no_nan(math.reduce_sum(losses), _engine.cast(count, losses.dtype, None))


def l2_loss(t: Any, name: str | None = None) -> Any:
    return _engine.op("L2Loss", (t,), name, {})


def softmax_cross_entropy_with_logits(labels: Any, logits: Any, axis: int = -1, name: str | None = None) -> Any:
    if axis != -1:
        raise UnsupportedError("a cross-entropy over an axis other than -1")
    return _engine.softmax_cross_entropy(labels, logits, name)


def sparse_softmax_cross_entropy_with_logits(labels: Any, logits: Any, name: str | None = None) -> Any:
    return _engine.sparse_softmax_cross_entropy(labels, logits, name)


def sigmoid_cross_entropy_with_logits(labels: Any = None, logits: Any = None, name: str | None = None) -> Any:
    return _engine.sigmoid_cross_entropy(labels, logits, name)


def _per_axis(sizes: Any) -> list[int]:
    """One number, or one for height and width, as one for each of the four axes."""
    given = [1] if sizes is None else [sizes] if isinstance(sizes, int) else list(sizes)
    if len(given) not in (1, 2, 4):
        raise ValueError(f"A window's sizes or strides must be 1, 2 or 4 numbers, not {len(given)}.")
    return given if len(given) == 4 else [1, given[0], given[-1], 1]


def _window(strides: Any, padding: Any, data_format: str | None) -> dict[str, Any]:
    _require_channels_last(data_format)
    if isinstance(padding, str):
        return {"strides": _per_axis(strides), "padding": padding}
    return {
        "strides": _per_axis(strides),
        "padding": "EXPLICIT",
        "explicit_paddings": [size for pair in padding for size in pair],
    }


def conv2d(
    input: Any,
    filters: Any,
    strides: Any,
    padding: Any,
    data_format: str = "NHWC",
    dilations: Any = None,
    name: str | None = None,
) -> Any:
    return _engine.op(
        "Conv2D", (input, filters), name, {**_window(strides, padding, data_format), "dilations": _per_axis(dilations)}
    )


def _pooling(op: str, default_name: str) -> Callable[..., Any]:
    def pool(
        input: Any, ksize: Any, strides: Any, padding: Any, data_format: str | None = "NHWC", name: str | None = None
    ) -> Any:
        return _engine.op(
            op, (input,), name or default_name, {**_window(strides, padding, data_format), "ksize": _per_axis(ksize)}
        )

    return pool


max_pool = _pooling("MaxPool", "MaxPool")
max_pool2d = _pooling("MaxPool", "MaxPool2d")
avg_pool = _pooling("AvgPool", "AvgPool")
avg_pool2d = _pooling("AvgPool", "AvgPool2D")

__getattr__ = missing_names("tf.nn")
