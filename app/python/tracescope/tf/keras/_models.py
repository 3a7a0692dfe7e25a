"""`Model` and `Sequential`."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

import numpy as np

from tracescope import _engine
from tracescope.tf import nest
from tracescope.tf._functions._function import function
from tracescope.tf._graphs import _graph
from tracescope.tf._unsupported import UnsupportedError
from tracescope.tf.keras import _weight_files
from tracescope.tf.keras._layer import Layer


class Input:
    """The shape of one example, as the first entry of a Sequential."""

    def __init__(
        self, shape: Any, batch_size: int | None = None, dtype: Any = "float32", *, name: str | None = None
    ) -> None:
        self.shape = (batch_size, *shape)
        self.dtype = dtype

    def __array__(self, *args: Any, **kwargs: Any) -> Any:
        raise UnsupportedError("Keras's functional API, in which layers are called on an Input")


class Model(Layer):
    def __init__(self, *args: Any, **kwargs: Any) -> None:
        if args or "inputs" in kwargs:
            raise UnsupportedError("Keras's functional API, Model(inputs, outputs)")
        super().__init__(**kwargs)
        self._predict_step: Any = None

    @property
    def layers(self) -> list[Layer]:
        return self._held(Layer)

    def get_layer(self, name: str | None = None, index: int | None = None) -> Layer:
        found = [layer for place, layer in enumerate(self.layers) if layer.name == name or place == index]
        if not found:
            raise ValueError(f"No such layer: {name or index}. The layers are {[layer.name for layer in self.layers]}.")
        return found[0]

    def predict_step(self, data: Any) -> Any:
        return self(data, training=False)

    def predict(self, x: Any, batch_size: int | None = None, verbose: Any = "auto") -> Any:
        """Shows no progress bar, whatever `verbose` is."""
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

    def save_weights(self, filepath: Any, overwrite: bool = True) -> None:
        _weight_files.save(self, filepath, overwrite)

    def load_weights(self, filepath: Any) -> None:
        _weight_files.load(self, filepath)


class Sequential(Model):
    def __init__(self, layers: Iterable[Any] | None = None, trainable: bool = True, name: str | None = None) -> None:
        super().__init__(trainable=trainable, name=name)
        self._stack: list[Layer] = []
        self._input: Input | None = None
        for layer in layers or ():
            self.add(layer)

    def add(self, layer: Any) -> None:
        if not isinstance(layer, (Layer, Input)):
            raise ValueError(f"Only a Keras layer can be added to a Sequential model, not {layer!r}.")
        if isinstance(layer, Input):
            self._input = layer
            return
        if not self._stack and self._input is None and layer._input_shape is not None:
            self._input = Input(layer._input_shape)
        self._stack.append(layer)
        self.built = False
        if self._input is not None:
            self.build(self._input.shape)

    def build(self, input_shape: Any = None) -> None:
        with _graph.scratch_graph(), _graph.Guarded(_engine.pause_tapes):
            self.call(_engine.placeholder(self._input.dtype if self._input else self.dtype, input_shape, None))

    def call(self, inputs: Any, training: Any = None) -> Any:
        for layer in self._stack:
            inputs = layer(inputs)
        return inputs
