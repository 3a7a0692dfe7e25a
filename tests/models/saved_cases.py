"""Models with saved variables. Each writes `model` into its folder, and returns the feeds and the answers."""

import contextlib
import tempfile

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


def save_module(folder, module, signature, **options):
    """Returns the signature as TensorFlow loads it again."""
    options = tf.saved_model.SaveOptions(**options)
    tf.saved_model.save(module, str(folder / "model"), {"serving_default": signature}, options)
    (folder / "model/fingerprint.pb").unlink()
    return tf.saved_model.load(str(folder / "model")).signatures["serving_default"]


def saved_across_shards(folder):
    """Variables that are cut to fit small data files, beside two that the signature does not use."""
    module = tf.Module()
    module.grid = tf.Variable(tf.reshape(tf.range(300.0), [100, 3]))
    module.row = tf.Variable(tf.range(200, dtype=tf.int64))
    module.unused = [tf.Variable(1j), tf.Variable(7.0)]

    @tf.function(input_signature=[tf.TensorSpec([], name="x")])
    def serve(x):
        return {"grid": module.grid * x, "row": tf.identity(module.row)}

    policy = tf.train.experimental.MaxShardSizePolicy(500)
    return {"x": np.float32(2)}, save_module(folder, module, serve, experimental_sharding_callback=policy)(
        x=tf.constant(2.0)
    )


def saved_for_other_checkpoints(folder):
    """Beside the model, which has w = 3: checkpoints with 4 and 5, one with 6 as `student`, and one with two models."""

    def model(value):
        module = tf.Module()
        module.w = tf.Variable(value)
        return module

    manager = tf.train.CheckpointManager(tf.train.Checkpoint(later := model(3.0)), str(folder / "training"), 2)
    for _ in range(2):
        later.w.assign_add(1)
        manager.save()
    (folder / "training/checkpoint").write_text('model_checkpoint_path: "ckpt-2"\n')
    tf.train.Checkpoint(student=model(6.0)).write(str(folder / "named"))
    tf.train.Checkpoint(student=model(7.0), teacher=model(8.0)).write(str(folder / "pair"))
    module = model(3.0)
    serve = tf.function(lambda x: {"y": x * module.w}, input_signature=[tf.TensorSpec([], name="x")])
    return {"x": np.float32(2)}, save_module(folder, module, serve)(x=tf.constant(2.0))


def saved_with_what_a_feed_spares(folder):
    """`early` needs an input, a variable, an assertion and an op without a kernel. Nothing else does."""
    module = tf.Module()
    module.first, module.second, module.count = tf.Variable(2.0), tf.Variable(3.0), tf.Variable(0.0)

    @tf.function
    def inner(raw, x):
        tf.debugging.assert_positive(raw)
        early = tf.identity(tf.raw_ops.Zeta(x=raw * module.first, q=1.0), "early")
        _, looped = tf.while_loop(lambda i, _: i < 2, lambda i, y: (i + 1, y + x), (0, early))
        module.count.assign_add(1.0)
        return looped * module.second + module.count, early * 0

    @tf.function(input_signature=[tf.TensorSpec([], name="raw"), tf.TensorSpec([], name="x")])
    def serve(raw, x):
        return {"y": inner(raw, x)[0]}

    served = save_module(folder, module, serve)
    early = tf.raw_ops.Zeta(x=2.0, q=1.0)
    return {"StatefulPartitionedCall/" * 3 + "early": early, "x": np.float32(5)}, served(
        raw=tf.constant(1.0), x=tf.constant(5.0)
    )


def saved_tables(folder):
    """A table from an asset, one from constants, and a mutable one from the checkpoint."""
    module, folder = tf.Module(), folder.resolve()
    with tempfile.TemporaryDirectory() as scratch, contextlib.chdir(scratch):
        with open("words.txt", "w") as words:
            words.write("a\nb\nc\n")
        from_file = tf.lookup.TextFileInitializer("words.txt", tf.string, -2, tf.int64, -1)
        from_constants = tf.lookup.KeyValueTensorInitializer(["c"], np.int64([10]))
        module.tables = [tf.lookup.StaticHashTable(each, -1) for each in (from_file, from_constants)]
        module.tables.append(tf.lookup.experimental.MutableHashTable(tf.string, tf.int64, -1))
        module.tables[2].insert(["b"], [20])

        @tf.function(input_signature=[tf.TensorSpec([None], tf.string, "words")])
        def serve(words):
            return {f"table{index}": table.lookup(words) for index, table in enumerate(module.tables)}

        served = save_module(folder, module, serve)
    feeds = {"words": np.array([b"b", b"c", b"z"])}
    return feeds, served(words=tf.constant(feeds["words"]))


