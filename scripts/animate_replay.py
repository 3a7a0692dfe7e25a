"""Records the README's animation of the replay from the real window. scripts/screenshot runs it."""

import importlib
import pathlib
import subprocess
import sys
import tempfile

ROOT = pathlib.Path(__file__).resolve().parent.parent


def main() -> None:
    sys.path.insert(0, str(ROOT / "tests"))
    driver = importlib.import_module("window_driver")
    with tempfile.TemporaryDirectory() as folder, driver.virtual_display() as display:
        lesson = ROOT / "assets/lessons/02_side_effects.py"
        with driver.Window(ROOT / "build/tracescope", display, pathlib.Path(folder), lesson) as window:
            frames = [f"{folder}/{index:02}.png" for index in range(9)]
            window.act("mousemove", 1499, 0)
            for frame in frames:
                window.press("Next")
                subprocess.run(["import", "-display", display, "-window", "root", frame], check=True)
        options = ["-resize", "1000x", "+dither", "-colors", "96", "-layers", "Optimize"]
        subprocess.run(["convert", "-delay", "170", *frames, *options, ROOT / "docs/replay.gif"], check=True)


if __name__ == "__main__":
    main()
