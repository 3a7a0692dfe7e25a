"""Values, and the types of errors, of the functions whose graphs need not be TensorFlow's node for node."""

import numpy as np
import tensorflow as tf
from support.graphs import show_each, values

A = tf.constant([[4.0, 1.0, 0.5], [1.0, 3.0, -1.0], [0.5, -1.0, 2.0]])
B = tf.constant([[1.0, 2.0], [0.0, -1.0], [3.0, 0.5]])
N = tf.constant([3, 1, 3, 0, -2])
TEXTS = tf.constant(["Gray wolf", " né  ok", ""])
SEED = [1, 2]


def both_ways(*cases):
    for case in cases:
        print(case.__code__.co_firstlineno, values(case()), values(tf.function(case, autograph=False)()))


def jacobians(**options):
    x, unused = tf.Variable(B) if tf.executing_eagerly() else B + 0, B + 1
    with tf.GradientTape(persistent=True) as tape:
        tape.watch([x, unused])
        y = tf.sin(x @ tf.transpose(B))
    return tape.jacobian(y, [x, unused], **options), tape.batch_jacobian(y, x)


def hessian():
    x = B[0]
    with tf.GradientTape() as outer:
        outer.watch(x)
        with tf.GradientTape() as inner:
            inner.watch(x)
            y = tf.reduce_prod(x) ** 2
        slope = inner.gradient(y, x)
    return outer.jacobian(slope, x)


def half_gradient():
    x = tf.constant([1.5, -2.25], tf.float16)
    with tf.GradientTape() as tape:
        tape.watch(x)
        y = tf.reduce_sum(tf.cast(tf.nn.relu(x) * x / 3 + tf.ones(2, tf.float16), tf.float32))
    return tape.gradient(y, x)


def concatenated():
    array = tf.TensorArray(tf.float32, 2, infer_shape=False, element_shape=[None, 2])
    return array.write(0, B).write(1, B[:1]).concat()


both_ways(
    lambda: (tf.linalg.det(A), tf.linalg.inv(A), tf.linalg.solve(A, B), tf.linalg.slogdet(A), tf.linalg.trace(A)),
    lambda: (tf.linalg.cholesky_solve(tf.linalg.cholesky(A), B), tf.linalg.lstsq(B, A), tf.linalg.pinv(B)),
    lambda: (tf.linalg.svd(B, compute_uv=False), tf.linalg.eigvalsh(A), abs(tf.linalg.qr(B).r), tf.linalg.eigh(A)[0]),
    lambda: (tf.linalg.band_part(A, 1, 0), tf.linalg.set_diag(A, B[:, 0]), tf.linalg.cross(A, A[::-1])),
    lambda: (tf.linalg.matrix_transpose(B[None]), tf.linalg.normalize(B, axis=0), tf.eye(2, 3, [1])),
    lambda: tf.clip_by_global_norm([A, None, B], 2),
    lambda: [
        scatter(N, [[0], [4], [0]], [1, 5, 7]) for scatter in (tf.tensor_scatter_nd_sub, tf.tensor_scatter_nd_max)
    ],
    lambda: tf.tensor_scatter_nd_min(A, [[1]], [[2.0, 2.0, 2.0]]),
    lambda: (tf.sort(N), tf.argsort(N), tf.sort(B, 0, "DESCENDING"), tf.argsort(B, 0), tf.unique_with_counts(N)),
    lambda: (tf.repeat(B, [1, 0, 2], 0), tf.repeat(N, 2), tf.roll(A, [1, -1], [0, 1]), tf.sequence_mask([1, 3])),
    lambda: (tf.meshgrid(N[:2], N), tf.meshgrid(N[:2], N, indexing="ij"), tf.searchsorted([1, 3, 3], N, "right")),
    lambda: (tf.dynamic_partition(N, [0, 1, 1, 0, 0], 2), tf.strided_slice(A, [0, 2], [3, 0], [2, -1])),
    lambda: (
        tf.math.bincount(abs(N)),
        tf.math.confusion_matrix([0, 1, 1], [1, 1, 1]),
        tf.math.segment_max(B, [0, 0, 1]),
    ),
    lambda: (tf.math.log_sigmoid(B), tf.nn.silu(B), tf.nn.embedding_lookup(A, [2]), tf.nn.in_top_k([0, 1, 1], B, 1)),
    lambda: (tf.foldl(lambda a, x: a * 2 + x, N), tf.foldr(lambda a, x: a * 2 + x, B, tf.ones(2))),
    lambda: tf.scan(lambda a, x: (a[1], a[0] + x), N, (0, 1)),
    lambda: (tf.scan(lambda a, x: a + x, B, reverse=True), tf.vectorized_map(lambda row: (row[0] > 0, row * 2), B)),
    lambda: [tf.switch_case(index, [lambda: 10, lambda: 20]) for index in (N[3], N[0])],
    lambda: tf.case([(N[0] < 0, lambda: 1), (N[0] > 0, lambda: 2)], lambda: 3),
    lambda: (tf.timestamp() > 1.7e9, concatenated()),
    jacobians,
    lambda: jacobians(unconnected_gradients="zero")[0][1].shape,
    hessian,
    half_gradient,
    lambda: (tf.strings.lower(TEXTS), tf.strings.strip(TEXTS), tf.strings.substr(TEXTS[:2], 1, 2, "UTF8_CHAR")),
    lambda: (tf.strings.regex_replace(TEXTS, " +", "_"), tf.strings.regex_full_match(TEXTS, "G.*")),
    lambda: (tf.strings.to_number(["1.5", "-2"]), tf.strings.reduce_join(TEXTS, separator="|")),
    lambda: (tf.strings.split(TEXTS[1]), tf.strings.split(TEXTS, " ").to_tensor(), tf.strings.bytes_split("né")),
    lambda: (tf.strings.unicode_split("né", "UTF-8"), tf.strings.unicode_decode(TEXTS, "UTF-8").row_splits),
    lambda: (tf.strings.unicode_encode([[110, 233]], "UTF-8"), tf.io.decode_raw("ab", tf.uint8)),
    lambda: (tf.as_string(B[0], 1, width=5, fill="0"), tf.strings.to_hash_bucket_fast(TEXTS, 99)),
    lambda: (tf.random.stateless_normal([3], SEED, 1.0, 2.0), tf.random.stateless_uniform([2], SEED, 3, 9, tf.int32)),
    lambda: (tf.random.stateless_truncated_normal([2], SEED), tf.random.stateless_uniform([2], SEED, dtype=tf.float64)),
    lambda: (tf.random.split(SEED), tf.random.fold_in(SEED, 5), tf.random.stateless_categorical(A, 2, SEED)),
    lambda: tf.random_normal_initializer(seed=1)([2]),
)

