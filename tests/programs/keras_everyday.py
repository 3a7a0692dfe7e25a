"""Keras's functional API, summaries, layers, losses, metrics and optimisers."""

import numpy as np
import tensorflow as tf
from support.graphs import show_each, values
from tensorflow import keras
from tensorflow.keras import layers, losses, metrics, optimizers

keras.utils.set_random_seed(0)
X = tf.constant(np.sin(np.arange(24.0)).reshape(2, 4, 3), tf.float32)
LABELS = tf.constant([2, 0, 1])
HOT = tf.one_hot(LABELS, 3)
SCORES = tf.constant([[0.1, 0.3, 0.6], [0.2, 0.7, 0.1], [0.3, 0.4, 0.3]])
WEIGHTS = tf.constant([1.0, 0.5, 2.0])

rows, words = keras.Input([4, 3], name="rows"), keras.Input([None], dtype="int32", name="words")
shared = layers.Dense(5, "relu", kernel_regularizer=keras.regularizers.L1L2(0.1, 0.2), activity_regularizer="l2")
left = shared(layers.GlobalMaxPooling1D()(rows))
right = shared(layers.GlobalAveragePooling1D(name="a_name_that_is_too_long_to_fit")(layers.Embedding(9, 3)(words)))
joined = layers.BatchNormalization(momentum=0.5)(layers.concatenate([left, layers.Add()([left, right]) * 2]))
model = keras.Model([rows, words], {"class": layers.Dense(3, "softmax")(joined), "same": left}, name="two_ways")
model.summary()
print(rows, joined.shape, [layer.name for layer in model.layers], [weight.path for weight in model.weights])
inputs = [X, tf.constant([[1, 8], [3, 3]])]
print(values([model(inputs, training=True), model.losses, model(inputs), model.non_trainable_variables]))
print(values(keras.Model(rows, left)(X)), values(model.predict({"rows": X, "words": inputs[1]}, verbose=0)["same"]))

stack = keras.Sequential([keras.Input([4, 3]), layers.Conv1D(2, 2, padding="causal"), layers.LayerNormalization()])
stack.add(layers.Lambda(lambda x, by: x * by, arguments={"by": 3}))
stack.add(layers.Reshape([-1]))
stack.summary()
print(values(stack(X)), stack.output_shape, values(keras.Model(stack.inputs[0], stack.layers[0].output)(X)))
keras.Sequential([layers.Dense(1)], name="unbuilt").summary()
keras.Model(rows, layers.Dense(2000)(rows), name="chain").summary()


class Penalised(keras.Model):
    def __init__(self):
        super().__init__()
        self.inner = layers.Dense(2, kernel_initializer="lecun_normal")

    def call(self, x):
        self.add_loss(tf.reduce_sum(x))
        return self.inner(x)


penalised = Penalised()
penalised(X), penalised(X + 1)
penalised.summary()
print(values(penalised.losses))

for layer in (
    layers.MaxPooling1D(),
    layers.AveragePooling1D(3, 1, "same"),
    layers.Permute([2, 1]),
    layers.Softmax(1),
    layers.LeakyReLU(0.1),
    layers.ReLU(0.5, 0.1),
    layers.Rescaling(2, 1),
    layers.BatchNormalization(axis=1, scale=False),
    layers.Activation("silu"),
):
    print(layer.name, values(layer(X, training=True)))
for layer in (layers.AveragePooling2D(2), layers.GlobalAveragePooling2D(keepdims=True), layers.GlobalMaxPool2D()):
    print(layer.name, values(layer(X[..., None])))
for layer in (
    layers.Subtract(),
    layers.Multiply(),
    layers.Average(),
    layers.Maximum(),
    layers.Dot(1),
    layers.Dot(2, True),
):
    print(layer.name, values(layer([X, X[::-1]])))

