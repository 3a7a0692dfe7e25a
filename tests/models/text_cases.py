"""Lookup tables, text, ragged tensors and hashing."""

import contextlib
import pathlib
import tempfile

import numpy as np
import tensorflow as tf

raw, v1, layers = tf.raw_ops, tf.compat.v1, tf.keras.layers


def numbers_and_text(fed):
    floats = tf.constant([1.5, -np.inf, np.nan, 1e20, -0.0, 1 / 3])
    options = [{}, {"width": 9}, *({"width": 9, "fill": fill} for fill in "0-+ #"), {"fill": "+"}]
    float_options = [{"precision": 0, "fill": "#"}, {"scientific": True}, {"shortest": True, "precision": 3}]
    others = [[5, -5], tf.constant([5], tf.uint8), tf.constant([2**64 - 1], tf.uint64), [True, False], ["a", "é"]]
    written = ["1", " -2.5e3\n", "+.5", "0x1A", "1e40", "1e-50", "-Infinity", "nan"]
    return [
        tf.concat([raw.AsString(input=floats, **chosen) for chosen in options + float_options], 0),
        tf.concat([raw.AsString(input=values, **chosen) for values in others for chosen in options], 0),
        [tf.strings.to_number(written, dtype) for dtype in (tf.float32, tf.float64)],
        tf.strings.to_number([" 7 ", "+010", "-2147483648"], tf.int32),
        tf.strings.to_number(["9007199254740993"], tf.int64),
        tf.as_string(tf.strings.to_number(["18446744073709551615"], tf.uint64)),
    ]


def whole_strings(fed):
    grid = tf.reshape(list("abcdefghijkl"), [2, 3, 2])
    words = ["Élan İ ΟΔΟΣ. ΑΣ'Α Σ Straße ﬁn", b"A\xffb\xe2\x82", ""]
    units = ("BYTE", "UTF8_CHAR")
    return [
        [raw.ReduceJoin(inputs=grid, reduction_indices=axes, separator="-") for axes in ([0, 2], [2, 0], -2)],
        raw.ReduceJoin(inputs=grid[:, :0], reduction_indices=[1], keep_dims=True),
        tf.strings.unsorted_segment_join([["", "a"], ["b", ""], ["c", "d"]], [2, 2, 0], 4, "+"),
        [tf.strings.substr("aéc€", [0, 1, -2, 4, 1], [2, 9, 1, 1, -1], unit) for unit in units],
        tf.strings.substr([["abc"], ["def"]], [0, 1], [1, 2]),
        tf.strings.strip([" \ta b\r\n", "  ", "\u00a0c"]),
        [op(words, encoding) for op in (tf.strings.lower, tf.strings.upper) for encoding in ("", "utf-8")],
    ]


def splitting_and_matching(fed):
    texts = tf.constant([" a  b c ", "", ",a,, b,", "  ", "é "])
    pattern = tf.constant(r"(\pL) ?")
    tokens = {"data": list("abc"), "data_splits": [0, 0, 1, 3], "separator": "_", "left_pad": "<", "right_pad": ">"}
    return [
        [raw.StringSplitV2(input=texts, sep=sep, maxsplit=most) for sep in ("", ",") for most in (-1, 0, 1)],
        [raw.StringSplit(input=texts, delimiter=", ", skip_empty=skips) for skips in (False, True)],
        raw.StringSplit(input=texts, delimiter=""),
        raw.StringSplitV2(input=texts[:0], sep=", "),
        raw.RegexReplace(input=texts, pattern=pattern, rewrite=r"<\1>", replace_global=False),
        raw.StaticRegexReplace(input=texts, pattern=" *", rewrite="."),
        raw.RegexFullMatch(input=texts, pattern=pattern),
        raw.StaticRegexFullMatch(input=texts, pattern=" *"),
        [
            raw.StringNGrams(**tokens, ngram_widths=widths, pad_width=padding, preserve_short_sequences=keeps)
            for widths, padding, keeps in (([1, 2], 0, False), ([3], -1, False), ([5], 1, True), ([2, 4], 2, True))
        ],
    ]


