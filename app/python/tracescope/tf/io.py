"""`tf.io`: writing graphs, and files as `tf.io.gfile` opens them."""

import os
from typing import Any

from tracescope import _engine
from tracescope.tf._unsupported import missing_names, namespace


def write_graph(graph_or_graph_def: Any, logdir: Any, name: str, as_text: bool = True) -> str:
    graph_def = graph_or_graph_def.as_graph_def() if hasattr(graph_or_graph_def, "as_graph_def") else graph_or_graph_def
    path = os.path.join(logdir, name)
    os.makedirs(os.path.dirname(path) or ".", exist_ok=True)
    _engine.write_file(os.fsencode(path), str(graph_def).encode() if as_text else graph_def.SerializeToString())
    return str(path)


def _open(name: Any, mode: str = "r") -> Any:
    return open(name, mode, encoding=None if "b" in mode else "utf-8")


gfile = namespace(
    "tf.io.gfile",
    GFile=_open,
    exists=os.path.exists,
    listdir=os.listdir,
    makedirs=lambda path: os.makedirs(path, exist_ok=True),
)


def decode_raw(input_bytes: Any, out_type: Any, little_endian: bool = True, *, name: str | None = None) -> Any:
    return _engine.op("DecodeRaw", (input_bytes,), name, {"out_type": out_type, "little_endian": little_endian})


__getattr__ = missing_names("tf.io")
