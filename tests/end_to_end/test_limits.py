"""Extreme input under a cap on memory and processor time, and exports that cannot finish."""

import resource
import signal

import extreme_graphs
import pytest
from conftest import IS_SANITIZED, PROGRAM
from window_driver import Window, children_of, wait_until_gone

# Each graph, with what `run` says if it refuses it.
GRAPHS = {
    "chain": None,
    "deep_scopes": None,
    "many_inputs": None,
    "long_name": None,
    "self_call": "calls itself",
    "self_call_by_type": "calls itself",
    "doubling_calls": "the limit is 1e+09",
    "deep_calls": "calls deep",
    "terabyte_constant": "limit of 8 GiB",
}


def capped():
    # The sanitizers reserve terabytes of addresses.
    if not IS_SANITIZED:
        resource.setrlimit(resource.RLIMIT_AS, (4 << 30, 4 << 30))
        resource.setrlimit(resource.RLIMIT_CPU, (60, 60))


@pytest.mark.parametrize("name", GRAPHS)
def test_an_extreme_graph_draws_and_runs_or_is_refused(tracescope, display, tmp_path, name):
    is_shortened = IS_SANITIZED and name == "chain"
    (tmp_path / "graph.pb").write_bytes(
        extreme_graphs.chain(30_000) if is_shortened else getattr(extreme_graphs, name)()
    )
    tracescope("export", "graph.pb", "-o", "graph.svg", preexec_fn=capped)
    assert 500 < (tmp_path / "graph.svg").stat().st_size < 2_000_000
    with Window(PROGRAM, display, tmp_path, "graph.pb") as window:
        assert int(window.get("boxes")) > 0
        window.press("Down", "3")
        window.quit()
    refusal = GRAPHS[name]
    status = 2 if name == "doubling_calls" else int(bool(refusal))
    done = tracescope("run", "graph.pb", "--fill", "ones", status=status, preexec_fn=capped)
    assert refusal in done.stderr if refusal else "float32[1]" in done.stdout


def test_an_op_that_claims_billions_of_outputs_is_refused(tracescope, tmp_path):
    (tmp_path / "graph.pb").write_bytes(extreme_graphs.many_outputs())
    error = tracescope("export", "graph.pb", "-o", "graph.svg", status=2, preexec_fn=capped).stderr
    assert "graph.pb" in error and "'y' claims 2,147,483,647 outputs" in error


@pytest.mark.parametrize("gibibytes, cause", [(65, "limit of 64 GiB"), (2, "huge.pb")])
def test_a_huge_file_of_zeros_is_refused(tracescope, tmp_path, gibibytes, cause):
    with open(tmp_path / "huge.pb", "wb") as file:
        file.truncate(gibibytes << 30)
    assert cause in tracescope("info", "huge.pb", status=2, preexec_fn=capped).stderr


def test_a_page_of_too_many_ops_is_refused(tracescope, tmp_path):
    (tmp_path / "graph.pb").write_bytes(extreme_graphs.chain(150_000))
    assert "at most 150,000 ops" in tracescope("export", "graph.pb", "-o", "page.html", status=2).stderr


@pytest.mark.parametrize("extension", ["svg", "png", "pdf", "dot", "html", "pb", "pbtxt"])
@pytest.mark.parametrize("reaction, status", [(signal.SIG_IGN, 2), (signal.SIG_DFL, -signal.SIGXFSZ)])
def test_an_export_that_fails_or_dies_while_writing_changes_nothing(tracescope, tmp_path, extension, reaction, status):
    def with_a_full_disk():
        signal.signal(signal.SIGXFSZ, reaction)
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))

    (tmp_path / "graph").write_bytes(extreme_graphs.chain(20))
    target = tmp_path / f"out.{extension}"
    target.write_text("earlier work")
    done = tracescope("export", "graph", "-o", target.name, status=status, preexec_fn=with_a_full_disk)
    assert status < 0 or f"{target.name}: cannot write" in done.stderr
    assert target.read_text() == "earlier work"
    assert sorted(path.name for path in tmp_path.iterdir()) == ["graph", target.name]


@pytest.mark.parametrize(
    "content", [b"\x00\xff{", b"[" * 60_000, b'{"theme": [], "text_scale": 1e99, "recent_files": 3}'], ids=len
)
def test_the_window_opens_with_damaged_settings_and_mends_them(display, tmp_path, content):
    settings = tmp_path / "config/tracescope/settings.json"
    settings.parent.mkdir(parents=True)
    settings.write_bytes(content)
    for theme in ("light", "dark"):
        with Window(PROGRAM, display, tmp_path) as window:
            assert window.get("theme") == theme
            window.press("t")
            window.quit()


def test_a_killed_window_takes_its_script_and_workers_along(display, tmp_path):
    (tmp_path / "endless.py").write_text("import time\nopen('started', 'w')\ntime.sleep(600)\n")
    with Window(PROGRAM, display, tmp_path, "endless.py", TMPDIR=str(tmp_path)) as window:
        window.until(lambda facts: (tmp_path / "started").exists(), settled=False)
        children = children_of(window.process.pid)
    assert children
    wait_until_gone(children)
