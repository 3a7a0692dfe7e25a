"""Models of several files or members: as people pack them, damaged, and beside an output."""

import gzip
import io
import json
import os
import shutil
import signal
import subprocess
import tarfile
import time
import zipfile

import h5py
import numpy as np
import onnx_format as onnx
import pytest
from conftest import MODELS, PROGRAM, ROOT
from wire_format import event, field, node

KERAS = ROOT / "tests/data/foreign/mixed.keras"
PARAMETERS = json.loads(KERAS.with_suffix(".json").read_text())["parameters"]
POINTER = b"version https://git-lfs.github.com/spec/v1\noid sha256:0\nsize 1\n".ljust(2000)
SIDE_FILE = b"\0\5\x16\7" + bytes(160)


def write_zip(path, members, compression=zipfile.ZIP_STORED):
    with zipfile.ZipFile(path, "w", compression) as archive:
        for name, content in members.items():
            archive.writestr(name, content)


def keras_members(prefix=""):
    with zipfile.ZipFile(KERAS) as saved:
        return {prefix + name: saved.read(name) for name in saved.namelist()}


@pytest.fixture
def models(tmp_path):
    for version in (1, 2):
        shutil.copytree(MODELS / "saved_tables/model", tmp_path / f"served/{version}")
    shutil.copytree(MODELS / "saved_training_step/model", tmp_path / "saved")
    with zipfile.ZipFile(KERAS) as saved:
        saved.extractall(tmp_path / "keras")
    (tmp_path / "net.onnx").write_bytes(onnx.classifier("net.data"))
    np.full(320, 7, "f").tofile(tmp_path / "net.data")
    (tmp_path / "logs/plugins/profile/1").mkdir(parents=True)
    (tmp_path / "logs/plugins/profile/1/host.xplane.pb").write_bytes(field(1, field(2, "/host:CPU")))
    (tmp_path / "logs/events.out.tfevents.1").write_bytes(event(field(4, node("x", "NoOp"))))
    return tmp_path


@pytest.mark.parametrize(
    "source, part",
    [
        ("served", "served/2/saved_model.pb"),
        ("served", "served/1/assets/words.txt"),
        ("net.onnx", "net.data"),
        ("logs", "logs/plugins/profile/1/host.xplane.pb"),
        ("logs/plugins/profile/1/host.xplane.pb", "logs/events.out.tfevents.1"),
        ("keras", "keras/config.json"),
        ("keras", "keras/metadata.json"),
        ("keras", "keras/model.weights.h5"),
    ],
)
def test_no_output_replaces_a_part(tracescope, models, source, part):
    (models / "link.svg").symlink_to(part)
    assert "its own source" in tracescope("export", source, "-o", "link.svg", status=2).stderr


