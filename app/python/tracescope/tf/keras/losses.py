"""`tf.keras.losses`."""

import inspect
from collections.abc import Callable
from typing import Any

from tracescope.tf import dtypes, math, nn
from tracescope.tf._ops import _array_ops
from tracescope.tf._tensor import convert_to_tensor, is_tensor
from tracescope.tf._unsupported import missing_names, refuse_options
from tracescope.tf.keras import _math
from tracescope.tf.keras._layer import own_scope, snake_case

_EPSILON = 1e-7


def _as_float(value: Any) -> Any:
    return _array_ops.cast(value, dtypes.float32) if is_tensor(value) else convert_to_tensor(value, dtypes.float32)


def _aligned(y_true: Any, y_pred: Any) -> tuple[Any, Any]:
    """A last axis of size 1 that only one of the two has is added to the other."""
    y_true, y_pred = _as_float(y_true), _as_float(y_pred)
    if y_true.shape.rank == y_pred.shape.rank - 1 and y_pred.shape[-1] == 1:
        y_true = _array_ops.expand_dims(y_true, -1)
    if y_pred.shape.rank == y_true.shape.rank - 1 and y_true.shape[-1] == 1:
        y_pred = _array_ops.expand_dims(y_pred, -1)
    return y_true, y_pred


def _mean_of(term: Callable[[Any, Any], Any]) -> Callable[[Any, Any], Any]:
    def loss(y_true: Any, y_pred: Any) -> Any:
        return math.reduce_mean(term(*_aligned(y_true, y_pred)), axis=-1)

    return loss


def _margin(y_true: Any, y_pred: Any) -> Any:
    is_binary = math.reduce_all((y_true == 0) | (y_true == 1))
    return math.maximum(1 - _array_ops.where(is_binary, 2 * y_true - 1, y_true) * y_pred, 0)


def _log_of_one_more(values: Any) -> Any:
    return math.log(math.maximum(values, _EPSILON) + 1)


mean_squared_error = mse = MSE = _mean_of(lambda true, guess: math.square(true - guess))
mean_absolute_error = mae = MAE = _mean_of(lambda true, guess: math.abs(true - guess))
mape = MAPE = _mean_of(lambda true, guess: 100 * math.abs((true - guess) / math.maximum(math.abs(true), _EPSILON)))
msle = MSLE = _mean_of(lambda true, guess: math.square(_log_of_one_more(true) - _log_of_one_more(guess)))
logcosh = _mean_of(lambda true, guess: guess - true + nn.softplus(2 * (true - guess)) - math.log(2.0))
hinge = _mean_of(_margin)
squared_hinge = _mean_of(lambda true, guess: math.square(_margin(true, guess)))
poisson = _mean_of(lambda true, guess: guess - true * math.log(guess + _EPSILON))


def huber(y_true: Any, y_pred: Any, delta: float = 1.0) -> Any:
    size = math.abs(math.subtract(*_aligned(y_true, y_pred)))
    return math.reduce_mean(
        _array_ops.where(size <= delta, 0.5 * math.square(size), delta * size - 0.5 * delta**2), -1
    )


def kld(y_true: Any, y_pred: Any) -> Any:
    true, guess = (_array_ops.clip_by_value(_as_float(each), _EPSILON, 1) for each in (y_true, y_pred))
    return math.reduce_sum(true * math.log(true / guess), -1)


KLD = kullback_leibler_divergence = kld


def cosine_similarity(y_true: Any, y_pred: Any, axis: int = -1) -> Any:
    true, guess = (math.l2_normalize(each, axis) for each in _aligned(y_true, y_pred))
    return -math.reduce_sum(true * guess, axis)


def _logits_behind(y_pred: Any, from_logits: bool) -> Any:
    """None if it is only known as probabilities."""
    return getattr(y_pred, "_keras_logits", y_pred if from_logits else None)


def _clipped(probabilities: Any) -> Any:
    return _array_ops.clip_by_value(probabilities, _EPSILON, 1 - _EPSILON)


def _require_same_shape(labels: Any, shape: Any) -> None:
    if not labels.shape.is_compatible_with(shape):
        raise ValueError(f"The labels have the shape {labels.shape}, and the predictions call for {shape}.")


def binary_crossentropy(
    y_true: Any, y_pred: Any, from_logits: bool = False, label_smoothing: float = 0.0, axis: int = -1
) -> Any:
    true, guess = _as_float(y_true), _as_float(y_pred)
    _require_same_shape(true, guess.shape)
    true = true * (1 - label_smoothing) + label_smoothing / 2 if label_smoothing else true
    if (logits := _logits_behind(guess, from_logits)) is not None:
        return math.reduce_mean(nn.sigmoid_cross_entropy_with_logits(true, logits), axis)
    guess = _clipped(guess)
    return -math.reduce_mean(true * math.log(guess) + (1 - true) * math.log(1 - guess), axis)


