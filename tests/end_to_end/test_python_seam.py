"""What the Python package and the C++ code must agree on."""

import ast
import subprocess
import sys

from conftest import OWN_PYTHON, ROOT

PACKAGE = ROOT / "app/python/tracescope"


def generated(script):
    return subprocess.check_output([OWN_PYTHON, ROOT / "scripts" / script], text=True)


def without_types(stub):
    tree = ast.parse(stub)
    for node in ast.walk(tree):
        if isinstance(node, ast.FunctionDef):
            node.returns = None
        elif isinstance(node, ast.arg):
            node.arg, node.annotation = "_", None
    return ast.unparse(tree)


def test_the_engines_stub_is_current():
    stubs = [generated("generate_engine_stub.py"), (PACKAGE / "_engine.pyi").read_text()]
    # The first line names pybind11's version. Another may word types differently, but not names or their number.
    if len({stub.splitlines()[0] for stub in stubs}) > 1:
        stubs = list(map(without_types, stubs))
    assert stubs[0] == stubs[1], "see the usage of scripts/generate_engine_stub.py"


def test_the_recorders_schema_is_current():
    committed = (PACKAGE / "_trace_schema.py").read_text()
    assert generated("generate_trace_schema.py") == committed, "see the usage of scripts/generate_trace_schema.py"


def test_the_recorder_writes_the_file_that_the_reader_is_tested_on(tmp_path):
    """tests/formats/trace/python_writer_test.cpp is the other half of this round trip."""
    # Without site-packages there is neither protobuf nor TensorFlow, and the sources hold nothing compiled.
    command = [sys.executable, "-S", "-B", ROOT / "tests/recorder_sample.py", tmp_path / "run"]
    subprocess.run(command, check=True)
    expected = (ROOT / "tests/data/recorder.tftrace").read_bytes()
    assert (tmp_path / "run").read_bytes() == expected, "see the usage of tests/recorder_sample.py"
