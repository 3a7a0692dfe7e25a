"""The op functions at the top of `tf`. Those of a namespace, such as `tf.math`, are in its module."""
