"""Every kind of saved file, recognised by its content."""

import io
import json
import zipfile

import pytest
from wire_format import FLOAT, constant, event, field, node, record, shape

MODEL = node("x", "Placeholder", dtype=FLOAT) + node("y", "Neg", "x", T=FLOAT)
SAVER = node("saver_filename", "Placeholder") + node("save/SaveV2", "SaveV2", "saver_filename")
TEXT = "node { name: 'x' op: 'Placeholder' } node { name: 'y' op: 'Neg' input: 'x' }"


def signature(name, source="x:0", result="y:0"):
    def tensor(number, key, tensor_name):
        return field(number, field(1, key), field(2, field(1, tensor_name), field(2, 1), field(3, shape(3))))

    return field(5, field(1, name), field(2, tensor(1, "features", source), tensor(2, "scores", result)))


def meta_graph(tag, graph, *rest):
    return field(1, field(4, tag)) + field(2, graph) + b"".join(rest)


def saved_model(*meta_graphs):
    return field(1, 1) + b"".join(field(2, each) for each in meta_graphs)


def run_metadata_event(tag, plugin, graph):
    metadata = field(9, field(1, field(1, plugin)))
    return event(field(5, field(1, field(1, tag), metadata, field(8, field(8, field(4, field(2, graph)))))))


def archive(member):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as file:
        file.writestr(member, "{}")
    return content.getvalue()


@pytest.fixture
def info(tracescope, tmp_path):
    def describe(files, path, *flags):
        for name, content in files.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_bytes(content)
        return json.loads(tracescope("info", path, "--json", *flags).stdout)

    return describe


KINDS = {
    "binary": ("graphdef", MODEL),
    "text": ("graphdef", f"# meta_graphs\n{TEXT}".encode()),
    "utf16": ("graphdef", TEXT.encode("utf-16")),
    "meta": ("metagraph", meta_graph("train", MODEL)),
    "meta without info": ("metagraph", field(2, MODEL)),
    "meta text": ("metagraph", f"meta_info_def {{ tags: 'a' later: 1 }} graph_def {{ {TEXT} }}".encode()),
    "saved": ("savedmodel", saved_model(meta_graph("serve", MODEL))),
    "saved text": ("savedmodel", f"meta_graphs {{ graph_def {{ {TEXT} }} }}".encode()),
    "log": ("events", event(field(3, "brain.Event:2")) + event(field(4, MODEL))),
    "log of a meta graph": ("events", event(field(9, meta_graph("train", MODEL)))),
    "log of a trace": ("events", run_metadata_event("step", "graph_run_metadata_graph", MODEL)),
    "log that is cut": ("events", event(field(4, MODEL)) + event(field(4, SAVER))[:-9]),
}


@pytest.mark.parametrize("kind, content", KINDS.values(), ids=KINDS)
def test_the_kind_comes_from_the_content(info, kind, content):
    facts = info({"saved_model.pb": content}, "saved_model.pb")
    assert (facts["kind"], facts["ops"]) == (kind, {"Neg": 1, "Placeholder": 1})


def test_a_saved_model_opens_on_what_it_serves_and_counts_what_it_stores_first(info, tracescope):
    training = meta_graph("train", MODEL + SAVER + node("loss", "Abs", "y"), signature("fit"))
    serving = meta_graph("serve", MODEL + SAVER, *map(signature, ["a", "serving_default", "__saved_model_init_op"]))
    facts = info({"model/saved_model.pb": saved_model(training, serving)}, "model")
    assert (facts["nodes"], facts["signatures"], facts["graph"]) == (5, ["fit"], "serving_default")
    assert facts["graphs"] == ["a", "serving_default", "train/fit", "train", "serve"]
    assert facts["inputs"] == [{"name": "features", "dtype": "float32", "shape": [3]}]
    assert [op["name"] for op in json.loads(tracescope("ops", "model", "--json").stdout)] == ["x", "y"]


def test_a_function_saved_with_several_traces_has_a_history(tracescope, tmp_path):
    def function(name):
        return f"function {{ signature {{ name: '{name}' }} node_def {{ name: 'n' op: 'NoOp' }} }}"

    def concrete(name, dtype):
        spec = f"tensor_spec_value {{ dtype: {dtype} shape {{ }} }}"
        pair = f"tuple_value {{ values {{ tuple_value {{ values {{ {spec} }} }} }} values {{ dict_value {{ }} }} }}"
        return f"concrete_functions {{ key: '{name}' value {{ canonicalized_input_signature {{ {pair} }} }} }}"

    names = "list_value { values { string_value: 'self' } values { string_value: 'x' } }"
    (tmp_path / "saved_model.pbtxt").write_text(
        f"""meta_graphs {{ graph_def {{ {TEXT} library {{ {function("f1")} {function("f2")} }} }} object_graph_def {{
          nodes {{ children {{ node_id: 1 local_name: 'scale' }} children {{ node_id: 99 }} }}
          nodes {{ function {{ concrete_functions: ['f1', 'f2'] function_spec {{ is_method: true
            fullargspec {{ named_tuple_value {{ values {{ key: 'args' value {{ {names} }} }} }} }} }} }} }}
          {concrete("f1", "DT_FLOAT")} {concrete("f2", "DT_INT32")} }} }}"""
    )
    history = tracescope("history", ".").stdout
    assert "scale: 2 traces" in history and "x: dtype float32 → int32" in history


