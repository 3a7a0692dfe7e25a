"""Where Keras decides a result behind the scenes: modes, logits, slices, seeds, and the order of weights."""

import tempfile

import numpy as np
import tensorflow as tf
from support.graphs import show_each, values
from tensorflow import keras
from tensorflow.keras import layers, losses, optimizers

keras.utils.set_random_seed(1)
X = tf.constant([[1.0, 10.0], [3.0, 30.0]])


class Mode(layers.Layer):
    """Appends a digit for the mode that it was given."""

    def call(self, x, training=None):
        return x * 10 + {None: 1, False: 2, True: 3}[training]


class Eager(Mode):
    def call(self, x, training=True):
        return super().call(x, training)


class Outer(keras.Model):
    def __init__(self, *inner):
        super().__init__()
        self.inner = list(inner)

    def call(self, x):
        for layer in self.inner:
            x = layer(x)
        return x


class EagerOuter(Outer):
    def call(self, x, training=True):
        return super().call(x)


def linked(**kwargs):
    start = keras.Input([1])
    return keras.Model(start, Mode()(Eager()(Mode()(start, **kwargs))))


for model in (
    EagerOuter(Mode(), layers.Dropout(0.0), Mode()),
    Outer(Mode(), Eager(), Mode()),
    Outer(layers.Dropout(0.0), Eager()),
    keras.Sequential([Mode(), layers.Dropout(0.0), Eager(), Mode()]),
    linked(),
    linked(training=False),
    Eager(),
):
    modes = {}, {"training": None}, {"training": False}, {"training": True}
    print("modes", values([model(tf.zeros([1, 1]), **mode) for mode in modes]))

scores = tf.Variable([[-30.0, 2.0, 25.0]])
for loss, labels, activations in (
    (losses.BinaryCrossentropy(), [[1.0, 1.0, 0.0]], (tf.sigmoid, keras.ops.sigmoid, layers.Activation("sigmoid"))),
    (losses.CategoricalCrossentropy(), [[1.0, 0.0, 0.0]], (tf.nn.softmax, keras.ops.softmax, layers.Softmax())),
    (losses.SparseCategoricalCrossentropy(), [0], (tf.nn.softmax, layers.Softmax())),
):
    for activation in activations:

        def slope():
            with tf.GradientTape() as tape:
                value = loss(tf.constant(labels), activation(scores * 1))
            return value, tape.gradient(value, scores)

        print("logits", values(slope()), values(tf.function(slope)()))

IDS, FACTORS = tf.constant([1, 1, 2]), tf.constant([[1.0], [-2.0], [3.0]])
LOOKUPS = {
    "once": lambda table: table(IDS),
    "twice": lambda table: table(IDS) + 2 * table(tf.constant([1, 2, 2], tf.int64)),
    "tied": lambda table: table(IDS) + tf.reduce_sum(table.embeddings),
    "shifted": lambda table: tf.gather(table.embeddings + tf.ones([4, 2]), IDS),
    "called": lambda table: tf.function(lambda ids: table(ids) + table(ids[::-1]))(IDS),
    "branch": lambda table: tf.cond(IDS[0] > 0, lambda: table(IDS) + table(IDS[::-1]), lambda: table(IDS)),
    "one branch": lambda table: tf.cond(IDS[0] > 0, lambda: table(IDS), lambda: tf.ones([3, 2])),
    "other branch": lambda table: tf.cond(IDS[0] < 0, lambda: table(IDS), lambda: table.embeddings[:3] * 2),
    "loop": lambda table: tf.while_loop(lambda n, _: n < 2, lambda n, x: (n + 1, x + table(IDS)), (0, tf.ones([3, 2])))[
        1
    ],
    "nested": lambda table: tf.function(lambda: tf.function(lambda: table(IDS))())(),
}
CLIPS = {
    "whole": lambda gradient: gradient,
    "value": lambda gradient: tf.clip_by_value(gradient, -1.5, 1.5),
    "norm": lambda gradient: tf.clip_by_norm(gradient, 1.0),
    "global": lambda gradient: tf.clip_by_global_norm([gradient], 1.0)[0][0],
    "dense": tf.convert_to_tensor,
}


