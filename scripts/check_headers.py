"""Compile each header alone, unless it passed before with the same content. A unity build hides a missing include.

Each release of the standard library includes less of itself. So a header that uses one of the names in HOMES must also
include that name's own header, by itself or through another of ours, even if it compiles here without.
"""

import concurrent.futures
import functools
import hashlib
import json
import os
import pathlib
import re
import shlex
import subprocess
import sys
import tempfile

from tidy import BUILD, CACHE, ROOT, digest_of, without_root

HOMES = {
    "cstdint": r"\bu?int(8|16|32|64|ptr)_t\b",
    "algorithm": r"\bstd::(ranges::)?(clamp|sort|find|find_if|all_of|any_of|none_of|count_if|lower_bound)\(",
    "utility": r"\bstd::(exchange|as_const)\(",
    "limits": r"\bstd::numeric_limits<",
    "memory": r"\bstd::(shared_ptr|unique_ptr|weak_ptr)<",
    "array": r"\bstd::array\b",
    "optional": r"\bstd::optional<",
}
# Parsing these takes most of the time. So headers that include the same ones of them are given them precompiled.
HEAVY = {"filesystem", "functional", "map", "memory", "span", "stop_token", "string", "vector"}


@functools.cache
def code_of(path: pathlib.Path) -> str:
    return re.sub(r"//.*", "", path.read_text())


def with_includes(header: pathlib.Path, folders: list[pathlib.Path]) -> list[pathlib.Path]:
    """The header, and all of ours that it includes, however indirectly."""
    found = [header]
    for path in found:
        for name in re.findall(r'#include "(.+)"', code_of(path)):
            found += [folder / name for folder in folders if folder / name not in found and (folder / name).exists()]
    return found


def system_includes(files: list[pathlib.Path]) -> set[str]:
    return {name for path in files for name in re.findall(r"#include <(.+)>", code_of(path))}


def build_flags() -> list[str]:
    """Every include folder and definition that the build uses anywhere."""
    flags = set()
    for entry in json.loads((BUILD / "compile_commands.json").read_text()):
        words = shlex.split(entry["command"].replace("-isystem ", "-isystem"))
        flags |= {word for word in words if word.startswith(("-I", "-isystem", "-D", "-std="))}
    return sorted(flags)


def check(command: list[str], heavy: tuple[str, ...], markers: dict[str, pathlib.Path]) -> list[str]:
    """What the compiler has to say about each header that fails. All of them include the `heavy` ones."""
    faults = []
    with tempfile.TemporaryDirectory() as folder:
        if len(markers) > 1:
            prefix = pathlib.Path(folder, "heavy.h")
            prefix.write_text("".join(f"#include <{name}>\n" for name in heavy))
            subprocess.run([*command, "-xc++-header", prefix, "-o", f"{prefix}.pch"], check=True)
            command = [*command, "-include-pch", f"{prefix}.pch"]
        for name, marker in markers.items():
            done = subprocess.run([*command, "-fsyntax-only", "-xc++", ROOT / name], capture_output=True, text=True)
            if done.returncode == 0:
                marker.touch()
            else:
                faults.append(f"{name} does not compile alone:\n{done.stderr}")
    return faults


def main() -> int:
    CACHE.mkdir(parents=True, exist_ok=True)
    flags = build_flags()
    command = ["clang++", "-fdelayed-template-parsing", "-w", *flags]
    tool = subprocess.check_output([command[0], "--version"]) + without_root(" ".join(command).encode())
    folders = [pathlib.Path(flag[2:]) for flag in flags if flag.startswith("-I")]
    listing = ["git", "ls-files", "--cached", "--others", "--exclude-standard", "*.h"]
    names = sys.argv[1:] or subprocess.check_output(listing, cwd=ROOT, text=True).splitlines()

    faults = []
    pending: dict[tuple[str, ...], dict[str, pathlib.Path]] = {}
    for name in names:
        files = with_includes(ROOT / name, folders)
        included = system_includes(files)
        for home, uses in HOMES.items():
            if home not in included and re.search(uses, code_of(ROOT / name)):
                faults.append(f"{name} must include <{home}>")
        marker = CACHE / hashlib.sha256(tool + b"".join(digest_of(str(path)) for path in files)).hexdigest()
        if not marker.exists():
            pending.setdefault(tuple(sorted(included & HEAVY)), {})[name] = marker
    with concurrent.futures.ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        for found in pool.map(functools.partial(check, command), pending, pending.values()):
            faults += found
    print(*faults, f"Checked {len(names)} headers alone; faults: {len(faults)}", sep="\n")
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
