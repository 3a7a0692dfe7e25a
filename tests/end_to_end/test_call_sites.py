"""The recorder's search for the user's line. It needs no TensorFlow."""

import os
import subprocess
import sys

from conftest import BUILD

SCRIPT = """from tracescope._recorder.places import CallSite
library = {"site": CallSite()}
source = "def call(depth): return call(depth - 1) if depth else site.find()[1]"
exec(compile(source, "/site-packages/library.py", "exec"), library)
call = library["call"]
def helper(): return call(2)
for depth in (3, 3, 3, 0, 30):
    print(call(depth), end=" ")
print(call(30))
for function in (lambda: call(3), helper, helper):
    print(function(), end=" ")
print(call(0))
"""


def test_a_call_site_follows_the_caller_whatever_came_before(tmp_path):
    (tmp_path / "sites.py").write_text(SCRIPT)
    environment = {**os.environ, "PYTHONPATH": str(BUILD / "python")}
    result = subprocess.run([sys.executable, tmp_path / "sites.py"], env=environment, capture_output=True, text=True)
    assert result.stdout == "8 8 8 8 8 9\n10 6 6 12\n", result.stderr
