"""Measures tracescope's speed and memory. docs/performance.md explains each figure."""

import argparse
import json
import os
import pathlib
import shutil
import subprocess
import tempfile
import time

import beside_tensorflow
import execution
import graphs
import history
import profiles
import recorder
from browser import chromium
from window_driver import Window, children_of, memory_mib, virtual_display

import formats

BUILD = pathlib.Path(__file__).resolve().parents[2] / "build"
PROGRAM, HELPER = BUILD / "tracescope", BUILD / "tracescope_bench"
RUNS = 5
WIDE_CALLS = """import tensorflow as tf
total = tf.function(lambda x: tf.reduce_sum(tf.tanh(x)))
for _ in range(5):
    total(tf.random.uniform([3_620_000]))
"""


def run_once(*command, stdin=os.devnull, status=0):
    """Seconds, and the peak resident MiB of the largest process."""
    with open(stdin) as source, tempfile.NamedTemporaryFile("r") as peak:
        start = time.perf_counter()
        done = subprocess.run(
            ["/usr/bin/time", "-qf%M", "-o", peak.name, *command], stdin=source, stdout=subprocess.DEVNULL
        )
        assert done.returncode == status, command
        return time.perf_counter() - start, int(peak.read()) / 1024


def fastest(*command, runs=RUNS, **options):
    return min(run_once(*command, **options) for _ in range(runs))


def peak_mib(process_id):
    """Of the process and its children together."""
    return memory_mib(process_id, "VmHWM") + sum(map(peak_mib, children_of(process_id)))


def empty_window(display):
    start = time.perf_counter()
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([HELPER, "empty-window"], env={**os.environ, "DISPLAY": display}, **pipes) as process:
        assert process.stdout.readline(), "the empty window did not open"
        return time.perf_counter() - start, peak_mib(process.pid)


def first_picture(display, folder, path):
    start = time.perf_counter()
    with Window(PROGRAM, display, folder, path) as window:
        window.until(lambda facts: "graph" in facts, settled=False)
        return time.perf_counter() - start


def frames_with_everything_open(display, folder, path):
    """Zooms out from single ops to the whole picture, at three places. Gives the slowest frames and the peak MiB."""
    names = [line.split()[0] for line in subprocess.check_output([PROGRAM, "ops", path], text=True).splitlines()]
    plain, with_glyphs = [], []
    with Window(PROGRAM, display, folder, "view", path, "--depth", "all") as window:
        for share in (0.1, 0.4, 0.8):
            window.press("ctrl+f")
            window.type(names[int(len(names) * share)])
            window.press("Return")
            window.act("mousemove", *window.place("canvas"), "click", "--repeat", 4, "--delay", 5, 4)
            scale = None
            while scale != window.get("scale"):
                scale = window.get("scale")
                window.act("click", "--repeat", 2, "--delay", 5, 5)
                plain.append(float(window.get("slowest-frame-ms")))
                with_glyphs.append(float(window.get("glyphs-ms")))
        return max(plain), max(with_glyphs), peak_mib(window.process.pid)


def measure_file(display, folder, path, empty):
    first = min(first_picture(display, folder, path) for _ in range(RUNS))
    scope_seconds, scope = subprocess.check_output([HELPER, "scopes", path], text=True).strip().split(" ", 1)
    frame, glyphs, memory = frames_with_everything_open(display, folder, path)
    decode = fastest("protoc", "--decode_raw", stdin=path)[0]
    export = fastest(PROGRAM, "export", path, "-o", folder / "out.svg")[0]
    export_all = fastest(PROGRAM, "export", path, "-o", folder / "out.svg", "--depth", "all")[0]
    summary = fastest(PROGRAM, "summary", path)[0]
    print(f"{path.name}:")
    print(f"  first picture {first:.3f} s, or {first - empty[0]:.3f} s without the empty window")
    print(f"  slowest scope to open {float(scope_seconds):.3f} s ({scope})")
    print(f"  slowest frame, everything open {frame:.1f} ms; rendering glyphs after a zoom {glyphs:.1f} ms")
    print(f"  peak memory, everything open {memory:.0f} MiB, or {memory - empty[1]:.0f} MiB without the empty window")
    print(f"  summary {summary:.3f} s ({summary / export:.2f}x export)")
    print(f"  protoc --decode_raw {decode:.3f} s; export {export:.3f} s ({export / decode:.2f}x)", end="; ")
    print(f"export --depth all {export_all:.3f} s ({export_all / decode:.2f}x)", flush=True)


def measure_page(folder, path):
    page = folder / "page.html"
    subprocess.run([PROGRAM, "export", path, "-o", page], stdout=subprocess.DEVNULL, check=True)
    with chromium() as browser:

        def seconds_to_draw(action):
            start = time.perf_counter()
            action()
            # The second callback comes once the first frame has been painted.
            browser.execute_async_script("requestAnimationFrame(() => requestAnimationFrame(arguments[0]))")
            return time.perf_counter() - start

        first = min(seconds_to_draw(lambda: browser.get(page.as_uri())) for _ in range(RUNS))
        assert browser.find_elements("css selector", "[data-title]"), "the page drew nothing"
    print(f"  HTML page {page.stat().st_size / 1e6:.1f} MB; loads and draws in {first:.2f} s", flush=True)


def write(path, pieces):
    with open(path, "wb") as file:
        file.writelines(pieces)
    return path


