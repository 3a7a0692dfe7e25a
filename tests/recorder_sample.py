"""Writes every kind of record, and every field, that the recorder of real TensorFlow can.

Usage: /usr/bin/python3 tests/recorder_sample.py tests/data/recorder.tftrace
"""

import linecache
import pathlib
import sys
from types import SimpleNamespace

from wire_format import field, shape

sys.path.insert(0, str(pathlib.Path(__file__).resolve().parent.parent / "app/python"))

from tracescope._recorder import trace_file  # noqa: E402
from tracescope._trace_schema import Kind, Origin, Phase  # noqa: E402

MAIN, HELPER = "/a/main.py", "/a/größe.py"
INT32 = 3


def spec(*sizes):
    """What the writer uses of a tf.TensorSpec."""
    proto = SimpleNamespace(SerializeToString=lambda: shape(*sizes))
    return SimpleNamespace(dtype=SimpleNamespace(as_datatype_enum=INT32), shape=SimpleNamespace(as_proto=lambda: proto))


def int32_vector(*values):
    content = b"".join(value.to_bytes(4, "little") for value in values)
    return field(1, INT32) + field(2, shape(len(values))) + field(4, content)


for path, text in ((MAIN, "import größe\n"), (HELPER, "x = 1\n")):
    linecache.cache[path] = (len(text), None, [text], path)

file = trace_file.TraceFile(sys.argv[1], "main.py", "a run")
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

file.call(trace, True, False, (HELPER, 6), [(int32_vector(4, 5), 0), (int32_vector(6), 1)])
file.call(trace, False, True, (MAIN, 7), None)
file.output(Phase.TRACE_TIME, "é\n", False)
file.output(Phase.RUN_TIME, "\udcff", True)
file.rejection(second, (HELPER, 8), "it does not fit")
file.error("ValueError: no", "Traceback", (HELPER, 9))
file.warning("recording stopped")
file.end()
file.close()
