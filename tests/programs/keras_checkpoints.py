"""Which of Keras's weights a checkpoint stores, and which of them come back before and after a first call."""

import tempfile

import numpy as np
import tensorflow as tf

keras, layers = tf.keras, tf.keras.layers
X = tf.ones((1, 2))


class Scale(layers.Layer):
    def build(self, shape):
        self.gain = self.add_weight(shape=(2,))
        self.listed = [self.add_weight(shape=(2,))]

    def call(self, x):
        return x * self.gain + self.listed[0]


class Holder(keras.Model):
    def __init__(self, held):
        super().__init__()
        self.held = held
        self.out = layers.Dense(1)

    def call(self, x):
        for layer in tf.nest.flatten(self.held):
            x = layer(x)
        return self.out(x)


class WithBuild(Holder):
    def build(self, shape):
        self.made = layers.Dense(2)

    def call(self, x):
        return super().call(self.made(x))


class Module(tf.Module):
    def __init__(self):
        self.held = [layers.Dense(2)]

    def __call__(self, x):
        return self.held[0](x)

    @property
    def weights(self):
        return self.held[0].weights


def functional():
    first = keras.Input([2])
    return keras.Model(first, Holder([layers.Dense(2)])(first))


MAKERS = {
    "dense": lambda: layers.Dense(2),
    "own layer": Scale,
    "normalization": layers.BatchNormalization,
    "attribute": lambda: Holder(layers.Dense(2)),
    "inner own layer": lambda: Holder(Scale()),
    "inner sequential": lambda: Holder(keras.Sequential([layers.Dense(2)])),
    "list": lambda: Holder([layers.Dense(2)]),
    "dict": lambda: Holder({"a": layers.Dense(2)}),
    "tuple": lambda: Holder((layers.Dense(2), [layers.Dense(2)])),
    "own build": lambda: WithBuild(layers.Dense(2)),
    "sequential": lambda: keras.Sequential([layers.Dense(2)]),
    "sequential with input": lambda: keras.Sequential([keras.Input([2]), layers.Dense(2)]),
    "functional": functional,
    "module": Module,
}


def passes(check):
    try:
        check()
    except AssertionError:
        return False
    return True


def keys(path):
    return sorted(name.split("/.ATTR")[0] for name, _ in tf.train.list_variables(path) if "/" in name)


def step(model, optimizer):
    with tf.GradientTape() as tape:
        loss = tf.reduce_mean((model(X) - 3) ** 2)
    optimizer.apply_gradients(zip(tape.gradient(loss, model.trainable_variables), model.trainable_variables))
    return f"{float(loss):.3f}"


with tempfile.TemporaryDirectory() as folder:
    for name, make in MAKERS.items():
        saved = make()
        saved(X)
        for weight in saved.weights:
            weight.assign(np.full(weight.shape, 7.0))
        path = tf.train.Checkpoint(m=saved).write(f"{folder}/{name}")
        print(name, keys(path))
        for first_call in ("before", "after", "traced"):
            model = make()
            if first_call == "before":
                model(X)
            checkpoint = tf.train.Checkpoint(m=model)
            status = checkpoint.read(path).expect_partial()
            (tf.function(lambda x: model(x)) if first_call == "traced" else model)(X)
            restored = [int((weight.numpy() == 7).all()) for weight in model.weights]
            print(" ", first_call, restored, passes(status.assert_consumed))

    keras.utils.set_random_seed(0)
    for name in ("list", "attribute"):
        model, optimizer = MAKERS[name](), keras.optimizers.Adam(0.1)
        step(model, optimizer)
        path = tf.train.Checkpoint(m=model, o=optimizer).write(f"{folder}/resumed")
        print(name, keys(path), [step(model, optimizer) for _ in range(3)])
        for is_called, is_built in ((True, True), (True, False), (False, False)):
            model, optimizer = MAKERS[name](), keras.optimizers.Adam(0.1)
            if is_called:
                model(X)
            if is_built:
                optimizer.build(model.trainable_variables)
            checkpoint = tf.train.Checkpoint(m=model, o=optimizer)
            status = checkpoint.read(path).expect_partial()
            print(" ", is_called, is_built, [step(model, optimizer) for _ in range(3)], passes(status.assert_consumed))
