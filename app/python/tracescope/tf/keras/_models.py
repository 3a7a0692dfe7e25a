"""`Model`, in its three kinds: subclassed, functional and `Sequential`."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from typing import Any

import numpy as np

from tracescope._trace_schema import Origin
from tracescope.tf import _tracking, nest
from tracescope.tf._functions._function import function, helper_function
from tracescope.tf._shapes import TensorSpec
from tracescope.tf._unsupported import UnsupportedError
from tracescope.tf.keras import _arguments, _math, _summary, _symbolic, _weight_files
from tracescope.tf.keras._layer import Layer

_summary_arguments = _arguments.also_takes(
    line_length=None, positions=None, print_fn=None, expand_nested=False, show_trainable=False, layer_range=None
)


@_arguments.lacks("batch_shape")
class InputLayer(Layer):
    def __init__(
        self,
        shape: Any = None,
        batch_size: int | None = None,
        dtype: Any = None,
        *,
        name: str | None = None,
        **kwargs: Any,
    ) -> None:
        _arguments.require_defaults(
            self, kwargs, sparse=(None, False), ragged=(None, False), optional=False, tensor=None, input_tensor=None
        )
        shape = kwargs.pop("input_shape", shape)
        if kwargs.get("batch_shape") is not None and (shape is not None or batch_size is not None):
            raise ValueError("Pass either `batch_shape`, or `shape` and `batch_size`.")
        batch_shape = kwargs.pop("batch_shape", None)
        batch_shape = batch_shape if shape is None else (batch_size, *shape)
        if batch_shape is None:
            raise ValueError("You must pass a `shape` argument.")
        super().__init__(name=name, dtype=dtype, **kwargs)
        self.built = True
        if any(size is not None and size < 0 for size in batch_shape):
            raise ValueError(f"The sizes of a `shape` cannot be negative, as in {batch_shape}.")
        tensor = _symbolic.KerasTensor(batch_shape, self.dtype, name or "keras_tensor")
        tensor.origin = _symbolic.Call(self, (), {}, tensor)
        self._calls.symbolic.append(tensor.origin)
        self._calls.output_shapes = [tensor.shape]


def Input(
    shape: Any = None, batch_size: int | None = None, dtype: Any = None, *, name: str | None = None, **kwargs: Any
) -> Any:
    return InputLayer(shape, batch_size, dtype, name=name, **kwargs).output


@_arguments.lacks(
    "compile compile_from_config compiled_loss compiled_metrics compute_loss compute_metrics "
    "distribute_reduction_method distribute_strategy evaluate fit get_compile_config get_metrics_result "
    "get_quantization_layer_structure get_state_tree jit_compile loss make_predict_function make_test_function "
    "make_train_function metrics_names predict_on_batch reset_metrics run_eagerly save set_state_tree "
    "stateless_compute_loss test_on_batch test_step to_json train_on_batch train_step"
)
class Model(Layer):
    def __new__(cls, *args: Any, **kwargs: Any) -> Any:
        kind: Any = Functional if cls is Model and (args or "inputs" in kwargs) else cls
        return super().__new__(kind, *args, **kwargs)

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        if args or "inputs" in kwargs:
            raise UnsupportedError("a subclass of Model that passes inputs and outputs to its base")
        super().__init__(**kwargs)
        self._predict_step: Any = None

    @property
    def layers(self) -> list[Layer]:
        return self._held(Layer)

    @_summary_arguments
    def summary(self, *, print_fn: Callable[[str], Any] = print) -> None:
        print_fn(_summary.summary_text(self, self.layers, None))

    def _trackable_children(self) -> dict[str, Any]:
        return {name: value for name, value in super()._trackable_children().items() if name != "_predict_step"}

    def _serving_function(self) -> Any:
        """For the shapes of its first call, at any batch size. None if it has had no call."""
        if self._calls.inputs is None:
            return None
        specs = nest.map_structure(lambda leaf: TensorSpec((None, *leaf.shape[1:]), leaf.dtype), self._calls.inputs)
        return helper_function(lambda inputs: self(inputs), Origin.LIBRARY, [specs])

    @_arguments.also_takes(format="tf_saved_model", verbose=None, input_signature=None)
    def export(self, filepath: Any, *, verbose: Any = None) -> None:
        from tracescope.tf import saved_model

        archive = _tracking.Trackable()
        setattr(archive, "serve", self._serving_function())
        if vars(archive)["serve"] is None:
            raise ValueError("The model has never been called. Call it on a batch before you export it.")
        vars(archive).update(variables=self.variables, trainable_variables=self.trainable_weights)
        saved_model.save(archive, filepath, dict.fromkeys(("serve", "serving_default"), vars(archive)["serve"]))

    def get_layer(self, name: str | None = None, index: int | None = None) -> Layer:
        if (name is None) == (index is None):
            raise ValueError("Give either a layer's `name` or its `index`.")
        found = [layer for layer in self.layers if layer.name == name] if index is None else self.layers[index:][:1]
        if not found:
            raise ValueError(f"No such layer: {name or index}. The layers are {[layer.name for layer in self.layers]}.")
        return found[0]

    def predict_step(self, data: Any) -> Any:
        return self(data, training=False)

    @_arguments.also_takes(steps=None, callbacks=None)
    def predict(self, x: Any, batch_size: int | None = None, verbose: Any = "auto") -> Any:
        """Shows no progress bar, whatever `verbose` is."""
        if hasattr(x, "element_spec") or isinstance(x, Iterator):
            raise UnsupportedError("`predict` on a dataset or a generator")
        arrays = nest.map_structure(lambda leaf: self._as_input(np.asarray(leaf)), x)
        size = batch_size or 32
        if not self.built:
            self.predict_step(nest.map_structure(lambda leaf: leaf[:size], arrays))
        if self._predict_step is None:
            self._predict_step = function(self.predict_step, autograph=False, reduce_retracing=True)
        starts = range(0, max(len(nest.flatten(arrays)[0]), 1), size)
        batches = [
            self._predict_step(nest.map_structure(lambda leaf: leaf[start : start + size], arrays)) for start in starts
        ]
        return nest.map_structure(lambda *parts: np.concatenate([part.numpy() for part in parts]), *batches)

    @_arguments.also_takes(max_shard_size=None)
    def save_weights(self, filepath: Any, overwrite: bool = True) -> None:
        _weight_files.save(self, filepath, overwrite)

    @_arguments.also_takes(skip_mismatch=False)
    def load_weights(self, filepath: Any) -> None:
        _weight_files.load(self, filepath)


def _fed(wanted: Any, given: Any) -> Any:
    """The input in the dtype of a model's `Input`, with a last axis of size 1 added or dropped to match it."""
    tensor = _math.cast(given, wanted.dtype)
    if tensor.shape.rank == wanted.ndim - 1 and wanted.shape[-1] == 1:
        return tensor[..., None]
    return tensor[..., 0] if tensor.shape.rank == wanted.ndim + 1 and tensor.shape[-1] == 1 else tensor


