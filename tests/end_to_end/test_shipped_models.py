"""Models in archives, and in folders of versions, checkpoints and runs."""

import gzip
import json
import pathlib
import shutil
import tarfile

import pytest
from wire_format import event, field, node

DATA = pathlib.Path(__file__).resolve().parents[1] / "data"
SAVED_MODEL = next(path.parent.parent for path in sorted(DATA.glob("models/*/model/variables/variables.index")))
GRAPH = node("x", "NoOp")


@pytest.fixture
def scratch(tmp_path, monkeypatch):
    (tmp_path / "scratch").mkdir()
    monkeypatch.setenv("TMPDIR", str(tmp_path / "scratch"))
    return tmp_path / "scratch"


def tar_of(path, member, content=b""):
    with open(path, "wb") as file:
        file.write(member.tobuf() + content.ljust(2048, b"\0"))


@pytest.mark.parametrize("kind", ["zip", "gztar", "xztar"])
def test_a_saved_model_opens_with_its_variables_inside_an_archive(tracescope, tmp_path, scratch, kind):
    shutil.copytree(SAVED_MODEL, tmp_path / "release/modèle/3")
    archive = shutil.make_archive(tmp_path / "model", kind, tmp_path / "release")
    plain, packed = (json.loads(tracescope("weights", path, "--json").stdout) for path in (SAVED_MODEL, archive))
    assert [row["mean"] for row in packed["weights"]] == [row["mean"] for row in plain["weights"]]
    assert packed["weights"][0]["mean"] is not None
    assert list(scratch.iterdir()) == []


def test_a_gzipped_graph_and_a_keras_file_in_an_archive(tracescope, tmp_path):
    (tmp_path / "graph.pb.gz").write_bytes(gzip.compress(GRAPH))
    assert "NoOp" in tracescope("ops", "graph.pb.gz").stdout
    with tarfile.open(tmp_path / "both.tgz", "w:gz") as archive:
        for name in ("int8.tflite", "mixed.keras"):
            archive.add(DATA / "foreign" / name, name)
    done = tracescope("summary", "both.tgz")
    assert "tower" in done.stdout and "'mixed.keras' is shown" in done.stderr


def test_nothing_is_unpacked_outside_the_scratch_folder(tracescope, tmp_path, scratch):
    member = tarfile.TarInfo("../escaped.pb")
    member.size = len(GRAPH)
    tar_of(tmp_path / "model.tar", member, GRAPH)
    assert "would lie outside" in tracescope("info", "model.tar", status=2).stderr
    (tmp_path / "graph.pb").write_bytes(GRAPH)
    link = tarfile.TarInfo("graph.pb")
    link.type, link.linkname = tarfile.SYMTYPE, str(tmp_path / "graph.pb")
    tar_of(tmp_path / "model.tar", link)
    assert "holds no model" in tracescope("info", "model.tar", status=2).stderr
    assert list(scratch.iterdir()) == []


def test_an_archive_that_claims_too_much_is_refused(tracescope, tmp_path):
    member = tarfile.TarInfo("huge.pb")
    member.size = 17 << 30
    tar_of(tmp_path / "model.tar", member)
    assert "it unpacks to more than" in tracescope("info", "model.tar", status=2).stderr


def test_a_serving_folder_opens_on_its_highest_version(tracescope, tmp_path):
    shutil.copytree(SAVED_MODEL, tmp_path / "served/10")
    (tmp_path / "served/9").mkdir()
    (tmp_path / "served/9/saved_model.pb").touch()
    (tmp_path / "served/11").mkdir()
    assert "version 10 is shown" in tracescope("info", "served").stderr


def test_a_checkpoint_folder_opens_on_its_latest_graph(tracescope, tmp_path):
    for step in (5, 20):
        (tmp_path / f"model-{step}.meta").write_bytes(field(2, node(f"at{step}", "NoOp")))
        (tmp_path / f"model-{step}.index").touch()
    (tmp_path / "checkpoint").write_text('model_checkpoint_path: "model-20"\n')
    assert "at20" in tracescope("ops", ".").stdout


def test_runs_may_be_links_and_may_hold_keras_layers(tracescope, tmp_path):
    dense = {"class_name": "Dense", "config": {"name": "fc", "units": 2, "batch_input_shape": [None, 3]}}
    description = json.dumps({"class_name": "Sequential", "config": {"layers": [dense]}})
    plugin = field(9, field(1, field(1, "graph_keras_model")))
    (tmp_path / "elsewhere").mkdir()
    (tmp_path / "elsewhere/events.out.tfevents.1").write_bytes(
        event(field(5, field(1, field(1, "keras"), plugin, field(8, field(8, description)))))
    )
    (tmp_path / "logs").mkdir()
    (tmp_path / "logs/first").symlink_to("../elsewhere")
    (tmp_path / "logs/up").symlink_to("..")
    assert json.loads(tracescope("summary", "logs", "--graph", "first/keras", "--json").stdout)["parameters"] == 8
