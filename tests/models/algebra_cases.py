"""Parsing, sparse tensors, linear algebra and sampling."""

import json
import unittest

import numpy as np
import tensorflow as tf
from saved_cases import PLAIN

raw, v1 = tf.raw_ops, tf.compat.v1
f32, i64, nan, inf = np.float32, np.int64, np.nan, np.inf
KEYED = {"key": np.uint64([2**63 + 5]), "counter": np.uint64([2**64 - 1, 7]), "alg": 3}


def example(**features):
    message = tf.train.Example()
    for key, values in features.items():
        feature = message.features.feature[key]
        if values is not None:
            kind = {bytes: "bytes_list", float: "float_list", int: "int64_list"}[type(values[0])]
            getattr(feature, kind).value.extend(values)
    return message.SerializeToString(deterministic=True)


def of_any_length(value):
    value = tf.convert_to_tensor(value)
    return v1.placeholder_with_default(value, [None, *value.shape[1:]])


def parsed_examples(fed):
    full = example(
        age=[41.5], box=[1, -2, 2**62, 4], tags=[b"a", "é".encode()], steps=[1.0, 2.0, 3.0, nan], other=[1]
    )
    # The feature `box` with its numbers one to a field, and `age` likewise.
    unpacked = b"\n\x11\n\x03box\x12\n\x1a\x08\x08\x01\x08\x02\x08\x03\x08\x04"
    unpacked += b"\n\x0e\n\x03age\x12\x07\x12\x05\x0d\x00\x00\x80\x3f"
    unpacked = b"\n" + bytes([len(unpacked)]) + unpacked
    batch = [full, b"", example(age=None, steps=[5.0, 6.0]), full + example(age=[2.0], tags=[b"later"]), unpacked]
    features = {
        "age": tf.io.FixedLenFeature([], tf.float32, 30.0),
        "box": tf.io.FixedLenFeature([2, 2], tf.int64, [[9, 8], [7, 6]]),
        "name": tf.io.FixedLenFeature([1], tf.string, ["nobody"]),
        "steps": tf.io.FixedLenSequenceFeature([2], tf.float32, True, -1.0),
        "tags": tf.io.VarLenFeature(tf.string),
        "other": tf.io.RaggedFeature(tf.int64),
    }
    ragged = {"tags": tf.io.RaggedFeature(tf.string, row_splits_dtype=tf.int64)}
    older = {"dense_defaults": [f32(3), i64(0)], "dense_shapes": [[], [None]], "sparse_types": [tf.string]}
    older |= {"sparse_keys": ["tags"], "dense_keys": ["age", "box"]}
    results = [
        [tf.io.parse_example(each, features) for each in (of_any_length(batch), tf.zeros([0], tf.string))],
        [tf.io.parse_single_example(each, features) for each in (full, b"")],
        tf.io.parse_example(batch, ragged),
        raw.ParseExample(serialized=batch, names=list("abcde"), **older),
        raw.ParseSingleExample(serialized=full, num_sparse=1, **older),
        raw.ParseSingleExample(serialized=b"", num_sparse=1, **older),
        raw.ParseExample(serialized=batch, names=[], **older | {"sparse_keys": [], "sparse_types": []}),
    ]
    for little in (True, False):
        for dtype in (tf.uint8, tf.int16, tf.float16, tf.float32, tf.int64):
            results.append(tf.io.decode_raw([b"abcdefgh", b"\x01\x02\x03\x04\xf1\xe2\xd3\xc4"], dtype, little))
        results.append(tf.io.decode_raw([[b"abc"], [b"abcdefg"]], tf.uint16, little, fixed_length=4))
    results += [tf.io.decode_raw([b"", b""], tf.int32), tf.io.decode_raw(b"\0\1", tf.bool)]
    return tf.nest.flatten(results, expand_composites=True)


