"""Weights in HDF5, laid out as Keras 3 lays out a `.weights.h5` file, so that each reads the other's."""

import collections
import io
import os
from collections.abc import Iterator
from typing import Any

from tracescope import _engine
from tracescope.tf._unsupported import UnsupportedError
from tracescope.tf.keras._layer import Layer
from tracescope.tf.keras._names import snake_case
from tracescope.tf.keras._normalizing import Normalization


def _h5py() -> Any:
    try:
        import h5py
    except ImportError:
        raise ImportError("Saving and loading weights needs h5py; on Debian, install python3-h5py.") from None
    return h5py


def _layers_in(path: str, value: Any) -> Iterator[tuple[str, Layer]]:
    if isinstance(value, Layer):
        yield path, value
    elif isinstance(value, (list, tuple, dict)):
        # Within a container, layers go by their class and not their own names, which differ from run to run.
        counts: collections.Counter[str] = collections.Counter()
        for item in value.values() if isinstance(value, dict) else value:
            if isinstance(item, (Layer, list, tuple, dict)):
                stem = snake_case(type(item).__name__) if isinstance(item, Layer) else "container"
                yield from _layers_in(f"{path}/{stem}{f'_{counts[stem]}' if counts[stem] else ''}", item)
                counts[stem] += 1


def _children(layer: Layer) -> Iterator[tuple[str, Layer]]:
    """A layer that is reached twice is stored under its first path, so the order is Keras's: private names last."""
    attributes = {**vars(layer), **({"layers": layer._held(Layer)} if hasattr(type(layer), "layers") else {})}
    if "_stack" in attributes or "_operations" in attributes:
        yield from _layers_in("layers", attributes["layers"])
    for name in sorted(attributes, key=lambda name: (name.startswith("_"), name)):
        yield from _layers_in(name, attributes[name])


def _groups(model: Layer) -> Iterator[tuple[str, Layer]]:
    """Each layer once, with the group that holds its own weights."""
    seen = set()
    pending = [("", model)]
    while pending:
        path, layer = pending.pop()
        if id(layer) not in seen:
            seen.add(id(layer))
            for method in ("save_own_variables", "load_own_variables"):
                if hasattr(type(layer), method):
                    raise UnsupportedError(f"the method `{method}` of {type(layer).__name__}")
            yield path + "vars", layer
            pending.extend((f"{path}{name}/", child) for name, child in reversed(list(_children(layer))))


def save(model: Layer, path: Any, overwrite: bool) -> None:
    if not model.built and not model.weights:
        raise ValueError("The model has no weights to save yet. Call it on a batch first.")
    if not overwrite and os.path.exists(path):
        raise FileExistsError(f"{path} exists, and overwrite is False.")
    content = io.BytesIO()
    with _h5py().File(content, "w") as file:
        for name, layer in _groups(model):
            group = file.create_group(name)
            group.attrs["name"] = layer.name
            for index, weight in enumerate(layer._own_weights()):
                group[str(index)] = weight.numpy()
    _engine.write_file(os.fsencode(path), content.getvalue())


def load(model: Layer, path: Any) -> None:
    """Changes nothing unless every weight fits."""
    if not model.built and not model.weights:
        raise ValueError("The model has no weights to load into yet. Call it on a batch first.")
    h5py = _h5py()
    assignments = []
    with open(path, "rb") as stream, h5py.File(stream, "r") as file:
        for name, layer in _groups(model):
            weights = layer._own_weights()
            stored = [file[name].get(str(index)) for index in range(len(file[name]))] if name in file else []
            shapes = [getattr(dataset, "shape", None) for dataset in stored]
            if shapes != [tuple(weight.shape) for weight in weights]:
                wanted = [tuple(weight.shape) for weight in weights]
                raise ValueError(
                    f"{path}: the layer '{layer.name}' has weights of the shapes {wanted}, but the file has {shapes}."
                )
            if any(dataset.external or dataset.is_virtual for dataset in stored):
                raise ValueError(f"{path}: the weights of '{layer.name}' lie in other files, which are not opened.")
            assignments += [(weight, dataset[()]) for weight, dataset in zip(weights, stored)]
    for weight, value in assignments:
        weight.assign(value)
    for _, layer in _groups(model):
        if isinstance(layer, Normalization) and layer.built:
            layer.finalize_state()