generator = tf.random.Generator.from_seed(1234)
draw = tf.function(lambda source: source.normal([2]))
print(generator.state, generator.normal([3]), draw(generator), generator.uniform([2], 0, 9, tf.int32))
print(generator.make_seeds(2), [each.uniform([]) for each in generator.split(2)], generator.state.numpy())
generator.reset_from_seed(1)
print(generator.truncated_normal([2]), generator.uniform_full_int([1]))
tf.random.set_seed(1.0)
print(tf.random.shuffle(N), tf.random.categorical(A, 2))

ragged = tf.ragged.constant([[0, 1, 2], [], [4, 5]])
sparse = tf.SparseTensor([[1, 2], [0, 0]], [1.0, 2.0], [2, 3])
print(ragged, ragged.shape, ragged[2], ragged[1:], ragged * 2, ragged.to_tensor(), ragged.row_lengths())
print(tf.strings.split(TEXTS), tf.strings.split(["a b", "c d"]), tf.strings.reduce_join(tf.strings.split(TEXTS), -1))
print(sparse, tf.sparse.to_dense(tf.sparse.reorder(sparse)), tf.sparse.sparse_dense_matmul(sparse, B))
print(
    tf.constant([2.2, 70000], tf.float16),
    tf.cast(B, tf.float16) @ tf.ones([2, 1], "float16"),
    tf.constant(np.int8(3)) / 2,
)
print(tf.Variable([1, 2], dtype=tf.float16).assign_add([0.1, 0.2]).numpy(), tf.constant([255], tf.uint16) + 1)
print(tf.Variable(N).scatter_nd_update([[1]], [9]).numpy(), tf.concat([ragged, ragged[2:]], 0))
print(tf.Variable(B).scatter_add(tf.IndexedSlices([[1.0, 2.0]], [2])).numpy(), tf.math.reduce_euclidean_norm(B, 0))
table = tf.lookup.StaticHashTable(tf.lookup.KeyValueTensorInitializer(["", "a"], [1, 2]), -1)
print(tf.function(lambda keys: table.lookup(keys))(TEXTS), table.size(), tf.type_spec_from_value(B))
cleared = tf.TensorArray(tf.float32, 3, element_shape=B.shape[1:]).unstack(B)
print(cleared.read(1), cleared.stack())


def compiled(function, *arguments):
    return values(tf.function(function, jit_compile=True)(*arguments))


def spent():
    with tf.GradientTape() as tape:
        tape.watch(B)
        y = B * B
    tape.jacobian(y, B)
    return tape.gradient(y, B)


inner = tf.function(tf.strings.length, jit_compile=True)
show_each(
    lambda: tf.function(lambda items: items.append(1))([]),
    lambda: tf.function(lambda table: table.update(a=table["a"] + 1))({"a": N}),
    lambda: tf.function(lambda items: sorted(items)[0])([2, 1]),
    lambda: compiled(lambda x: tf.strings.length(tf.as_string(x)), N),
    lambda: compiled(lambda x: tf.print(x), N),
    lambda: compiled(lambda x: tf.py_function(abs, [x], tf.int32), N),
    lambda: compiled(lambda x: (tf.as_string(x), x + 1)[1], N),
    lambda: compiled(lambda x: (tf.debugging.assert_less(x, 9, "text"), x + 1)[1], N),
    lambda: tf.function(lambda x: inner(x))(TEXTS),
    lambda: tf.linalg.inv(tf.zeros([2, 2])),
    lambda: tf.strings.to_number("one"),
    lambda: tf.sparse.to_dense(sparse),
    lambda: tf.constant(1.0, tf.float16) + tf.constant(1.0),
    lambda: tf.debugging.assert_near(1.0, 1.1),
    lambda: tf.debugging.assert_positive(N),
    spent,
)
