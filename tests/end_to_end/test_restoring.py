"""Which checkpoint a run reads, and how little of it. test_run.py compares each of these models with TensorFlow."""

import json
import shutil

import numpy as np
import pytest
from conftest import MODELS
from wire_format import FLOAT, field, node

INNER = "StatefulPartitionedCall/" * 3


@pytest.fixture
def copy(tmp_path):
    return lambda case: shutil.copytree(MODELS / case, tmp_path, dirs_exist_ok=True)


@pytest.fixture
def values(tracescope):
    def first_output(*arguments):
        return json.loads(tracescope("run", *arguments, "--json").stdout)["outputs"][0]["values"]

    return first_output


def replace_in(path, old, new):
    content = path.read_bytes()
    assert old in content
    path.write_bytes(content.replace(old, new))


@pytest.mark.parametrize(
    "checkpoint, weight",
    [
        ("training", 5),
        ("training/checkpoint", 5),
        ("training/ckpt-1", 4),
        ("training/ckpt-1.index", 4),
        ("training/ckpt-1.data-00000-of-00001", 4),
        ("model", 3),
        ("model/variables", 3),
        ("named", 6),
        ("pair:teacher", 8),
    ],
)
def test_each_way_to_name_a_checkpoint(copy, values, checkpoint, weight):
    copy("saved_for_other_checkpoints")
    assert values("model", "--feed=x=1", "--checkpoint", checkpoint) == [weight]


def test_a_checkpoint_that_does_not_fit_says_why(copy, tracescope):
    copy("saved_for_other_checkpoints")
    for checkpoint, reason in [
        ("pair", "under each of 'student', 'teacher'"),
        (MODELS / "version1_checkpoint", "'w/.ATTRIBUTES/VARIABLE_VALUE' is not in the checkpoint"),
        ("feeds.npz", "it is not a checkpoint"),
        (".", "2 checkpoints and no state file"),
    ]:
        assert reason in tracescope("run", "model", "--feed=x=1", "--checkpoint", checkpoint, status=2).stderr


def test_a_state_file_never_leads_out_of_its_folder(copy, values, tracescope, tmp_path):
    copy("saved_for_other_checkpoints")
    state, command = tmp_path / "training/checkpoint", ["model", "--feed=x=1", "--checkpoint=training"]
    (tmp_path / "training/up").symlink_to("..")
    for path in ("../named", tmp_path / "named", "up/named"):
        state.write_text(f'model_checkpoint_path: "{path}"')
        assert "which is not in its folder" in tracescope("run", *command, status=2).stderr
    for path in ("/where/it/was/ckpt-1", r"C:\\runs\\ckpt-1"):
        state.write_text(f'\ufeffmodel_checkpoint_path: "{path}"\r\n', encoding="utf-8")
        assert values(*command) == [4]


def test_a_graph_says_which_checkpoint_it_took_from_its_folder(copy, tracescope, tmp_path):
    copy("version1_named_savers")
    assert "come from step-100" in tracescope("run", "model", "--fetch=y").stderr
    (tmp_path / "step-100.index").unlink()
    done = tracescope("run", "model", "--fetch=y")
    assert done.stdout == "Made up: a, b.\ny: float32[] 3\n" and "'step-100', which is not in its folder" in done.stderr


def test_only_what_is_needed_is_read(copy, values, tracescope, tmp_path):
    copy("version1_checkpoint")
    replace_in(tmp_path / "model.data-00000-of-00001", b"saved", b"sAved")
    assert values("model.meta", "--feed=x=[[1, 0]]", "--fetch=y") == [1, 2]
    assert "'word' cannot be read: it is damaged" in tracescope("run", "model.meta", "--fetch=words", status=2).stderr
    assert values("model.meta", '--feed=word=["a", "b"]', "--fetch=words") == ["a", "b"]


def test_the_init_op_is_fed_the_path_of_an_asset(copy, values):
    copy("version1_init_op")
    assert values("model", "--signature=place") == ["model/assets/note.txt"]


def test_text_may_spell_out_the_assets_of_an_older_model(tracescope, tmp_path):
    (tmp_path / "saved_model.pbtxt").write_text(
        """meta_graphs { graph_def {
          node { name: "path" op: "Placeholder" attr { key: "dtype" value { type: DT_STRING } } }
          node { name: "v" op: "VariableV2" attr { key: "dtype" value { type: DT_STRING } }
                 attr { key: "shape" value { shape { } } } }
          node { name: "init" op: "Assign" input: ["v", "path"] attr { key: "T" value { type: DT_STRING } } } }
        collection_def { key: "legacy_init_op" value { node_list { value: "init" } } }
        collection_def { key: "other" value { any_list { value { [type.googleapis.com/some.Other] { a: 1 } } } } }
        collection_def { key: "saved_model_assets" value { any_list { value {
          [type.googleapis.com/tensorflow.AssetFileDef] { tensor_info { name: "path:0" } filename: "words" } } } } }
        }"""
    )
    assert tracescope("run", ".", "--fetch=v").stdout == 'v: string[] "./assets/words"\n'


def test_a_graph_without_a_saver_is_restored_by_name(copy, values, tmp_path):
    copy("version1_named_savers")
    (tmp_path / "bare").write_bytes(node("b", "VariableV2", dtype=FLOAT, shape=field(7)))
    assert values("bare", "--fetch=b", "--checkpoint=step-100") == [20]


def test_a_vocabulary_is_not_read_through_a_link(copy, tracescope, tmp_path):
    copy("saved_tables")
    words = tmp_path / "model/assets/words.txt"
    words.symlink_to(words.rename(tmp_path / "elsewhere.txt"))
    assert "outside the model's assets folder" in tracescope("run", "model", '--feed=words=["b"]', status=2).stderr
    lookup = "StatefulPartitionedCall/StatefulPartitionedCall/None_Lookup/LookupTableFindV2"
    spared = tracescope("run", "model", '--feed=words=["c"]', f"--feed={lookup}=[7]")
    assert "table0: int64[1] [7]\ntable1: int64[1] [10]" in spared.stdout


def test_an_init_op_that_fails_is_an_error(copy, tracescope, tmp_path):
    copy("version1_init_op")
    replace_in(tmp_path / "model/saved_model.pbtxt", b'op: "AssignAddVariableOp"', b'op: "Unheard"')
    error = tracescope("run", "model", "--feed=x=1", status=2).stderr
    assert "its init op failed" in error and "Unheard" in error


def test_a_feed_in_a_function_spares_all_that_only_it_needed(copy, values, tracescope, tmp_path):
    copy("saved_with_what_a_feed_spares")
    assert "no value was given for 'raw'" in tracescope("run", "model", "--feed=x=5", status=2).stderr
    data = tmp_path / "model/variables/variables.data-00000-of-00001"
    replace_in(data, np.float32(2).tobytes(), np.float32(9).tobytes())
    assert "'first/" in tracescope("run", "model", "--fill=ones", status=2).stderr
    done = tracescope("run", "model", "--feed=x=5", f"--feed={INNER}early=1", "--steps")
    assert done.stderr == "" and done.stdout.endswith("y: float32[] 34\n")
    assert "Zeta" not in done.stdout and "Assert" not in done.stdout
    assert values("model", "--feed=StatefulPartitionedCall/StatefulPartitionedCall=4") == [4]
