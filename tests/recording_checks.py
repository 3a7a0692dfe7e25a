"""What must hold of a recording's files on either engine. A subclass says which, through `flags`."""

import json
import subprocess

import pytest
from conftest import IS_SANITIZED, PROGRAM
from retracing_checks import program
from trace_notes import layers_of_last_trace

WORKERS = """
    import multiprocessing, sys
    @tf.function
    def double(x):
        return x * 2
    def work(sizes):
        for size in sizes.split(","):
            double.get_concrete_function(tf.TensorSpec([int(size)]))
    if __name__ == "__main__":
        work("1")
        for task in sys.argv[1:]:
            method, sizes = task.split(":")
            worker = multiprocessing.get_context(method).Process(target=work, args=(sizes,))
            worker.start()
            worker.join()
            assert worker.exitcode == 0
"""

LAYERS = """
    class Tower(tf.keras.Model):
        def __init__(self, depth=1, width=4):
            super().__init__(name="tower")
            self.head = tf.keras.layers.Dense(2, "relu", use_bias=True, name="head")
        def call(self, x):
            return self.head(x)
    tower = Tower(1, width=8)
    tower(tf.ones([1, 3]))
    inner = tf.function(lambda x: tower(x))
    tf.function(lambda x: inner(x) + 1)(tf.ones([1, 3]))
"""


