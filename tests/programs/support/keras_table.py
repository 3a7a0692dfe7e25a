"""Every argument of every Keras name that the built-in engine has.

A row has a name, the arguments that it needs, and other values for each argument, some of which Keras rejects.
`keras_arguments.py` prints the outcome of each. REFUSED has the arguments that the engine refuses by name.
"""

import numpy as np
import tensorflow as tf

keras = tf.keras


def wave(*shape, dtype="float32"):
    return tf.constant((3 * np.sin(np.arange(1.0, np.prod(shape) + 1))).reshape(shape).astype(dtype))


def halved(weight):
    return weight * 0.5


def doubled_in_training(x, training=None):
    return x * 2 if training else x


TABLE = []
REFUSED = []


def row(names, needed=None, refused=None, **choices):
    space = names.split()[0].rpartition(".")[0]
    for name in names.split():
        path = f"{space}.{name.rpartition('.')[2]}".lstrip(".")
        TABLE.append((path, needed or {}, choices))
        REFUSED.append((path, needed or {}, refused or {}))


MATRIX, SEQUENCES, IMAGES = wave(4, 3), wave(2, 6, 2), wave(2, 5, 5, 2)
INTEGERS, FLAGS = tf.cast(MATRIX * 2, tf.int32), MATRIX > 0
BYTES, DOUBLES, HALVES = tf.cast(abs(MATRIX) * 80, tf.uint8), wave(4, 3, dtype="float64"), wave(4, 3, dtype="float16")

# Layers. `inputs` is what the layer is called on.
LAYER = dict(name=["own"], trainable=[False, 0], dtype=["float64"], autocast=[False], activity_regularizer=["l1"])
CHANNELS = dict(data_format=["channels_last"])
FIRST = dict(data_format="channels_first")
LORA = dict(lora_rank=2, lora_alpha=2, quantization_config="int8")
KERNEL = dict(
    activation=["relu", "softmax", tf.tanh, "math"],
    use_bias=[False],
    kernel_initializer=["he_normal", "LecunUniform", "ones", keras.initializers.HeUniform],
    bias_initializer=["uniform"],
    kernel_regularizer=["l2", "L1"],
    bias_regularizer=[lambda bias: tf.reduce_sum(bias + 1)],
    kernel_constraint=[halved],
    bias_constraint=[halved],
    **LAYER,
)
for path in ("Layer", "layers.Layer", "Model", "models.Model"):
    row(path, refused=dict(dtype="mixed_float16"), **LAYER, unknown=[None])
row(
    "Sequential",
    layers=[[keras.layers.Identity(name="same"), keras.layers.Identity(name="same")]],
    name=["own"],
    trainable=[False],
)
row("models.Sequential", layers=[[1]], name=["own"], trainable=[False])
row("layers.Dense", dict(units=2), LORA, units=[0, 2.0], inputs=[INTEGERS, DOUBLES, SEQUENCES, wave(3)], **KERNEL)
for path, inputs in (("layers.Conv1D", SEQUENCES), ("layers.Conv2D", IMAGES)):
    row(
        path,
        dict(filters=2, kernel_size=3, inputs=inputs),
        dict(groups=2, **FIRST),
        filters=[0],
        kernel_size=[0, [2], (2, 3), (1, 2, 3)],
        strides=[2, 0, (1, 2)],
        padding=["same", "SAME", "Valid", "causal", "CAUSAL", "full"],
        dilation_rate=[2, 0],
        groups=[1],
        **CHANNELS,
        **KERNEL,
    )
