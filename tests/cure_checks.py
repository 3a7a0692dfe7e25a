"""Which cures, verdicts and findings a program gets, on either engine."""

import pytest
from retracing_checks import RetracingChecks, program

# For each body of `f(x, step)`: what the cure for `step` must say.
PYTHON_USES = {
    "x * [1.0, 2.0, 3.0][step]": "key or index",
    "tf.add_n([x for _ in range(step + 1)])": "range",
    "x * math.sqrt(step)": "sqrt",
    "x * helper(step)": "cos",
}


def kinds(items):
    return [item["kind"] for item in items]


class CureChecks(RetracingChecks):
    @pytest.mark.parametrize("body", PYTHON_USES)
    def test_a_value_that_only_python_can_use_needs_changes(self, record, body):
        source = f"""
            import math
            def helper(number):
                return math.cos(number)
            @tf.function
            def f(x, step):
                return {body}
            for step in range(3):
                f(tf.ones([2]), step)
        """
        (cure,) = record(program(source))[1]["f"]["cures"]
        assert (cure["kind"], cure["verdict"]) == ("pass-tensor", "needs-changes")
        assert PYTHON_USES[body] in cure["text"] and f"line {4 if 'helper' in body else 7}" in cure["text"]

    def test_a_static_size_is_named_only_if_it_varies(self, record):
        source = """
            @tf.function(autograph=True,
                         jit_compile=False)
            def rows(x):
                return tf.reshape(x, [x.shape[0], -1])
            @tf.function
            def columns(x):
                return tf.reshape(x, [-1, x.shape[1]])
            for size in (1, 2, 3):
                rows(tf.ones([size, 4])), columns(tf.ones([size, 4]))
        """
        functions = record(program(source))[1]
        (rows,), (columns,) = functions["rows"]["cures"], functions["columns"]["cures"]
        assert "`x.shape[0]` at line 5 must become `tf.shape(x)[0]`" in rows["text"]
        assert (rows["verdict"], columns["verdict"]) == ("needs-changes", "untried")
        assert "autograph=True" in rows["code"] and "jit_compile=False" in rows["code"]

    def test_a_long_list_gets_one_cure(self, record):
        source = """
            f = tf.function(lambda values: tf.reduce_sum(values))
            for step in range(4):
                f([step + index / 2 for index in range(128)])
        """
        (function,) = record(program(source))[1].values()
        assert [(cure["kind"], cure["path"]) for cure in function["cures"]] == [("pass-tensor", "values")]

    def test_an_object_whose_contents_change_is_not_to_be_reused(self, record):
        source = """
            class Options:
                def __init__(self, scale):
                    self.scale = scale
            @tf.function
            def f(x, options):
                return x * options.scale
            for scale in (1.0, 2.0, 3.0):
                f(tf.ones([]), Options(scale))
        """
        (cure,) = record(program(source))[1]["f"]["cures"]
        assert cure["kind"] == "object-contents" and "`options.scale` at line 7" in cure["text"]

    def test_models_that_differ_need_their_traces(self, record):
        source = """
            for width in (2, 3, 4):
                weights = tf.Variable(tf.ones([width]))
                @tf.function
                def f(x):
                    return x * weights
                f(tf.ones([]))
        """
        function = record(program(source))[1]["f"]
        assert function["cures"] == [] and kinds(function["findings"]) == ["own-traces"]

    def test_cures_are_tried_only_on_request(self, record):
        source = """
            @tf.function
            def mean(x):
                return tf.reduce_mean(x, 0)
            @tf.function
            def scaled(x, step):
                return tf.reduce_sum(x) / int(x.shape[0])
            for size in (1, 2, 3):
                mean(tf.ones([size, 2])), scaled(tf.ones([size]), size)
        """
        assert record(program(source))[1]["mean"]["cures"][0]["traces_left"] is None
        functions = record(program(source), "--try-cures")[1]
        assert [(cure["verdict"], cure["traces_left"]) for cure in functions["mean"]["cures"]] == [("works", 1)]
        assert len(functions["mean"]["traces"]) == 3
        verdicts = {cure["kind"]: cure["verdict"] for cure in functions["scaled"]["cures"]}
        assert verdicts == {"input-signature": "fails", "pass-tensor": "untried"}

    def test_a_failed_trace_is_kept_with_its_graph(self, record, tracescope):
        source = """
            @tf.function
            def f(x):
                doubled = tf.multiply(x, 2.0, name="doubled")
                return doubled if x.shape[0] == 1 else doubled.numpy()
            f(tf.ones([1]))
            f(tf.ones([2]))
        """
        function = record(program(source), status=1)[1]["f"]
        (failure,) = function["failures"]
        assert len(function["traces"]) == 1 and kinds(failure["causes"]) == ["shape"]
        assert "numpy" in failure["error"] and failure["at"]["line"] == 5
        assert "doubled" in tracescope("ops", "run.tftrace", "--graph", failure["graph"]).stdout

    def test_frozen_values_are_found_once_they_change(self, record):
        source = """
            import random
            RATE, STEADY = 1.0, 2.0
            class Agent:
                epsilon = 0.5
                @tf.function
                def act(self, x):
                    return x * RATE * STEADY + self.epsilon + random.random()
            agent = Agent()
            agent.act(tf.ones([]))
            RATE, agent.epsilon = 3.0, 0.25
            agent.act(tf.ones([]))
        """
        findings = record(program(source))[1]["Agent.act"]["findings"]
        named = {finding["text"].split("`")[1]: finding for finding in findings if finding["kind"] == "frozen"}
        assert sorted(name.rstrip("()") for name in named) == ["RATE", "random.random", "self.epsilon"]
        assert "was 0.5" in named["self.epsilon"]["text"] and "0.25" in named["self.epsilon"]["text"]

    def test_the_loop_that_unrolled_is_named(self, record):
        source = """
            @tf.function
            def f(x):
                for _ in range(600):
                    for factor in (2.0, 0.5):
                        x = x * factor
                return x
            f(tf.ones([]))
        """
        (finding,) = record(program(source))[1]["f"]["findings"]
        assert (finding["kind"], finding["at"]["line"]) == ("unrolled-loop", 4)

    def test_a_budget_may_allow_harmless_traces(self, record, tracescope):
        source = """
            import enum
            Mode = enum.Enum("Mode", "TRAIN TEST SERVE")
            f = tf.function(lambda x, mode: x * mode.value)
            for mode in Mode:
                f(tf.ones([], tf.int32), mode)
        """
        record(program(source))
        tracescope("history", "run.tftrace", "--max-traces", 1, status=1)
        tracescope("history", "run.tftrace", "--max-traces", 1, "--allow-harmless")

    @pytest.mark.parametrize("count, is_warned", [(4, False), (5, True)])
    def test_tensorflows_warning_comes_at_the_fifth_trace(self, tracescope, tmp_path, count, is_warned):
        source = f"f = tf.function(lambda step: step)\nfor step in range({count}):\n    f(step)"
        (tmp_path / "script.py").write_text(program(source))
        printed = tracescope("trace", "script.py", *self.flags).stderr
        assert ("5 out of the last 5 calls" in printed) == is_warned
