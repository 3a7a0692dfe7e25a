"""Finds the values of environment variables in a trace's texts, since tokens and passwords arrive that way.

A value counts from when it is first seen, even after the program has taken it out of its environment.
"""

from __future__ import annotations

import os
import re
from collections.abc import Iterator

# Shorter values, such as "1" or "cpu", are settings that ordinary variables hold by coincidence.
_SHORTEST = 4
_SHORTEST_NUMBER = 6
# A shorter value counts only as a whole word, so that the user "anna" does not hide "hosanna".
_SHORTEST_INSIDE_WORDS = 8
# A text of this length counts even if it is only a part of a value, as the password in a URL is.
_SHORTEST_PART = 12
_SWITCHES = ("true", "false", "none", "null", "auto")
_SECRET_NAMES = ("KEY", "TOKEN", "SECRET", "PASS", "PIN")

_latest: dict[str, object] = {}
_names_by_value: dict[str, str] = {}


def _counts(name: str, value: str) -> bool:
    if len(value) < _SHORTEST or value.lower() in _SWITCHES:
        return False
    is_short_number = len(value) < _SHORTEST_NUMBER and value.replace(".", "").isdigit()
    return not is_short_number or _is_secret(name)


def _is_secret(name: str) -> bool:
    return any(word in name.upper() for word in _SECRET_NAMES)


def _parts(name: str, value: str) -> Iterator[tuple[str, str]]:
    """The items of a list, the lines of a text and the password of a URL, each with what stands for it."""
    items = re.split(r"[,;:|\s]" if _is_secret(name) else r"[,\n]", value)
    for number, part in enumerate(map(str.strip, items + re.findall(r"://[^:/@]*:([^/]+)@", value)), 1):
        # The short items of other lists, such as "compute,utility", are ordinary words.
        if _is_secret(name) or number > len(items) or len(part) >= _SHORTEST_INSIDE_WORDS:
            yield part, f"{name}#{number}"


def _spellings(value: str) -> set[str]:
    """An error's message may quote a value, as a string or as bytes."""
    return {value, repr(value)[1:-1], repr(value + '"')[1:-2], repr(os.fsencode(value))[2:-1]}


def remember() -> None:
    """Takes note of the environment as it is now."""
    global _latest, _names_by_value
    # Comparing the undecoded entries is fifty times as quick as going through `os.environ`.
    entries = getattr(os.environ, "_data", os.environ)
    if entries != _latest:
        _latest = dict(entries)
        whole = [(value.strip(), name) for name, value in dict(os.environ).items()]
        parts = [part for value, name in whole for part in _parts(name, value)]
        present = {text: name for value, name in parts + whole if _counts(name, value) for text in _spellings(value)}
        # The longest come first, since one value may hold another.
        _names_by_value = dict(sorted({**present, **_names_by_value}.items(), key=lambda entry: -len(entry[0])))


def masked(text: str) -> str:
    """The text with `$NAME` in place of each value."""
    remember()
    for value, name in _names_by_value.items():
        if value in text:
            edge = "" if len(value) >= _SHORTEST_INSIDE_WORDS else "[A-Za-z0-9]"
            pattern = f"(?<!{edge}){re.escape(value)}(?!{edge})" if edge else re.escape(value)
            text = re.sub(pattern, "$" + name.replace("\\", "\\\\"), text)
    return text


def masked_argument(text: str) -> str:
    """As `masked`, and with `$NAME#part` for a text that was cut out of a value."""
    result = masked(text)
    if result == text and len(text) >= _SHORTEST_PART:
        return next((f"${name}#part" for value, name in _names_by_value.items() if text in value), text)
    return result


def reveals(value: object, shown: int = 80) -> bool:
    """Whether the first `shown` characters of a plain value give away one of the environment, or a part of one. It
    must be given the value before that is cut or quoted."""
    remember()
    reach = shown + len(next(iter(_names_by_value), ""))
    text = as_text(value[:reach]) if isinstance(value, (str, bytes)) else repr(value)
    return masked_argument(text) != text


def as_text(value: str | bytes) -> str:
    return value.decode("utf-8", "surrogateescape") if isinstance(value, bytes) else value
