"""Runs generated programs: their op lists, trace counts, values and errors. Arguments: the first seed, the count."""

import pathlib
import runpy
import sys
import tempfile

from support.graphs import attempt, describe, values
from support.program_generator import program

first, count = map(int, sys.argv[1:] or (0, 100))
with tempfile.TemporaryDirectory() as folder:
    for seed in range(first, first + count):
        path = pathlib.Path(folder, f"program_{seed}.py")
        path.write_text(program(seed))
        module = runpy.run_path(str(path))
        f = module["f"]
        print("==", seed)
        for call in module["CALLS"]:
            print(attempt(lambda: values(call(f))), f.experimental_get_tracing_count(), values(module["total"]))
        print(attempt(lambda: describe(call(f.get_concrete_function).graph, with_types=False)))
