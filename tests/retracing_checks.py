"""What must hold of a recording on either engine. A subclass says which, through `flags`."""

import json
import resource
import signal
import subprocess
import textwrap

import pytest
from conftest import PROGRAM

# Each program calls `f` on one line with its parameters' own names, so that a cure's code can be put before that line.
RETRACING = {
    "input-signature": """
        @tf.function
        def f(x, batch):
            return tf.reduce_sum(x) + tf.cast(tf.reduce_sum(batch["ids"]), tf.float32)
        for size in (32, 7, 5):
            x, batch = tf.ones([size, 4]), {"ids": tf.ones([2, size], tf.int32)}
            print(float(f(x, batch)))
    """,
    "reduce-retracing": """
        @tf.function
        def f(x, activation):
            return tf.reduce_sum(activation(x))
        for size in range(1, 9):
            x, activation = tf.ones([size]), tf.nn.relu
            print(float(f(x, activation)))
    """,
    "pass-tensor": """
        @tf.function
        def f(x, epoch):
            return x * tf.cast(epoch, tf.float32)
        for epoch in range(4):
            x = tf.constant(2.0)
            print(float(f(x, epoch)))
    """,
    "pass-tensor input-signature": """
        @tf.function
        def f(sizes):
            return tf.reduce_sum(sizes)
        for count in range(1, 5):
            sizes = [1.5] * count
            print(float(f(sizes)))
    """,
    "cast": """
        @tf.function
        def f(x):
            return x + x
        for dtype in (tf.int32, tf.float32, tf.float64):
            x = tf.ones([], dtype)
            print(float(f(x)))
    """,
    "hoist": """
        def double(x):
            return x + x
        for step in range(4):
            f = tf.function(double)
            print(float(f(tf.constant(1.0))))
    """,
    "same-object": """
        class Options:
            scale = 2.0
        @tf.function
        def f(x, options):
            return x * options.scale
        for step in range(4):
            options = Options()
            print(float(f(tf.constant(1.0), options)))
    """,
}


def program(text):
    return "import tensorflow as tf\n" + textwrap.dedent(text).lstrip("\n")


def with_cures(source, cures):
    """Does to the program what a user would who followed each cure to the letter."""
    lines = source.splitlines()
    for cure in cures:
        if cure["kind"] in ("input-signature", "reduce-retracing"):
            lines[cure["at"]["line"] - 1] = cure["code"]
        elif cure["kind"] in ("pass-tensor", "cast"):
            lines.insert(-1, f"    {cure['path']} = {cure['code']}")
        else:
            loop = cure["at"]["line"] - 1 if cure["kind"] == "hoist" else len(lines) - 3
            lines.insert(loop, lines.pop(loop + 1).strip())
    return "\n".join(lines) + "\n"


