"""`tf.function`: its arguments, its traces and their types."""
