"""`--no-values` for a graph's constants, by the rules of formats/trace/withheld_arrays.h."""

from __future__ import annotations

import hashlib
import math
import os
from collections.abc import Container
from typing import Any

import tensorflow as tf
from tensorflow.python.framework import op_def_registry

from tracescope._trace_schema import LAYOUT_INPUTS

_MARK = b"\x89not kept\n"
_LONGEST_LAYOUT = 16
# The salt is in no file, so nobody can test a guess at the elements against the digest.
_SALT = os.urandom(16)


def _find_layouts(nodes: Any) -> dict[str, bool]:
    """For each node that others read, whether all of them take it as a layout."""
    layouts: dict[str, bool] = {}
    for node in nodes:
        sources = [name.partition(":")[0] for name in node.input if not name.startswith("^")]
        declared = [each.name for each in getattr(op_def_registry.get(node.op), "input_arg", ())]
        for port, source in enumerate(sources):
            is_layout = len(declared) == len(sources) and declared[port] in LAYOUT_INPUTS
            layouts[source] = layouts.get(source, True) and is_layout
    return layouts


def _holds_data(tensor: Any, is_layout: bool, keeps_number: bool) -> bool:
    dtype, sizes = tf.as_dtype(tensor.dtype), [dim.size for dim in tensor.tensor_shape.dim]
    if not (dtype.is_floating or dtype.is_integer or dtype.is_bool or dtype.is_complex):
        return 0 not in sizes
    if (keeps_number and not sizes) or (is_layout and dtype.is_integer and math.prod(sizes) <= _LONGEST_LAYOUT):
        return False
    try:
        array = tf.make_ndarray(tensor)
    except (TypeError, ValueError):
        return True
    return not ((array == 0).all() or (array == 1).all())


def _withhold(tensor: Any) -> None:
    dtype, shape = tensor.dtype, tf.TensorShape(tensor.tensor_shape)
    elements = tensor.tensor_content or tensor.SerializeToString(deterministic=True)
    content = _MARK + hashlib.blake2b(elements, digest_size=8, key=_SALT).digest()
    tensor.Clear()
    tensor.dtype = dtype
    tensor.tensor_shape.CopyFrom(shape.as_proto())
    tensor.tensor_content = content + b" " * (len(content) == tf.as_dtype(dtype).size * shape.num_elements())


def withhold_arrays(graph_def: Any, written_numbers: Container[str] | None = None) -> None:
    """An optimiser works single numbers out of arrays. So its graph keeps only those that are `written_numbers`, which
    names the constants that the trace itself has."""
    for nodes in (graph_def.node, *(function.node_def for function in graph_def.library.function)):
        layouts = _find_layouts(nodes)
        for node in nodes:
            keeps_number = written_numbers is None or node.name in written_numbers
            for tensor in [value.tensor for value in node.attr.values() if value.HasField("tensor")]:
                if _holds_data(tensor, layouts.get(node.name, False), keeps_number):
                    _withhold(tensor)
