"""Shows what `tf.function` tracing does. `tracescope.tf` is the TensorFlow-shaped API of the built-in engine."""
