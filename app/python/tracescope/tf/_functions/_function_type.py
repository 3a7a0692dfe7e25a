"""`ConcreteFunction.function_type`, in the notation that TensorFlow prints."""

from collections.abc import Mapping
from typing import Any

from tracescope._parameters import BoundArguments
from tracescope.tf import nest
from tracescope.tf._composite import Handle, HandleSpec
from tracescope.tf._shapes import TensorSpec
from tracescope.tf._tensor import Tensor


def _text(value: Any) -> str:
    if isinstance(value, Tensor):
        return repr(TensorSpec(value.shape, value.dtype))
    if isinstance(value, TensorSpec):
        return repr(TensorSpec(value.shape, value.dtype) if getattr(value, "has_own_name", True) is False else value)
    if isinstance(value, (Handle, HandleSpec)):
        return repr(getattr(value, "_type_spec", value))
    children = nest._children(value)
    if children is None:
        return getattr(value, "type_text", None) or f"Literal[{value!r}]"
    if isinstance(value, Mapping):
        return f"Dict[{', '.join(f'[{key!r}, {_text(child)}]' for key, child in value.items())}]"
    if isinstance(children[0], range):
        return f"{'List' if isinstance(value, list) else 'Tuple'}[{', '.join(map(_text, value))}]"
    return f"{type(value).__name__}[{', '.join(f'[{key!r}, {_text(child)}]' for key, child in zip(*children))}]"


class FunctionType:
    def __init__(self, signature: BoundArguments, has_variadic: bool, outputs: Any, captures: list[Any]) -> None:
        """With `has_variadic`, some arguments went to `*args`, so none before them can be given by name."""
        self._parameters = [(name, _text(value)) for name, value in zip(signature.names, signature.values)]
        self._positional_count = signature.positional_count
        self._has_variadic = has_variadic
        self._output = _text(outputs)
        self._captures = captures

    def __str__(self) -> str:
        parts = [f"{name}: {text}" for name, text in self._parameters]
        keywords = parts[self._positional_count :]
        marks = ["/"] * self._has_variadic + ["*"] * bool(keywords)
        return f"({', '.join(parts[: self._positional_count] + marks + keywords)}) -> {self._output}"

    def __repr__(self) -> str:
        positional = "POSITIONAL_ONLY" if self._has_variadic else "POSITIONAL_OR_KEYWORD"
        parameters = [
            f"{name} ({positional if index < self._positional_count else 'KEYWORD_ONLY'}): {text}"
            for index, (name, text) in enumerate(self._parameters)
        ]
        captures = [f"{id(tensor)}: {_text(tensor)}" for tensor in self._captures]
        sections = {"Input Parameters": parameters, "Output Type": [self._output], "Captures": captures}
        return "\n".join("\n  ".join([f"{title}:", *(lines or ["None"])]) for title, lines in sections.items())
