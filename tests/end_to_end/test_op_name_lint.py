"""scripts/check_op_names.py finds each way to compare an op's name, and nothing else."""

import pathlib
import runpy

import pytest

LINT = runpy.run_path(str(pathlib.Path(__file__).resolve().parents[2] / "scripts/check_op_names.py"))
OPS = LINT["real_op_names"]()


def faults(code, path="viz/scene/example.cpp"):
    return list(LINT["faults_in"](path, f"// The first line.\n{code}\n", OPS))


@pytest.mark.parametrize(
    "code",
    [
        'if (node.type == "MatMul") return;',
        'if ("Relu" != name) return;',
        "return flat.node(op).op != kResultOp;",
        'return flat.node(op).op == "fusion";',
        'return kind == "InputLayer";',
        'return node.type.ends_with("Grad");',
        'return op.find("HashTable") != npos;',
        'return is_one_of(flat.node(op).op, {"Shape",\n "Size"});',
        'return mentions_any(name, {"Conv2D"});',
        'constexpr std::array kTypes = {"Abs", "Pow"};',
        'return def == find_op("Identity");',
    ],
)
def test_a_comparison_is_found_except_where_ops_are_known(code):
    (fault,) = faults(code)
    assert fault.startswith("viz/scene/example.cpp:2: ")
    assert faults(code, "engine/ops/example.cpp") == []


@pytest.mark.parametrize(
    "code",
    [
        'return op("Identity", {x});',
        '// Here node.type == "MatMul".',
        "return op == kNoOp;",
        'return command == "copy" || text == "None";',
        'line({"Name", "Min", "Max"});',
    ],
)
def test_other_uses_of_a_name_pass(code):
    assert faults(code) == []
