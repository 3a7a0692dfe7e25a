"""Runs generated programs, most with datasets, saves them, and calls what it loads.

Arguments: the first seed and the count; then `save FOLDER` or `load FOLDER` to do only that half.
"""

import os
import pathlib
import runpy
import sys
import tempfile

import tensorflow as tf
from support.graphs import attempt, values
from support.program_generator import program

first, count = map(int, sys.argv[1:3] or (0, 20))
with tempfile.TemporaryDirectory() as scratch:
    for seed in range(first, first + count):
        path = pathlib.Path(scratch, f"program_{seed}.py")
        path.write_text(program(seed, has_data=seed % 4 > 0))
        module = runpy.run_path(str(path))
        folder = os.path.join(sys.argv[4] if sys.argv[3:] else scratch, str(seed))
        print("==", seed)
        if "load" not in sys.argv:
            saved = tf.Module()
            saved.f, saved.weight, saved.total = module["f"], module["weight"], module["total"]
            for call in module["CALLS"]:
                print(
                    attempt(lambda: values(call(saved.f))),
                    saved.f.experimental_get_tracing_count(),
                    values(saved.total),
                )
            tf.saved_model.save(saved, folder)
        if "save" not in sys.argv:
            loaded = tf.saved_model.load(folder)
            for call in module["CALLS"]:
                print(attempt(lambda: values(call(loaded.f))), values(loaded.total))
