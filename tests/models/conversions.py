"""Faithful conversions of seeded Keras models, and a twin of each with one other weight.

Usage: PYTHON_WITH_TENSORFLOW tests/models/conversions.py FOLDER FIRST END

Each seed gets FOLDER/SEED/ with model.keras, model.h5, saved_model/, float.tflite, int8.tflite, planted.keras, and
planted.txt, which has the name of the layer whose kernel differs.
"""

import pathlib
import random
import sys

import numpy as np
import tensorflow as tf
from keras import layers
from random_keras import random_model


def write(seed, folder):
    model = random_model(seed, convertible=True)
    numbers = np.random.default_rng(seed)
    # Fresh biases are zeros and fresh normalisations do nothing, which would hide a wrong folding.
    for weight in model.weights:
        if "kernel" not in weight.name:
            weight.assign(weight + numbers.uniform(0.1, 0.6, weight.shape).astype("float32"))
        if weight.name == "embeddings":
            # The converter clips a table to the range of the rows that calibration looks up.
            weight.assign(np.clip(weight.numpy(), weight.numpy()[0].min(), weight.numpy()[0].max()))
    folder.mkdir(parents=True, exist_ok=True)
    model.save(folder / "model.keras")
    model.save(folder / "model.h5")
    model.export(folder / "saved_model", verbose=False)
    converter = tf.lite.TFLiteConverter.from_saved_model(str(folder / "saved_model"))
    (folder / "float.tflite").write_bytes(converter.convert())

    inputs = tf.saved_model.load(folder / "saved_model").signatures["serving_default"].structured_input_signature[1]
    converter.optimizations = [tf.lite.Optimize.DEFAULT]
    converter.representative_dataset = lambda: (
        {key: numbers.uniform(0, 3, [1, *spec.shape[1:]]).astype(spec.dtype.name) for key, spec in inputs.items()}
        for _ in range(4)
    )
    (folder / "int8.tflite").write_bytes(converter.convert())

    kinds = layers.Dense, layers.Conv1D, layers.Conv2D, layers.Conv2DTranspose, layers.DepthwiseConv2D
    layer = random.Random(seed).choice([layer for layer in model.layers if isinstance(layer, kinds)])
    layer.kernel.assign(layer.kernel * numbers.uniform(1.1, 1.4, layer.kernel.shape).astype("float32"))
    model.save(folder / "planted.keras")
    (folder / "planted.txt").write_text(layer.name)


if __name__ == "__main__":
    for number in range(int(sys.argv[2]), int(sys.argv[3])):
        write(number, pathlib.Path(sys.argv[1], str(number)))
