"""The `tracescope` command of a pip install. Unless the user chooses another, scripts run in this interpreter."""

import os
import sys

from tracescope._notebook import find_program


def main() -> None:
    environment = {**os.environ, "TRACESCOPE_OWN_PYTHON": sys.executable}
    os.execve(find_program(), ["tracescope", *sys.argv[1:]], environment)


if __name__ == "__main__":
    main()
