"""Models with saved variables. Each writes `model` into its folder, and returns the feeds and the answers."""

import numpy as np
import tensorflow as tf

v1 = tf.compat.v1
# TensorFlow's optimiser may reorder what the cases read and write.
PLAIN = v1.ConfigProto()
PLAIN.graph_options.rewrite_options.disable_meta_optimizer = True
PLAIN.graph_options.optimizer_options.opt_level = v1.OptimizerOptions.L0


def saved_training_step(folder):
    """Attention, an embedding, layer norm and a convolution, with one step of Adam."""
    layers, tokens = tf.keras.layers, tf.keras.Input([5], dtype="int32")
    x = layers.Embedding(9, 4)(tokens)
    x = layers.LayerNormalization()(x + layers.MultiHeadAttention(2, 2)(x, x, use_causal_mask=True))
    x = layers.GlobalMaxPooling1D()(layers.SeparableConv1D(3, 2, activation="gelu")(x))
    model, optimizer = tf.keras.Model(tokens, x), tf.keras.optimizers.Adam(0.1)
    optimizer.build(model.trainable_variables)

    @tf.function(input_signature=[tf.TensorSpec([None, 5], tf.int32, "tokens")])
    def train(tokens):
        with tf.GradientTape() as tape:
            loss = tf.reduce_mean(tf.nn.sparse_softmax_cross_entropy_with_logits(tokens[:, 0] % 3, model(tokens)))
        optimizer.apply(tape.gradient(loss, model.trainable_variables), model.trainable_variables)
        return {"loss": loss, "embedding": model.layers[1].embeddings + 0}

    module = tf.Module()
    module.kept = [variable.value for variable in model.variables + optimizer.variables]
    feeds = {"tokens": np.arange(10, dtype=np.int32).reshape(2, 5) % 9}
    train(feeds["tokens"])
    tf.saved_model.save(module, str(folder / "model"), {"serving_default": train})
    (folder / "model/fingerprint.pb").unlink()
    return feeds, train(feeds["tokens"])


def version1_checkpoint(folder):
    with tf.Graph().as_default(), v1.Session(config=PLAIN) as session:
        x = v1.placeholder(tf.float32, [None, 2], "x")
        weights = v1.Variable(tf.zeros([2, 2]), name="weights", use_resource=False)
        word = v1.Variable(["a", "b"], name="word", use_resource=False)
        fetches = {"y:0": tf.matmul(x, weights, name="y"), "words:0": tf.identity(word, "words")}
        session.run([weights.assign([[1, 2], [3, 4]]), word.assign(["saved", "é"])])
        saver = v1.train.Saver({"another name": weights, "word": word})
        saver.save(session, str(folder / "model"), write_meta_graph=False, write_state=False)
        saver.export_meta_graph(str(folder / "model.meta"), clear_devices=True)
        feeds = {"x:0": np.float32([[1, -1]])}
        return feeds, session.run(fetches, feeds)


ALL = [saved_training_step, version1_checkpoint]