def version1_init_op(folder):
    """The init op sets a saved variable, fills a local one from another that is saved, and takes an asset's path."""
    folder = folder.resolve()
    with tf.Graph().as_default(), v1.Session(config=PLAIN) as session:
        saved, source = v1.Variable(1.0, name="saved"), v1.Variable(5.0, name="source", use_resource=False)
        local = v1.Variable(0.0, name="local", collections=[v1.GraphKeys.LOCAL_VARIABLES])
        place = v1.Variable("", name="place", collections=[])
        unused = v1.Variable(0.0, name="unused", collections=[])
        with tempfile.TemporaryDirectory() as scratch, contextlib.chdir(scratch):
            open("note.txt", "w").close()
            asset = tf.constant("note.txt", name="asset")
            odd = unused.assign(tf.raw_ops.Zeta(x=2.0, q=1.0))
            init = tf.group(saved.assign_add(6.0), local.assign(source * 2), place.assign(asset), odd)
            x = v1.placeholder(tf.float32, [], "x")
            outputs = {"y": x * saved + local, "place": tf.identity(place)}
            signatures = {
                "serving_default": v1.saved_model.predict_signature_def({"x": x}, {"y": outputs["y"]}),
                "place": v1.saved_model.predict_signature_def({"x": x}, {"place": outputs["place"]}),
            }
            session.run(v1.global_variables_initializer())
            builder = v1.saved_model.Builder(str(folder / "model"))
            builder.add_meta_graph_and_variables(session, ["serve"], signatures, [asset], main_op=init)
            builder.save(as_text=True)
    with tf.Graph().as_default(), v1.Session(config=PLAIN) as session:
        v1.saved_model.load(session, ["serve"], str(folder / "model"))
        return {"x": np.float32(2)}, session.run({"y": outputs["y"].name}, {"x:0": 2})


def partitioned_grid(parts, axis):
    partitioner = v1.fixed_size_partitioner(parts, axis)
    return tf.identity(
        v1.get_variable("grid", [100, 4], initializer=v1.random_uniform_initializer(seed=1), partitioner=partitioner),
        "y",
    )


def save_repartitioned(folder, **saver_options):
    """Saved in three runs of rows, and restored into two runs of columns."""
    with tf.Graph().as_default(), v1.Session(config=PLAIN) as session:
        partitioned_grid(3, 0)
        v1.Variable(["saved", "é"], name="words")
        session.run(v1.global_variables_initializer())
        v1.train.Saver(**saver_options).save(session, str(folder / "model"), write_meta_graph=False, write_state=False)
    with tf.Graph().as_default(), v1.Session(config=PLAIN) as session:
        partitioned_grid(2, 1)
        tf.identity(v1.Variable(["", ""], name="words"), "text")
        saver = v1.train.Saver(**saver_options)
        saver.export_meta_graph(str(folder / "model.meta"), clear_devices=True)
        saver.restore(session, str(folder / "model") + ("-?????-of-00001" if saver_options else ""))
        return {}, session.run({name: name for name in ("y:0", "text:0")})


def version1_partitions(folder):
    return save_repartitioned(folder)


def version1_first_format(folder):
    return save_repartitioned(folder, write_version=v1.train.SaverDef.V1, sharded=True)


def version1_named_savers(folder):
    """A bare GraphDef in a training folder. Its first Saver wants a key that is absent; its second is partial."""
    with tf.Graph().as_default() as graph, v1.Session(config=PLAIN) as session:
        a, b = v1.Variable(1.0, name="a"), v1.Variable(2.0, name="b", use_resource=False)
        y = tf.add(a, b, "y")
        v1.train.Saver({"average": a}, name="averages")
        v1.train.Saver([a], name="partial")
        saver = v1.train.Saver(name="complete", save_relative_paths=True)
        session.run([a.assign(10.0), b.assign(20.0)])
        saver.save(session, str(folder / "step"), 100, write_meta_graph=False)
        (folder / "model").write_bytes(graph.as_graph_def().SerializeToString(deterministic=True))
        return {}, session.run({y.name: y})


ALL = [
    saved_training_step,
    saved_across_shards,
    saved_for_other_checkpoints,
    saved_with_what_a_feed_spares,
    saved_tables,
    version1_checkpoint,
    version1_init_op,
    version1_partitions,
    version1_first_format,
    version1_named_savers,
]
