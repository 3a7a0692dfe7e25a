"""Saves Keras image models with random weights, as cases like make.py does. Usage: applications.py FOLDER NAME..."""

import pathlib
import sys

import numpy as np
import tensorflow as tf

for name in sys.argv[2:]:
    folder = pathlib.Path(sys.argv[1]) / name
    folder.mkdir(parents=True, exist_ok=True)
    tf.keras.utils.set_random_seed(1)
    model = getattr(tf.keras.applications, name)(weights=None, classifier_activation=None)
    images = np.random.default_rng(0).uniform(0, 1, [5, 224, 224, 3]).astype(np.float32)
    # Untrained, the signal dies out within a few layers and any answer would agree. Real moments keep it alive.
    for layer in model.layers:
        if isinstance(layer, tf.keras.layers.BatchNormalization):
            layer.momentum = 0.0
    model(images[1:] * (255 if name.startswith("Efficient") else 1), training=True)
    model.export(str(folder / "model"), verbose=False)
    serve = tf.saved_model.load(str(folder / "model")).signatures["serving_default"]
    feeds = {
        key: images[:1] * (255 if name.startswith("Efficient") else 1) for key in serve.structured_input_signature[1]
    }
    np.savez(folder / "feeds.npz", **feeds)
    np.savez(folder / "expected.npz", **serve(**feeds))
