"""What a trace must not hold, on either engine. A subclass says which, through `flags`."""

import json
import os
import struct

import pytest
from retracing_checks import program

PLANTED = {
    "SERVICE_TOKEN": "tok-5d1e" + "x" * 90,
    "DATABASE_URL": "db://user:pw-77c1a90e3b52@host",
    "QUOTED": "it's \\ qt-91ac",
    "DOOR_PIN": "7351",
    "CUSTOMER": "Zoltan",
    "REMOVED": "gone-4be2c1",
    "KEYS": "k1-83fa,k2-83fa",
    "LINES": "ln-20c7-first\nln-20c7-second",
    "LEVEL": "1",
    "VERBOSE": "true",
}

FROM_ENVIRONMENT = """
    import os
    import numpy as np
    env = os.environ
    long, cut = env["SERVICE_TOKEN"], "y" * 71 + env["SERVICE_TOKEN"]
    password = env["DATABASE_URL"].split(":")[2].split("@")[0]
    quoted, raw, pin = [env["QUOTED"]], env["QUOTED"].encode(), int(env["DOOR_PIN"])
    names, removed = np.array(["Dear " + env["CUSTOMER"]]), env.pop("REMOVED")
    level, verbose, changing = 1, "true", "none yet"
    class Client(tf.keras.layers.Layer):
        def __init__(self, key):
            super().__init__()
        def call(self, x):
            return x + 1
    client = Client(key=long)
    @tf.function
    def f(x, key):
        assert key
        texts = [str(each) for each in (long, cut, password, quoted, raw, pin, names, removed, changing, verbose)]
        return client(x) * level + len(texts)
    f(tf.ones([1]), "Bearer " + long)
    changing = env["DATABASE_URL"]
    f(tf.ones([1]), "Bearer " + long)
    f(tf.ones([1]), "Bearer $SERVICE_TOKEN")
"""

IN_KEYS_AND_ERRORS = """
    import os
    env = os.environ
    token = env["SERVICE_TOKEN"]
    @tf.function
    def f(x):
        return tf.ones([1])
    for argument in ({token: 1}, {"$SERVICE_TOKEN": 1}, {token: 1}, {(token, 2): 1}, *env["KEYS"].split(",")):
        f(argument)
    f(env["DATABASE_URL"].split(":")[2].split("@")[0])
    @tf.function
    def fails(message):
        raise ValueError(message)
    for message in ("y" * 370 + token, env["LINES"], repr(env["QUOTED"]), env["KEYS"].split(",")[1]):
        try:
            fails(message)
        except ValueError:
            pass
    raise KeyError(env["QUOTED"] + token)
"""

DATA_IN_CALLS_AND_LAYERS = """
    import numpy as np
    names = [name.upper() for name in ("row-a", "row-b")]
    @tf.function(input_signature=[tf.TensorSpec([None])])
    def strict(x):
        return x
    for arguments in ([names], [np.array(names)], [names[0]], [names, names], [{names[0]: 1}]):
        try:
            strict(*arguments)
        except (TypeError, ValueError):
            pass
    class Lookup(tf.keras.layers.Layer):
        def __init__(self, words, vocabulary, file, window):
            super().__init__()
        def call(self, x):
            return x + 1
    layer = Lookup(names, [424200 + 99], "/srv/" + names[0] + "/words.txt", (3, 5))
    tf.function(lambda x: layer(x))(tf.ones([1]))
"""

PARTLY_USED = """
    import collections, types
    unused = "un" + "used-part"
    config = {"lr": 0.5, "other": unused, "opt": {"beta": 0.25, "other": unused, "eps": 0.125}, "decay": 0.75}
    flags = types.SimpleNamespace(scale=3.0, other=unused)
    pair = collections.namedtuple("Pair", "gain other")(4.0, unused)
    row, index, key = [5.0, unused, 6.0], 0, "lr"
    def helper(options, items):
        return options["decay"] + len(items)
    @tf.function
    def f(x):
        opt = config["opt"]
        x = x * config["lr"] * config["opt"]["beta"] * opt.get("eps") * helper(config, row) * config[key]
        return x * getattr(flags, "scale") * pair.gain * row[index] * row[-1] * len(config)
    f(tf.ones([1]))
    row[0] = 7.0
    f(tf.ones([1]))
"""

ARRAYS = """
    import numpy as np
    def planted(start, size=4):
        return np.arange(size, dtype="float32") + start
    top, inner, branch, looped, failed = (planted(1000.25 * n) for n in range(1, 6))
    eager, ids, words = tf.constant(planted(6001.5)), np.array([70001, 70002], "int32") + 1, ["pla" + "nted", "b"]
    nested = tf.function(lambda x: x + inner)
    @tf.function
    def f(x):
        x = nested(x * top) + eager + tf.cast(tf.reduce_sum(tf.gather(ids, [0, 1])), tf.float32)
        x = tf.cond(x[0] > 0, lambda: x + branch, lambda: x)
        for _ in tf.range(2):
            x = x + looped
        return x, tf.strings.length(words)
    f(tf.ones([4]))
    @tf.function
    def broken(x):
        x = x + failed
        raise ValueError("no")
    try:
        broken(tf.ones([4]))
    except ValueError:
        pass
    tf.function(lambda x: tf.reduce_sum(tf.reshape(x, [2, 2]) * 2.0 + tf.ones([2]), [0, 1]))(tf.ones([4]))
    @tf.function
    def scaled(x, n):
        return x * planted(9000.0 + n // 2)
    for n in (1, 2, 3):
        scaled(tf.ones([4]), n)
"""


