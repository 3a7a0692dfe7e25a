"""Which op types are in the graphs that a trace file's calls, or a model's fetches, really run."""

import functools
import subprocess
import tempfile

import numpy as np
from conftest import ROOT
from google.protobuf import descriptor_pb2, message_factory, text_format


@functools.cache
def _classes():
    with tempfile.NamedTemporaryFile() as compiled:
        schemas = ["formats/proto/trace.proto", "formats/proto/saved_model.proto"]
        subprocess.run(["protoc", "--include_imports", "-o", compiled.name, *schemas], cwd=ROOT, check=True)
        return message_factory.GetMessages(descriptor_pb2.FileDescriptorSet.FromString(compiled.read()).file)


def _parse(kind, content):
    return _classes()[f"tracescope.proto.{kind}"].FromString(content)


def _with_bodies(graph, nodes):
    bodies = {function.signature.name: function.node_def for function in graph.library.function}
    nodes = list(nodes)
    for node in nodes:
        for value in node.attr.values():
            for function in (value.func, *value.list.func):
                nodes += bodies.pop(function.name, ())
    return {node.op for node in nodes}


def ops_of_calls(trace_file):
    content, position, graphs, called = trace_file.read_bytes(), 16, [], set()
    while position < len(content):
        size = int.from_bytes(content[position : position + 8], "little")
        record = _parse("TraceRecord", content[position + 12 : position + 12 + size])
        position += size + 16
        if record.HasField("trace"):
            graphs.append(record.trace.graph_def)
        elif record.HasField("call") and not record.call.while_tracing:
            called.add(record.call.trace)
    parsed = (_parse("GraphDef", graphs[index]) for index in called)
    return set().union(*(_with_bodies(graph, graph.node) for graph in parsed))


def _saved_meta_graph(folder):
    if (folder / "saved_model.pb").exists():
        return _parse("SavedModel", (folder / "saved_model.pb").read_bytes()).meta_graphs[0]
    text = (folder / "saved_model.pbtxt").read_text()
    return text_format.Parse(text, _parse("SavedModel", b""), allow_unknown_field=True).meta_graphs[0]


def _init_ops(meta):
    names = [tensor.name for tensor in meta.signature_def["__saved_model_init_op"].outputs.values()]
    for key in ("saved_model_main_op", "legacy_init_op"):
        names += [name.decode() for name in meta.collection_def[key].node_list.value]
    return names


def ops_of_case(case):
    """`case` is a folder that tests/models/make.py wrote. Only what its fetches and its restoring need counts."""
    pending = list(np.load(case / "expected.npz"))
    if (case / "model").is_dir():
        meta = _saved_meta_graph(case / "model")
        graph, pending = meta.graph_def, [meta.signature_def["serving_default"].outputs[key].name for key in pending]
        pending += [meta.saver_def.restore_op_name, *_init_ops(meta)]
    elif (case / "model.meta").exists():
        meta = _parse("MetaGraphDef", (case / "model.meta").read_bytes())
        graph, pending = meta.graph_def, [*pending, meta.saver_def.restore_op_name]
    else:
        graph = _parse("GraphDef", (case / "model").read_bytes())
    unseen, needed = {node.name: node for node in graph.node}, []
    for name in pending:
        if node := unseen.pop(name.lstrip("^").partition(":")[0], None):
            needed.append(node)
            pending += node.input
    return _with_bodies(graph, needed)
