"""Writes small TensorFlow Lite files by hand, so that tests need no TensorFlow."""

import pathlib
import struct

import numpy as np

SCHEMA = (pathlib.Path(__file__).parent.parent / "assets/tflite_schema.tsv").read_text().splitlines()
CODES = {row[2]: int(row[1]) for row in (line.split("\t") for line in SCHEMA) if row[0] == "op"}
TYPES = {"float32": 0, "float16": 1, "int32": 2, "uint8": 3, "bool": 6, "int8": 9, "resource": 13}


def _append(out, value):
    """A dict is a table by field positions, a list holds tables, and anything else is a text or an array."""
    out += bytes(-len(out) % 4)
    if isinstance(value, dict):
        slots = range(max(value, default=-1) + 1)
        layout = len(out)
        places = [4 + 4 * slot if slot in value else 0 for slot in slots]
        out += struct.pack(f"<{2 + len(slots)}H", 4 + 2 * len(slots), 4 + 4 * len(slots), *places)
        out += bytes(-len(out) % 4)
        head, parts = len(out) - layout, [value.get(slot, 0) for slot in slots]
    elif isinstance(value, list):
        head, parts = len(value), value
    else:
        array = np.frombuffer(value.encode(), "u1") if isinstance(value, str) else value
        start = len(out)
        out += struct.pack("<I", array.size) + array.tobytes() + b"\0"
        return start
    start = len(out)
    out += struct.pack("<i", head) + bytes(4 * len(parts))
    for index, part in enumerate(parts):
        place = start + 4 + 4 * index
        struct.pack_into("<i", out, place, part if isinstance(part, int) else _append(out, part) - place)
    return start


def integers(*values):
    return np.array(values, "i4")


class Model:
    """Tensors and ops go to the subgraph that is still open."""

    def __init__(self):
        self.buffers, self.codes, self.subgraphs, self.tensors, self.ops = [{}], [], [], [], []

    def buffer(self, array):
        self.buffers.append({0: np.frombuffer(array.tobytes(), "u1")})
        return len(self.buffers) - 1

    def tensor(self, name, shape=(), dtype="float32", buffer=0, quantisation=None):
        """A size of -1 is open, and a shape of None has no rank."""
        sizes = integers(*shape or ())
        fields = {0: abs(sizes), 1: TYPES[dtype], 2: buffer, 3: name, 4: quantisation or {}, 7: sizes}
        self.tensors.append(fields | {8: int(shape is not None)})
        return len(self.tensors) - 1

    def stored(self, name, array, **settings):
        return self.tensor(name, array.shape, array.dtype.name, self.buffer(array), **settings)

    def op(self, name, inputs, outputs, options=(0, {}), custom_options=""):
        self.codes.append({3: CODES[name]} if name in CODES else {1: name, 3: CODES["CUSTOM"]})
        fields = {0: len(self.codes) - 1, 1: integers(*inputs), 2: integers(*outputs), 5: custom_options}
        self.ops.append(fields | {3: options[0], 4: options[1]})

    def close(self, inputs, outputs):
        self.subgraphs.append({0: self.tensors, 1: integers(*inputs), 2: integers(*outputs), 3: self.ops})
        self.tensors, self.ops = [], []

    def save(self, path):
        out = bytearray(b"\0\0\0\0TFL3")
        struct.pack_into("<I", out, 0, _append(out, {0: 3, 1: self.codes, 2: self.subgraphs, 4: self.buffers}))
        path.write_bytes(out)
        return path