def unicode_characters(fed):
    texts = ["aé€😀\ufffd", "", b"\xe2\x82a\xf0\x9f\x98", b"\xed\xa0\x80\xc0\x80\x01"]
    codes = {"input_values": [65, -1, 0xD800, 0xFFFE, 0x110000, 0x1F600], "input_splits": [0, 2, 2, 6]}
    rules = [{"errors": "ignore"}, {"errors": "replace", "replacement_char": 63}]
    return [
        [raw.UnicodeDecodeWithOffsets(input=texts, input_encoding="UTF-8", **rule) for rule in rules],
        raw.UnicodeDecode(input=texts, input_encoding="utf8", replace_control_characters=True, Tsplits=tf.int32),
        [raw.UnicodeEncode(**codes, output_encoding="UTF-8", **rule) for rule in rules],
        tf.strings.unicode_transcode(texts, "UTF-8", "UTF-8"),
    ]


def string_hashes(fed):
    """Each hash function treats several ranges of lengths differently."""
    text = bytes(np.random.default_rng(0).integers(256, size=200, dtype=np.uint8))
    texts = tf.strings.substr([text], [0] * 201, list(range(201)))
    sparse = {"indices": [[[0, 0], [0, 1], [2, 0]]], "values": [["a", "b", "c"]], "shapes": [[3, 2]]}
    cross = {**sparse, "dense_inputs": [np.int64([[1, 2], [3, 4], [5, -6]])], "hash_key": 77}
    return [
        raw.StringToHashBucketFast(input=texts, num_buckets=1009),
        raw.StringToHashBucket(string_tensor=texts[:20], num_buckets=2**63 - 1),
        raw.StringToHashBucketStrong(input=texts[:20], num_buckets=2**63 - 1, key=[3, -4]),
        raw.SparseCross(**cross, hashed_output=False, num_buckets=0, out_type=tf.string, internal_type=tf.int64),
        [
            raw.SparseCross(**cross, hashed_output=True, num_buckets=count, out_type=tf.int64, internal_type=tf.int64)
            for count in (0, 11)
        ],
    ]


def ragged_tensors(fed):
    values = fed(6, 2)
    nested = tf.RaggedTensor.from_nested_row_splits(values, [[0, 3, 3, 4], [0, 2, 2, 5, 6]], validate=False)
    by_ids = {
        "values": list("abcd"),
        "default_value": "-",
        "row_partition_tensors": [4, [0, 0, 2], [0, 2, 2, 2]],
        "row_partition_types": ["FIRST_DIM_SIZE", "VALUE_ROWIDS", "VALUE_ROWIDS"],
    }
    source = {"params_nested_splits": nested.nested_row_splits, "params_dense_values": values}
    return [
        [nested.to_tensor([7.0, 8.0], shape=shape) for shape in (None, [2, 2, 4, 2], [5, None, 1, None])],
        [raw.RaggedTensorToTensor(shape=shape, **by_ids) for shape in (-1, [1, 3, 2])],
        raw.RaggedTensorToSparse(rt_nested_splits=nested.nested_row_splits, rt_dense_values=values),
        raw.RaggedGather(**source, indices=[2, 0, 1, 0], OUTPUT_RAGGED_RANK=2),
        raw.RaggedGather(**source, indices=[[2, 1], [0, 2]], OUTPUT_RAGGED_RANK=3),
        raw.RaggedRange(starts=[0.0, 1, 5], limits=[1.0, 0, 1], deltas=[0.3, 1, -1.5]),
        raw.RaggedRange(starts=[2, 9, 7], limits=7, deltas=2, Tsplits=tf.int32),
    ]


def counts_in_bins(fed):
    values, weights, none = tf.constant([[1, 1, 7], [0, 2, 1]]), fed(2, 3), tf.zeros([0], tf.int64)
    flat, flat_weights, splits = tf.reshape(values, [6]), tf.reshape(weights, [6]), np.int64([0, 2, 2, 6])
    sparse = {"indices": [[0, 0], [0, 1], [2, 0]], "values": [1, 1, 0], "dense_shape": [3, 2]}
    return [
        raw.Bincount(arr=values, size=3, weights=weights),
        raw.DenseBincount(input=values, size=3, weights=weights),
        raw.DenseBincount(input=flat, size=4, weights=none, binary_output=True),
        raw.RaggedBincount(splits=splits, values=flat, size=3, weights=flat_weights),
        raw.SparseBincount(**sparse, size=2, weights=none),
        raw.SparseBincount(**sparse, size=2, weights=[0.5, 2.0, 4.0]),
        raw.DenseCountSparseOutput(values=values, weights=weights, binary_output=False, maxlength=3),
        raw.DenseCountSparseOutput(values=flat, weights=none, binary_output=True),
        raw.RaggedCountSparseOutput(splits=splits, values=flat, weights=none, binary_output=False, minlength=9),
        raw.Bucketize(input=[np.nan, -1, 0, 1, np.inf], boundaries=[0, 1, 1]),
        raw.Bucketize(input=np.int64([0, 1, 16777219]), boundaries=[0.5, 16777220.0]),
    ]


