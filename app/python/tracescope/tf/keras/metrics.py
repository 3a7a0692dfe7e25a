"""`tf.keras.metrics`."""

from collections.abc import Callable
from typing import Any

from tracescope.tf import _unsupported, dtypes, math, nest
from tracescope.tf._ops import _array_ops
from tracescope.tf.keras import _arguments, _layer, _math, _names, initializers, losses


@_arguments.lacks("from_config get_config stateless_reset_state stateless_result stateless_update_state")
class Metric:
    def __init__(self, dtype: Any = None, name: str | None = None) -> None:
        self.name = name or _names.unique_name(_names.snake_case(type(self).__name__))
        self.dtype = _arguments.dtype_name(dtype)
        self._variables: list[Any] = []

    @_arguments.also_takes(aggregation="sum", name=None)
    def add_variable(self, shape: Any, initializer: Any, dtype: Any = None, *, name: str | None = None) -> Any:
        with _layer.own_scope(self):
            self._variables.append(_layer.Weight(initializers.get(initializer), shape, dtype or "float32", False, name))
        return self._variables[-1]

    def add_weight(self, shape: Any = (), initializer: Any = None, dtype: Any = None, name: str | None = None) -> Any:
        return self.add_variable(shape, initializer or "zeros", dtype, name=name)

    @property
    def variables(self) -> list[Any]:
        inner = [each for each in nest.flatten(list(vars(self).values())) if isinstance(each, Metric)]
        return self._variables + [variable for metric in inner for variable in metric.variables]

    def reset_state(self) -> None:
        for variable in self.variables:
            variable.assign(_array_ops.zeros(variable.shape, variable.dtype))

    def update_state(self, *args: Any, **kwargs: Any) -> Any:
        raise NotImplementedError(f"The metric {type(self).__name__} must have an `update_state` method.")

    def result(self) -> Any:
        raise NotImplementedError(f"The metric {type(self).__name__} must have a `result` method.")

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        self.update_state(*args, **kwargs)
        return self.result()

    def __repr__(self) -> str:
        return f"<{type(self).__name__} name={self.name}>"


def _per_example(values: Any, sample_weight: Any, reduce: Callable[..., Any], dtype: str) -> tuple[Any, Any]:
    """The weighted values with at most one axis, and their total weight."""
    values, weights = _math.as_tensor(values, dtype), None
    if sample_weight is not None:
        values, weights = losses._same_rank(values, _math.as_tensor(sample_weight, dtype))
        if weights.shape.rank < values.shape.rank:
            values = reduce(values, list(range(weights.shape.rank, values.shape.rank)))
        weights = _array_ops.broadcast_to(weights, _array_ops.shape(values))
        values = math.multiply(values, weights)
    if (values.shape.rank or 0) > 1:
        inner = list(range(1, values.shape.rank))
        values, weights = reduce(values, inner), None if weights is None else reduce(weights, inner)
    return values, _array_ops.size(values) if weights is None else math.reduce_sum(weights)


class Sum(Metric):
    def __init__(self, name: str = "sum", dtype: Any = None) -> None:
        super().__init__(dtype, name)
        self.total = self.add_weight(dtype=self.dtype, name="total")

    def update_state(self, values: Any, sample_weight: Any = None) -> None:
        self.total.assign_add(
            _array_ops.cast(
                math.reduce_sum(_per_example(values, sample_weight, math.reduce_sum, self.dtype)[0]), self.dtype
            )
        )

    def result(self) -> Any:
        return self.total.read_value()


class Mean(Metric):
    def __init__(self, name: str | None = "mean", dtype: Any = None) -> None:
        super().__init__(dtype, name)
        self.total, self.count = (self.add_weight(dtype=self.dtype, name=each) for each in ("total", "count"))

    def update_state(self, values: Any, sample_weight: Any = None) -> None:
        values, weight = _per_example(values, sample_weight, _math.mean, self.dtype)
        self.total.assign_add(_array_ops.cast(math.reduce_sum(values), self.dtype))
        self.count.assign_add(_array_ops.cast(weight, self.dtype))

    def result(self) -> Any:
        return math.divide_no_nan(self.total, self.count)


class MeanMetricWrapper(Mean):
    def __init__(self, fn: Callable[..., Any], name: str | None = None, dtype: Any = None, **kwargs: Any) -> None:
        super().__init__(name, dtype)
        self._function, self._options = fn, kwargs

    def update_state(self, y_true: Any, y_pred: Any, sample_weight: Any = None) -> None:  # type: ignore[override]
        super().update_state(self._function(y_true, y_pred, **self._options), sample_weight)


def _matches(first: Any, second: Any) -> Any:
    return _array_ops.cast(math.equal(first, second), dtypes.float32)


def _class_numbers(y_true: Any, y_pred: Any) -> Any:
    labels = _array_ops.cast(y_true, dtypes.int64)
    return (
        _array_ops.squeeze(labels, -1) if labels.shape.rank == y_pred.shape.rank and labels.shape[-1] == 1 else labels
    )


def binary_accuracy(y_true: Any, y_pred: Any, threshold: float = 0.5) -> Any:
    true, guess = losses._same_rank(_math.as_tensor(y_true), _math.as_tensor(y_pred))
    return _matches(true, _array_ops.cast(math.greater(*_math.promoted(guess, _math.as_tensor(threshold))), true.dtype))


def categorical_accuracy(y_true: Any, y_pred: Any) -> Any:
    return _matches(math.argmax(y_true, -1), math.argmax(y_pred, -1))


