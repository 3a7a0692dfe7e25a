"""`tf.keras.losses`."""

import inspect
from collections.abc import Callable
from typing import Any

from tracescope.tf import _tensor, dtypes, math, nn
from tracescope.tf._ops import _array_ops
from tracescope.tf._tensor import convert_to_tensor
from tracescope.tf._unsupported import UnsupportedError, missing_names
from tracescope.tf.keras import _arguments, _math
from tracescope.tf.keras._layer import own_scope
from tracescope.tf.keras._names import snake_case, unique_name

_EPSILON = 1e-7


def _alike(y_true: Any, y_pred: Any) -> tuple[Any, Any]:
    """Both get the dtype of the predictions."""
    y_pred = _math.as_tensor(y_pred)
    return _math.as_tensor(y_true, y_pred.dtype), y_pred


def _same_rank(first: Any, second: Any, expands_vector: bool = True) -> tuple[Any, Any]:
    """Drops a last axis of size 1 that only one of the two has. If the other is a vector, that gains one instead."""
    if second.shape.rank == first.shape.rank + 1:
        second, first = _same_rank(second, first, expands_vector)
    elif first.shape.rank == second.shape.rank + 1 and first.shape[-1] == 1:
        if second.shape.rank == 1 and expands_vector:
            return first, _array_ops.expand_dims(second, -1)
        return _array_ops.squeeze(first, -1), second
    return first, second


def _aligned(y_true: Any, y_pred: Any) -> tuple[Any, Any]:
    return _same_rank(*_alike(y_true, y_pred))


def _mean_of(
    term: Callable[[Any, Any], Any], prepare: Callable[[Any, Any], Any] = _aligned
) -> Callable[[Any, Any], Any]:
    def loss(y_true: Any, y_pred: Any) -> Any:
        return _math.mean(term(*prepare(y_true, y_pred)), axis=-1)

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
logcosh = _mean_of(lambda true, guess: guess - true + nn.softplus(2 * (true - guess)) - 0.6931471805599453)
hinge = _mean_of(_margin, _alike)
squared_hinge = _mean_of(lambda true, guess: math.square(_margin(true, guess)), _alike)
poisson = _mean_of(lambda true, guess: guess - true * math.log(guess + _EPSILON), _alike)


def huber(y_true: Any, y_pred: Any, delta: float = 1.0) -> Any:
    size = math.abs(math.subtract(*_aligned(y_true, y_pred)))
    return math.reduce_mean(
        _array_ops.where(size <= delta, 0.5 * math.square(size), delta * size - 0.5 * delta**2), -1
    )


def kld(y_true: Any, y_pred: Any) -> Any:
    true, guess = (_array_ops.clip_by_value(each, _EPSILON, 1) for each in _alike(y_true, y_pred))
    return math.reduce_sum(true * math.log(true / guess), -1)


KLD = kullback_leibler_divergence = kld


def cosine_similarity(y_true: Any, y_pred: Any, axis: int = -1) -> Any:
    true, guess = (math.l2_normalize(each, axis, _EPSILON**2) for each in _aligned(y_true, y_pred))
    return -math.reduce_sum(true * guess, axis)


def _logits_behind(y_pred: Any, from_logits: bool, activation_op: str) -> Any:
    """None if it is only known as probabilities. In a graph, Keras also looks at the op that made them."""
    if hasattr(y_pred, "_keras_logits"):
        return y_pred._keras_logits
    if _tensor.is_symbolic_tensor(y_pred) and y_pred.op.type == activation_op:
        return y_pred.op.inputs[0]
    return y_pred if from_logits else None


def _require_last_axis(axis: int, y_pred: Any) -> None:
    if axis != -1 and axis != y_pred.shape.rank - 1:
        raise UnsupportedError("a cross-entropy whose `axis` is not the last")


def _clipped(probabilities: Any) -> Any:
    return _array_ops.clip_by_value(probabilities, _EPSILON, 1 - _EPSILON)


def _require_same_shape(labels: Any, shape: Any) -> None:
    if not labels.shape.is_compatible_with(shape):
        raise ValueError(f"The labels have the shape {labels.shape}, and the predictions call for {shape}.")


def binary_crossentropy(
    y_true: Any, y_pred: Any, from_logits: bool = False, label_smoothing: float = 0.0, axis: int = -1
) -> Any:
    true, guess = _alike(y_true, y_pred)
    _require_same_shape(true, guess.shape)
    true = true * (1 - label_smoothing) + label_smoothing / 2 if label_smoothing else true
    if (logits := _logits_behind(guess, from_logits, "Sigmoid")) is not None:
        return math.reduce_mean(nn.sigmoid_cross_entropy_with_logits(true, logits), axis)
    guess = _clipped(guess)
    return -math.reduce_mean(true * math.log(guess) + (1 - true) * math.log(1 - guess), axis)


def categorical_crossentropy(
    y_true: Any, y_pred: Any, from_logits: bool = False, label_smoothing: float = 0.0, axis: int = -1
) -> Any:
    true, guess = _alike(y_true, y_pred)
    _require_last_axis(axis, guess)
    _require_same_shape(true, guess.shape)
    true = true * (1 - label_smoothing) + label_smoothing / true.shape[-1] if label_smoothing else true
    if (logits := _logits_behind(guess, from_logits, "Softmax")) is not None:
        return nn.softmax_cross_entropy_with_logits(true, logits)
    return -math.reduce_sum(true * math.log(_clipped(guess / math.reduce_sum(guess, -1, keepdims=True))), -1)


