"""Shows what `tf.function` tracing does.

`tracescope.record` records a stretch of a program. `tracescope.tf` is the TensorFlow-shaped API of the built-in engine.
"""

from tracescope._record import record

__all__ = ["record"]