row(
    "layers.Conv1D",
    dict(filters=2, kernel_size=2, dilation_rate=2, inputs=SEQUENCES),
    dict(groups=2, **FIRST),
    padding=["causal", "same"],
    strides=[2],
)
row(
    "layers.Embedding",
    dict(input_dim=5, output_dim=2, inputs=tf.constant([[1, 1, -2]])),
    dict(mask_zero=True, weights=np.ones((5, 2)), **LORA),
    input_dim=[0],
    output_dim=[0],
    embeddings_initializer=["normal"],
    embeddings_regularizer=["l2"],
    embeddings_constraint=[halved],
    input_length=[3],
    inputs=[tf.constant([1.9, 2.99999999999], tf.float64)],
    **LAYER,
)
POOL = dict(pool_size=[3, 0, (2, 3)], strides=[1, (1, 2)], padding=["same", "SAME", "causal"], **CHANNELS, **LAYER)
for rank, inputs in (("1D", SEQUENCES), ("2D", IMAGES)):
    pools = [f"{kind}{rank}" for kind in ("MaxPooling", "MaxPool", "AveragePooling", "AvgPool")]
    row(" ".join(f"layers.{pool}" for pool in pools), dict(pool_size=2, inputs=inputs), FIRST, **POOL)
    row(
        " ".join(f"layers.Global{pool}" for pool in pools),
        dict(inputs=inputs),
        FIRST,
        keepdims=[True],
        inputs=[MATRIX],
        **CHANNELS,
    )
SCALING = dict(axis=[1, -2], epsilon=[0.5], center=[False], scale=[False], **LAYER)
SCALES = dict(beta_initializer="ones", gamma_initializer="zeros", beta_regularizer="l2", gamma_regularizer="l2")
SCALES.update(beta_constraint=halved, gamma_constraint=halved)
MOVING = dict(moving_mean_initializer="ones", moving_variance_initializer="zeros", synchronized=True)
MOVING.update(renorm=True, renorm_clipping={"rmax": 2}, renorm_momentum=0.5)
row("layers.BatchNormalization", dict(inputs=IMAGES), {**SCALES, **MOVING}, momentum=[0.5], **SCALING)
row("layers.LayerNormalization", dict(inputs=IMAGES), dict(axis=[1, 2], rms_scaling=True, **SCALES), **SCALING)
row("layers.BatchNormalization LayerNormalization", dict(inputs=MATRIX * 200, dtype="float16"))
row("layers.Normalization", refused=dict(axis=None, mean=0.0, variance=2.0, invert=True), axis=[-1], inputs=[INTEGERS])
row("layers.Rescaling", dict(scale=2), scale=[[1.0, 2.0, 3.0]], offset=[-1], inputs=[BYTES], dtype=["float64"])
row(
    "layers.Dropout",
    dict(rate=0.4),
    rate=[0, 1, 1.5],
    noise_shape=[(None, 1), [3], (0, 1)],
    seed=[0, 7, -3, 2**33, 1.5],
    dtype=["float64"],
)
row("layers.ReLU", refused=dict(threshold=1.0), max_value=[1.5, 6, -1], negative_slope=[0.2, -1, None], threshold=[0.0])
row("layers.LeakyReLU", negative_slope=[0.1, -1], alpha=[0.5])
row("layers.Softmax", dict(inputs=SEQUENCES), dict(axis=[1, 2]), axis=[1])
row("layers.Activation", dict(activation="tanh"), activation=[None, "swish", "nothing"], inputs=[INTEGERS])
row("layers.Identity", inputs=[DOUBLES, np.ones(2)], **LAYER)
row("layers.Identity", dict(autocast=False), inputs=[DOUBLES, np.ones(2)])
row("layers.Flatten", dict(inputs=IMAGES), FIRST, inputs=[wave(3), wave(2, 0)], **CHANNELS)
row("layers.Reshape", dict(target_shape=(3, 1)), target_shape=[[-1, 3], (2,), (-1, -1)])
row("layers.Permute", dict(dims=(2, 1), inputs=SEQUENCES), dims=[(1, 2), (0, 1), (1,)])
row(
    "layers.Lambda",
    dict(function=lambda x, by=2: x * by),
    dict(mask=True),
    function=[doubled_in_training],
    arguments=[{"by": 3}],
    output_shape=[(3,)],
)
PAIRS = [
    [INTEGERS, MATRIX],
    [INTEGERS, INTEGERS + 1],
    [MATRIX, MATRIX[:1]],
    [SEQUENCES, wave(2, 2)],
    [MATRIX] * 3,
    MATRIX,
]
PAIR = dict(inputs=[MATRIX, MATRIX[::-1]])
row("layers.Add Average Maximum Minimum Multiply Subtract", PAIR, inputs=PAIRS, **LAYER)
row("layers.add average maximum minimum multiply subtract", PAIR, inputs=PAIRS[:1], dtype=["float64"])
row("layers.Concatenate concatenate", PAIR, axis=[0, 2], inputs=PAIRS[:2])
row("layers.Dot dot", dict(axes=1, **PAIR), axes=[-1, 0, 2], normalize=[True], inputs=[[SEQUENCES, SEQUENCES]])
row(
    "layers.Dot",
    dict(axes=2, inputs=[wave(2, 3, 3), wave(2, 3, 3) * 1e-7]),
    axes=[(1, 2), [2, 1], -2],
    normalize=[True],
)
INPUT = dict(
    shape=[None, (None, 2), (), (-1,)],
    batch_size=[2],
    dtype=["int32"],
    name=["own"],
    batch_shape=[(2, 3)],
    sparse=[False],
)
KINDS = dict(sparse=True, ragged=True, optional=True)
for path in ("Input", "layers.Input"):
    row(path, dict(shape=(3,)), dict(tensor=MATRIX, **KINDS), **INPUT)
