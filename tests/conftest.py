import math
import pathlib
import re
import subprocess

import pytest

ROOT = pathlib.Path(__file__).parent.parent
PROGRAM = ROOT / "build/tracescope"
PROGRAMS = sorted((ROOT / "tests/programs").glob("*.py"))
EXAMPLE = ROOT / "assets/examples/three_layers.py"
DECIMAL = re.compile(r"(-?\d+\.\d*(?:e[-+]?\d+)?|-?\d+e[-+]?\d+)")


@pytest.fixture
def tracescope(tmp_path):
    """Runs the program in the test's own folder, and checks its exit status."""

    def run(*arguments, status=0, **options):
        command = [PROGRAM, *map(str, arguments)]
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=120, **options)
        assert done.returncode == status, done.stderr
        return done

    return run


def assert_same_output(actual, expected):
    """Line by line, with decimals compared within a tolerance."""
    for ours, theirs in zip(actual.splitlines(), expected.splitlines()):
        our_parts, their_parts = DECIMAL.split(ours), DECIMAL.split(theirs)
        numbers = zip(map(float, our_parts[1::2]), map(float, their_parts[1::2]))
        are_close = all(math.isclose(a, b, rel_tol=1e-4, abs_tol=1e-5) for a, b in numbers)
        if not are_close or "".join(our_parts[::2]).split() != "".join(their_parts[::2]).split():
            assert ours == theirs
    assert len(actual.splitlines()) == len(expected.splitlines())
