"""Layers, models, losses and optimizers: their graphs, their seeded weights, and what training does to them."""

import numpy as np
import tensorflow as tf
from support.graphs import attempt, describe, values

keras, layers = tf.keras, tf.keras.layers
keras.utils.set_random_seed(3)
X = np.cos(np.arange(12, dtype=np.float32)).reshape(4, 3)
LABELS = tf.constant([0, 1, 1, 0])


def graph_of(function, *arguments):
    return describe(tf.function(function).get_concrete_function(*arguments).graph)


class Scale(layers.Layer):
    def build(self, input_shape):
        self.factor = self.add_weight(shape=input_shape[-1:], initializer="random_normal", name="factor")
        self.count = self.add_weight(shape=(), initializer="zeros", trainable=False, name="count")

    def call(self, inputs, training=False):
        return self.factor * inputs + (1.0 if training else 0.0)


class Network(keras.Model):
    def __init__(self):
        super().__init__()
        self.blocks = [layers.Dense(2, "tanh", kernel_initializer="he_normal"), Scale()]
        self.head = layers.Dense(2, use_bias=False, name="head")

    def call(self, inputs):
        print("call")
        for block in self.blocks:
            inputs = block(inputs)
        return self.head(inputs)


print("== subclass")
network = Network()
print(values([network(X), network(X, training=True)]), network, network.count_params())
print([(weight.name, weight.path, weight.shape, weight.dtype, weight.trainable) for weight in network.weights])
print(graph_of(lambda x: network(x, training=True), X))
print(network.predict(np.tile(X, (9, 1)), verbose=0)[-1], attempt(lambda: network.head(X)))

print("== convolutional")
convolutional = keras.Sequential(
    [keras.Input((6, 6, 1)), layers.Conv2D(2, 3, activation="relu"), layers.MaxPooling2D(), layers.Flatten()]
)
convolutional.add(layers.Dropout(0.5))
convolutional.add(layers.Dense(1, activation="sigmoid"))
print(graph_of(convolutional, tf.TensorSpec([None, 6, 6, 1])))
print(values(convolutional(np.tile(X, (3, 1)).reshape(1, 6, 6, 1))), [layer.name for layer in convolutional.layers])

for optimizer in (
    keras.optimizers.SGD(0.1),
    keras.optimizers.SGD(0.1, momentum=0.5, nesterov=True),
    keras.optimizers.Adam(0.05),
):
    print("==", optimizer.name)
    model = keras.Sequential([layers.Dense(2, activation="relu"), layers.Dense(2)])
    model.build((None, 3))

    @tf.function
    def train(x):
        with tf.GradientTape() as tape:
            logits = model(x)
            loss = keras.losses.SparseCategoricalCrossentropy(from_logits=True)(LABELS, logits)
            loss += keras.losses.MeanSquaredError()(x[:, :2], logits)
        optimizer.apply_gradients(zip(tape.gradient(loss, model.trainable_variables), model.trainable_variables))
        return loss

    print(values([train(X) for _ in range(3)]), train.experimental_get_tracing_count(), values(model.weights))
    print(describe(train.get_concrete_function(X).graph))
    print(attempt(lambda: optimizer.apply_gradients([(tf.ones([]), tf.Variable(1.0))])))

print("== built inside a trace")
late = layers.Dense(1)
traced = tf.function(lambda x: late(x))
print(values(traced(X)), traced.experimental_get_tracing_count())


class Branching(layers.Layer):
    def call(self, inputs):
        return inputs if tf.reduce_sum(inputs) > 0 else -inputs


print(attempt(lambda: values(tf.function(lambda x: Branching()(x))(X))))