def sparse_tensors(fed):
    indices, shape = i64([[0, 1], [0, 3], [2, 0], [2, 1], [3, 3]]), i64([5, 4])
    a = tf.SparseTensor(indices, fed(5), shape)
    b = tf.SparseTensor(i64([[0, 0], [0, 3], [3, 3], [4, 2]]), [2.0, 9.0, nan, 0.1], shape)
    words = tf.SparseTensor(of_any_length(indices[::-1]), of_any_length(list("abcde")), shape)
    counts = tf.SparseTensor(indices, [-7, 2**31 - 1, -3, -4, 5], shape)
    empty = tf.SparseTensor(np.zeros((0, 2), i64), f32([]), shape)
    rows = {"data": fed(4, 2, 2), "indices": [3, 0, 0, 2], "segment_ids": of_any_length(i64([1, 1, 1, 3]))}
    results = [
        [tf.sparse.to_dense(each) for each in (a, empty, tf.sparse.reorder(words))],
        raw.SparseToDense(sparse_indices=1, output_shape=[3], sparse_values=5, default_value=-1),
        v1.sparse_to_dense([2, 1, 2], [4], [1, 2, 3], validate_indices=False),
        [tf.sparse.reshape(each, to) for each in (a, empty) for to in ([2, -1, 2], [20], [5, 4])],
        [tf.sparse.fill_empty_rows(*each) for each in ((a, 7.0), (words, "none"), (empty, 1.0))],
        raw.SparseFillEmptyRows(indices=indices[::-1], values=a.values, dense_shape=shape, default_value=0.0),
        [tf.sparse.slice(a, *box) for box in (([1, 1], [9, 3]), ([0, 7], [2, 2]), ([-1, 0], [3, 4]))],
        [tf.sparse.concat(axis, [a, empty, b]) for axis in (0, -1)],
        [tf.sparse.add(a, b, threshold) for threshold in (0.0, 20.0)],
        [tf.sparse.add(a, fed(5, 4)), tf.sparse.softmax(a), a * fed(4), a / fed(5, 1), counts * 2],
        raw.SparseDenseCwiseDiv(sp_indices=indices, sp_values=counts.values, sp_shape=shape, dense=[2]),
        raw.SparseDenseCwiseAdd(sp_indices=indices, sp_values=a.values, sp_shape=shape, dense=fed(5, 4)),
        tf.sparse.sparse_dense_matmul(a, fed(4, 3)),
        tf.sparse.sparse_dense_matmul(a, fed(2, 5), adjoint_a=True, adjoint_b=True),
        tf.nn.safe_embedding_lookup_sparse(fed(6, 3), tf.SparseTensor(indices, i64([5, -1, 0, 0, 2]), shape)),
    ]
    for reduce in (tf.sparse.reduce_sum, tf.sparse.reduce_max):
        results += [reduce(counts, 1), reduce(a, [0], keepdims=True), reduce(a), reduce(b, 0), reduce(empty, -1)]
    for name in ("SparseSegmentSum", "SparseSegmentMean", "SparseSegmentSqrtN"):
        results += [getattr(raw, name)(**rows), getattr(raw, name + "WithNumSegments")(**rows, num_segments=6)]
    results.append(raw.SparseSegmentMean(data=rows["data"], indices=i64([]), segment_ids=i64([])))
    return tf.nest.flatten(results, expand_composites=True)


def decompositions(fed):
    results = []
    for dtype in (tf.float32, tf.float64):
        square, sides = fed(2, 4, 4, dtype=dtype), fed(2, 4, 3, dtype=dtype)
        positive = of_any_length(tf.matmul(square, square, adjoint_b=True) + tf.eye(4, dtype=dtype))
        results += [tf.linalg.det(square), tf.linalg.slogdet(square), tf.linalg.cholesky(positive)]
        results += [tf.linalg.lu(square), tf.linalg.lu(square, tf.int64), tf.linalg.eigh(square)]
        results += [tf.linalg.eigvalsh(positive), tf.linalg.svd(sides, compute_uv=False)]
        for flag in (False, True):
            results += [tf.linalg.inv(square, flag), tf.linalg.solve(square, sides, flag)]
            results += [tf.linalg.triangular_solve(positive[:, None], sides, lower, flag) for lower in (False, True)]
            for matrix in (square, fed(2, 4, 2, dtype=dtype), fed(2, 4, 6, dtype=dtype)):
                results += [tf.linalg.qr(matrix, flag), tf.linalg.svd(matrix, flag)]
                results.append(raw.MatrixSolveLs(matrix=matrix, rhs=sides, l2_regularizer=0.5, fast=flag))
    return results


