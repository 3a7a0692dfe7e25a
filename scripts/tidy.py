"""Run clang-tidy on every source file, skipping those that passed before with the same content and headers."""

import collections
import concurrent.futures
import functools
import hashlib
import json
import os
import pathlib
import re
import subprocess
import sys

ROOT = pathlib.Path(__file__).resolve().parent.parent
BUILD = ROOT / "build"
CACHE = pathlib.Path(os.environ.get("XDG_CACHE_HOME") or pathlib.Path.home() / ".cache") / "tracescope-tidy"
OWN_FILES = r"/(app|engine|formats|tests|viz)/[a-z_/]*\.(h|cpp)$"
BATCH_SIZE = 8


def output_of(*command: str) -> str:
    return subprocess.run(command, cwd=BUILD, check=True, capture_output=True, text=True).stdout


@functools.cache
def digest_of(path: str) -> bytes:
    return hashlib.sha256((BUILD / path).read_bytes()).digest()


def dependencies() -> dict[str, list[str]]:
    """The files that each object was compiled from, as the compiler told Ninja."""
    blocks = [block.splitlines() for block in output_of("ninja", "-t", "deps").split("\n\n") if block.strip()]
    return {lines[0].partition(":")[0]: [line.strip() for line in lines[1:]] for lines in blocks}


def marker_of(command: str, inputs: list[str], tool: bytes) -> pathlib.Path:
    # Without the checkout's own path, so that two checkouts share their results.
    key = hashlib.sha256(tool + command.replace(str(ROOT), "").encode())
    for path in inputs:
        key.update(digest_of(path))
    return CACHE / key.hexdigest()


def check(markers: dict[str, pathlib.Path]) -> list[str]:
    """What clang-tidy has to say about each of these files that fails. They must have the same flags.

    Most of its time goes to the standard headers, so the files are first tried as one translation unit. Their private
    names may clash there, so only a file that is checked alone can fail.
    """
    if not markers:
        return []
    first, *others = markers
    command = ["clang-tidy", "--quiet", "-p", str(BUILD), f"--header-filter={OWN_FILES}", first]
    if others:
        command += ["--checks=-bugprone-suspicious-include", *(f"--extra-arg=-include{path}" for path in others)]
    done = subprocess.run(command, capture_output=True, text=True)
    if done.returncode == 0:
        for marker in markers.values():
            marker.touch()
        return []
    if not others:
        return [done.stdout or done.stderr or f"{first}: clang-tidy failed\n"]
    blamed = set(re.findall(r"^(.+?):\d+:\d+: error", done.stdout, re.MULTILINE)).intersection(markers) or set(markers)
    findings = check({path: marker for path, marker in markers.items() if path not in blamed})
    return findings + [finding for path in sorted(blamed) for finding in check({path: markers[path]})]


def main() -> int:
    CACHE.mkdir(parents=True, exist_ok=True)
    tool = output_of("clang-tidy", "--version").encode() + (ROOT / ".clang-tidy").read_bytes()
    inputs = dependencies()
    database = json.loads((BUILD / "compile_commands.json").read_text())
    entries = [entry for entry in database if not pathlib.Path(entry["file"]).is_relative_to(BUILD)]

    by_flags = collections.defaultdict(list)
    for entry in entries:
        flags, _, rest = entry["command"].partition(" -o ")
        marker = marker_of(entry["command"], inputs[rest.split()[0]], tool)
        if not marker.exists():
            by_flags[flags].append((entry["file"], marker))
    batches = [
        dict(files[start : start + BATCH_SIZE])
        for files in by_flags.values()
        for start in range(0, len(files), BATCH_SIZE)
    ]

    failed = 0
    with concurrent.futures.ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        for findings in pool.map(check, batches):
            print(*findings, sep="", end="", flush=True)
            failed += len(findings)
    print(f"clang-tidy checked {len(entries)} files and objects to {failed}")
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
