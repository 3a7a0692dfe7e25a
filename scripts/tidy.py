"""Run clang-tidy on each batch of files that the build compiles, unless it passed before with the same content."""

import concurrent.futures
import functools
import hashlib
import json
import os
import pathlib
import subprocess
import sys

ROOT = pathlib.Path(__file__).resolve().parent.parent
BUILD = ROOT / "build"
CACHE = pathlib.Path(os.environ.get("XDG_CACHE_HOME") or pathlib.Path.home() / ".cache") / "tracescope-tidy"
OWN_FILES = r"/(app|engine|formats|tests|viz)/[a-z0-9_/]*\.(h|cpp)$"


def output_of(*command: str) -> str:
    return subprocess.run(command, cwd=BUILD, check=True, capture_output=True, text=True).stdout


def without_root(text: bytes) -> bytes:
    """Without the checkout's own path, so that two checkouts share their results."""
    return text.replace(os.fsencode(ROOT), b"")


@functools.cache
def digest_of(path: str) -> bytes:
    return hashlib.sha256(without_root((BUILD / path).read_bytes())).digest()


def dependencies() -> dict[str, list[str]]:
    """The files that each object was compiled from, as the compiler told Ninja."""
    blocks = [block.splitlines() for block in output_of("ninja", "-t", "deps").split("\n\n") if block.strip()]
    return {lines[0].partition(":")[0]: [line.strip() for line in lines[1:]] for lines in blocks}


def marker_of(command: str, inputs: list[str], tool: bytes) -> pathlib.Path:
    key = hashlib.sha256(tool + without_root(command.encode()))
    for path in inputs:
        key.update(digest_of(path))
    return CACHE / key.hexdigest()


def is_own_source(path: str) -> bool:
    return path.endswith(".cpp") and not (BUILD / path).resolve().is_relative_to(BUILD.resolve())


def check(path: str, marker: pathlib.Path) -> str:
    """What clang-tidy has to say about the file, and the files that it includes. Nothing if they pass."""
    command = ["clang-tidy", "--quiet", "-p", str(BUILD), f"--header-filter={OWN_FILES}", path]
    done = subprocess.run(command, capture_output=True, text=True)
    if done.returncode != 0:
        return done.stdout or done.stderr or f"{path}: clang-tidy failed\n"
    marker.touch()
    return ""


def main() -> int:
    CACHE.mkdir(parents=True, exist_ok=True)
    tool = output_of("clang-tidy", "--version").encode() + (ROOT / ".clang-tidy").read_bytes()
    inputs = dependencies()
    sources: set[str] = set()
    pending = {}
    for entry in json.loads((BUILD / "compile_commands.json").read_text()):
        read = inputs[entry["command"].partition(" -o ")[2].split()[0]]
        own = set(filter(is_own_source, read))
        sources |= own
        if own and not (marker := marker_of(entry["command"], read, tool)).exists():
            pending[entry["file"]] = marker
    if not sources:
        sys.exit("The build names no source file to check")

    failed = 0
    with concurrent.futures.ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        for findings in pool.map(check, pending, pending.values()):
            print(findings, end="", flush=True)
            failed += bool(findings)
    print(f"clang-tidy checked {len(sources)} files; batches that failed: {failed}")
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
