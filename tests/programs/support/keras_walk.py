"""Uses each kind of Keras name in the way that shows what its arguments do."""

import functools
import inspect

import numpy as np
import tensorflow as tf
from support.keras_table import DATA, MATRIX, keras, wave

BASE_CLASSES = "Layer Model Sequential Loss Metric Optimizer Initializer Regularizer LearningRateSchedule".split()


def forget_names():
    """Real Keras would also collect garbage, which takes far longer than the row."""
    takes_option = inspect.signature(keras.backend.clear_session).parameters
    keras.backend.clear_session(**dict.fromkeys(takes_option, False))


def named(path):
    return functools.reduce(getattr, path.split("."), keras)


def digest(value):
    """The dtype, the shape, and a sum in which each place has its own weight."""
    if isinstance(value, (list, tuple)):
        return f"[{' '.join(map(digest, value))}]"
    if value is None or isinstance(value, (str, bool)):
        return str(value)
    array = np.asarray(value)
    total = np.sum(array.ravel().astype("float64") * (2 + np.cos(np.arange(array.size))))
    return f"{array.dtype}{list(array.shape)}:{total:.{1 if array.dtype == 'float16' else 6}f}"


def use_layer(layer, inputs):
    results = [layer(inputs, training=True)]
    with tf.GradientTape() as tape:
        results += [layer(inputs, training=True), layer(inputs)]
        results += [layer.losses, len(layer.trainable_weights)]
        total = tf.reduce_sum(tf.cast(results[1], tf.float32))
    if layer.trainable_weights:
        keras.optimizers.SGD(0.1).apply(tape.gradient(total, layer.trainable_weights), layer.trainable_weights)
    return [*results, [variable.numpy() for variable in layer.variables]]


def use_optimizer(optimizer):
    """The table's second row is looked up twice, so its gradient has two slices."""
    table, scale = tf.Variable(wave(4, 2)), tf.Variable([1.0, -2.0])
    for _ in range(3):
        with tf.GradientTape() as tape:
            loss = tf.reduce_sum(tf.gather(table, [1, 1, 2]) * wave(3, 2) * scale)
        optimizer.apply_gradients(zip(tape.gradient(loss, [table, scale]), [table, scale]))
    return [table, scale, [variable.numpy() for variable in optimizer.variables]]


def use(path, arguments):
    forget_names()
    keras.utils.set_random_seed(3)
    target, arguments, (space, _, name) = named(path), dict(arguments), path.rpartition(".")
    is_class = inspect.isclass(target)
    later = ("inputs",) if space == "layers" else DATA if space in ("losses", "metrics") else ()
    data = {key: arguments.pop(key) for key in later if key in arguments and is_class}
    made = target(**arguments)
    if name in BASE_CLASSES or name == "Reduction":
        return [getattr(made, key, None) for key in ("name", "dtype", "trainable", "reduction")]
    if name in ("Input", "InputLayer"):
        tensor = made.output if is_class else made
        return [str(tensor.shape), tensor.dtype]
    if space == "layers" and is_class:
        return [made.name, *use_layer(made, data.get("inputs", MATRIX))]
    if space in ("losses", "metrics") and is_class:
        return [made.name, made(**data)]
    if space == "optimizers":
        return [made.name, *use_optimizer(made)]
    if space == "optimizers.schedules":
        return [made.name, *map(made, range(6))]
    if space == "initializers" and made is not None:
        return [made((2, 3, 2)), made((2,), dtype="float64")]
    return made(MATRIX) if callable(made) else made
