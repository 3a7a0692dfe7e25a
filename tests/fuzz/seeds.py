"""Writes a folder of valid inputs for each fuzz target. Usage: seeds.py PROGRAM FOLDER."""

import io
import pathlib
import subprocess
import sys
import zipfile

import numpy as np
import onnx_format
import profile_format
from wire_format import FLOAT, constant, event, field, node

ROOT = pathlib.Path(__file__).parent.parent.parent
MODELS = ROOT / "tests/data/models"


def npy(array):
    content = io.BytesIO()
    np.save(content, array)
    return content.getvalue()


def seeds(program, scratch):
    def made_by(command, source, name):
        subprocess.run([program, command, source, "-o", scratch / name], check=True, capture_output=True)
        return (scratch / name).read_bytes()

    small = constant("a/w", 2) + node("a/x", "Placeholder", dtype=FLOAT) + node("b/y", "Mul", "a/x", "a/w", T=FLOAT)
    models = [path for path in sorted(MODELS.glob("*/model")) if path.is_file()]
    graphs = [small, *(path.read_bytes() for path in [*models, *MODELS.rglob("*.meta"), *MODELS.rglob("*.pb")])]
    texts = [made_by("export", path, "graph.pbtxt") for path in models]
    texts += [texts[0][:600].decode().encode("utf-16"), b'node { name: "a" op: "NoOp" input: "^a" }']
    traces = [(ROOT / "tests/data/version1.tftrace").read_bytes()]
    for lesson in sorted((ROOT / "assets/lessons").glob("*.py")):
        traces.append(made_by("trace", lesson, "run.tftrace"))
    plugin = field(9, field(1, field(1, "graph_op_graph")))
    summary = field(5, field(1, field(1, "tag"), field(8, field(1, 7), field(8, small)), plugin))
    events = [event(field(3, "brain.Event:2")) + event(body) for body in (field(4, small), summary)]
    events.append(event(field(9, field(2, small))))
    arrays = [np.ones((2, 3), ">f4", order="F"), np.array(["ab", "é"]), np.array([b"x"]), np.array(True), np.arange(3)]
    program = profile_format.product_then_fusion()
    profiles = [
        profile_format.xspace({"a": [("dot.5", 0, 1), ("fusion.6", 9, 1)]}, program),
        profile_format.xspace({"a": [("x:Neg", 0, 5), ("y:Neg", 1, 1)]}),
        profile_format.step_stats([("x", "Neg", "", 0, 1), ("y", "Neg", "x", 1, 1)]),
    ]
    traces += [path.read_bytes() for path in (ROOT / "assets/lessons/recordings").glob("*.tftrace")]
    return {
        "hlo": [program],
        "profile": [program, *profiles],
        "format": graphs + texts + traces[:1] + events,
        "text": texts,
        "events": events,
        "trace": traces,
        "checkpoint": [path.read_bytes() for path in MODELS.rglob("*.index")],
        "npy": [*map(npy, arrays), *(path.read_bytes() for path in MODELS.glob("*/feeds.npz"))],
        "keras": [zipfile.ZipFile(ROOT / "tests/data/foreign/mixed.keras").read("config.json")],
        "tflite": [path.read_bytes() for path in sorted((ROOT / "tests/data/foreign").glob("*.tflite"))],
        "onnx": [onnx_format.classifier(), onnx_format.steered()],
        "picture": graphs + traces + profiles,
        "execution": graphs + traces,
        "kernels": [bytes([high, low]) + bytes(30) for high in range(256) for low in (0, 128)],
    }


if __name__ == "__main__":
    folder = pathlib.Path(sys.argv[2])
    folder.mkdir(parents=True, exist_ok=True)
    for target, inputs in seeds(sys.argv[1], folder).items():
        (folder / target).mkdir(exist_ok=True)
        for index, content in enumerate(inputs):
            (folder / target / f"seed-{index}").write_bytes(content)
