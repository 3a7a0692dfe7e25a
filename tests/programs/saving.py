"""Checkpoints and SavedModels. With the arguments `save FOLDER` or `load FOLDER`, it does only that half."""

import os
import sys
import tempfile

import numpy as np
import tensorflow as tf
from support.graphs import attempt, show_each, values

X = tf.constant([[0.5, -1.0], [2.0, 0.25]])


class Net(tf.Module):
    def __init__(self, start=1.0):
        super().__init__()
        self.kernel = tf.Variable(X * start, name="kernel")
        self.parts = [tf.Variable([start, 2.0]), {"a.b/c": tf.Variable(int(start), trainable=False)}]
        self.label = tf.Variable(f"é{start}")
        self.table = tf.constant(np.arange(400.0), tf.float32)

    @tf.function
    def __call__(self, x, doubles=False, *, offset=0.5):
        y = tf.tanh(x @ self.kernel) + self.parts[0] + offset
        return {"y": y * 2 if doubles else y, "pair": (self.table[3], None)}

    @tf.function(input_signature=[tf.TensorSpec([None, 2], name="rows"), tf.TensorSpec([], tf.int32)])
    def steered(self, x, count):
        for _ in tf.range(count):
            x = tf.sin(x @ self.kernel) if x[0, 0] > 0 else -x
        return x, self.parts[1]["a.b/c"].assign_add(1)

    @tf.function(input_signature=[tf.TensorSpec([2, 2])])
    def branched(self, x):
        return x @ self.kernel if x[0, 0] > 0 else -x

    @tf.function(input_signature=[tf.TensorSpec([None])])
    def over_data(self, x):
        result = 0.0
        for batch in tf.data.Dataset.from_tensor_slices(x).map(lambda each: each * self.parts[0][1]).batch(2):
            result += tf.reduce_max(batch)
        return result


class Late(tf.Module):
    def __call__(self, x):
        if not hasattr(self, "scale"):
            self.scale = tf.Variable(tf.ones_like(x))
        return x * self.scale


def keras_parts(seed):
    tf.keras.utils.set_random_seed(seed)
    layers = tf.keras.layers
    model = tf.keras.Sequential([layers.Dense(3, name="first"), layers.BatchNormalization(), layers.Dense(1)])
    return model, tf.keras.optimizers.Adam(0.1)


def train(model, optimizer):
    with tf.GradientTape() as tape:
        loss = tf.reduce_sum(model(X, training=True) ** 2 + model(X))
    optimizer.apply_gradients(zip(tape.gradient(loss, model.trainable_variables), model.trainable_variables))
    return float(loss)


def save():
    net, late = Net(), Late()
    net(X), net(X, True), net(X[:1], offset=tf.constant(1.0)), late(X)
    late.scale.assign(X)
    tf.saved_model.save(net, "net", {"steer": net.steered, "plain": net.over_data.get_concrete_function()})
    bare = tf.Module()
    bare.twice = tf.function(lambda x: x * 2, input_signature=[tf.TensorSpec(None, tf.int32)])
    tf.saved_model.save(bare, "bare")
    model, optimizer = keras_parts(0)
    train(model, optimizer)
    tf.saved_model.save(model, "keras")
    generator = tf.random.Generator.from_seed(1)
    generator.normal([2])
    checkpoint = tf.train.Checkpoint(net=net, late=late, model=model, optimizer=optimizer, generator=generator)
    manager = tf.train.CheckpointManager(checkpoint, "run", max_to_keep=2)
    print([manager.save() for _ in range(3)], manager.checkpoints, sorted(os.listdir("run")))
    print(tf.train.Checkpoint(net).write("one/net"), train(model, optimizer))
    untracked = tf.Variable(1)
    bare.leaky = tf.function(lambda: untracked + 1, input_signature=[])
    show_each(
        lambda: attempt(lambda: tf.saved_model.save(bare, "no")).endswith("Error"),
        lambda: tf.saved_model.save(net, "no", net.__call__),
        lambda: tf.saved_model.save(net, "no", net.__call__.get_concrete_function(X)),
        lambda: tf.saved_model.save(object(), "no"),
        lambda: tf.train.Checkpoint(count=1),
    )


def gradient(loaded):
    with tf.GradientTape() as tape:
        total = tf.reduce_sum(loaded(X)["y"]) + tf.reduce_sum(loaded.branched(X))
    return values(tape.gradient(total, [loaded.kernel, loaded.parts[0]]))


def load():
    loaded, bare, model = (tf.saved_model.load(name) for name in ("net", "bare", "keras"))
    print(loaded.kernel, loaded.label.numpy(), loaded.parts[1]["a.b/c"].trainable, sorted(loaded.signatures))
    steer = loaded.signatures["steer"]
    print(steer.structured_input_signature[0], sorted(steer.structured_input_signature[1].items()))
    print(sorted(steer.structured_outputs.items()))
    show_each(
        lambda: values([loaded(X), loaded(X, True), loaded(X[:1], offset=tf.constant(3.0))]),
        lambda: values([loaded.steered(X, 2), steer(rows=X, count=tf.constant(1)), loaded.over_data([1.0, 3, 2])]),
        lambda: values(bare.signatures["serving_default"](tf.constant([1, 2]))),
        lambda: values(model.signatures["serving_default"](X)),
        lambda: values(tf.function(lambda x: loaded(x)["y"] + 1)(X)),
        lambda: gradient(loaded),
        lambda: values(loaded(X[:1])),
        lambda: loaded(X, offset=0.75),
        lambda: loaded.steered(X[0], 1),
        lambda: steer(X),
        lambda: tf.saved_model.load("absent"),
    )
    tf.saved_model.save(loaded, "again")
    print(values(tf.saved_model.load("again")(X, True)))

    net, late, generator = Net(5.0), Late(), tf.random.Generator.from_seed(7)
    model, optimizer = keras_parts(1)
    checkpoint = tf.train.Checkpoint(net=net, late=late, model=model, optimizer=optimizer, generator=generator)
    status = checkpoint.restore(tf.train.latest_checkpoint("run"))
    print(values([net.kernel, net.parts, late(X), checkpoint.save_counter, generator.normal([])]), net.label.numpy())
    print(train(model, optimizer), train(model, optimizer), int(optimizer.iterations))
    print([entry for entry in tf.train.list_variables("one/net") if "kernel" in entry[0] or "parts" in entry[0]])
    print(tf.train.load_variable("run", "net/parts/1/a..b.Sc/.ATTRIBUTES/VARIABLE_VALUE"))
    holder = tf.train.Checkpoint()
    partial = holder.read("one/net").expect_partial()
    holder.parts = []
    holder.parts.append(tf.Variable([0.0, 0.0]))
    show_each(
        lambda: values(holder.parts),
        lambda: bool(status.assert_consumed()),
        lambda: bool(partial.assert_existing_objects_matched()),
        lambda: bool(partial.assert_consumed()),
        lambda: tf.train.Checkpoint(other=net).read("one/net").expect_partial().assert_existing_objects_matched(),
        lambda: tf.train.Checkpoint(kernel=tf.Variable(1.0)).read("one/net").expect_partial(),
        lambda: checkpoint.restore("absent"),
        lambda: tf.train.latest_checkpoint("absent"),
    )


with tempfile.TemporaryDirectory() as scratch:
    os.chdir(sys.argv[2] if sys.argv[1:] else scratch)
    for half in (save, load):
        if sys.argv[1:2] in ([], [half.__name__]):
            half()
