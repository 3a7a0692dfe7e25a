"""`tf.strings`."""

from typing import Any

from tracescope import _engine
from tracescope.tf._tensor import is_tensor
from tracescope.tf._unsupported import missing_names


def as_string(input: Any, precision: int = -1, *, name: str | None = None) -> Any:
    return _engine.op("AsString", (input,), name, {"precision": precision})


def join(inputs: Any, separator: str = "", name: str | None = None) -> Any:
    return _engine.op("StringJoin", (inputs,), name, {"separator": separator})


def length(input: Any, unit: str = "BYTE", name: str | None = None) -> Any:
    return _engine.op("StringLength", (input,), name, {"unit": unit})


def format(template: str, inputs: Any, placeholder: str = "{}", summarize: int = 3, name: str | None = None) -> Any:
    values = [inputs] if is_tensor(inputs) else list(inputs)
    if template.count(placeholder) != len(values):
        raise ValueError(f"The template has {template.count(placeholder)} placeholders for {len(values)} tensors.")
    return _engine.op(
        "StringFormat", (values,), name, {"template": template, "placeholder": placeholder, "summarize": summarize}
    )


__getattr__ = missing_names("tf.strings")