def test_a_log_folder_lists_its_runs_without_repeats(info):
    files = {
        "logs/train/events.out.tfevents.1": event(field(4, MODEL)) * 2 + event(field(4, SAVER)),
        "logs/eval/events.out.tfevents.1": run_metadata_event("step", "graph_run_metadata", MODEL),
        "logs/empty/events.out.tfevents.1": b"",
    }
    assert info(files, "logs")["graphs"] == ["eval/step", "train/graph", "train/graph (2)"]
    assert "SaveV2" in info({}, "logs", "--graph", "train")["ops"]


def test_a_log_opens_on_a_function_rather_than_an_eager_op(info):
    eager = node("shape", "_DeviceArg") + node("r", "RandomUniform", "shape") + node("output_RetVal", "_Retval", "r")
    log = b"".join(run_metadata_event("step", "graph_run_metadata_graph", graph) for graph in (eager, MODEL))
    facts = info({"log": log}, "log")
    assert (facts["graphs"], facts["graph"]) == (["step", "step (2)"], "step (2)")


def test_a_dtype_from_the_future_costs_only_its_own_op(tracescope, tmp_path):
    def typed(name, dtype):
        return f"node {{ name: '{name}' op: 'Placeholder' attr {{ key: 'dtype' value {{ type: {dtype} }} }} }}\n"

    (tmp_path / "graph").write_text(typed("a", "DT_INT2") + "# it's\n" + typed("DT_LATER", "DT_LATER"))
    done = tracescope("ops", "graph", "--json")
    dtypes = {op["name"]: op["outputs"][0]["dtype"] for op in json.loads(done.stdout)}
    assert dtypes == {"a": "int2", "DT_LATER": "unknown"} and "such as DT_LATER" in done.stderr


def test_inputs_and_outputs_are_told_from_variables_and_plumbing(info):
    variable = node("w", "VariableV2", dtype=FLOAT, shape=field(7, shape(3, 4))) + node("w/read", "Identity", "w")
    layer = node("layer/out", "Mul", "x", "w/read") + node("layer/unused", "Shape", "x") + node("z", "Neg", "layer/out")
    facts = info({"graph": MODEL + SAVER + variable + layer}, "graph")
    names = [[tensor["name"] for tensor in facts[key]] for key in ("inputs", "outputs", "variables")]
    assert (names, facts["parameters"]) == ([["x"], ["y", "z"], ["w"]], 12)
    traced = info({"traced": MODEL + node("Identity", "Identity", "x")}, "traced")
    assert [tensor["name"] for tensor in traced["outputs"]] == ["Identity"]
    assert info({"frozen": MODEL + constant("c", 7)}, "frozen")["parameters"] == 7


def test_a_dangling_input_is_a_warning_and_the_rest_draws(tracescope, tmp_path):
    (tmp_path / "graph").write_bytes(MODEL + node("z", "Neg", "gone"))
    assert "warning: graph: 'z' reads 'gone'" in tracescope("export", "graph", "-o", "out.svg").stderr
    assert ">z</text>" in (tmp_path / "out.svg").read_text()


FOREIGN = {
    "no Keras model": archive("config.json"),
    "HDF5": b"\x89HDF\r\n\x1a\n" + bytes(64),
    "TensorFlow Lite": b"\x1c\0\0\0TFL3" + bytes(64),
    "ONNX": field(1, 8) + field(2, "pytorch") + field(7, field(1, field(1, "x"), field(2, "y"))),
    "checkpoint": bytes(40) + b"\x57\xfb\x80\x8b\x24\x75\x47\xdb",
    "git lfs pull": b"version https://git-lfs.github.com/spec/v1\noid sha256:0\nsize 1\n",
    "TFRecord file of data": record(field(1, "example")),
    "holds no graph": event(field(3, "brain.Event:2")),
    "cut short": saved_model(meta_graph("serve", MODEL))[:-5],
    "it is not a GraphDef": bytes(range(200, 256)) + bytes(8),
}


@pytest.mark.parametrize("advice, content", FOREIGN.items(), ids=list(FOREIGN))
def test_other_files_are_named_for_what_they_are(tracescope, tmp_path, advice, content):
    (tmp_path / "model.pb").write_bytes(content)
    error = tracescope("info", "model.pb", status=2).stderr
    assert error.startswith("tracescope: model.pb: ") and advice in error


def test_a_folder_with_a_model_further_in_points_to_it(tracescope, tmp_path):
    (tmp_path / "served/best").mkdir(parents=True)
    (tmp_path / "served/best/saved_model.pb").write_bytes(saved_model(meta_graph("serve", MODEL)))
    assert "try served/best" in tracescope("info", "served", status=2).stderr
