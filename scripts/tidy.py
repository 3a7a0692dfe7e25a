"""Run clang-tidy on every source file, skipping those that passed before with the same content and headers."""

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


def output_of(*command: str) -> str:
    return subprocess.run(command, cwd=BUILD, check=True, capture_output=True, text=True).stdout


@functools.cache
def digest_of(path: str) -> bytes:
    return hashlib.sha256((BUILD / path).read_bytes()).digest()


def dependencies() -> dict[str, list[str]]:
    """The files that each object was compiled from, as the compiler told Ninja."""
    blocks = [block.splitlines() for block in output_of("ninja", "-t", "deps").split("\n\n") if block.strip()]
    return {lines[0].partition(":")[0]: [line.strip() for line in lines[1:]] for lines in blocks}


def check(entry: dict[str, str], inputs: list[str], tool: bytes) -> str:
    """What clang-tidy has to say about one file; nothing if it passes."""
    # Without the checkout's own path, so that two checkouts share their results.
    key = hashlib.sha256(tool + entry["command"].replace(str(ROOT), "").encode())
    for path in inputs:
        key.update(digest_of(path))
    marker = CACHE / key.hexdigest()
    if marker.exists():
        return ""
    done = subprocess.run(["clang-tidy", "--quiet", "-p", str(BUILD), entry["file"]], capture_output=True, text=True)
    if done.returncode != 0:
        return done.stdout or done.stderr or f"{entry['file']}: clang-tidy failed\n"
    marker.touch()
    return ""


def main() -> int:
    CACHE.mkdir(parents=True, exist_ok=True)
    tool = output_of("clang-tidy", "--version").encode() + (ROOT / ".clang-tidy").read_bytes()
    inputs = dependencies()
    database = json.loads((BUILD / "compile_commands.json").read_text())
    entries = [entry for entry in database if not pathlib.Path(entry["file"]).is_relative_to(BUILD)]

    def check_entry(entry: dict[str, str]) -> str:
        return check(entry, inputs[entry["command"].split(" -o ")[1].split()[0]], tool)

    failed = 0
    with concurrent.futures.ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        for findings in pool.map(check_entry, entries):
            print(findings, end="", flush=True)
            failed += bool(findings)
    print(f"clang-tidy checked {len(entries)} files and objects to {failed}")
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