@pytest.mark.parametrize("ending", [signal.SIGPIPE, signal.SIGINT, signal.SIGKILL])
def test_an_unpacked_copy_goes_however_the_program_ends(tmp_path, ending):
    (tmp_path / "graph.gz").write_bytes(gzip.compress(b"".join(node(f"n{n:040}", "NoOp") for n in range(8000))))
    scratch = tmp_path / "scratch"
    scratch.mkdir()
    with subprocess.Popen(
        [PROGRAM, "ops", tmp_path / "graph.gz"],
        stdout=subprocess.PIPE,
        env={**os.environ, "TMPDIR": str(scratch)},
        start_new_session=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        process.stdout.read(1)
        assert list(scratch.iterdir())
        os.killpg(process.pid, ending)
    deadline = time.monotonic() + 20
    while list(scratch.iterdir()) and time.monotonic() < deadline:
        time.sleep(0.01)
    assert list(scratch.iterdir()) == []


@pytest.mark.parametrize("compression", [zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED])
@pytest.mark.parametrize(
    "members",
    [
        {"release/m.keras": KERAS.read_bytes(), "release/data.pkl": b"\x80\4."},
        {"saved_model.keras": KERAS.read_bytes()},
        {"model": KERAS.read_bytes(), "README": b"Our model."},
        {"m.keras": KERAS.read_bytes(), "config.json": b'{"rate": 1}', "metadata.json": b"{}"},
        {**keras_members(), "._model.weights.h5": SIDE_FILE},
        {**keras_members("m/"), "m/._model.weights.h5": SIDE_FILE, "__MACOSX/m/._saved_model.pb": SIDE_FILE},
    ],
)
def test_other_members_hide_no_model(tracescope, tmp_path, members, compression):
    write_zip(tmp_path / "model.zip", members, compression)
    done = tracescope("summary", "model.zip", "--json")
    assert json.loads(done.stdout)["parameters"] == PARAMETERS and done.stderr == ""


def test_a_pytorch_model_is_named(tracescope, tmp_path):
    write_zip(tmp_path / "model.pt", {"model/data.pkl": b"\x80\2.", "model/data/0": b"1234", "model/version": b"3"})
    assert "PyTorch" in tracescope("info", "model.pt", status=2).stderr


def test_a_log_folder_may_hold_other_files(tracescope, models):
    for name, content in {"config.json": b"{}", "metadata.json": b"{}", "._events.out.tfevents.1": SIDE_FILE}.items():
        (models / "logs" / name).write_bytes(content)
    done = tracescope("ops", "logs")
    assert "NoOp" in done.stdout and "._" not in done.stderr


@pytest.mark.parametrize("link", [os.link, lambda old, new: new.symlink_to("../" + old.name)], ids=["hard", "symbolic"])
def test_a_link_within_a_tar_is_its_file(tracescope, models, link):
    (models / "keras/model.weights.h5").rename(models / "blob")
    link(models / "blob", models / "keras/model.weights.h5")
    with tarfile.open(models / "model.tar", "w") as archive:
        for name in ("blob", "keras"):
            archive.add(models / name, name)
    assert tracescope("weights", "model.tar").stdout == tracescope("weights", KERAS).stdout


@pytest.mark.parametrize(
    "command, part",
    [
        ("weights saved", "saved/variables/variables.index"),
        ("weights saved", "saved/variables/variables.data-00000-of-00001"),
        ("weights keras", "keras/model.weights.h5"),
        ("weights net.onnx", "net.data"),
        ("diff served/1 served/2 --values", "served/2/assets/words.txt"),
    ],
)
def test_a_git_lfs_pointer_is_called_that(tracescope, models, command, part):
    (models / part).write_bytes(POINTER)
    assert "Git LFS" in tracescope(*command.split(), status=2).stderr


@pytest.mark.parametrize("kind", ["zip", "tar", "gztar", "bztar", "xztar"])
def test_half_an_archive_is_called_that(tracescope, models, kind):
    path = shutil.make_archive(models / "whole", kind, models / "keras")
    os.truncate(path, os.path.getsize(path) // 2)
    assert "cut short" in tracescope("info", path, status=2).stderr


def test_a_wrong_gzip_checksum_is_an_error(tracescope, tmp_path):
    packed = gzip.compress(node("first", "NoOp"), compresslevel=0)
    (tmp_path / "graph.gz").write_bytes(packed.replace(b"first", b"worst"))
    assert "checksum" in tracescope("info", "graph.gz", status=2).stderr


@pytest.mark.parametrize("count, status_of_summary", [(4, 2), (3 << 20, 0)])
def test_damaged_keras_weights_are_never_given(tracescope, tmp_path, count, status_of_summary):
    members = keras_members()
    weights = io.BytesIO(members["model.weights.h5"])
    with h5py.File(weights, "a") as file:
        file["extra/vars/0"] = np.full(count, 123.456, "f")
    write_zip(tmp_path / "m.keras", {**members, "model.weights.h5": weights.getvalue()})
    tracescope("weights", "m.keras")
    whole = (tmp_path / "m.keras").read_bytes()
    (tmp_path / "m.keras").write_bytes(whole.replace(np.float32(123.456).tobytes(), bytes(4), 1))
    tracescope("summary", "m.keras", status=status_of_summary)
    assert "checksum" in tracescope("weights", "m.keras", "extra/0", status=2).stderr


def test_damaged_keras_settings_are_refused(tracescope, tmp_path):
    (tmp_path / "m.keras").write_bytes(KERAS.read_bytes().replace(b'"linear"', b'"lineal"'))
    assert "config.json is damaged" in tracescope("summary", "m.keras", status=2).stderr


def test_sharded_keras_weights_open(tracescope, tmp_path):
    for index in range(2):
        with h5py.File(tmp_path / f"m_0000{index}.weights.h5", "w") as file:
            file[f"layers/dense/vars/{index}"] = np.full(3, index + 1, "f")
    shards = {"/layers/dense/vars": ["m_00000.weights.h5", "m_00001.weights.h5"]}
    (tmp_path / "m.weights.json").write_text(json.dumps({"weight_map": shards}))
    assert [row["mean"] for row in json.loads(tracescope("weights", "m.weights.json", "--json").stdout)["weights"]] == [
        1,
        2,
    ]
    (tmp_path / "m_00001.weights.h5").unlink()
    assert "m_00001.weights.h5" in tracescope("weights", "m.weights.json", status=2).stderr


@pytest.mark.parametrize("target, status", [("blobs/data", 0), ("other", 2)])
def test_onnx_data_may_lie_in_the_store_that_holds_the_model(tracescope, models, target, status):
    (models / "blobs").mkdir()
    (models / "snapshots/x").mkdir(parents=True)
    (models / "net.onnx").rename(models / "blobs/model")
    (models / "net.data").rename(models / target)
    (models / "snapshots/x/net.onnx").symlink_to("../../blobs/model")
    (models / "snapshots/x/net.data").symlink_to("../../" + target)
    done = tracescope("weights", "snapshots/x/net.onnx", "fc.weight", status=status)
    assert " 7 " in done.stdout if status == 0 else "outside the model's folder" in done.stderr


def test_onnx_data_that_changes_after_the_model_was_opened_is_not_believed(models):
    # The model's warning about a missing value tells that it is open, and waits in a pipe that is already full.
    main = onnx.graph(
        [onnx.op("Add", "w," + "m" * 200_000, "y")], [], ["y"], [onnx.tensor("w", np.ones(320, "f"), "net.data")]
    )
    (models / "net.onnx").write_bytes(onnx.model(main))
    with subprocess.Popen([PROGRAM, "weights", "net.onnx", "w"], cwd=models, stderr=subprocess.PIPE) as process:
        process.stderr.read(1)
        np.zeros(321, "f").tofile(models / "net.data")
        assert b"rewritten" in process.stderr.read()
    assert process.returncode == 2


def keras_json(arguments, **settings):
    layers = [
        {"class_name": "InputLayer", "name": "x", "config": {"batch_input_shape": [None, 3]}},
        {"class_name": "Own", "name": "y", "config": settings, "inbound_nodes": [[["x", 0, 0, arguments]]]},
    ]
    config = {"layers": layers, "input_layers": [["x", 0, 0]], "output_layers": [["y", 0, 0]]}
    return json.dumps({"class_name": "Model", "config": config}).encode()


def onnx_with_attribute(number, content):
    op = onnx.op("Own", "x", "y") + field(5, field(1, "table"), field(number, content))
    return onnx.model(onnx.graph([op], [onnx.value("x", 3)], ["y"]))


@pytest.mark.parametrize(
    "make",
    [
        lambda n: keras_json({}, penalty={"class_name": "L2", "config": {"l2": n}}),
        lambda n: keras_json({}, words=["a", str(n)]),
        lambda n: keras_json({}, sizes=[0] * 20 + [n]),
        lambda n: keras_json({}, text="a" * 300 + str(n) + "a" * 300),
        lambda n: keras_json({}, dtype=f"float{16 * n}"),
        lambda n: keras_json({"factor": n}),
        lambda n: onnx_with_attribute(5, onnx.tensor("", np.full(5000, n, "f"))),
        lambda n: onnx_with_attribute(10, onnx.tensor("", np.full(2, n, "f"))),
    ],
)
def test_a_setting_of_any_kind_is_compared(tracescope, tmp_path, make):
    for name, number in (("a", 1), ("same", 1), ("b", 2)):
        (tmp_path / name).write_bytes(make(number))
    tracescope("diff", "a", "same")
    tracescope("diff", "a", "b", status=1)


@pytest.mark.parametrize("content", [bytes(range(256)) * 4, gzip.compress(b"a model")], ids=["data", "archive"])
def test_a_tensor_replaces_no_binary_file_of_another_kind(tracescope, tmp_path, content):
    model = MODELS / "saved_across_shards/model"
    name = json.loads(tracescope("weights", model, "--json").stdout)["weights"][0]["key"]
    (tmp_path / "other").write_bytes(content)
    assert "would overwrite" in tracescope("weights", model, name, "-o", "other", status=2).stderr
    assert (tmp_path / "other").read_bytes() == content
    for _ in range(2):
        tracescope("weights", model, name, "-o", "array")


def test_no_export_replaces_the_graph_of_another_saved_model(tracescope, tmp_path):
    shutil.copytree(MODELS / "saved_across_shards/model", tmp_path / "other")
    done = tracescope("export", MODELS / "saved_tables/model", "-o", "other/saved_model.pb", status=2)
    assert "part of a SavedModel" in done.stderr


def test_two_fetches_do_not_share_a_file(tracescope, tmp_path):
    case = MODELS / "diagonals"
    first, second, *_ = np.load(case / "expected.npz")
    fetches = [f"--fetch={first}=out.npy", f"--fetch={second}=./out.npy"]
    model = next(path for path in (case / "model", case / "model.meta") if path.exists())
    assert "two fetches" in tracescope("run", model, "--feed", case / "feeds.npz", *fetches, status=2).stderr
    assert not (tmp_path / "out.npy").exists()


@pytest.mark.parametrize("kind", ["zip", "gztar"])
def test_an_archived_checkpoint_lists_its_weights(tracescope, tmp_path, kind):
    folder = MODELS / "saved_across_shards/model/variables"
    archive = shutil.make_archive(tmp_path / "checkpoint", kind, folder)
    listings = [json.loads(tracescope("weights", path, "--json").stdout) for path in (folder / "variables", archive)]
    wanted, got = ([(row["key"], row["mean"]) for row in listing["weights"]] for listing in listings)
    assert wanted and got == wanted
    assert "a checkpoint and no graph" in tracescope("info", archive, status=2).stderr
