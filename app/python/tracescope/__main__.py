"""The `tracescope` command of a pip install. Scripts then run in this very interpreter."""

import os
import sys

from tracescope._notebook import find_program


def main() -> None:
    os.execve(find_program(), ["tracescope", *sys.argv[1:]], {**os.environ, "TRACESCOPE_PYTHON": sys.executable})


if __name__ == "__main__":
    main()
