"""Makes the saved models that `tracescope run` is tested on, with real TensorFlow's answers.

Usage: make.py FOLDER [NAME...]. Every `*_cases.py` beside this file lists its cases in `ALL`. A case that takes a
`folder` saves its own model there; any other builds a graph.

Each case is a folder with a model, `feeds.npz`, `expected.npz`, and for a GraphDef, TensorFlow's static `shapes.json`.
"""

import importlib
import inspect
import json
import pathlib
import shutil
import sys

import numpy as np
import saved_cases
import tensorflow as tf


def as_numpy(value):
    value = np.asarray(value)
    return (
        value.astype(np.float32)
        if value.dtype.name == "bfloat16"
        else value.astype("S")
        if value.dtype == object
        else value
    )


def save_arrays(path, arrays):
    np.savez_compressed(path, **{name: as_numpy(value) for name, value in arrays.items()})


def write_graph_case(folder, build):
    """`build` gets a function that makes a fed placeholder, and returns the tensors to fetch."""
    random, feeds = np.random.default_rng(0), {}

    def fed(*dims, dtype=tf.float32, low=-1.0, high=1.0):
        value = random.uniform(low, high, dims).astype(dtype.as_numpy_dtype)
        placeholder = tf.compat.v1.placeholder(dtype, dims)
        feeds[placeholder.name] = value
        return placeholder

    with tf.Graph().as_default() as graph, tf.compat.v1.Session(config=saved_cases.PLAIN) as session:
        fetches = [tf.identity(tensor, f"out_{tensor.op.type}") for tensor in tf.nest.flatten(build(fed))]
        graph_def = graph.as_graph_def()
        session.run(tf.compat.v1.global_variables_initializer())
        save_arrays(folder / "expected.npz", session.run({tensor.name: tensor for tensor in fetches}, feeds))
    for node in [*graph_def.node, *(node for function in graph_def.library.function for node in function.node_def)]:
        node.attr.pop("_output_shapes", None)
    (folder / "model").write_bytes(graph_def.SerializeToString(deterministic=True))
    save_arrays(folder / "feeds.npz", feeds)
    shapes = {tensor.name: tensor.shape.as_list() for tensor in fetches if tensor.shape.rank is not None}
    (folder / "shapes.json").write_text(json.dumps(shapes) + "\n")


def all_cases():
    paths = sorted(pathlib.Path(__file__).parent.glob("*_cases.py"))
    return [build for path in paths for build in importlib.import_module(path.stem).ALL]


def main(root, names):
    for build in all_cases():
        if names and build.__name__ not in names:
            continue
        folder = root / build.__name__
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir(parents=True)
        tf.keras.utils.set_random_seed(1)
        tf.compat.v1.disable_control_flow_v2() if build.__name__.startswith(
            "version1"
        ) else tf.compat.v1.enable_control_flow_v2()
        if "folder" not in inspect.signature(build).parameters:
            write_graph_case(folder, build)
        else:
            feeds, expected = build(folder)
            save_arrays(folder / "feeds.npz", feeds)
            save_arrays(folder / "expected.npz", expected)


if __name__ == "__main__":
    main(pathlib.Path(sys.argv[1]), sys.argv[2:])