for name in "BinaryCrossentropy CategoricalCrossentropy CosineSimilarity Hinge Huber KLDivergence LogCosh".split() + [
    *"MeanAbsoluteError MeanAbsolutePercentageError MeanSquaredLogarithmicError Poisson SquaredHinge".split()
]:
    loss = getattr(losses, name)
    print(name, values([loss()(HOT + 0.0, SCORES), loss(reduction="sum")(HOT, SCORES, WEIGHTS)]))
for name in "Accuracy BinaryAccuracy BinaryCrossentropy CategoricalAccuracy CategoricalCrossentropy".split() + [
    *"MeanAbsoluteError MeanSquaredError RootMeanSquaredError Precision Recall".split()
]:
    metric = getattr(metrics, name)()
    print(metric.name, values([metric(HOT, SCORES), metric(HOT, tf.round(SCORES), WEIGHTS[:, None])]))


class Count(metrics.Metric):
    def __init__(self):
        super().__init__()
        self.seen = self.add_weight(name="seen", initializer="zeros")

    def update_state(self, batch):
        self.seen.assign_add(tf.cast(tf.shape(batch)[0], tf.float32))

    def result(self):
        return self.seen + 0


mean, accuracy, count = metrics.Mean(), metrics.SparseCategoricalAccuracy(), Count()


@tf.function
def note(scores):
    mean.update_state(scores)
    accuracy.update_state(LABELS, scores, WEIGHTS)
    count(scores)


note(SCORES), note(HOT)
print(mean.result(), accuracy.result(), count.result(), count.name)
mean.reset_state()

normalization = layers.Normalization()
normalization.adapt(X)
spread = keras.Model(rows, keras.ops.sqrt(keras.ops.mean(keras.ops.square(normalization(rows)), axis=-1)))
print(
    values([spread(X), keras.ops.argmax(X), layers.Conv2D(1, 2, dilation_rate=2)(X[..., None])]), spread.count_params()
)

for optimizer in (
    optimizers.RMSprop(0.1, momentum=0.5),
    optimizers.Adagrad(0.1, clipvalue=0.5),
    optimizers.AdamW(0.1, 0.1, clipnorm=1.0),
    optimizers.SGD(optimizers.schedules.ExponentialDecay(0.1, 2, 0.5), global_clipnorm=2.0),
    optimizers.SGD(optimizers.schedules.PiecewiseConstantDecay([0, 1], [0.1, 0.2, 0.3])),
    optimizers.SGD(optimizers.schedules.CosineDecay(0.1, 2, 0.1)),
    optimizers.SGD(optimizers.schedules.InverseTimeDecay(0.1, 2, 0.5, True)),
):
    variable = tf.Variable([1.0, -3.0])
    for _ in range(3):
        optimizer.apply_gradients([(variable * 2, variable)])
    print(optimizer.name, variable.numpy(), float(optimizer.learning_rate))

show_each(
    lambda: values([mean.result(), metrics.Sum()(SCORES, WEIGHTS), metrics.Mean()([1, 2], [0, 1])]),
    lambda: values(metrics.SparseTopKCategoricalAccuracy(2)(LABELS, SCORES)),
    lambda: values(metrics.SparseCategoricalCrossentropy(from_logits=True)(LABELS, SCORES)),
    lambda: values(losses.SparseCategoricalCrossentropy(reduction="none")(LABELS, SCORES)),
    lambda: values(losses.BinaryCrossentropy(True, 0.2)(WEIGHTS, WEIGHTS[:, None])),
    lambda: values(losses.CategoricalCrossentropy(label_smoothing=0.1)(HOT, keras.activations.softmax(SCORES * 99))),
    lambda: keras.utils.to_categorical([1, 0]).tolist(),
    lambda: layers.Dense(1).build((4,)),
    lambda: tf.square(rows),
    lambda: keras.Model(rows, right),
    lambda: model([X[:, :2], inputs[1]]),
    lambda: layers.Add()(X),
    lambda: layers.Dense(1)(WEIGHTS),
    lambda: layers.Reshape([5])(X),
    lambda: losses.CategoricalCrossentropy()(LABELS, SCORES),
)
