"""Runs programs on real TensorFlow, which is imported only once for all of them."""

import atexit
import functools
import json
import os
import pathlib
import subprocess
import tempfile


@functools.cache
def _server():
    command = [os.environ["TRACESCOPE_REFERENCE_PYTHON"], pathlib.Path(__file__).with_name("fork_server.py")]
    server = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
    atexit.register(server.communicate)
    return server


def tensorflow(*arguments, cwd="."):
    """What Python prints with these arguments: a script or `-c` and code, then their own. It must succeed."""
    with tempfile.TemporaryDirectory() as streams:
        request = [list(map(str, arguments)), os.path.abspath(cwd), streams]
        print(json.dumps(request), file=_server().stdin, flush=True)
        assert int(_server().stdout.readline()) == 0, pathlib.Path(streams, "stderr").read_text()
        return pathlib.Path(streams, "stdout").read_text()