def lower_cholesky(matrices):
    """Where it fails, TensorFlow leaves the upper triangle unwritten."""
    return tf.linalg.band_part(tf.linalg.cholesky(matrices), -1, 0)


def awkward_matrices(fed):
    singular, huge = f32([[1, 2], [2, 4]]), f32([[1e30, 1], [1e30, 3e30]])
    odd = f32([[[2, 1], [1, nan]], [[2, nan], [1, 2]], [[inf, 1], [1, 2]], huge])
    worse = np.concatenate([odd, f32([singular, [[nan, 1], [1, 2]], [[0, 0], [0, 0]], [[-inf, 0], [0, 0]]])])
    measures = (tf.linalg.det, tf.linalg.slogdet, lower_cholesky, tf.linalg.qr)
    empties = [tf.zeros(shape) for shape in ([0, 0], [2, 0, 0], [0, 2, 2])]
    return [
        [op(worse) for op in measures],
        [tf.linalg.inv(odd), tf.linalg.svd(odd[:3]), tf.linalg.svd(worse)[0], tf.linalg.eigh(odd[1:])],
        tf.linalg.det(np.diag(f32([1e30, 1e30, 1e-30]))),
        [op(empty) for op in (*measures, tf.linalg.inv, tf.linalg.svd, tf.linalg.eigh) for empty in empties],
        [op(tf.zeros(shape), full_matrices=True) for op in (tf.linalg.qr, tf.linalg.svd) for shape in ([2, 0], [0, 2])],
        tf.linalg.solve(singular, tf.zeros([2, 0])),
        tf.linalg.triangular_solve(f32([[0, 0], [1, 0]]), f32([[1, 0], [2, 0]])),
        [tf.linalg.lstsq(matrix, f32([[1], [3]]), fast=False) for matrix in (singular, singular * 0)],
    ]


def diagonals(fed):
    wide, band, line = fed(2, 3, 5), fed(2, 4, 3), fed(2, 3)
    results = [
        [raw.MatrixDiag(diagonal=line), raw.MatrixDiagPart(input=wide), raw.MatrixSetDiag(input=wide, diagonal=line)],
        raw.MatrixDiagV2(diagonal=band, k=[-1, 2], num_rows=-1, num_cols=-1, padding_value=9.0),
        raw.MatrixDiagPartV2(input=wide, k=[-2, 3], padding_value=9.0),
        raw.MatrixSetDiagV2(input=wide, diagonal=band, k=[-1, 2]),
        [tf.linalg.diag(line, k=1, **size) for size in ({}, {"num_rows": 5}, {"num_cols": 6})],
        [tf.linalg.diag_part(wide, k=k) for k in (-2, 4, (-2, -1), (3, 4))],
        [tf.linalg.diag([1, 2], k=-1, padding_value=7), tf.linalg.diag_part(tf.zeros([0, 2]))],
        [tf.linalg.tensor_diag(line), tf.linalg.tensor_diag_part(fed(2, 3, 2, 3))],
    ]
    for align in ("LEFT_LEFT", "LEFT_RIGHT", "RIGHT_LEFT", "RIGHT_RIGHT"):
        results.append(tf.linalg.diag(band, k=(-1, 2), num_rows=3, num_cols=4, padding_value=7, align=align))
        results.append(tf.linalg.diag_part(of_any_length(wide), k=(-2, 3), padding_value=7, align=align))
        results.append(tf.linalg.set_diag(wide, band, k=(-1, 2), align=align))
    return results


