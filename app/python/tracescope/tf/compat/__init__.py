"""`tf.compat`."""

from tracescope.tf._unsupported import missing_names
from tracescope.tf.compat import v1

__all__ = ["v1"]

__getattr__ = missing_names("tf.compat")
