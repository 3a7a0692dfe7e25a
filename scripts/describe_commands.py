"""Writes tracescope.1 and tracescope.bash into this folder, from the --help of the program that the argument names."""

import pathlib
import re
import subprocess
import sys

COMPLETION = """_tracescope() {
  local word=${COMP_WORDS[COMP_CWORD]} choices=
  case $COMP_CWORD,$word,${COMP_WORDS[1]} in
    1,*) choices='%s' ;;
%s  esac
  mapfile -t COMPREPLY < <(compgen -W "$choices" -- "$word")
}
complete -o default -F _tracescope tracescope
"""


def help_of(*command: str) -> str:
    return subprocess.check_output([sys.argv[1], *command, "--help"], text=True).replace(sys.argv[1], "tracescope")


def section(title: str, text: str) -> str:
    escaped = text.replace("\\", "\\e").replace("-", "\\-")
    return f".SH {title}\n.nf\n" + "".join(f"\\&{line}\n" for line in escaped.splitlines()) + ".fi\n"


def main() -> None:
    overview = help_of()
    commands = re.findall(r"^  ([a-z]+)  ", re.split("(?i)subcommands:", overview)[1], re.MULTILINE)
    manual = ".TH TRACESCOPE 1\n.SH NAME\ntracescope \\- shows what tf.function tracing does\n"
    manual += section("DESCRIPTION", overview)
    cases = ""
    for command in commands:
        text = help_of(command)
        manual += section(command.upper(), text)
        flags = " ".join(sorted(set(re.findall(r"--[a-z][-a-z0-9]+", text.partition("Example:")[0]))))
        cases += f"    *,-*,{command}) choices='{flags}' ;;\n"
    pathlib.Path("tracescope.1").write_text(manual)
    pathlib.Path("tracescope.bash").write_text(COMPLETION % (" ".join(commands), cases))


if __name__ == "__main__":
    main()