def categorical_crossentropy(y_true: Any, y_pred: Any, from_logits: bool = False, label_smoothing: float = 0.0) -> Any:
    true, guess = _as_float(y_true), _as_float(y_pred)
    _require_same_shape(true, guess.shape)
    true = true * (1 - label_smoothing) + label_smoothing / true.shape[-1] if label_smoothing else true
    if (logits := _logits_behind(guess, from_logits)) is not None:
        return nn.softmax_cross_entropy_with_logits(true, logits)
    return -math.reduce_sum(true * math.log(_clipped(guess / math.reduce_sum(guess, -1, keepdims=True))), -1)


def sparse_categorical_crossentropy(y_true: Any, y_pred: Any, from_logits: bool = False) -> Any:
    labels, guess = _math.cast(y_true, dtypes.int64), _as_float(y_pred)
    if labels.shape.rank == guess.shape.rank and labels.shape[-1] == 1:
        labels = _array_ops.squeeze(labels, -1)
    logits = _logits_behind(guess, from_logits)
    return nn.sparse_softmax_cross_entropy_with_logits(labels, math.log(_clipped(guess)) if logits is None else logits)


def _weighted(values: Any, sample_weight: Any) -> tuple[Any, Any]:
    """The products, and the weights in the values' shape."""
    values, weights = _aligned(values, sample_weight)
    return values * weights, _array_ops.broadcast_to(weights, _array_ops.shape(values))


class Reduction:
    NONE = "none"
    SUM = "sum"
    SUM_OVER_BATCH_SIZE = "sum_over_batch_size"


class Loss:
    """By default, the mean of what `call` gives for each example."""

    def __init__(self, name: str | None = None, reduction: str | None = "sum_over_batch_size") -> None:
        if reduction not in (None, "none", "sum", "mean", "sum_over_batch_size", "mean_with_sample_weight"):
            raise ValueError(f"Invalid value for argument `reduction`: {reduction!r}.")
        self.name, self.reduction = name or snake_case(type(self).__name__), reduction

    def call(self, y_true: Any, y_pred: Any) -> Any:
        raise NotImplementedError(f"The loss {type(self).__name__} must have a `call` method.")

    def __call__(self, y_true: Any, y_pred: Any, sample_weight: Any = None) -> Any:
        with own_scope(self):
            y_pred = _as_float(y_pred)
            losses, weights = self.call(_as_float(y_true), y_pred), None
            if sample_weight is not None:
                losses, weights = _weighted(losses, sample_weight)
            if losses.shape.rank == 0 or self.reduction in (None, "none"):
                return losses
            total = math.reduce_sum(losses)
            if self.reduction == "sum":
                return total
            if self.reduction == "mean_with_sample_weight" and weights is not None:
                return math.divide_no_nan(total, math.reduce_sum(weights))
            # Keras asks for the shape, and then makes a constant of it if it is known.
            sizes = _array_ops.shape(losses)
            sizes = convert_to_tensor(losses.shape.as_list()) if losses.shape.is_fully_defined() else sizes
            return math.divide_no_nan(total, _math.cast(math.reduce_prod(sizes), total.dtype))


def _loss_class(name: str, function: Callable[..., Any], *positional: str) -> Any:
    """`positional` names the function's options that the class takes by position."""

    def __init__(self: Any, *args: Any, name: str | None = None, **options: Any) -> None:
        options.update(zip(positional, args, strict=len(args) > len(positional)))
        Loss.__init__(self, name, options.pop("reduction", "sum_over_batch_size"))
        if unknown := options.keys() - inspect.signature(function).parameters.keys():
            refuse_options(f"tf.keras.losses.{type(self).__name__}", **{key: options.pop(key) for key in unknown})
        self._options = options

    def call(self: Any, y_true: Any, y_pred: Any) -> Any:
        if function is binary_crossentropy:
            y_true, y_pred = _aligned(y_true, y_pred)
        return function(y_true, y_pred, **self._options)

    return type(name, (Loss,), {"__init__": __init__, "call": call, "__module__": __name__})


BinaryCrossentropy = _loss_class("BinaryCrossentropy", binary_crossentropy, "from_logits", "label_smoothing", "axis")
CategoricalCrossentropy = _loss_class(
    "CategoricalCrossentropy", categorical_crossentropy, "from_logits", "label_smoothing"
)
SparseCategoricalCrossentropy = _loss_class(
    "SparseCategoricalCrossentropy", sparse_categorical_crossentropy, "from_logits"
)
CosineSimilarity = _loss_class("CosineSimilarity", cosine_similarity, "axis", "reduction")
Huber = _loss_class("Huber", huber, "delta", "reduction")
Hinge = _loss_class("Hinge", hinge, "reduction")
KLDivergence = _loss_class("KLDivergence", kld, "reduction")
LogCosh = _loss_class("LogCosh", logcosh, "reduction")
MeanAbsoluteError = _loss_class("MeanAbsoluteError", mae, "reduction")
MeanAbsolutePercentageError = _loss_class("MeanAbsolutePercentageError", mape, "reduction")
MeanSquaredError = _loss_class("MeanSquaredError", mse, "reduction")
MeanSquaredLogarithmicError = _loss_class("MeanSquaredLogarithmicError", msle, "reduction")
Poisson = _loss_class("Poisson", poisson, "reduction")
SquaredHinge = _loss_class("SquaredHinge", squared_hinge, "reduction")


__getattr__ = missing_names("tf.keras.losses")