def _with_training(layer: Any, kwargs: dict[str, Any], training: Any) -> dict[str, Any]:
    """In a functional model, the model's `training` overrides what a layer was linked with, or else its default."""
    if not isinstance(layer, Layer):
        return kwargs
    if training is not None:
        return {**kwargs, "training": training}
    return kwargs if layer._default_training is None else {"training": layer._default_training, **kwargs}


class Functional(Model):
    def __init__(self, inputs: Any, outputs: Any, name: str | None = None, **kwargs: Any) -> None:
        super().__init__(name=name, **kwargs)
        # Each input is cast to the dtype of its own `Input` instead.
        self.autocast = False
        self.inputs, self.outputs = nest.flatten(inputs), nest.flatten(outputs)
        if not all(isinstance(leaf, _symbolic.KerasTensor) for leaf in self.inputs + self.outputs):
            raise ValueError(
                "The inputs and outputs of a Model must come from keras.Input and the layers called on it."
            )
        self._structures = _symbolic.Call(self, (inputs,), {}, outputs)
        self._steps = _symbolic.calls_between(self.inputs, self.outputs)
        self._operations = list({id(call.layer): call.layer for call in self._steps}.values())
        self._calls.inputs, self.built = inputs, True
        names = [layer.name for layer in self.layers]
        if len(set(names)) < len(names):
            raise ValueError(f"The layers of a model must have different names, not {names}.")

    def _held(self, kind: Any) -> list[Any]:
        return [each for each in vars(self).get("_operations", ()) if isinstance(each, kind)]

    def _trackable_children(self) -> dict[str, Any]:
        return {"_operations": self._operations}

    _checkpoint_children = _trackable_children

    @property
    def input(self) -> Any:
        return self._structures.args[0]

    @property
    def output(self) -> Any:
        return self._structures.outputs

    @property
    def input_shape(self) -> Any:
        return nest.map_structure(lambda leaf: leaf.shape, self.input)

    @property
    def output_shape(self) -> Any:
        return nest.map_structure(lambda leaf: leaf.shape, self.output)

    @_summary_arguments
    def summary(self, *, print_fn: Callable[[str], Any] = print) -> None:
        print_fn(_summary.summary_text(self, self._operations, self._steps))

    def _checked(self, wanted: Any, given: Any) -> Any:
        tensor = _fed(wanted, given)
        if not tensor.shape[1:].is_compatible_with(wanted.shape[1:]):
            raise ValueError(f"The model '{self.name}' takes an input of the shape {wanted.shape}, not {tensor.shape}.")
        return tensor

    def call(self, inputs: Any, training: Any = None) -> Any:
        is_by_name = isinstance(inputs, dict) and not isinstance(self.input, dict)
        given = [inputs[each.origin.layer.name] for each in self.inputs] if is_by_name else nest.flatten(inputs)
        if len(given) != len(self.inputs):
            raise ValueError(f"The model '{self.name}' takes {len(self.inputs)} inputs, not {len(given)}.")
        values = {id(wanted): self._checked(wanted, each) for wanted, each in zip(self.inputs, given)}

        def filled(structure: Any) -> Any:
            return nest.map_structure(
                lambda leaf: values[id(leaf)] if isinstance(leaf, _symbolic.KerasTensor) else leaf, structure
            )

        for call in self._steps:
            if not any(id(output) in values for output in nest.flatten(call.outputs)):
                results = call.layer(*filled(call.args), **_with_training(call.layer, filled(call.kwargs), training))
                values.update(zip(map(id, nest.flatten(call.outputs)), nest.flatten(results)))
        return filled(self.output)