def in_order(*steps):
    """Each step makes an op, which runs after that of the step before. Returns the tensors among the results."""
    results = []
    for step in steps:
        with tf.control_dependencies(tf.nest.flatten(results[-1:])):
            results.append(step())
    return [result for result in tf.nest.flatten(results) if tf.is_tensor(result)]


def table_op(name, table):
    return lambda **inputs: getattr(raw, name + "V2" * (table.dtype == tf.resource))(table_handle=table, **inputs)


def use_fixed_table(table):
    return in_order(
        table_op("LookupTableSize", table),
        lambda: table_op("InitializeTable", table)(keys=["a", "b", "a"], values=np.int64([1, 2, 1])),
        lambda: table_op("LookupTableFind", table)(keys=[["b", "?"]], default_value=np.int64(-1)),
        table_op("LookupTableSize", table),
    )


def use_mutable_table(table, *value_dims):
    """Only one entry is exported, because TensorFlow's order is arbitrary."""
    values = np.arange(4 * np.prod(value_dims), dtype=np.float32).reshape(4, *value_dims)
    keys = np.int64([5, 2**40, 5, -1])
    find, insert = table_op("LookupTableFind", table), table_op("LookupTableInsert", table)
    removal = [lambda: raw.LookupTableRemoveV2(table_handle=table, keys=keys[:1])] * (table.dtype == tf.resource)
    return in_order(
        lambda: insert(keys=keys, values=values),
        lambda: find(keys=keys, default_value=values[0]),
        *removal,
        lambda: find(keys=np.int64([9, 5, -1, 8]), default_value=-values if table.dtype == tf.resource else values[1]),
        lambda: table_op("LookupTableImport", table)(keys=keys[1:2], values=values[3:]),
        lambda: table_op("LookupTableExport", table)(Tkeys=tf.int64, Tvalues=tf.float32),
    )


def use_dense_table(table):
    return in_order(
        lambda: raw.LookupTableInsertV2(table_handle=table, keys=np.int64([4]), values=[1.5]),
        lambda: raw.LookupTableFindV2(table_handle=table, keys=np.int64([3, 4]), default_value=9.0),
        lambda: raw.LookupTableSizeV2(table_handle=table),
    )


def lookup_tables(fed):
    words, numbers = {"key_dtype": tf.string, "value_dtype": tf.int64}, {
        "key_dtype": tf.int64,
        "value_dtype": tf.float32,
    }
    dense = {"empty_key": np.int64(0), "deleted_key": np.int64(-1), "value_dtype": tf.float32}
    of_tensors = (
        raw.MutableHashTableOfTensors,
        raw.MutableHashTableOfTensorsV2,
        raw.AnonymousMutableHashTableOfTensors,
    )
    first, same = (raw.HashTableV2(**words, shared_name="shared") for _ in range(2))
    apart = raw.HashTableV2(**words, shared_name="shared", container="other")
    return [
        [use_fixed_table(op(**words)) for op in (raw.HashTable, raw.HashTableV2, raw.AnonymousHashTable)],
        [
            use_mutable_table(op(**numbers))
            for op in (raw.MutableHashTable, raw.MutableHashTableV2, raw.AnonymousMutableHashTable)
        ],
        [use_mutable_table(op(**numbers, value_shape=[2]), 2) for op in of_tensors],
        [use_dense_table(op(**dense)) for op in (raw.MutableDenseHashTableV2, raw.AnonymousMutableDenseHashTable)],
        in_order(
            lambda: raw.LookupTableImportV2(table_handle=first, keys=["a"], values=np.int64([1])),
            lambda: [raw.LookupTableSizeV2(table_handle=table) for table in (same, apart)],
        ),
    ]


