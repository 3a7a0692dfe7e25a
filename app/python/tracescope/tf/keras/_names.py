"""The names that Keras gives layers, losses, metrics and optimisers that have none."""

import collections
import re

_name_counts: collections.Counter[str] = collections.Counter()


def snake_case(name: str) -> str:
    return re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=.)(?=[A-Z][a-z])", "_", name).lower()


def unique_name(stem: str) -> str:
    _name_counts[stem] += 1
    return stem if _name_counts[stem] == 1 else f"{stem}_{_name_counts[stem] - 1}"


def reset_names() -> None:
    _name_counts.clear()