class PrivacyChecks:
    flags = ()

    @pytest.fixture
    def recorded(self, tracescope, tmp_path):
        def record(source, *flags, status=0):
            (tmp_path / "script.py").write_text(program(source))
            environment = {**os.environ, **PLANTED, "FOLDER": "/srv/ann"}
            done = tracescope("trace", "script.py", "-o", "run", *self.flags, *flags, env=environment, status=status)
            assert "recording stopped" not in done.stderr
            return (tmp_path / "run").read_bytes()

        return record

    def test_no_value_of_the_environment_is_kept(self, recorded, tracescope):
        content = recorded(FROM_ENVIRONMENT)
        markers = (b"tok-5d1e", b"pw-77c1", b"qt-91ac", b"\x047351", b"Zoltan", b"gone-4be2c1")
        assert [marker for marker in markers if marker in content] == []
        story = tracescope("history", "run", "--replay").stdout
        assert "level = 1" in story and "verbose = 'true'" in story
        history = tracescope("history", "run").stdout
        assert "2 traces, 3 calls" in history and "'Bearer $SERVICE_TOKEN'" in history
        assert "`changing` has changed" in history

    def test_keys_parts_and_errors_have_no_value_of_the_environment(self, recorded, tracescope):
        content = recorded(IN_KEYS_AND_ERRORS, status=1)
        assert [marker for marker in (b"tok-5d1e", b"pw-77c1", b"qt-91ac", b"83fa", b"20c7") if marker in content] == []
        assert b"$QUOTED$SERVICE_TOKEN" in content and b"ValueError: $LINES" in content and b"'$KEYS#2'" in content
        assert len(json.loads(tracescope("history", "run", "--json").stdout)["functions"][0]["traces"]) == 6

    def test_a_page_cuts_a_path_that_starts_with_a_value_of_the_environment(self, recorded, tracescope, tmp_path):
        recorded(
            """
            f = tf.function(lambda x, folder: x + 1)
            for folder in ("/srv/ann/acme/data", "/srv/ann/my acme/old rows", "/srv/ann 2/acme/logs"):
                f(tf.ones([1]), folder)
        """
        )
        tracescope("export", "run", "-o", "page.html")
        page = (tmp_path / "page.html").read_text()
        assert "acme" not in page and "'…/data'" in page and "'…/old rows'" in page

    @pytest.mark.parametrize("flags", [[], ["--no-values"]])
    def test_rejections_and_settings_have_no_data(self, recorded, tracescope, tmp_path, flags):
        content = recorded(DATA_IN_CALLS_AND_LAYERS, *flags)
        assert b"ROW-" not in content and b"424299" not in content
        for kept in ("x (list of 2 str) does not convert", "too many positional", "2 items", "…/words.txt", "(3, 5)"):
            assert kept.encode() in content
        tracescope("export", "run", "-o", "page.html")
        assert "ROW-" not in (tmp_path / "page.html").read_text()

    def test_only_the_used_parts_of_a_variable_are_kept(self, recorded, tracescope):
        assert b"unused-part" not in recorded(PARTLY_USED)
        story = tracescope("history", "run", "--replay").stdout
        for used in (
            "config['lr'] = 0.5",
            "config['opt']['beta'] = 0.25",
            "opt.get('eps') = 0.125",
            "getattr(flags, 'scale') = 3.0",
            "pair.gain = 4.0",
            "row[-1] = 6.0",
            "options['decay'] = 0.75",
        ):
            assert used in story
        assert "`row` has changed" in tracescope("history", "run").stdout

    def test_no_values_keeps_no_array(self, recorded, tracescope):
        markers = [struct.pack("<2f", start, start + 1) for start in (1000.25 * n for n in range(1, 7))]
        markers += [struct.pack("<2i", 70002, 70003), b"\x07planted"]
        kept = recorded(ARRAYS)
        assert [marker for marker in markers if marker not in kept] == []
        bare = recorded(ARRAYS, "--no-values")
        assert [marker for marker in markers if marker in bare] == []

        assert "Mul" in tracescope("ops", "run", "--graph", "f").stdout
        refusal = tracescope("run", "run", "--graph", "f", "--feed", "x=[1,1,1,1]", status=1).stderr
        assert "not kept, because of --no-values" in refusal
        # Shapes, axes and single numbers are a part of the graph.
        ran = tracescope("run", "run", "--graph", "<lambda> (2)#1", "--feed", "x=[1,2,3,4]", "--json").stdout
        assert json.loads(ran)["outputs"][0]["values"] == [24]
        traces = json.loads(tracescope("history", "run", "--json").stdout)["functions"][-1]["traces"]
        assert [trace["same_graph_as"] for trace in traces] == [None, None, "scaled#2"]
