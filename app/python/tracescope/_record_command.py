"""The `tracescope-record` command, which is `tracescope trace --tensorflow` for a machine without the program."""

import argparse
import pathlib
import re

from tracescope._run import run_script

_SWITCHES = {
    "no-values": "keep no tensor's or variable's value",
    "catch-nan": "keep the first call whose results or updated variables are not finite",
    "profile": "also record op times, optimised graphs and XLA's compilations",
}


def main() -> int:
    parser = argparse.ArgumentParser(
        prog="tracescope-record",
        description="Runs a script on this Python's TensorFlow, and records it for tracescope.",
    )
    parser.add_argument("-o", "--output", metavar="OUT", help="by default, SCRIPT.tftrace in the current folder")
    choice = parser.add_mutually_exclusive_group()
    for name, text in _SWITCHES.items():
        choice.add_argument("--" + name, dest="switches", action="append_const", const=name, default=[], help=text)
    parser.add_argument("--keep-calls", metavar="CALLS", default="", help="also keep these calls, as in 5,298-302")
    parser.add_argument("script", metavar="SCRIPT")
    parser.add_argument("arguments", metavar="ARGS", nargs=argparse.REMAINDER, help="the script's own")
    given = parser.parse_args()
    if given.keep_calls and not re.fullmatch(r"[1-9]\d*(-[1-9]\d*)?(,[1-9]\d*(-[1-9]\d*)?)*", given.keep_calls):
        parser.error("--keep-calls takes numbers from 1, and ranges such as 298-302")
    if given.keep_calls and {"no-values", "profile"} & set(given.switches):
        parser.error("--keep-calls goes with neither --no-values nor --profile")
    trace_path = given.output or pathlib.PurePath(given.script).stem + ".tftrace"
    switches = ["tensorflow", f"keep-calls={given.keep_calls}", *given.switches]
    return run_script([given.script, *given.arguments], trace_path, switches)