def measure_growth(folder):
    for make in (graphs.scoped, graphs.flat):
        paths = [write(folder / f"{count}.pb", make(count)) for count in (50_000, 500_000)]
        for flags in ([], ["--depth", "all"]):
            small, large = (
                fastest(PROGRAM, "export", path, "-o", folder / "out.svg", *flags, runs=3) for path in paths
            )
            print(f"{make.__name__}, {' '.join(['export', *flags])}, from 50,000 to 500,000 ops:", end=" ")
            print(f"{small[0]:.2f} to {large[0]:.2f} s ({large[0] / small[0]:.1f}x)", end=", ")
            print(f"{small[1]:.0f} to {large[1]:.0f} MiB ({large[1] / small[1]:.1f}x)", flush=True)
    seconds, memory = fastest(PROGRAM, "export", write(folder / "frozen.pb", graphs.frozen()), "-o", folder / "out.svg")
    print(f"frozen graph with 1 GiB of weights, export: {seconds:.2f} s and {memory:.0f} MiB")


def measure_largest(display, folder):
    path = write(folder / "million.pb", graphs.scoped(1_000_000))
    decode = fastest("protoc", "--decode_raw", stdin=path, runs=2)[0]
    seconds = min(first_picture(display, folder, path) for _ in range(3))
    memory = run_once(PROGRAM, "export", path, "-o", folder / "out.svg")[1]
    print(f"1,000,000 scoped ops: first picture {seconds:.2f} s, decode {decode:.2f} s; export {memory:.0f} MiB")
    for make in (graphs.scoped, graphs.flat):
        path = write(folder / "large.pb", make(200_000))
        seconds = fastest(PROGRAM, "export", path, "-o", folder / "out.svg", "--depth", "all", runs=3)[0]
        decode = fastest("protoc", "--decode_raw", stdin=path, runs=3)[0]
        print(f"200,000 {make.__name__} ops, everything open: {seconds:.2f} s, decode {decode:.2f} s", flush=True)


def measure_replay(display, folder):
    (folder / "wide.py").write_text(WIDE_CALLS)
    subprocess.run([PROGRAM, "trace", "wide.py", "-o", "wide", "--keep-calls", "1-5"], cwd=folder, check=True)
    frames = []
    with Window(PROGRAM, display, folder, "wide") as window:
        for _ in range(20):
            window.press("Next")
            frames.append(float(window.get("slowest-frame-ms")))
    print(f"replay of a {(folder / 'wide').stat().st_size >> 20} MiB trace: slowest frame {max(frames):.1f} ms")


def measure_diff(folder):
    """Against the same graph, then one with an op put in, and then one in which every name has shifted as well."""
    plain = write(folder / "plain.pb", graphs.scoped(50_000))
    opening = fastest(PROGRAM, "export", plain, "-o", folder / "out.svg")[0]
    print(f"50,000 ops: info {fastest(PROGRAM, 'info', plain)[0]:.3f} s, export {opening:.3f} s")
    for label, options in (("equal", {}), ("edited", {"edited": 700}), ("renamed", {"edited": 700, "first": 1})):
        other = write(folder / "other.pb", graphs.scoped(50_000, **options))
        for flags in ([], ["-o", folder / "out.svg"]):
            seconds = fastest(PROGRAM, "diff", plain, other, *flags, status=int(bool(options)))[0]
            print(
                f"  diff{' -o' if flags else ''}, {label}: {seconds:.3f} s ({seconds / opening:.1f}x export)",
                flush=True,
            )


def measure_tensorboard(harness, python, paths):
    command = ["node", harness / "bench.mjs", "tensorboard", python, *paths, "--chromium", shutil.which("chromium")]
    for line in subprocess.check_output(command, text=True).splitlines():
        result = json.loads(line)
        steps = [
            f"{step} {result[step]['seconds']} s ({result[step]['outcome']})"
            for step in ("open", "expand")
            if step in result
        ]
        print(f"TensorBoard, {result['graph']}: {', '.join(steps)}; scope {result.get('scope')}")


def main():
    parser = argparse.ArgumentParser(prog="scripts/benchmark", description=__doc__)
    parser.add_argument("graphs", nargs="*", type=pathlib.Path, help="binary GraphDefs; by default, a generated one")
    parser.add_argument(
        "--tensorboard", nargs=2, type=pathlib.Path, metavar=("HARNESS", "PYTHON"), help="also time TensorBoard"
    )
    parser.add_argument("--tensorflow", metavar="PYTHON", help="also time the engine beside real TensorFlow")
    parser.add_argument(
        "--script", type=pathlib.Path, help="with --tensorflow, the script to time from start to finish"
    )
    parser.add_argument(
        "--models", nargs="*", default=[], type=pathlib.Path, help="Keras, TFLite or ONNX files to time"
    )
    arguments = parser.parse_args()
    if arguments.tensorflow:
        beside_tensorflow.measure(PROGRAM, arguments.tensorflow, arguments.script)
        execution.measure(PROGRAM, HELPER, arguments.tensorflow)
        recorder.measure(PROGRAM, arguments.tensorflow)
    with tempfile.TemporaryDirectory(dir=BUILD) as scratch, virtual_display() as display:
        folder = pathlib.Path(scratch)
        paths = [path.resolve() for path in arguments.graphs] or [write(folder / "scoped.pb", graphs.scoped(50_000))]
        empty = min(empty_window(display) for _ in range(RUNS))
        print(f"empty OpenGL window: {empty[0]:.3f} s and {empty[1]:.0f} MiB")
        for path in paths:
            measure_file(display, folder, path, empty)
            measure_page(folder, path)
        measure_largest(display, folder)
        measure_replay(display, folder)
        measure_growth(folder)
        measure_diff(folder)
        history.measure(PROGRAM, folder)
        profiles.measure(PROGRAM, display, folder)
        formats.measure(PROGRAM, folder, arguments.models)
        if arguments.tensorboard:
            measure_tensorboard(*arguments.tensorboard, paths)


if __name__ == "__main__":
    main()