def sparse_categorical_crossentropy(
    y_true: Any, y_pred: Any, from_logits: bool = False, ignore_class: None = None, axis: int = -1
) -> Any:
    if ignore_class is not None:
        raise UnsupportedError("the argument `ignore_class` of a cross-entropy")
    labels, guess = _math.cast(y_true, dtypes.int64), _math.as_tensor(y_pred)
    _require_last_axis(axis, guess)
    if labels.shape.rank == guess.shape.rank and labels.shape[-1] == 1:
        labels = _array_ops.squeeze(labels, -1)
    logits = _logits_behind(guess, from_logits, "Softmax")
    return nn.sparse_softmax_cross_entropy_with_logits(labels, math.log(_clipped(guess)) if logits is None else logits)


@_arguments.lacks("AUTO all validate")
class Reduction:
    NONE = "none"
    SUM = "sum"
    SUM_OVER_BATCH_SIZE = "sum_over_batch_size"


@_arguments.lacks("from_config get_config")
class Loss:
    """By default, the mean of what `call` gives for each example."""

    def __init__(
        self, name: str | None = None, reduction: str | None = "sum_over_batch_size", dtype: Any = None
    ) -> None:
        if reduction not in (None, "none", "sum", "mean", "sum_over_batch_size", "mean_with_sample_weight"):
            raise ValueError(f"Invalid value for argument `reduction`: {reduction!r}.")
        self.name, self.reduction = name or unique_name(snake_case(type(self).__name__)), reduction
        self.dtype = _arguments.dtype_name(dtype)

    def call(self, y_true: Any, y_pred: Any) -> Any:
        raise NotImplementedError(f"The loss {type(self).__name__} must have a `call` method.")

    def _converted(self, value: Any) -> Any:
        if isinstance(value, dict):
            return {key: self._converted(item) for key, item in value.items()}
        return _math.as_tensor(value, self.dtype)

    def __call__(self, y_true: Any, y_pred: Any, sample_weight: Any = None) -> Any:
        with own_scope(self):
            y_pred = self._converted(y_pred)
            losses, weights = _math.as_tensor(self.call(self._converted(y_true), y_pred), self.dtype), None
            if sample_weight is not None:
                losses, weights = _same_rank(losses, _math.as_tensor(sample_weight, self.dtype))
                losses = math.multiply(losses, weights)
            if losses.shape.rank == 0 or losses.shape == (0,) or self.reduction in (None, "none"):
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


def _options_of(function: Callable[..., Any]) -> dict[str, Any]:
    """The defaults of the parameters that follow the labels and the predictions."""
    return {each.name: each.default for each in list(inspect.signature(function).parameters.values())[2:]}


def _constructor(defaults: dict[str, Any], initialize: Callable[..., None]) -> Callable[..., None]:
    """An `__init__` with these parameters in this order, which hands them all to `initialize` by name."""
    kind = inspect.Parameter.POSITIONAL_OR_KEYWORD
    parameters = [inspect.Parameter(name, kind, default=default) for name, default in defaults.items()]
    signature = inspect.Signature([inspect.Parameter("self", kind), *parameters])

    def __init__(*args: Any, **kwargs: Any) -> None:
        initialize(**{**defaults, **signature.bind(*args, **kwargs).arguments})

    setattr(__init__, "__signature__", signature)
    return __init__


def _loss_class(class_name: str, function: Callable[..., Any], name: str = "", after_reduction: str = "") -> Any:
    """The class takes the function's options first, except for the one that `after_reduction` names."""

    def initialize(self: Any, reduction: str, name: str, dtype: Any, **options: Any) -> None:
        Loss.__init__(self, name, reduction, dtype)
        self._options = options

    def call(self: Any, y_true: Any, y_pred: Any) -> Any:
        return function(*_same_rank(y_true, y_pred), **self._options)

    defaults = {**_options_of(function), "reduction": Reduction.SUM_OVER_BATCH_SIZE}
    if after_reduction:
        defaults[after_reduction] = defaults.pop(after_reduction)
    __init__ = _constructor({**defaults, "name": name or snake_case(class_name), "dtype": None}, initialize)
    return type(class_name, (Loss,), {"__init__": __init__, "call": call, "__module__": __name__})


BinaryCrossentropy = _loss_class("BinaryCrossentropy", binary_crossentropy)
CategoricalCrossentropy = _loss_class("CategoricalCrossentropy", categorical_crossentropy)
SparseCategoricalCrossentropy = _loss_class(
    "SparseCategoricalCrossentropy", sparse_categorical_crossentropy, after_reduction="axis"
)
CosineSimilarity = _loss_class("CosineSimilarity", cosine_similarity)
Huber = _loss_class("Huber", huber, "huber_loss")
Hinge = _loss_class("Hinge", hinge)
KLDivergence = _loss_class("KLDivergence", kld)
LogCosh = _loss_class("LogCosh", logcosh)
MeanAbsoluteError = _loss_class("MeanAbsoluteError", mae)
MeanAbsolutePercentageError = _loss_class("MeanAbsolutePercentageError", mape)
MeanSquaredError = _loss_class("MeanSquaredError", mse)
MeanSquaredLogarithmicError = _loss_class("MeanSquaredLogarithmicError", msle)
Poisson = _loss_class("Poisson", poisson)
SquaredHinge = _loss_class("SquaredHinge", squared_hinge)


__getattr__ = missing_names("tf.keras.losses")
