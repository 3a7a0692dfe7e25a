"""What each argument of each Keras name does, or that it is rejected."""

import os
import traceback

from support.keras_table import TABLE
from support.keras_walk import digest, use


def outcome(path, arguments):
    try:
        return digest(use(path, arguments))
    except Exception:
        if os.environ.get("GRAPH_DETAIL"):
            traceback.print_exc()
        return "rejected"


for path, needed, choices in TABLE:
    print(path, outcome(path, needed))
    for argument, values in choices.items():
        for index, value in enumerate(values):
            print(path, argument, index, outcome(path, {**needed, argument: value}))