class RecordingChecks:
    flags = ()

    @pytest.fixture
    def trace(self, tracescope, tmp_path):
        def run(source, *arguments, output="run.tftrace", status=0):
            (tmp_path / "script.py").write_text(source)
            return tracescope("trace", "script.py", "-o", output, *self.flags, "--", *arguments, status=status)

        return run

    def test_threads_trace_once(self, trace, tracescope):
        source = """
            import concurrent.futures, time
            class Model:
                @tf.function
                def run(self, x):
                    time.sleep(0.05)
                    return x + 1
            model = Model()
            with concurrent.futures.ThreadPoolExecutor(8) as pool:
                results = list(pool.map(lambda size: model.run(tf.ones([size])), [1] * 8 + [2] * 8))
            print(model.run.experimental_get_tracing_count(), sum(int(tf.reduce_sum(each)) for each in results))
        """
        assert trace(program(source)).stdout == "2 48\n"
        assert "2 traces, 16 calls" in tracescope("history", "run.tftrace").stdout

    @pytest.mark.skipif(IS_SANITIZED, reason="a spawned worker starts a Python without the sanitizers")
    def test_a_budget_counts_the_workers_of_that_run(self, trace, tracescope, tmp_path):
        trace(program(WORKERS), "fork:1,2", "spawn:1,3", "forkserver:3,4,5")
        workers = json.loads(tracescope("history", "run.tftrace", "--json", "--max-traces", 5).stdout)["workers"]
        assert sorted(worker["file"] for worker in workers) == sorted(path.name for path in tmp_path.glob("run.*.*"))
        last_traces = [worker["functions"][0]["traces"][-1] for worker in workers]
        assert sorted(each["signature"] for each in last_traces) == [f"x: float32[{size}]" for size in (2, 3, 5)]
        assert {each["called_at"]["line"] for each in last_traces} == {8}
        over = tracescope("history", "run.tftrace", "--max-traces", 4, status=1)
        assert "double was traced 5 times, counting 3 workers" in over.stderr and over.stdout.count("Worker run.") == 3

        worker = tmp_path / workers[0]["file"]
        worker.write_bytes(worker.read_bytes()[:-30])
        assert f"{worker.name} is cut short" in tracescope("history", "run.tftrace", "--max-traces", 9, status=1).stderr
        worker.unlink()
        assert f"{worker.name} is gone" in tracescope("history", "run.tftrace", "--max-traces", 9, status=1).stderr

        trace(program(WORKERS))
        assert "Worker" not in tracescope("history", "run.tftrace", "--max-traces", 1).stdout
        assert len(list(tmp_path.glob("run.*.*"))) == 2

    @pytest.mark.skipif(IS_SANITIZED, reason="a spawned worker starts a Python without the sanitizers")
    @pytest.mark.parametrize("method", ["fork", "spawn"])
    def test_a_failed_worker_breaks_a_budget(self, trace, tracescope, method):
        trace(program(WORKERS.replace("== 0", "== 1")), method + ":2,oops")
        assert "a worker failed" in tracescope("history", "run.tftrace", "--max-traces", 9, status=1).stderr

    def test_no_value_ends_a_recording(self, trace, tracescope):
        source = """
            table = tf.lookup.StaticHashTable(tf.lookup.KeyValueTensorInitializer(["a"], [1]), 0)
            batches, numbers = iter(tf.data.Dataset.range(9)), tf.data.Dataset.range(3)
            class Settings:
                def __getattr__(self, name):
                    raise (KeyError if name == "__name__" else AttributeError)(name)
            huge, settings = 10**5000, Settings()
            @tf.function
            def f(x, *others):
                return table.lookup(x), next(batches), numbers.cardinality(), huge > 0
            for others in ((), (), (settings,), (1,)):
                f(tf.constant("a"), *others)
        """
        assert "recording stopped" not in trace(program(source)).stderr
        assert "3 traces, 4 calls" in tracescope("history", "run.tftrace", "--max-traces", 3).stdout

    @pytest.mark.parametrize(
        "ending, status",
        [
            ("os.kill(os.getpid(), 9)", -9),
            ("os._exit(0)", 0),
            ("exit(0)", 0),
            ("exit(3)", 3),
            ("os._exit(3)", 3),
            ("1 / 0", 1),
            ("raise KeyboardInterrupt", -2),
        ],
    )
    def test_only_a_run_that_ended_well_keeps_to_a_budget(self, trace, tracescope, ending, status):
        trace(f"import os\n{ending}\n", status=status)
        tracescope("history", "run.tftrace", "--max-traces", 9, status=int(status != 0))

    def test_a_second_recording_goes_beside_the_first(self, trace, tracescope, tmp_path):
        (tmp_path / "first.py").write_text("print('begun', flush=True)\ninput()\nraise SystemExit('first')\n")
        command = [PROGRAM, "trace", "first.py", "-o", "run.tftrace", *self.flags]
        with subprocess.Popen(command, cwd=tmp_path, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as first:
            assert first.stdout.readline() == b"begun\n"
            second = trace("raise SystemExit('second')\n", status=1)
            first.communicate(b"\n")
        (beside,) = tmp_path.glob("run.*.tftrace")
        assert f"so this one records to {beside}" in second.stderr
        assert tracescope("history", "run.tftrace").stdout.endswith("failed: SystemExit: first\n")
        assert tracescope("history", beside).stdout.endswith("failed: SystemExit: second\n")

    def test_a_trace_replaces_only_a_trace_or_an_empty_file(self, trace, tmp_path):
        (tmp_path / "helper.py").write_text("VALUE = 1")
        refused = trace("print('ran')", output="helper.py", status=2)
        assert "helper.py: it is not a trace" in refused.stderr and refused.stdout == ""
        assert (tmp_path / "helper.py").read_text() == "VALUE = 1"
        (tmp_path / "run.tftrace").touch(0o600)
        for word in ("earlier", "later"):
            trace(f"print('{word}')")
        content = (tmp_path / "run.tftrace").read_bytes()
        assert b"later" in content and b"earlier" not in content
        assert (tmp_path / "run.tftrace").stat().st_mode & 0o777 == 0o600
        assert sorted(path.name for path in tmp_path.iterdir()) == ["helper.py", "run.tftrace", "script.py"]


class NotesChecks:
    """For a subclass of RetracingChecks whose engine has Keras layers."""

    def test_layers_are_noted_also_in_a_function_that_is_called(self, record, tracescope, tmp_path):
        record(program(LAYERS))
        layers = layers_of_last_trace(tmp_path / "run.tftrace")
        # Keras 3 adds a counter to each scope.
        assert {scope.replace("_1", ""): layer for scope, layer in layers.items()} == {
            "tower": ("tower", "Tower", {"width": "8"}, 8, True),
            "tower/head": ("head", "Dense", {"units": "2", "activation": "relu"}, 5, False),
        }
        variables = json.loads(tracescope("info", "run.tftrace", "--json").stdout)["variables"]
        assert [variable["name"] for variable in variables] == ["tower/head/kernel", "tower/head/bias"]
