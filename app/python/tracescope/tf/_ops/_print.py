"""`tf.print`: Python values are formatted now, and tensors each time the graph runs."""

import sys
from typing import Any

from tracescope import _engine
from tracescope.tf import nest
from tracescope.tf._graphs import _graph
from tracescope.tf._tensor import is_tensor
from tracescope.tf._unsupported import UnsupportedError


def _format(value: Any, placeholder: str) -> str:
    import pprint

    if isinstance(value, str):
        return value
    text = pprint.pformat(nest.map_structure(lambda leaf: placeholder if is_tensor(leaf) else leaf, value))
    return text.replace(repr(placeholder), placeholder)


def print(
    *inputs: Any,
    output_stream: Any = None,
    summarize: int = 3,
    sep: str = " ",
    end: str = "\n",
    name: str | None = None,
) -> Any:
    to_stderr = output_stream in (None, sys.stderr, sys.__stderr__)
    if not to_stderr and output_stream not in (sys.stdout, sys.__stdout__):
        raise UnsupportedError("tf.print to anything but sys.stdout and sys.stderr")

    plain_text = " ".join(_format(value, "") for value in inputs)
    placeholder = "{}"
    while placeholder in plain_text:
        placeholder = "{" + placeholder + "}"
    template = sep.join(_format(value, placeholder) for value in inputs)
    tensors = [leaf for leaf in nest.flatten(inputs) if is_tensor(leaf)]
    result = _engine.print(template, tensors, to_stderr, summarize, placeholder, end, name)
    return _graph.operation_in_current_graph(result.node)
