"""`Layer`, and the variables that it owns."""

from __future__ import annotations

import collections
import contextlib
import functools
import inspect
import re
from collections.abc import Iterator
from typing import Any

import numpy as np

from tracescope import _engine
from tracescope._layer_notes import MadeLayers
from tracescope._recorder import places
from tracescope.tf import _tracking, dtypes, nest
from tracescope.tf._graphs import _graph
from tracescope.tf._shapes import TensorShape
from tracescope.tf._tensor import convert_to_tensor, is_tensor
from tracescope.tf._threads import stacks
from tracescope.tf._unsupported import UnsupportedError, UnsupportedNameError, refuse_options
from tracescope.tf._variable import Variable
from tracescope.tf.keras import _math, _symbolic, initializers, regularizers

_name_counts: collections.Counter[str] = collections.Counter()
_made_layers = MadeLayers()
# In a checkpoint, Keras has these attributes under other names.
_STORED_NAMES = {("tracescope.tf.keras.layers", name): "_" + name for name in ("kernel", "embeddings")}


def snake_case(name: str) -> str:
    return re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=.)(?=[A-Z][a-z])", "_", name).lower()


def unique_name(stem: str) -> str:
    _name_counts[stem] += 1
    return stem if _name_counts[stem] == 1 else f"{stem}_{_name_counts[stem] - 1}"


def reset_names() -> None:
    _name_counts.clear()


@contextlib.contextmanager
def own_scope(owner: Any) -> Iterator[None]:
    """The name scope of a layer or optimizer, unless that is the innermost already."""
    if stacks.layers and stacks.layers[-1] is owner:
        yield
        return
    stacks.layers.append(owner)
    try:
        with _graph.name_scope(owner.name):
            yield
    finally:
        stacks.layers.pop()


class Weight(Variable):
    """A variable as Keras shows it: with a short name, a path, and a dtype that is a string."""

    regularizer: Any = None
    constraint: Any = None

    def __init__(self, initializer: Any, shape: Any, dtype: Any, trainable: bool, name: str | None) -> None:
        with _graph.Guarded(lambda: _engine.enter_graph(None)), _graph.Guarded(_engine.pause_tapes):
            value = convert_to_tensor(initializer(tuple(TensorShape(shape)), dtype=dtypes.as_dtype(dtype).name), dtype)
        self._short_name = name or unique_name("variable")
        self._is_trainable = trainable
        self.path = "/".join([*(owner.name for owner in stacks.layers), self._short_name])
        with _graph.name_scope(""):
            super().__init__(value, trainable, name=self.path)

    @property
    def name(self) -> str:
        return self._short_name

    @property
    def dtype(self) -> Any:
        return self._native.dtype.name

    @property
    def trainable(self) -> bool:
        return self._is_trainable

    @trainable.setter
    def trainable(self, value: bool) -> None:
        self._is_trainable = value

    __add__, __sub__, __mul__, __truediv__ = _math.add, _math.subtract, _math.multiply, _math.divide

    def __matmul__(self, other: Any) -> Any:  # type: ignore[override]
        return _engine.matmul(_math.cast(self, self.dtype), other, False, False, None)

    def __repr__(self) -> str:
        value = f", value={self.numpy()}" if _engine.executing_eagerly() else ""
        return f"<Variable path={self.path}, shape={self.shape}, dtype={self.dtype}{value}>"


def _shapes_of(inputs: Any) -> Any:
    return nest.map_structure(lambda leaf: tuple(leaf.shape) if leaf.shape else None, inputs)


def _distinct(items: list[Any]) -> list[Any]:
    return list({id(item): item for item in items}.values())