@_arguments.lacks("pop")
class Sequential(Model):
    def __init__(self, layers: Iterable[Any] | None = None, trainable: bool = True, name: str | None = None) -> None:
        super().__init__(trainable=trainable, name=name)
        self._stack: list[Layer] = []
        self._input: Any = None
        self._ends: Any = None
        for layer in layers or ():
            self.add(layer)

    @_arguments.also_takes(rebuild=True)
    def add(self, layer: Any) -> None:
        if isinstance(layer, (InputLayer, _symbolic.KerasTensor)):
            if self._input is not None:
                raise ValueError(f"The model '{self.name}' has an input already.")
            self._input = layer.output if isinstance(layer, InputLayer) else layer
            return
        if not isinstance(layer, Layer):
            raise ValueError(f"Only a Keras layer can be added to a Sequential model, not {layer!r}.")
        if not self._stack and self._input is None and layer._input_shape is not None:
            self._input = Input(layer._input_shape)
        if any(other.name == layer.name and other is not layer for other in self._stack):
            raise ValueError(f"The model '{self.name}' has a layer with the name '{layer.name}' already.")
        self._layer_order.note([layer])
        self._stack.append(layer)
        self.built = False
        if self._input is not None:
            self.build(self._input.shape)

    def build(self, input_shape: Any = None) -> None:
        if not self._stack and self._input is None:
            raise ValueError(f"The model '{self.name}' cannot be built, since it has no layers.")
        if self._input is None and (isinstance(input_shape, dict) or any(map(nest.is_nested, input_shape or [()]))):
            # As in Keras, layers that take several inputs are built by their first call.
            return
        first = Input(batch_shape=input_shape, dtype=self._stack[0].dtype) if self._input is None else self._input
        # The layers that it had before are linked already.
        last, done = self._ends if self._ends is not None and first is self._input else (first, 0)
        for layer in self._stack[done:]:
            last = layer(last)
        self._calls.inputs, self._ends = first, (last, len(self._stack))

    @property
    def inputs(self) -> list[Any]:
        return [self._calls.inputs]

    @property
    def outputs(self) -> list[Any]:
        return nest.flatten(self._ends[0])

    @property
    def input_shape(self) -> Any:
        return self.inputs[0].shape

    @property
    def output_shape(self) -> Any:
        return self.outputs[0].shape

    def _trackable_children(self) -> dict[str, Any]:
        """Keras keeps the layers in a functional model, whose first operation is the input."""
        return {"_functional": {"_operations": [None, *self._stack]}}

    def _checkpoint_children(self) -> dict[str, Any]:
        return self._trackable_children() if self.built else {}

    def call(self, inputs: Any, training: Any = None) -> Any:
        if self._ends is not None:
            (given,) = nest.flatten(inputs)
            inputs = _fed(self._calls.inputs, given)
        for layer in self._stack:
            inputs = layer(inputs, **_with_training(layer, {}, training))
        return inputs
