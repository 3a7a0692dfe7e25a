"""Times the built-in engine, with recording on, and real TensorFlow on the same work."""

import pathlib
import subprocess
import tempfile
import time

HERE = pathlib.Path(__file__).resolve().parent
WORKLOAD = HERE / "engine_workload.py"
RUNS = 3


def output_of(command):
    return subprocess.run(list(map(str, command)), capture_output=True, text=True, check=True).stdout


def wall_seconds(command):
    start = time.perf_counter()
    output_of(command)
    return time.perf_counter() - start


def reported_seconds(command):
    return float(output_of(command))


def measure(program, python, script):
    with tempfile.TemporaryDirectory() as folder:

        def ours(path, *arguments):
            return [program, "trace", path, "-o", f"{folder}/run", "--", *arguments]

        for label, timer, command in [
            ("start to finish", wall_seconds, [script or HERE.parents[1] / "assets/examples/three_layers.py"]),
            ("tracing 10,002 ops", reported_seconds, [WORKLOAD, "trace", 10_000]),
            ("a cached call", reported_seconds, [WORKLOAD, "call"]),
        ]:
            here, there = (min(timer(run) for _ in range(RUNS)) for run in (ours(*command), [python, *command]))
            print(f"{label}: {here:.3g} s, TensorFlow {there:.3g} s ({there / here:.1f}x)", flush=True)
        for count in (10_000, 100_000, 1_000_000):
            seconds = min(reported_seconds(ours(WORKLOAD, "trace", count)) for _ in range(RUNS))
            print(f"tracing {count:,} ops: {seconds:.3g} s, or {seconds / count * 1e6:.1f} µs for each", flush=True)