def sparse_categorical_accuracy(y_true: Any, y_pred: Any) -> Any:
    y_pred = _math.as_tensor(y_pred)
    matches = _matches(_class_numbers(y_true, y_pred), math.argmax(y_pred, -1))
    return _array_ops.squeeze(matches, -1) if (matches.shape.rank or 0) > 1 and matches.shape[-1] == 1 else matches


def sparse_top_k_categorical_accuracy(y_true: Any, y_pred: Any, k: int = 5) -> Any:
    labels, scores = _math.as_tensor(y_true, dtypes.int32), _math.as_tensor(y_pred)
    scores = _array_ops.reshape(scores, [-1, scores.shape[-1]])
    hits = math.in_top_k(_array_ops.reshape(labels, [-1]), scores, k)
    return _array_ops.reshape(_array_ops.cast(hits, dtypes.float32), _array_ops.shape(labels))


def _mean_class(class_name: str, function: Callable[..., Any], without: str = "") -> Any:
    """The class takes the function's options too, except for the one that `without` names."""

    def initialize(self: Any, name: str, dtype: Any, **options: Any) -> None:
        MeanMetricWrapper.__init__(self, function, name, dtype, **options)

    defaults = {"name": _names.snake_case(class_name), "dtype": None, **losses._options_of(function)}
    defaults.pop(without, None)
    __init__ = losses._constructor(defaults, initialize)
    return type(class_name, (MeanMetricWrapper,), {"__init__": __init__, "__module__": __name__})


Accuracy = _mean_class("Accuracy", lambda true, guess: _matches(*losses._aligned(true, guess)))
BinaryAccuracy = _mean_class("BinaryAccuracy", binary_accuracy)
BinaryCrossentropy = _mean_class("BinaryCrossentropy", losses.binary_crossentropy, without="axis")
CategoricalAccuracy = _mean_class("CategoricalAccuracy", categorical_accuracy)
CategoricalCrossentropy = _mean_class("CategoricalCrossentropy", losses.categorical_crossentropy)
MeanAbsoluteError = _mean_class("MeanAbsoluteError", losses.mae)
MeanSquaredError = _mean_class("MeanSquaredError", losses.mse)
SparseCategoricalAccuracy = _mean_class("SparseCategoricalAccuracy", sparse_categorical_accuracy)
SparseCategoricalCrossentropy = _mean_class("SparseCategoricalCrossentropy", losses.sparse_categorical_crossentropy)
mae, mse = MAE, MSE = losses.mae, losses.mse


class SparseTopKCategoricalAccuracy(MeanMetricWrapper):
    @_arguments.also_takes(from_sorted_ids=False)
    def __init__(self, k: int = 5, name: str = "sparse_top_k_categorical_accuracy", dtype: Any = None) -> None:
        super().__init__(sparse_top_k_categorical_accuracy, name, dtype, k=k)


class RootMeanSquaredError(MeanMetricWrapper):
    def __init__(self, name: str = "root_mean_squared_error", dtype: Any = None) -> None:
        super().__init__(self._squared_error, name, dtype)

    def _squared_error(self, y_true: Any, y_pred: Any) -> Any:
        return math.square(math.subtract(*losses._aligned(y_true, _math.as_tensor(y_pred, self.dtype))))

    def result(self) -> Any:
        return math.sqrt(super().result())


class _HitRate(Metric):
    """The true positives, as a share of those and one kind of mistake."""

    _counts_false_alarms: bool

    @_arguments.also_takes(top_k=None, class_id=None, name=None, dtype=None)
    def __init__(self, thresholds: float | None = None, *, name: str | None = None, dtype: Any = None) -> None:
        if not isinstance(thresholds, (int, float, type(None))):
            raise _unsupported.UnsupportedError("a metric with several `thresholds`")
        if thresholds is not None and not 0 <= thresholds <= 1:
            raise ValueError(f"`thresholds` must be between 0 and 1, not {thresholds}.")
        super().__init__(dtype, name)
        self._threshold = 0.5 if thresholds is None else thresholds
        self.true_positives = self.add_weight((1,), name="true_positives")
        self._mistakes = self.add_weight(
            (1,), name="false_positives" if self._counts_false_alarms else "false_negatives"
        )

    def update_state(self, y_true: Any, y_pred: Any, sample_weight: Any = None) -> None:
        true, guess = losses._aligned(y_true, _math.as_tensor(y_pred, dtypes.float32))
        weights = None
        if sample_weight is not None:
            weights = _array_ops.expand_dims(_math.as_tensor(sample_weight, dtypes.float32), -1)
            weights = _array_ops.broadcast_to(losses._same_rank(true, weights, False)[1], _array_ops.shape(guess))
        is_true, is_guessed = true != 0, guess > self._threshold
        is_mistake = is_guessed & ~is_true if self._counts_false_alarms else is_true & ~is_guessed
        for variable, cases in ((self.true_positives, is_true & is_guessed), (self._mistakes, is_mistake)):
            counts = _array_ops.cast(cases, dtypes.float32)
            variable.assign_add([math.reduce_sum(counts if weights is None else counts * weights)])

    def result(self) -> Any:
        return math.divide_no_nan(self.true_positives, self.true_positives + self._mistakes)[0]


class Precision(_HitRate):
    _counts_false_alarms = True


class Recall(_HitRate):
    _counts_false_alarms = False


__getattr__ = _unsupported.missing_names("tf.keras.metrics")