row("layers.InputLayer", dict(shape=(3,)), dict(input_tensor=MATRIX, **KINDS), **INPUT)

# Losses and metrics. A class is made with its own arguments, and then called with those of DATA.
DATA = "y_true", "y_pred", "sample_weight", "values"
SHARES = tf.nn.softmax(MATRIX)
HOT, CLASSES = tf.one_hot([2, 0, 1, 1], 3), tf.constant([2, 0, 1, 1])
WEIGHTS = dict(sample_weight=[2.0, [1, 0, 2, 3], wave(4, 1) ** 2, wave(4, 3) ** 2, wave(3) ** 2, np.ones(1)])
TARGETS, SPARSE = dict(y_true=HOT, y_pred=SHARES), dict(y_true=CLASSES, y_pred=SHARES)
VECTORS = dict(y_true=HOT[:, 1], y_pred=SHARES[:, 1])
PREDICTIONS = dict(y_pred=[tf.cast(SHARES, tf.float64), SHARES.numpy().astype("float64")])
LOSS = dict(reduction=["sum", "none", None, "mean", "auto"], name=["own"], dtype=["float64"], **PREDICTIONS, **WEIGHTS)
ENTROPY = dict(from_logits=[True], label_smoothing=[0.2])
PLAIN = "MeanSquaredError MeanAbsoluteError MeanAbsolutePercentageError MeanSquaredLogarithmicError"
row(f"losses.{PLAIN} Hinge SquaredHinge KLDivergence LogCosh Poisson", TARGETS, **LOSS)
row(
    "losses.MeanSquaredError BinaryCrossentropy Hinge Poisson Huber",
    VECTORS,
    y_pred=[SHARES[:, :1]],
    y_true=[HOT[:, :1]],
    **WEIGHTS,
)
row("losses.MeanSquaredError", dict(reduction="mean_with_sample_weight", **TARGETS), **WEIGHTS)
row(
    "losses.MeanSquaredError BinaryCrossentropy",
    dict(reduction="none", y_true=wave(2, 3) ** 2, y_pred=wave(2, 3, 1)),
    sample_weight=[wave(2, 1)],
)
row("losses.MeanSquaredError", dict(dtype="float64", y_true=np.array([1e8 + 1]), y_pred=np.array([1e8 + 3])))
row("losses.Huber", TARGETS, delta=[0.2], **LOSS)
row("losses.CosineSimilarity", TARGETS, axis=[0], **LOSS)
row("losses.BinaryCrossentropy", TARGETS, axis=[0], **ENTROPY, **LOSS)
row("losses.CategoricalCrossentropy", TARGETS, dict(axis=0), axis=[1], **ENTROPY, **LOSS)
IGNORING = dict(axis=0, ignore_class=1)
row(
    "losses.SparseCategoricalCrossentropy", SPARSE, IGNORING, from_logits=[True], y_true=[CLASSES[:, None], HOT], **LOSS
)
row("losses.Loss", name=["own"], reduction=["sum", "auto"], dtype=["float64"])
FUNCTION = dict(y_true=[tf.cast(HOT, tf.int32), HOT[..., None]], **PREDICTIONS)
row(
    "losses.mse MSE mae MAE mape MAPE msle MSLE hinge squared_hinge kld KLD logcosh poisson",
    TARGETS,
    **FUNCTION,
)
row("losses.kullback_leibler_divergence", TARGETS)
row("losses.huber", TARGETS, delta=[0.2], **FUNCTION)
row("losses.cosine_similarity", TARGETS, axis=[0], y_true=[HOT * 1e-7], **PREDICTIONS)
row("losses.binary_crossentropy", TARGETS, axis=[0], **ENTROPY, **FUNCTION)
row("losses.categorical_crossentropy", TARGETS, dict(axis=0), **ENTROPY, **FUNCTION)
row("losses.sparse_categorical_crossentropy", SPARSE, IGNORING, from_logits=[True], **PREDICTIONS)
METRIC = dict(name=["own", None], dtype=["float64"], **WEIGHTS)
LARGE = tf.constant([2**24, 2**24 + 1, 2**40 + 1], tf.int64)
row("metrics.Metric", name=["own"], dtype=["float64"])
row("metrics.Mean Sum", dict(values=MATRIX), values=[3, FLAGS, SEQUENCES], **METRIC)
row("metrics.Mean Sum", dict(values=MATRIX[:, 0]), **WEIGHTS)
row("metrics.Sum", dict(values=LARGE), dtype=["int64"])
row("metrics.MeanMetricWrapper", dict(fn=lambda true, guess: true - guess, **TARGETS), fn=[keras.losses.mae], **METRIC)
row("metrics.MeanSquaredError MeanAbsoluteError RootMeanSquaredError CategoricalAccuracy", TARGETS, **METRIC)
row(
    "metrics.MeanSquaredError RootMeanSquaredError",
    dict(dtype="float64", y_true=np.array([1e8 + 1]), y_pred=np.array([1e8 + 3])),
)
row(
    "metrics.MeanSquaredError RootMeanSquaredError BinaryAccuracy BinaryCrossentropy Precision Recall",
    VECTORS,
    y_pred=[SHARES[:, 1:2]],
    **WEIGHTS,
)
row("metrics.Accuracy", dict(y_true=LARGE, y_pred=LARGE // 2 * 2), y_true=[LARGE[:, None]], **METRIC)
row("metrics.BinaryAccuracy", TARGETS, threshold=[0.1, 0], **METRIC)
row("metrics.BinaryCrossentropy", TARGETS, **ENTROPY, **METRIC)
row("metrics.CategoricalCrossentropy", TARGETS, dict(axis=0), **ENTROPY, **METRIC)
row("metrics.SparseCategoricalCrossentropy", SPARSE, IGNORING, from_logits=[True], **METRIC)
row("metrics.SparseCategoricalAccuracy", SPARSE, y_true=[CLASSES[:, None]], **METRIC)
row("metrics.SparseTopKCategoricalAccuracy", SPARSE, dict(from_sorted_ids=True), k=[1, 2], **METRIC)
row(
    "metrics.Precision Recall",
    TARGETS,
    dict(thresholds=[0.1, 0.5], top_k=1, class_id=1),
    thresholds=[0.05, 0, 1.5],
    **METRIC,
)
row("metrics.mse MSE mae MAE categorical_accuracy", TARGETS, **PREDICTIONS)
row("metrics.binary_accuracy", TARGETS, threshold=[0.1], **FUNCTION)
row("metrics.sparse_categorical_accuracy", SPARSE, y_true=[CLASSES[:, None]], **PREDICTIONS)
row(
    "metrics.sparse_top_k_categorical_accuracy",
    dict(k=2, **SPARSE),
    dict(from_sorted_ids=True),
    y_true=[CLASSES[:, None]],
)

# Optimizers and schedules.
schedules = keras.optimizers.schedules
OPTIMIZER = dict(
    learning_rate=[1, lambda: 0.2, schedules.ExponentialDecay(0.3, 2, 0.5)],
    weight_decay=[0.3, None],
    clipnorm=[0.5, -1.0],
    clipvalue=[0.5, -1.0],
    global_clipnorm=[0.5],
    name=["own"],
    use_ema=[False],
    lr=[None],
)
AVERAGING = dict(
    use_ema=True, ema_momentum=0.5, ema_overwrite_frequency=2, loss_scale_factor=2.0, gradient_accumulation_steps=2
)
RATE, ADAM = dict(learning_rate=0.1), dict(beta_1=[0.5], beta_2=[0.5], epsilon=[0.1], **OPTIMIZER)
row("optimizers.Optimizer", RATE, AVERAGING, **OPTIMIZER)
row("optimizers.SGD", dict(momentum=0.5, clipnorm=1.0, **RATE), nesterov=[True], clipvalue=[1.0])
row("optimizers.SGD", RATE, AVERAGING, momentum=[0.5, 1, 1.5], nesterov=[True], **OPTIMIZER)
row("optimizers.Adam AdamW", RATE, dict(amsgrad=True, **AVERAGING), **ADAM)
row(
    "optimizers.RMSprop",
    RATE,
    dict(centered=True, **AVERAGING),
    rho=[0.5],
    momentum=[0.5, -0.5],
    epsilon=[0.1],
    **OPTIMIZER,
)
row("optimizers.Adagrad", RATE, AVERAGING, initial_accumulator_value=[2.0], epsilon=[0.1], **OPTIMIZER)
DECAY = dict(initial_learning_rate=0.5, decay_steps=4)
STEPS = dict(initial_learning_rate=[np.float64(0.2)], decay_steps=[0, 2.5], name=["own"])
row(
    "optimizers.schedules.ExponentialDecay InverseTimeDecay",
    dict(decay_rate=0.5, **DECAY),
    dict(initial_learning_rate=1),
    decay_rate=[2],
    staircase=[True],
    **STEPS,
)
row("optimizers.schedules.CosineDecay", DECAY, dict(warmup_target=1.0, warmup_steps=2), alpha=[0.3], **STEPS)
row(
    "optimizers.schedules.PiecewiseConstantDecay",
    dict(boundaries=[1, 3], values=[0.3, 0.2, 0.1]),
    boundaries=[[1], [0.5, 3.5]],
    name=["own"],
)
row("optimizers.schedules.LearningRateSchedule")

# Initializers and regularizers.
SEEDS, AXES = dict(seed=[0, 5, -5, 2**31 + 9, 1.5]), dict(input_axes=[0], output_axes=[1])
row("initializers.Initializer Zeros Ones")
row("initializers.Constant", value=[2, [1.0, 2.0]])
row("initializers.RandomUniform", minval=[-2], maxval=[3], **SEEDS)
row("initializers.RandomNormal TruncatedNormal", mean=[2], stddev=[3], **SEEDS)
row("initializers.GlorotUniform GlorotNormal HeUniform HeNormal LecunUniform LecunNormal", refused=AXES, **SEEDS)
DISTRIBUTIONS = ["uniform", "UNIFORM", "normal", "untruncated_normal", "other"]
row(
    "initializers.VarianceScaling",
    refused=AXES,
    scale=[3.0, 0],
    mode=["fan_out", "fan_avg", "FAN_IN"],
    distribution=DISTRIBUTIONS,
    **SEEDS,
)
row(
    "initializers.get",
    dict(identifier="zeros"),
    identifier=["glorot_normal", "random_uniform", "truncated_normal", "one", "math", None, 3],
)
FACTORS = [0.5, 0, None, -1.0, float("inf"), "1"]
row("regularizers.Regularizer")
row("regularizers.L1 l1", l1=FACTORS)
row("regularizers.L2 l2", l2=FACTORS)
row("regularizers.L1L2 l1_l2", l1=FACTORS, l2=FACTORS)
row("regularizers.get", dict(identifier="l2"), identifier=["l1", "L1L2", "l1_l2", None, 0.1])

# Functions of tensors.
X, DTYPES = dict(x=MATRIX), [INTEGERS, FLAGS, BYTES, DOUBLES, HALVES, np.array([1.5, 2.5]), [1, 2], 2.5]
row("activations.relu6 selu silu swish softplus softsign sigmoid linear", X, x=[DOUBLES])
row("activations.exponential tanh", X, x=[DOUBLES, INTEGERS])
row("activations.relu", X, dict(negative_slope=0.1, max_value=1.0, threshold=1.0))
row("activations.elu", X, dict(alpha=0.5))
row("activations.gelu", X, approximate=[True])
row("activations.leaky_relu", X, negative_slope=[0.5])
row("activations.softmax log_softmax", X, dict(axis=(0, 1)), axis=[0, 2])
row("activations.get", dict(identifier="relu"), identifier=[None, "gelu", "leaky_relu", "nn", 3])
row("ops.abs exp square tanh", X, x=DTYPES)
row("ops.log sqrt", dict(x=SHARES), x=[BYTES, tf.cast(BYTES, tf.int64), [1, 2], abs(DOUBLES)])
row("ops.relu sigmoid", X, x=[DOUBLES, HALVES])
row("ops.softmax", X, dict(axis=None), axis=[0])
row("ops.sum mean", X, x=DTYPES, axis=[0, (0, 1), []], keepdims=[True])
row("ops.mean", dict(x=tf.ones([70000], tf.float16)))
row("ops.max min", X, dict(initial=9.0), x=[*DTYPES, wave(0)], axis=[0, (0, 1)], keepdims=[True])
row("ops.argmax", X, dict(keepdims=True), x=[INTEGERS, DOUBLES], axis=[0, -1])
OPERANDS = [
    2,
    0.5,
    True,
    INTEGERS,
    tf.cast(INTEGERS, tf.int8),
    tf.cast(INTEGERS, tf.int64),
    BYTES,
    DOUBLES,
    HALVES,
    np.ones(3),
]
for first in (MATRIX, INTEGERS, BYTES, HALVES, 1):
    row("ops.maximum minimum", dict(x1=first, x2=MATRIX), x2=OPERANDS)
    row("ops.where", dict(condition=FLAGS, x1=first, x2=MATRIX), x2=[*OPERANDS, None], condition=[INTEGERS])
row("ops.where", dict(condition=FLAGS), x1=[1], x2=[1])
row(
    "ops.matmul",
    dict(x1=MATRIX, x2=wave(3, 2)),
    x1=[INTEGERS, DOUBLES, wave(3), wave(2, 2, 3)],
    x2=[wave(3), wave(2, 3, 2)],
)
row("ops.matmul", dict(x1=INTEGERS, x2=INTEGERS[:3]), x1=[wave(3)], x2=[INTEGERS[0]])
MIXED = [[INTEGERS, MATRIX], [BYTES, INTEGERS], [MATRIX, DOUBLES]]
row("ops.concatenate", dict(xs=[MATRIX, MATRIX]), xs=MIXED, axis=[-1])
row("ops.stack", dict(x=[MATRIX, MATRIX]), x=[*MIXED, [1, 2.5]], axis=[-1])
row("ops.cast", dict(dtype="int32", **X), dtype=["bool", "float64"], x=[[1.5]])
row("ops.convert_to_tensor", X, dict(sparse=True, ragged=True), x=DTYPES, dtype=["int32", "float64"])
row("ops.expand_dims", dict(axis=0, **X), axis=[-1, (0, -1), 4])
row("ops.reshape", dict(newshape=(2, -1), **X), newshape=[(5,)])
row("ops.transpose", dict(x=SEQUENCES), axes=[(1, 0, 2), (0, -1, 1), (0, 0, 1)])
row("ops.ones zeros", dict(shape=(2,)), shape=[3, ()], dtype=[None, "int32"])
row(
    "utils.to_categorical",
    dict(x=[2, 0], num_classes=3),
    x=[[[1], [0]], CLASSES, CLASSES[:, None], 1, [3]],
    num_classes=[None, 4],
)
row("utils.set_random_seed", dict(seed=1), seed=[1.5, None])
row("backend.clear_session", refused=dict(free_memory=False))
row("backend.epsilon floatx")
row("losses.Reduction")