class RetracingChecks:
    flags = ()

    @pytest.fixture
    def record(self, tracescope, tmp_path):
        """Gives what a program printed, and its functions' histories by name."""

        def run(source, *flags, status=0):
            (tmp_path / "script.py").write_text(source)
            printed = tracescope("trace", "script.py", "-o", "run.tftrace", *self.flags, *flags, status=status).stdout
            functions = json.loads(tracescope("history", "run.tftrace", "--json").stdout)["functions"]
            return printed, {function["name"]: function for function in functions}

        return run

    @pytest.mark.parametrize("kinds", RETRACING)
    def test_the_cure_stops_the_retracing(self, record, kinds):
        source = program(RETRACING[kinds])
        printed, functions = record(source)
        (sick,) = functions.values()
        assert [cure["kind"] for cure in sick["cures"]] == kinds.split()
        assert len(sick["traces"]) == sick["calls"] and not sick["traces"][-1]["harmless"]

        printed_after, functions = record(with_cures(source, sick["cures"]))
        (cured,) = functions.values()
        assert printed_after == printed
        assert len(cured["traces"]) == (2 if kinds == "reduce-retracing" else 1)
        assert cured["cures"] == []

    def test_the_signature_is_the_tightest(self, record):
        _, functions = record(program(RETRACING["input-signature"]))
        assert functions["f"]["cures"][0]["code"] == (
            "@tf.function(input_signature=[tf.TensorSpec([None, 4], tf.float32), "
            "{'ids': tf.TensorSpec([2, None], tf.int32)}])"
        )
        second = functions["f"]["traces"][1]
        assert [(cause["path"], cause["axes"]) for cause in second["causes"]] == [("x", [0]), ("batch['ids']", [1])]
        assert second["closest"] == "f#1" and second["called_at"]["line"] == 7
        assert functions["f"]["retracing"]["ops"] == 2 * second["ops"] and functions["f"]["retracing"]["seconds"] > 0

    def test_switches_and_variable_creation_are_harmless(self, record):
        source = """
            made = []
            @tf.function
            def f(x, training):
                if not made:
                    made.append(tf.Variable(1.0))
                return x * made[0] if training else x
            for training in (True, False, True):
                f(tf.constant(1.0), training)
        """
        history = record(program(source))[1]["f"]
        assert [trace["causes"][0]["kind"] for trace in history["traces"]] == ["first", "variables", "value"]
        assert all(trace["harmless"] for trace in history["traces"]) and history["cures"] == []

    def test_findings_that_a_count_hides(self, record):
        source = """
            @tf.function
            def unused(x, tag):
                return x + 1.0
            @tf.function
            def scaled(x, factor):
                return x * factor
            @tf.function
            def unrolled(x):
                for _ in range(700):
                    x = x * 2.0
                return x
            @tf.function(input_signature=[tf.TensorSpec([None, 3])])
            def strict(x):
                return x
            for number in (1.0, 2.0, 3.0):
                unused(tf.ones([]), number), scaled(tf.ones([]), number)
            unrolled(tf.ones([]))
            try:
                strict(tf.ones([2, 4]))
            except (TypeError, ValueError):
                print("refused")
        """
        printed, functions = record(program(source))
        findings = {name: function["findings"][0] for name, function in functions.items()}
        assert {name: finding["kind"] for name, finding in findings.items()} == {
            "unused": "same-graph",
            "scaled": "constants-only",
            "unrolled": "unrolled-loop",
            "strict": "rejected",
        }
        assert functions["scaled"]["traces"][2]["only_constants_differ_from"] == "scaled#1"
        assert findings["unrolled"]["at"]["line"] == 10 and "1,400 ops" in findings["unrolled"]["text"]
        assert printed == "refused\n" and findings["strict"]["at"]["line"] == 20
        assert "x has shape (2, 4), and the signature wants (None, 3)" in findings["strict"]["text"]

    def test_like_retraces_fold_and_break_a_budget(self, record, tracescope):
        record(program(RETRACING["pass-tensor"].replace("range(4)", "range(120)")))
        folded = tracescope("history", "run.tftrace", "--max-traces", 119, status=1)
        assert "#2 to #120" in folded.stdout and len(folded.stdout.splitlines()) < 20
        assert "f was traced 120 times" in folded.stderr
        assert "#77 (" in tracescope("history", "run.tftrace", "--all", "--max-traces", 120).stdout

    def test_values_can_be_left_out(self, record, tmp_path):
        source = program('tf.function(lambda text: text)(tf.constant("sec" + "ret"))')
        for flags, is_kept in (((), True), (("--no-values",), False)):
            record(source, *flags)
            assert (b"secret" in (tmp_path / "run.tftrace").read_bytes()) == is_kept

    def test_arguments_and_functions_are_not_kept_alive(self, record):
        source = """
            import gc, weakref
            class Options:
                pass
            f, options, weight = tf.function(lambda x, options, weight: x * weight), Options(), tf.Variable(2.0)
            f(tf.ones([]), options, weight)
            references = [weakref.ref(each) for each in (f, options, weight)]
            del f, options, weight
            gc.collect()
            print([reference() for reference in references])
        """
        assert record(program(source))[0] == "[None, None, None]\n"

    def test_a_killed_program_leaves_every_whole_record(self, record):
        source = RETRACING["pass-tensor"] + "    import os; os.kill(os.getpid(), 9)"
        assert len(record(program(source), status=-signal.SIGKILL)[1]["f"]["traces"]) == 4

    def test_a_full_disk_stops_the_recording_and_not_the_program(self, tracescope, tmp_path):
        (tmp_path / "script.py").write_text(program(RETRACING["pass-tensor"].replace("range(4)", "range(40)")))

        def fill_disk():
            resource.setrlimit(resource.RLIMIT_FSIZE, (12_000, 12_000))

        command = [PROGRAM, "trace", "script.py", "-o", "run.tftrace", *self.flags]
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, preexec_fn=fill_disk)
        assert done.returncode == 0 and done.stdout.splitlines()[-1] == "78.0"
        assert done.stderr.count("run.tftrace: cannot write") == 1
        assert 3 < len(json.loads(tracescope("history", "run.tftrace", "--json").stdout)["functions"][0]["traces"]) < 40
