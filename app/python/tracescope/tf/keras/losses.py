"""`tf.keras.losses`."""

from typing import Any

from tracescope.tf import dtypes, math, nn
from tracescope.tf._ops import _array_ops
from tracescope.tf._tensor import convert_to_tensor, is_tensor
from tracescope.tf._unsupported import UnsupportedError, missing_names
from tracescope.tf.keras import _math
from tracescope.tf.keras._layer import own_scope, snake_case


def _as_float(value: Any) -> Any:
    return _array_ops.cast(value, dtypes.float32) if is_tensor(value) else convert_to_tensor(value, dtypes.float32)


def _difference(y_true: Any, y_pred: Any) -> Any:
    """A last axis of size 1 that only one of the two has is added to the other."""
    y_true, y_pred = _as_float(y_true), _as_float(y_pred)
    if y_true.shape.rank == y_pred.shape.rank - 1 and y_pred.shape[-1] == 1:
        y_true = _array_ops.expand_dims(y_true, -1)
    if y_pred.shape.rank == y_true.shape.rank - 1 and y_true.shape[-1] == 1:
        y_pred = _array_ops.expand_dims(y_pred, -1)
    return y_true - y_pred


def mean_squared_error(y_true: Any, y_pred: Any) -> Any:
    return math.reduce_mean(math.square(_difference(y_true, y_pred)), axis=-1)


def mean_absolute_error(y_true: Any, y_pred: Any) -> Any:
    return math.reduce_mean(math.abs(_difference(y_true, y_pred)), axis=-1)


mse = MSE = mean_squared_error
mae = MAE = mean_absolute_error


def sparse_categorical_crossentropy(y_true: Any, y_pred: Any, from_logits: bool = False) -> Any:
    if not from_logits:
        raise UnsupportedError("a Keras cross-entropy of probabilities; pass logits and from_logits=True")
    labels, logits = _math.cast(y_true, dtypes.int64), _as_float(y_pred)
    if labels.shape.rank == logits.shape.rank and labels.shape[-1] == 1:
        labels = _array_ops.squeeze(labels, -1)
    return nn.sparse_softmax_cross_entropy_with_logits(labels, logits)


class Loss:
    """The mean of what `call` gives for each example."""

    def __init__(self, name: str | None = None) -> None:
        self.name = name or snake_case(type(self).__name__)

    def call(self, y_true: Any, y_pred: Any) -> Any:
        raise NotImplementedError(f"The loss {type(self).__name__} must have a `call` method.")

    def __call__(self, y_true: Any, y_pred: Any) -> Any:
        with own_scope(self):
            y_pred = _as_float(y_pred)
            losses = self.call(_as_float(y_true), y_pred)
            if losses.shape.rank == 0:
                return losses
            total = math.reduce_sum(losses)
            # Keras asks for the shape, and then makes a constant of it if it is known.
            sizes = _array_ops.shape(losses)
            sizes = convert_to_tensor(losses.shape.as_list()) if losses.shape.is_fully_defined() else sizes
            return math.divide_no_nan(total, _math.cast(math.reduce_prod(sizes), total.dtype))


class _StandardLoss(Loss):
    """Unlike the base class, these take `reduction` first."""

    def __init__(self, *, name: str | None = None) -> None:
        super().__init__(name)


class MeanSquaredError(_StandardLoss):
    def call(self, y_true: Any, y_pred: Any) -> Any:
        return mean_squared_error(y_true, y_pred)


class MeanAbsoluteError(_StandardLoss):
    def call(self, y_true: Any, y_pred: Any) -> Any:
        return mean_absolute_error(y_true, y_pred)


class SparseCategoricalCrossentropy(Loss):
    def __init__(self, from_logits: bool = False, *, name: str | None = None) -> None:
        super().__init__(name)
        self.from_logits = from_logits

    def call(self, y_true: Any, y_pred: Any) -> Any:
        return sparse_categorical_crossentropy(y_true, y_pred, self.from_logits)


__getattr__ = missing_names("tf.keras.losses")
