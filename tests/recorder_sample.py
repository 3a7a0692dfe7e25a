"""Writes every kind of record, and every field, that the recorder of real TensorFlow can.

Usage: /usr/bin/python3 tests/recorder_sample.py tests/data/recorder.tftrace
"""

import linecache
import pathlib
import sys
from types import SimpleNamespace

from wire_format import shape

sys.path.insert(0, str(pathlib.Path(__file__).resolve().parent.parent / "app/python"))

from tracescope._recorder import trace_file  # noqa: E402
from tracescope._study.notes import Note  # noqa: E402
from tracescope._trace_schema import Finiteness, Kind, NotKept, Origin, Phase, ScriptFault, Topic  # noqa: E402

MAIN, HELPER = "/a/main.py", "/a/größe.py"
INT32, STRING = 3, 7


def spec(*sizes):
    """What the writer uses of a tf.TensorSpec."""
    proto = SimpleNamespace(SerializeToString=lambda: shape(*sizes))
    return SimpleNamespace(dtype=SimpleNamespace(as_datatype_enum=INT32), shape=SimpleNamespace(as_proto=lambda: proto))


class Vector:
    """What the writer uses of an eager tensor, and of its NumPy array."""

    def __init__(self, values, dtype=INT32):
        self.flat, self.shape = values, [len(values)]
        self.dtype = SimpleNamespace(as_datatype_enum=dtype)
        self.content = b"".join(value.to_bytes(4, "little") for value in values) if dtype == INT32 else b""
        self.nbytes = len(self.content)
        self._numpy = self.reshape = lambda *_: self
        self.tobytes, self.view = lambda: self.content, lambda _: memoryview(self.content)


for path, text in ((MAIN, "import größe\n"), (HELPER, "x = 1\n")):
    linecache.cache[path] = (len(text), None, [text], path)

file = trace_file.TraceFile(sys.argv[1], "main.py", "a run", catches_nan=True)
file.engine("TensorFlow 2.19")
file.source(MAIN)
first = file.function(trace_file.FunctionFacts("f", (MAIN, 1), True, False, False, Origin.OWN))
second = file.function(trace_file.FunctionFacts("g", (HELPER, 2), False, True, False, Origin.LIBRARY))
file.function(trace_file.FunctionFacts("h", trace_file.NOWHERE, False, False, True, Origin.INTERNAL))

file.trace(first, trace_file.TraceFacts(b"", b"", [], [], {}, trace_file.NOWHERE, 0.0, False))
children = [(Kind.VALUE, "'rate'", "2.0", "0x2", None), (Kind.VARIABLE, "'w'", "", "0", spec(1))]
parameters = trace_file.encode_parameters(
    [(Kind.TENSOR, "x", "", "", spec(2)), (Kind.MAPPING, "options", "OrderedDict", "dict", children)]
)
lines = {"": [(MAIN, 3), (HELPER, 300)], "body": [(HELPER, 4)]}
facts = trace_file.TraceFacts(parameters, b"graph", ["x", "w"], ["y:0"], lines, (HELPER, 5), 0.25, True)
layer = trace_file.LayerFacts("net_1/head_1", "head", "Dense", [("units", "2")], (HELPER, 10), True)
trace = file.trace(second, facts._replace(layers=[layer], variable_paths=[("w", "head/kernel")]))

file.call(
    trace, True, False, (HELPER, 6), [trace_file.KeptInput(Vector([4, 5]), 0), trace_file.KeptInput(Vector([6]), 1)]
)
file.call(trace, False, True, (MAIN, 7), None)
caught = file.call(trace, False, False, (MAIN, 8), None, NotKept.LATER_CALL)
trace_file._PIECE_BYTES = 16
batch = trace_file.OptionalValue([Vector([b"a", b"\xff"], STRING)])
outside = trace_file.OutsideFacts("call\n0\nnext", "IteratorGetNextAsOptional", 1, [batch])
outcome = trace_file.OutcomeFacts(1, True, 7, 3, INT32, Vector([0, 3, 6]), 2, 4)
inputs = [trace_file.KeptInput(None, 0), trace_file.KeptInput(Vector(range(7)), 1)]
file.end_call(caught, inputs, trace_file.Ending([outside], [outcome], Finiteness.NOT_A_NUMBER, True))
file.output(Phase.TRACE_TIME, "é\n", False)
file.output(Phase.RUN_TIME, "\udcff", True)
file.rejection(second, (HELPER, 8), "it does not fit")
failed = facts._replace(device="/device:CPU:1", captured_variables=11, captured_tensors=12)
file.failure(second, failed, "TypeError: no", (HELPER, 11))
note = Note(Topic.STATIC_SHAPE, (MAIN, 12), "x", "x.shape[-1]", "tf.shape(x)[-1]", -1, 0)
file.note(note.record(("g", (HELPER, 2))), [HELPER, MAIN])
file.error("ValueError: no", "Traceback", (HELPER, 9), ScriptFault.SYNTAX)
file.warning("recording stopped")
file.end()
file.close()
