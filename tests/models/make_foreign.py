"""Saves small Keras and TensorFlow Lite models, with what their own libraries say of them.

Usage: PYTHON_WITH_TENSORFLOW tests/models/make_foreign.py tests/data/foreign
"""

import json
import pathlib
import sys
import tempfile

import keras
import numpy as np
import tensorflow as tf
from keras import layers


class Scale(keras.Layer):
    def build(self, shape):
        self.factor = self.add_weight(shape=shape[-1:], name="factor")

    def call(self, x):
        return x * self.factor


def mixed():
    image, words = keras.Input([9, 8, 2], name="image"), keras.Input([5], dtype="int32", name="words")
    tower = keras.Sequential(
        [keras.Input([9, 8, 2]), layers.SeparableConv2D(3, 3, 2), layers.BatchNormalization(), layers.Flatten()],
        name="tower",
    )
    grown = layers.Conv2DTranspose(2, 3, strides=2, name="grow")(layers.ZeroPadding2D(((1, 0), (0, 1)))(image))
    shrunk = layers.Cropping2D(((6, 6), (5, 6)))(grown)
    read = layers.Bidirectional(layers.GRU(2), name="read")(layers.Embedding(7, 3, name="embed")(words))
    joined = layers.Concatenate(name="join")([tower(image), tower(shrunk), Scale(name="scale")(read) * 2])
    return keras.Model([image, words], layers.Dense(2, name="head")(layers.Lambda(lambda t: -t, name="flip")(joined)))


def facts_of(model):
    rows = {layer.name: layer.count_params() for layer in model.layers if not isinstance(layer, layers.InputLayer)}
    shapes = {layer.name: layer.output.shape for layer in model.layers if layer.name in rows and layer.name != "tower"}
    means = {name: float(model.get_layer(name).get_weights()[0].mean()) for name in ("grow", "embed", "head")}
    return {"parameters": model.count_params(), "layers": rows, "shapes": shapes, "kernel_means": means}


def quantised(kernel):
    function = tf.function(lambda x: tf.matmul(x, kernel), input_signature=[tf.TensorSpec([None, 4], name="x")])
    converter = tf.lite.TFLiteConverter.from_concrete_functions([function.get_concrete_function()], function)
    plain = converter.convert()
    converter.optimizations = [tf.lite.Optimize.DEFAULT]
    converter.representative_dataset = lambda: ([np.full([1, 4], value, np.float32)] for value in (-1, 1))
    return plain, converter.convert()


def steered(folder):
    module = tf.Module()
    spec = [tf.TensorSpec([2], name="x")]
    module.grow = tf.function(lambda x: tf.while_loop(lambda y: tf.reduce_sum(y) < 9, lambda y: [tf.exp(y)], [x]), spec)
    module.pick = tf.function(lambda x: tf.cond(x[0] > 0, lambda: tf.sin(x), lambda: tf.cos(x)), spec)
    tf.saved_model.save(module, folder, {"grow": module.grow, "pick": module.pick})
    return tf.lite.TFLiteConverter.from_saved_model(folder).convert()


if __name__ == "__main__":
    target = pathlib.Path(sys.argv[1])
    keras.utils.set_random_seed(0)
    model = mixed()
    # A Lambda's code holds the path of this file.
    model.get_layer("flip").function.__code__ = model.get_layer("flip").function.__code__.replace(co_filename="")
    model.save(target / "mixed.keras")
    (target / "mixed.json").write_text(json.dumps(facts_of(model), indent=1) + "\n")
    for name, content in zip(("float", "int8"), quantised(np.arange(12, dtype="f").reshape(4, 3) / 4 - 1)):
        (target / f"{name}.tflite").write_bytes(content)
    with tempfile.TemporaryDirectory() as scratch:
        (target / "steered.tflite").write_bytes(steered(scratch))
