"""Measures how `history` grows with the number of traces."""

from beside_tensorflow import output_of, wall_seconds

ARGUMENTS = {
    "a list of 128 numbers": ("[step + index / 2 for index in range(128)]", (200, 2000)),
    "a dict of 200 tensors": ("{str(key): tf.zeros([step + 1]) for key in range(200)}", (100, 1000)),
}


def measure(program, folder):
    script, trace = folder / "retracing.py", folder / "retracing.tftrace"
    for label, (argument, counts) in ARGUMENTS.items():
        for count in counts:
            lines = ["import tensorflow as tf", "f = tf.function(lambda x: x)", f"for step in range({count}):"]
            script.write_text("\n".join([*lines, f"    f({argument})"]))
            output_of([program, "trace", script, "-o", trace, "--no-values"])
            seconds = min(wall_seconds([program, "history", trace]) for _ in range(3))
            print(f"history of {count:,} traces of {label}: {seconds:.3f} s", flush=True)
