"""Prints, as JSON, the parameters of each Keras name in docs/subset.md, and those that keras_table.py lacks."""

import inspect
import json
import pathlib
import re
import sys

HERE = pathlib.Path(__file__).resolve().parent
sys.path.insert(0, str(HERE.parent))

from support.keras_table import REFUSED, TABLE  # noqa: E402
from support.keras_walk import named  # noqa: E402


def listed_paths():
    for section in (HERE.parents[2] / "docs/subset.md").read_text().split("\n## "):
        if section.startswith("tf.keras"):
            space = section.split()[0].removeprefix("tf.keras")
            yield from (f"{space}.{name}".lstrip(".") for name in re.findall(r"`(\w+)`", section))


def parameters(path):
    target = named(path)
    if not inspect.isclass(target):
        return list(inspect.signature(target).parameters.values())
    return list(inspect.signature(target.__init__).parameters.values())[1:]


covered = {}
for path, *arguments in TABLE + REFUSED:
    covered.setdefault(path, set()).update(*arguments)
missing, positional = [], {}
for path in listed_paths():
    own = [each for each in parameters(path) if each.kind not in (each.VAR_KEYWORD, each.VAR_POSITIONAL)]
    missing += [f"{path}({each.name})" for each in own if each.name not in covered[path]] if path in covered else [path]
    positional[path] = [each.name for each in own if each.kind == each.POSITIONAL_OR_KEYWORD]
print(json.dumps({"missing": missing, "positional": positional}))
