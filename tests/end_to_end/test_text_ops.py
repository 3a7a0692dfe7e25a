"""What the table, text and ragged ops refuse. What they compute is recorded by tests/models/text_cases.py."""

import json
import shutil

import numpy as np
import pytest
from conftest import MODELS

KINDS = {"U": ("DT_STRING", "string_val"), "i": ("DT_INT64", "int64_val"), "f": ("DT_FLOAT", "float_val")}
INT64, STRING = "type: DT_INT64", "type: DT_STRING"


def text_node(name, op, inputs=(), **attrs):
    fields = [f'input: "{each}"' for each in inputs]
    fields += [f'attr {{ key: "{key}" value {{ {value} }} }}' for key, value in attrs.items()]
    return f'node {{ name: "{name}" op: "{op}" {" ".join(fields)} }}\n'


def text_constant(name, value):
    value = np.asarray(value)
    dtype, field = KINDS[value.dtype.kind]
    dims = " ".join(f"dim {{ size: {size} }}" for size in value.shape)
    elements = " ".join(f"{field}: {json.dumps(each)}" for each in value.ravel().tolist())
    tensor = f"tensor {{ dtype: {dtype} tensor_shape {{ {dims} }} {elements} }}"
    return text_node(name, "Const", dtype=f"type: {dtype}", value=tensor)


def graph_of(op, *values, table=False, **attrs):
    """The node `y` applies `op` to constants, after an empty table from strings to int64 if `table`."""
    names = [f"x{index}" for index in range(len(values))]
    graph = "".join(map(text_constant, names, values))
    if table:
        graph += text_node("table", "HashTableV2", key_dtype=STRING, value_dtype=INT64)
    return graph + text_node("y", op, ["table"] * table + names, **attrs)


def to_tensor(*partitions, kinds=("ROW_SPLITS",)):
    listed = "list { " + " ".join(f's: "{kind}"' for kind in kinds) + " }"
    attrs = {"T": INT64, "Tindex": INT64, "Tshape": INT64, "num_row_partition_tensors": f"i: {len(kinds)}"}
    return graph_of("RaggedTensorToTensor", -1, [1, 2], 0, *partitions, row_partition_types=listed, **attrs)


ONE_LEVEL = {"Tvalues": INT64, "Tindices": INT64, "PARAMS_RAGGED_RANK": "i: 1", "OUTPUT_RAGGED_RANK": "i: 1"}
BY_IDS = ("FIRST_DIM_SIZE", "VALUE_ROWIDS")
WORDS = {"table": True, "Tin": STRING, "Tout": INT64}
REFUSED = {
    "must end at 2, not 9": to_tensor([0, 9]),
    "must not fall": to_tensor([0, 5, 2]),
    "must start at 0": to_tensor([-1, 2]),
    "the index 3 is not in [0, 2)": to_tensor(2, [0, 3], kinds=BY_IDS),
    "3 row ids for 2 items": to_tensor(2, [0, 0, 1], kinds=BY_IDS),
    "larger than the limit": to_tensor(2**50, [0, 1], kinds=BY_IDS),
    "the index 1 is not in [0, 1)": graph_of("RaggedGather", [0, 2], [5, 6], [1], **ONE_LEVEL),
    "a range is too long": graph_of("RaggedRange", -(2**63), 2**63 - 1, 1, T=INT64),
    "the negative value -1": graph_of("DenseBincount", [-1], 2, [1], T=INT64, Tidx=INT64),
    "shaped like the values": graph_of("DenseBincount", [0, 1], 2, [1], T=INT64, Tidx=INT64),
    "the position 4 is outside": graph_of("Substr", "abc", 4, 1, T=INT64),
    "'1,5' cannot be read as float32": graph_of("StringToNumber", "1,5"),
    "'-1' cannot be read as uint32": graph_of("StringToNumber", "-1", out_type="type: DT_UINT32"),
    "`fill` must be": graph_of("AsString", 1, T=INT64, fill='s: "n"'),
    "the pattern is not valid": graph_of("RegexFullMatch", "a", "("),
    "`num_buckets` must be at least 1": graph_of("StringToHashBucketFast", "a", num_buckets="i: 0"),
    "`input_encoding` latin1": graph_of("UnicodeDecode", ["a"], input_encoding='s: "latin1"'),
    "the upper case of U+0149": graph_of("StringUpper", "\u0149", encoding='s: "utf-8"'),
    "the table is not initialised": graph_of("LookupTableFindV2", ["a"], 0, **WORDS),
    "the table's keys are string": graph_of("LookupTableFindV2", [1], 0, **{**WORDS, "Tin": INT64}),
    "the table is not mutable": graph_of("LookupTableInsertV2", ["a"], [1], **WORDS),
    "the key 'a' is given two different values": graph_of("LookupTableImportV2", ["a", "a"], [1, 2], **WORDS),
    "needs int64[2], not int64[1]": graph_of("LookupTableImportV2", ["a", "b"], [1], **WORDS),
    "only from a SavedModel's own assets": graph_of(
        "InitializeTableFromTextFileV2", "graph.pbtxt", table=True, key_index="i: -2", value_index="i: -1"
    ),
}


@pytest.mark.parametrize("reason", REFUSED)
def test_a_bad_argument_is_refused_with_its_reason(tracescope, tmp_path, reason):
    (tmp_path / "graph.pbtxt").write_text(REFUSED[reason])
    assert reason in tracescope("run", "graph.pbtxt", "--fetch", "y", status=1).stderr


@pytest.mark.parametrize(
    "content, reason", [("a,1,2\n\nb,3,4\n", "line 2 is empty"), ("a,1,2\nb,3\n", "line 2 has no column 2")]
)
def test_a_damaged_vocabulary_is_named(tracescope, tmp_path, content, reason):
    case = shutil.copytree(MODELS / "version1_vocabulary_file", tmp_path / "case")
    (case / "model/assets/words.txt").write_text(content)
    assert f"words.txt: {reason}" in tracescope("run", case / "model", "--feed", case / "feeds.npz", status=2).stderr
