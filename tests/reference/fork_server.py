"""Imports TensorFlow once, which takes seconds, and then runs each program in a forked process of its own.

A line of input is the JSON list [arguments of Python, working folder, folder for the files `stdout` and `stderr`].
The line that answers it is the exit status.
"""

import json
import os
import runpy
import sys

import tensorflow  # noqa: F401

for request in sys.stdin:
    arguments, folder, streams = json.loads(request)
    if child := os.fork():
        print(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]), flush=True)
        continue
    for descriptor, name in ((1, "stdout"), (2, "stderr")):
        os.dup2(os.open(os.path.join(streams, name), os.O_WRONLY | os.O_CREAT | os.O_TRUNC), descriptor)
    os.chdir(folder)
    sys.argv = arguments
    if arguments[0] == "-c":
        exec(sys.argv.pop(1), {"__name__": "__main__"})
    else:
        sys.path[0] = os.path.dirname(os.path.abspath(arguments[0]))
        runpy.run_path(arguments[0], run_name="__main__")
    break