def saved_preprocessing(folder):
    """Keras's preprocessing layers, and tables that a checkpoint restores."""
    texts = np.array([["A fine, FINE film!"], ["dull é"], [""]], object)
    module = tf.Module()
    module.on_text = {
        "int": layers.TextVectorization(output_sequence_length=3),
        "tf_idf": layers.TextVectorization(output_mode="tf_idf", ngrams=2),
        "characters": layers.TextVectorization(output_mode="multi_hot", split="character", standardize="lower"),
        "lookup": layers.StringLookup(max_tokens=4, num_oov_indices=2, output_mode="one_hot"),
    }
    for layer in module.on_text.values():
        layer.adapt(texts[:2])
    module.on_text["hashed"] = layers.Hashing(7, salt=3)
    module.on_numbers = {
        "integers": layers.IntegerLookup(vocabulary=[6, 0], output_mode="count"),
        "bins": layers.Discretization([1.0, 10.0]),
    }
    module.mutable = tf.lookup.experimental.MutableHashTable(tf.string, tf.float32, [0.0, 0.0])
    module.mutable.insert(["dull é"], [[1.0, 2.0]])
    module.dense = tf.lookup.experimental.DenseHashTable(tf.string, tf.int32, -1, "<empty>", "<deleted>", 4)
    module.dense.insert(["", "gone"], [3, 4])
    module.dense.remove(tf.constant(["gone"]))

    def serve(text):
        lengths = tf.cast(tf.strings.length(text), tf.int64)
        results = {name: layer(text) for name, layer in module.on_text.items()}
        results.update({name: layer(lengths) for name, layer in module.on_numbers.items()})
        return {**results, "mutable": module.mutable.lookup(text), "dense": module.dense.lookup(text)}

    module.tables = [layer._lookup_layer.lookup_table for layer in list(module.on_text.values())[:3]]
    module.tables += [module.on_text["lookup"].lookup_table, module.on_numbers["integers"].lookup_table]
    signature = tf.function(serve, input_signature=[tf.TensorSpec([None, 1], tf.string, "text")])
    tf.saved_model.save(module, str(folder / "model"), {"serving_default": signature})
    (folder / "model/fingerprint.pb").unlink()
    return {"text": np.char.encode(texts.astype(str))}, serve(tf.constant(texts))


def version1_vocabulary_file(folder):
    """A SavedModel whose init op fills tables from a file in its assets."""
    with tempfile.TemporaryDirectory() as scratch, tf.Graph().as_default(), v1.Session() as session:
        (pathlib.Path(scratch) / "words.txt").write_bytes("a,7,0.5\r\né,8,1e3\nc,9,-1".encode())
        # Relative, or the graph would name a folder of the computer that made it.
        path = tf.constant("words.txt")
        words, results, steps = v1.placeholder(tf.string, [None], "words"), {}, []
        for name, make, default, options in (
            ("line", raw.HashTable, np.int64(-1), {"key_index": 0, "value_index": -1, "offset": 10, "vocab_size": 2}),
            ("whole", raw.HashTableV2, np.int64(-1), {"key_index": -2, "value_index": -1}),
            ("int32", raw.HashTableV2, np.int32(-1), {"key_index": 0, "value_index": 1, "offset": 10}),
            ("float", raw.HashTableV2, np.float32(0), {"key_index": 0, "value_index": 2}),
        ):
            table = make(key_dtype=tf.string, value_dtype=tf.as_dtype(default.dtype))
            steps.append(table_op("InitializeTableFromTextFile", table)(filename=path, delimiter=",", **options))
            # Initialising it again is allowed, and reads nothing.
            with tf.control_dependencies(steps[-1:]):
                results[name] = table_op("LookupTableFind", table)(keys=words, default_value=default)
        signature = v1.saved_model.predict_signature_def({"words": words}, results)
        initializer = tf.group(steps)
        with contextlib.chdir(scratch):
            builder = v1.saved_model.Builder(str(folder / "model"))
            builder.add_meta_graph_and_variables(
                session, ["serve"], {"serving_default": signature}, assets_collection=[path], main_op=initializer
            )
            builder.save()
            feeds = {"words": np.char.encode(["é", "c", "a,7,0.5", "a"])}
            return feeds, session.run(results, {words: feeds["words"]})


ALL = [
    numbers_and_text,
    whole_strings,
    splitting_and_matching,
    unicode_characters,
    string_hashes,
    ragged_tensors,
    counts_in_bins,
    lookup_tables,
    saved_preprocessing,
    version1_vocabulary_file,
]