class Layer(_tracking.Trackable):
    def __new__(cls, *args: Any, **kwargs: Any) -> Any:
        layer = super().__new__(cls)
        _made_layers.add(layer, args, kwargs, places.user_place(places.running_places()))
        build = layer.build

        @functools.wraps(build)
        def scoped_build(*args: Any, **kwargs: Any) -> None:
            with own_scope(layer):
                build(*args, **kwargs)
            layer.built = True

        layer.build = scoped_build  # type: ignore[assignment]
        return layer

    def __init__(
        self,
        *,
        name: str | None = None,
        trainable: bool = True,
        dtype: Any = None,
        activity_regularizer: Any = None,
        **kwargs: Any,
    ) -> None:
        input_dim = kwargs.pop("input_dim", None)
        self._input_shape = kwargs.pop("input_shape", None if input_dim is None else (input_dim,))
        refuse_options(f"tf.keras.layers.{type(self).__name__}", **kwargs)
        self.name = name or unique_name(snake_case(type(self).__name__))
        self.dtype = dtypes.as_dtype(dtype or "float32").name
        self.built = False
        self._is_trainable = trainable
        self._added_weights: list[Variable] = []
        self.activity_regularizer = regularizers.get(activity_regularizer)
        self._losses: list[Any] = []
        self._calls = _symbolic.CallLog()
        self._takes_training = "training" in inspect.signature(self.call).parameters

    def build(self, input_shape: Any) -> None:
        """Creates the weights. It runs before the first call."""

    def call(self, *args: Any, **kwargs: Any) -> Any:
        raise NotImplementedError(f"The layer {type(self).__name__} must have a `call` method.")

    def add_weight(
        self,
        shape: Any = (),
        initializer: Any = None,
        dtype: Any = None,
        trainable: bool = True,
        *,
        name: str | None = None,
        regularizer: Any = None,
        constraint: Any = None,
        **kwargs: Any,
    ) -> Variable:
        refuse_options("Layer.add_weight", **kwargs)
        dtype = dtypes.as_dtype(dtype or self.dtype)
        initializer = initializers.get(initializer or ("glorot_uniform" if dtype.is_floating else "zeros"))
        with own_scope(self):
            weight = Weight(initializer, shape, dtype, trainable and self._is_trainable, name)
        weight.regularizer, weight.constraint = regularizers.get(regularizer), constraint
        self._added_weights.append(weight)
        return weight

    def add_loss(self, loss: Any) -> None:
        if not all(map(is_tensor, nest.flatten(loss))):
            raise ValueError(f"`add_loss` takes tensors, inside `build` or `call`, not {loss!r}.")
        self._losses += nest.flatten(loss)

    def _with_inner_layers(self) -> list[Layer]:
        return _distinct([self, *(inner for layer in self._held(Layer) for inner in layer._with_inner_layers())])

    @property
    def losses(self) -> list[Any]:
        """Those of the latest call, and then the penalties on the weights."""
        penalized = [weight for weight in self.trainable_weights if getattr(weight, "regularizer", None)]
        added = [loss for layer in self._with_inner_layers() for loss in layer._losses]
        return added + [getattr(weight, "regularizer")(weight) for weight in penalized]

    def get_config(self) -> dict[str, Any]:
        """Only what every layer has; Keras also gives a dtype policy."""
        if type(self).__module__.startswith("tracescope."):
            raise UnsupportedError(f"`get_config` of Keras's own {type(self).__name__}")
        return {"name": self.name, "trainable": self.trainable, "dtype": self.dtype}

    @classmethod
    def from_config(cls, config: dict[str, Any]) -> Any:
        return cls(**config)

    @property
    def input(self) -> Any:
        return self._calls.first(self).args[0]

    @property
    def output(self) -> Any:
        return self._calls.first(self).outputs

    def _trackable_children(self) -> dict[str, Any]:
        children = {_STORED_NAMES.get((type(self).__module__, name), name): value for name, value in vars(self).items()}
        named = set(map(id, nest.flatten([value for value in children.values() if value is not self._added_weights])))
        return {**children, "_added_weights": [weight for weight in self._added_weights if id(weight) not in named]}

    def _held(self, kind: Any) -> list[Any]:
        """What its attributes hold, in the order in which they were set."""
        pending, found = list(reversed(vars(self).values())), []
        while pending:
            value = pending.pop()
            if isinstance(value, (list, tuple, dict)):
                pending.extend(reversed(value.values() if isinstance(value, dict) else value))
            elif isinstance(value, kind):
                found.append(value)
        return _distinct(found)

    def _own_weights(self) -> list[Variable]:
        held = self._held(Variable)
        if any(weight.trainable and not isinstance(weight, Weight) for weight in held):
            _tracking.warn_once(
                f"the Keras layer {type(self).__name__} holds a plain tf.Variable. It counts as a weight here, as it "
                "did with Keras 2, but TensorFlow 2.19 would leave it out and not train it. Use self.add_weight"
            )
        return sorted(held, key=lambda weight: not weight.trainable and not isinstance(weight, Weight))

    @property
    def weights(self) -> list[Variable]:
        return _distinct(self._own_weights() + [weight for layer in self._held(Layer) for weight in layer.weights])

    @property
    def trainable_weights(self) -> list[Variable]:
        return [weight for weight in self.weights if weight.trainable and self._is_trainable]

    @property
    def non_trainable_weights(self) -> list[Variable]:
        return [weight for weight in self.weights if not (weight.trainable and self._is_trainable)]

    variables, trainable_variables, non_trainable_variables = weights, trainable_weights, non_trainable_weights

    @property
    def trainable(self) -> bool:
        return self._is_trainable

    @trainable.setter
    def trainable(self, value: bool) -> None:
        self._is_trainable = bool(value)
        for weight in self._added_weights:
            if weight._native.trainable:
                setattr(weight, "trainable", bool(value))
        for layer in self._held(Layer):
            layer.trainable = value

    def get_weights(self) -> list[Any]:
        return [weight.numpy() for weight in self.weights]

    def set_weights(self, weights: list[Any]) -> None:
        own = self.weights
        shapes = [tuple(weight.shape) for weight in own]
        if shapes != [np.shape(value) for value in weights]:
            raise ValueError(
                f"The layer '{self.name}' has weights of the shapes {shapes}, not {list(map(np.shape, weights))}."
            )
        for weight, value in zip(own, weights):
            weight.assign(value)

    def count_params(self) -> int:
        if not self.built:
            raise ValueError(f"The layer '{self.name}' is not built yet. Call it on a batch first.")
        return sum(weight.shape.num_elements() or 0 for weight in self.weights)

    def _as_input(self, value: Any) -> Any:
        if not is_tensor(value) and not isinstance(value, np.ndarray):
            return value
        is_floating = dtypes.as_dtype(value.dtype).is_floating
        if not is_tensor(value):
            return convert_to_tensor(value, self.dtype if is_floating else None)
        return _math.cast(value, self.dtype) if is_floating and self.dtype != value.dtype else value

    def _build_for(self, inputs: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> None:
        if type(self).build is Layer.build and not all(layer.built for layer in self._held(Layer)):
            # As in Keras, a dry run builds the inner layers, so Python code in `call` runs once more.
            with _graph.scratch_graph(), _graph.Guarded(_engine.pause_tapes), contextlib.suppress(Exception):
                blanks = nest.map_structure(lambda leaf: _engine.placeholder(leaf.dtype, leaf.shape, None), inputs)
                self.call(blanks, *args, **kwargs)
        self.build(_shapes_of(inputs))

    def _record_call(self) -> None:
        settings, (path, line) = _made_layers.facts(self)
        place = _engine.locate(path, line) if path else _engine.current_source_line()
        scope = _graph.get_current_name_scope().rstrip("/")
        _engine.record_layer(scope, self.name, type(self).__name__, settings, place, bool(self._held(Layer)))

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        if "_added_weights" not in vars(self):
            raise RuntimeError(
                f"In the layer '{type(self).__name__}', `__init__` must first call `super().__init__()`."
            )
        args = args or (kwargs.pop("inputs"),)
        if any(isinstance(leaf, _symbolic.KerasTensor) for leaf in nest.flatten([args, kwargs])):
            return _symbolic.call_symbolically(self, args, kwargs)
        args = nest.map_structure(self._as_input, args)
        if not all(leaf is None or is_tensor(leaf) for leaf in nest.flatten(args)):
            raise ValueError("Only input tensors may be passed as positional arguments. Pass other values by keyword.")
        training = kwargs.pop("training", None)
        training = stacks.training_modes[-1] if training is None else training
        if training is not None and self._takes_training:
            kwargs["training"] = training
        # Keras enters the scope twice, which is why a layer's ops are under "dense_1" and not "dense".
        with own_scope(self):
            if not self.built:
                self._build_for(args[0], args[1:], kwargs)
        if len(stacks.training_modes) == 1:
            for layer in self._with_inner_layers():
                layer._losses.clear()
        stacks.training_modes.append(training)
        try:
            with own_scope(self):
                if _engine.is_recording() and not _engine.executing_eagerly():
                    self._record_call()
                outputs = self.call(*args, **kwargs)
                for output in nest.flatten(outputs) if self.activity_regularizer else ():
                    self.add_loss(self.activity_regularizer(output) / _math.batch_size(output))
        finally:
            stacks.training_modes.pop()
        self._calls.note_shapes(args[0], outputs)
        return outputs

    def __getattr__(self, name: str) -> Any:
        if name in _UNSUPPORTED_METHODS:
            raise UnsupportedNameError(f"Keras's `{name}`")
        raise AttributeError(f"'{type(self).__name__}' object has no attribute '{name}'")

    def __repr__(self) -> str:
        return f"<{type(self).__name__} name={self.name}, built={self.built}>"


_UNSUPPORTED_METHODS = {
    "compile",
    "compute_output_shape",
    "evaluate",
    "fit",
    "save",
    "test_on_batch",
    "to_json",
    "train_on_batch",
}
