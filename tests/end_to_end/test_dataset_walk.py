"""The walk in programs/dataset_table.py leaves out no name or argument of `tf.data`."""

import ast
import re
import runpy

from conftest import ROOT

PROGRAMS = ROOT / "tests/programs"
ROWS = runpy.run_path(str(PROGRAMS / "support/dataset_rows.py"))


def test_each_argument_that_tensorflow_has_is_walked_or_refused():
    nodes = [node for row in (*ROWS["WALKED"], *ROWS["REFUSED"]) for node in ast.walk(ast.parse(row))]
    calls = [node for node in nodes if isinstance(node, ast.Call) and isinstance(node.func, ast.Attribute)]
    used = {(call.func.attr, word) for call in calls for word in ("self", "args", *(k.arg for k in call.keywords))}
    methods = re.findall(r"^arguments of (\w+): (.*)", (PROGRAMS / "dataset_table.out").read_text(), re.M)
    assert len(methods) > 25
    assert {(name, word) for name, words in methods for word in words.split()} - used == set()


def test_what_is_not_walked_is_refused_by_name(tracescope, tmp_path):
    refused = {**ROWS["REFUSED"], **{f"R.{name}()": name for name in ROWS["MISSING"]}}
    (tmp_path / "script.py").write_text(
        f"""
import tensorflow as tf
D = tf.data.Dataset
R = D.range(7)
for row in {list(refused)}:
    try:
        print("accepted", eval(row))
    except NotImplementedError as error:
        print(error)
"""
    )
    messages = tracescope("trace", "script.py", "-o", "run").stdout.splitlines()
    for named, message in zip(refused.values(), messages, strict=True):
        assert named in message and "--tensorflow" in message