def sampling(fed):
    logits, seeds = fed(3, 5, low=-2, high=2), {"seed": 3, "seed2": -4}
    hopeless = f32([[nan, nan], [-inf, -inf], [inf, 0], [nan, 1], [3e38, -3e38]])
    results = [
        raw.Multinomial(logits=logits, num_samples=7, **seeds),
        raw.Multinomial(logits=hopeless, num_samples=2, output_dtype=tf.int32, **seeds),
        raw.Multinomial(logits=logits, num_samples=0, **seeds),
        tf.random.stateless_categorical(tf.cast(logits, tf.float16), 5, [1, -2]),
        [raw.RandomShuffle(value=value, **seeds) for value in (fed(7, 2), list("abcdef"), 1, tf.zeros([3, 0]))],
        raw.StatelessShuffle(value=tf.range(9), **KEYED),
        raw.StatelessRandomGetKeyCounterAlg(seed=i64([-1, 2**40])),
    ]
    sources = [("", {"seed": [-7, 8]}), ("V2", KEYED)]
    for dtype in (tf.float16, tf.bfloat16, tf.float32, tf.float64):
        for op in (raw.RandomUniform, raw.RandomStandardNormal, raw.TruncatedNormal):
            results.append(op(shape=[7], dtype=dtype, **seeds))
        for name in ("StatelessRandomUniform", "StatelessRandomNormal", "StatelessTruncatedNormal"):
            results += [getattr(raw, name + form)(shape=[7], dtype=dtype, **source) for form, source in sources]
    for integer in (np.int32, i64):
        widest = {"minval": integer(np.iinfo(integer).min), "maxval": integer(np.iinfo(integer).max)}
        for bounds in (widest, {"minval": integer(-3), "maxval": integer(4)}):
            results.append(raw.RandomUniformInt(shape=[5], **bounds, **seeds))
            results.append(raw.StatelessRandomUniformInt(shape=[5], seed=[1, 2], **bounds))
            results.append(raw.StatelessRandomUniformIntV2(shape=[5], **bounds, **KEYED))
    for dtype in (tf.int32, tf.int64, tf.uint32, tf.uint64):
        results.append(raw.StatelessRandomUniformFullInt(shape=[5], seed=[1, 2], dtype=dtype))
        results.append(raw.StatelessRandomUniformFullIntV2(shape=[5], dtype=dtype, **KEYED))
    return [results, raw.RandomUniformInt(shape=[0], minval=1, maxval=1, **seeds)]


def repeated_sampling(fed):
    """Each turn of a loop goes on where the last one left the stream, or the generator's variable."""
    state = tf.Variable(i64([0, 0, 0]))

    def draw(turn):
        read = raw.RngReadAndSkip(resource=state.handle, alg=1, delta=np.uint64(3))
        classes = raw.Multinomial(logits=tf.zeros([2, 50]), num_samples=3, seed=1)
        return read, classes, raw.RandomShuffle(value=tf.range(7, dtype=tf.int64), seed=1)

    with tf.control_dependencies([state.assign(i64([-900, 7, 9]))]):
        return tf.map_fn(draw, tf.range(3), fn_output_signature=(tf.int64,) * 3, parallel_iterations=1)


