"""Prints the seconds that real TensorFlow takes for each of several runs of a SavedModel, at batch 1."""

import sys
import time

import tensorflow as tf

serve = tf.saved_model.load(sys.argv[1]).signatures["serving_default"]
inputs = {key: tf.random.uniform([1, *spec.shape[1:]]) for key, spec in serve.structured_input_signature[1].items()}
for _ in range(12):
    start = time.perf_counter()
    serve(**inputs)
    print(time.perf_counter() - start)