def train(look_up, clip, traced):
    table, optimizer = layers.Embedding(4, 2, "ones"), optimizers.Adagrad(0.5)
    table.build(None)

    def wrap(function):
        return tf.function(function) if function.__name__ in traced else function

    @wrap
    def differentiate():
        with tf.GradientTape() as tape:
            loss = tf.reduce_sum(look_up(table) * FACTORS)
        return [clip(gradient) for gradient in tape.gradient(loss, table.trainable_weights)]

    @wrap
    def update(gradients):
        optimizer.apply(gradients, table.trainable_weights)

    @wrap
    def step():
        update(differentiate())

    step()
    step()
    return table.embeddings.numpy()[1:3, 0].tolist()


for name, look_up in LOOKUPS.items():
    print(name, [train(look_up, CLIPS["whole"], traced) for traced in ("", "step", "differentiate", "update")])
for name, clip in CLIPS.items():
    print(name, [train(LOOKUPS["once"], clip, traced) for traced in ("", "step")])

thin = keras.Sequential([layers.Dropout(0.5), layers.Dense(2), layers.Dropout(0.25, seed=4)])
traced_thin = tf.function(lambda: thin(X, training=True))
print("dropout", values([thin(X, training=True), traced_thin(), traced_thin()]), len(thin.weights), len(thin.variables))


class Ordered(keras.Model):
    def __init__(self):
        super().__init__()
        self.centre = self.add_weight(shape=(1,), trainable=False, name="centre")
        self.gain = self.add_weight(shape=(1,), name="gain")
        self.first, self.second = [], []
        self.head = layers.Dense(1, name="head")
        for index in range(2):
            self.first.append(layers.Dense(1, name=f"first{index}"))
            self.second.append(layers.Dense(1, name=f"second{index}"))


early, late = layers.Dense(1, name="early"), layers.Dense(1, name="late", trainable=False)
late(X)
late.trainable = True
print(
    [layer.name for layer in Ordered().layers],
    [weight.name for weight in Ordered().weights],
    len(late.trainable_weights),
)
print([layer.name for model in (Outer(late, early), keras.Sequential([late, early])) for layer in model.layers])

holder = tf.Module()
holder.own, holder.dense, holder.norm, holder.thin = tf.Variable(1.0), late, layers.Normalization(), layers.Dropout(0.5)
holder.bias = late.bias
holder.norm.adapt(X)
print(len(holder.variables), len(holder.trainable_variables), holder.submodules)
with tempfile.TemporaryDirectory() as folder:
    print(tf.train.list_variables(tf.train.Checkpoint(holder=holder).write(folder + "/a")))
    del holder.thin
    tf.saved_model.save(holder, folder + "/b")
    print(values(tf.saved_model.load(folder + "/b").dense._kernel) == values(late.kernel))

precise = keras.Input([1], dtype="float64")
stack = keras.Sequential([keras.Input([1]), layers.Identity(name="only")])
mean = keras.metrics.Mean(dtype="float64")
rescheduled = optimizers.SGD(0.5)
rescheduled.learning_rate = optimizers.schedules.ExponentialDecay(0.25, 1, 0.5)
unadapted = layers.Normalization()
unadapted.build((None, 2))
unadapted.set_weights(holder.norm.get_weights())
show_each(
    lambda: values([holder.norm(X), unadapted(X), keras.Sequential([layers.Normalization()])(X)]),
    lambda: (mean.count.assign_add(tf.constant(0)), values(mean.count))[1],
    lambda: int(keras.Model(precise, precise * 2)(np.array([[1e8 + 1]]))[0, 0]),
    lambda: (keras.Input([1], dtype="int32") / 2).dtype,
    lambda: int(mean(tf.constant([1e8 + 1, 1e8 + 5], tf.float64))),
    lambda: values(stack(tf.constant([1, 2]))),
    lambda: stack.get_layer(index=-1).name,
    lambda: stack.get_layer("only", 0),
    lambda: stack.add(keras.Input([1])),
    lambda: values(keras.Sequential([layers.Add()])([X, X])),
    lambda: (late.kernel * tf.ones([1], tf.float64)).dtype,
    lambda: (values(rescheduled.learning_rate), len(rescheduled.variables)),
    lambda: setattr(rescheduled, "learning_rate", 0.1),
    lambda: late.add_weight((1,), "zeros", "float32", False),
)