def refused_inputs():
    """Each op with inputs on which it fails, and words of the engine's message."""
    one = {"num_sparse": 0, "sparse_keys": [], "dense_keys": ["a"], "sparse_types": [], "dense_shapes": [[2]]}
    one["dense_defaults"] = [f32([])]
    outside = {"a_indices": i64([[0, 2]]), "a_values": f32([1]), "a_shape": i64([2, 2]), "b": np.ones((2, 2), f32)}
    dense = {"output_shape": np.int32([3]), "sparse_values": f32(1), "default_value": f32(0)}
    singular, column = f32([[1, 2], [2, 4]]), f32([[1], [2]])
    for serialized, words in [
        (b"", "lacks the feature 'a'"),
        (example(a=[1.0]), "has 1 values"),
        (example(a=[1.0, 2.0, 3.0]), "has 3 values"),
        (example(a=[1, 2]), "holds int64, not float32"),
        (example(a=[1.0, 2.0])[:-2], "not a serialized tf.train.Example"),
    ]:
        yield raw.ParseSingleExample, {"serialized": np.array(serialized), **one}, words
    yield raw.DecodeRaw, {"bytes": np.array([b"abcd", b"ab"]), "out_type": tf.int16}, "equally long"
    yield raw.DecodeRaw, {"bytes": np.array([b"abc"]), "out_type": tf.int16}, "whole number"
    for indices, words in [([1, 1], "repeated"), ([2, 1], "out of order"), ([3], "not in"), ([-1], "not in")]:
        yield raw.SparseToDense, {"sparse_indices": np.int32(indices), **dense}, words
    yield raw.SparseTensorDenseMatMul, outside, "not in"
    yield raw.SparseTensorDenseAdd, outside, "not in"
    rows = {"indices": i64([[2, 0]]), "values": f32([1]), "dense_shape": i64([2, 2]), "default_value": f32(0)}
    yield raw.SparseFillEmptyRows, rows, "not in"
    for to, words in [([3], "cannot be reshaped"), ([-1, 0], "cannot be inferred"), ([-1, -1], "cannot be -1")]:
        yield raw.SparseReshape, {"input_indices": i64([[0]]), "input_shape": i64([4]), "new_shape": i64(to)}, words
    for indices, ids, words in [([0, 1], [1, 0], "ascending"), ([2], [0], "not in"), ([0, 0], [-1, 0], "not in")]:
        yield raw.SparseSegmentSum, {"data": column, "indices": i64(indices), "segment_ids": i64(ids)}, words
    for matrix in (singular, f32([[nan, 1], [1, 2]]), f32([[1, 1], [1, 1 + 1e-9]])):
        yield raw.MatrixInverse, {"input": matrix}, "not invertible"
    yield raw.MatrixInverse, {"input": column}, "must be equal"
    yield raw.Lu, {"input": singular}, "not invertible"
    yield raw.MatrixSolve, {"matrix": singular, "rhs": column}, "not invertible"
    yield raw.MatrixSolveLs, {"matrix": singular * 0, "rhs": column, "l2_regularizer": 0.0}, "rank deficient"
    yield raw.SelfAdjointEigV2, {"input": f32([[2, 1], [1, nan]])}, "do not converge"
    yield raw.MatrixDiagPartV3, {"input": singular, "k": np.int32(2), "padding_value": 0.0}, "no diagonal 2"
    yield raw.MatrixSetDiagV3, {"input": singular, "diagonal": f32([1, 2]), "k": 1}, "must be equal"
    yield raw.Multinomial, {"logits": np.zeros((2, 0), f32), "num_samples": 1}, "at least one class"
    yield raw.StatelessRandomUniformV2, {"shape": [2], **KEYED, "alg": np.int32(7)}, "'alg' cannot be 7"


def algebra_refusals(folder):
    """`refusals.json` names what TensorFlow could not compute. Feeding hides the faults until they run."""
    feeds, refusals = {}, {}

    def hidden(value):
        if not isinstance(value, (np.ndarray, np.generic)):
            return value
        placeholder = v1.placeholder(tf.as_dtype(value.dtype))
        feeds[placeholder.name] = value
        return placeholder

    with tf.Graph().as_default() as graph, v1.Session(config=PLAIN) as session:
        for op, arguments, words in refused_inputs():
            tensor = tf.nest.flatten(op(**{name: hidden(value) for name, value in arguments.items()}))[0]
            with unittest.TestCase().assertRaises(tf.errors.InvalidArgumentError, msg=tensor.name):
                session.run(tensor, feeds)
            refusals[tensor.name] = words
        sound = tf.linalg.inv(hidden(f32([[1, 1], [1, 1.001]])))
        (folder / "model").write_bytes(graph.as_graph_def().SerializeToString(deterministic=True))
        (folder / "refusals.json").write_text(json.dumps(refusals, indent=0) + "\n")
        return feeds, session.run({sound.name: sound}, feeds)


ALL = [
    parsed_examples,
    sparse_tensors,
    decompositions,
    awkward_matrices,
    diagonals,
    sampling,
    repeated_sampling,
    algebra_refusals,
]
