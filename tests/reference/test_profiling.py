"""`trace --profile` on real TensorFlow."""

import json
import os
import textwrap

import pytest
from real_tensorflow import tensorflow

PROGRAM = """
    import sys
    import numpy as np
    import tensorflow as tf
    tf.keras.utils.set_random_seed(0)
    layers = tf.keras.layers
    model = tf.keras.Sequential([tf.keras.Input([32, 32, 3]), layers.Conv2D(16, 3, name="stem"),
                                 layers.Conv2D(64, 5, activation="relu", name="wide"), layers.GlobalAveragePooling2D(),
                                 layers.Dropout(0.2), layers.Dense(1)])
    model.compile("adam", "mse")
    x = np.random.default_rng(0).normal(size=[160, 32, 32, 3]).astype("float32")
    print(round(model.fit(x, x[:, 0, 0, :1], batch_size=16, verbose=0).history["loss"][0], 4))

    @tf.function
    def steered(x):
        for _ in tf.range(3):
            x = tf.tanh(x @ x)
        return -x if x[0, 0] > 0 else x

    @tf.function(jit_compile=True)
    def head(x, count):
        return tf.reduce_sum(x[:count])

    for call in range(6):
        if call == 4:
            tf.profiler.experimental.start("logs")
        print(float(steered(tf.ones([64, 64]))[0, 0]), float(head(tf.ones([8]), tf.constant(2 + call % 2))))
    tf.profiler.experimental.stop()
"""
# The profiler's own total for each kept call of the train step, read with TensorFlow's classes.
TOTALS = """
    import re, struct
    from tensorflow.tsl.profiler.protobuf.xplane_pb2 import XSpace
    from google.protobuf import empty_pb2, unknown_fields
    def fields(message):
        parsed = unknown_fields.UnknownFieldSet(empty_pb2.Empty.FromString(message))
        return {each.field_number: each.data for each in parsed}
    content, offset = open("run.tftrace", "rb").read(), 16
    while offset < len(content):
        (length,) = struct.unpack_from("<Q", content, offset)
        record, offset = fields(content[offset + 12:offset + 12 + length]), offset + 16 + length
        space = fields(record[17])[3] if 17 in record else b""
        if b"Conv2DBackpropFilter" in space:
            print(sum(event.duration_ps for plane in XSpace.FromString(space).planes
                      for line in plane.lines for event in line.events
                      if re.fullmatch(r"[^: ]+:[A-Za-z_]\\w*", plane.event_metadata[event.metadata_id].name)) * 1e-12)
"""


def test_a_profiled_program_goes_as_it_would_and_its_times_add_up(tracescope, tmp_path):
    def report(*arguments, **options):
        return json.loads(tracescope(*arguments, "--json", **options).stdout)

    (tmp_path / "run.py").write_text(textwrap.dedent(PROGRAM))
    done = tracescope("trace", "run.py", "--tensorflow", os.environ["TRACESCOPE_REFERENCE_PYTHON"], "--profile")
    assert done.stdout == tensorflow("run.py", cwd=tmp_path)
    assert done.stderr.count("runs the profiler itself") == 1

    functions = {each["name"]: each for each in report("history", "run.tftrace")["functions"]}
    (step,) = (each["traces"][0]["graph"] for name, each in functions.items() if name not in ("steered", "head"))
    summary = report("summary", "run.tftrace", "--graph", step)
    assert max(summary["layers"], key=lambda row: row["seconds"])["name"] == "wide"
    assert len(summary["layers"]) == 5
    totals = list(map(float, tensorflow("-c", textwrap.dedent(TOTALS), cwd=tmp_path).split()))
    assert summary["time"]["seconds"] == pytest.approx(sum(totals[-5:]) / 5, rel=0.1)

    rewrites = report("diff", "run.tftrace", "--graph", "steered", "--graph", "steered@optimized", status=1)["rewrites"]
    assert {each["traced"][0]["name"] for each in rewrites if each["kind"] == "lowered"} == {"while", "cond"}
    causes = [each["causes"][0] for each in functions["head"]["traces"][0]["compilations"]]
    assert [(cause["kind"], cause.get("after")) for cause in causes] == [("first", None), ("value", "3")]
