"""Prints the seconds of several training steps on real TensorFlow. The argument is `mobilenet` or `transformer`."""

import sys
import time

import tensorflow as tf

layers = tf.keras.layers


def mobilenet():
    model = tf.keras.applications.MobileNetV2((96, 96, 3), weights=None, classes=10, classifier_activation=None)
    return model, tf.random.uniform([8, 96, 96, 3])


def transformer():
    tokens = tf.keras.Input([64], dtype="int32")
    x = layers.Embedding(4000, 256)(tokens)
    for _ in range(4):
        x = layers.LayerNormalization()(x + layers.MultiHeadAttention(4, 64)(x, x))
        x = layers.LayerNormalization()(x + layers.Dense(256)(layers.Dense(1024, "relu")(x)))
    scores = layers.Dense(10)(layers.GlobalAveragePooling1D()(x))
    return tf.keras.Model(tokens, scores), tf.random.uniform([8, 64], 0, 4000, tf.int32)


model, batch = {"mobilenet": mobilenet, "transformer": transformer}[sys.argv[1]]()
optimizer = tf.keras.optimizers.Adam()
optimizer.build(model.trainable_variables)


@tf.function
def step(inputs, labels):
    with tf.GradientTape() as tape:
        loss = tf.reduce_mean(tf.nn.sparse_softmax_cross_entropy_with_logits(labels, model(inputs, training=True)))
    optimizer.apply_gradients(zip(tape.gradient(loss, model.trainable_variables), model.trainable_variables))
    return loss


for _ in range(12):
    start = time.perf_counter()
    step(batch, tf.range(8))
    print(time.perf_counter() - start)
