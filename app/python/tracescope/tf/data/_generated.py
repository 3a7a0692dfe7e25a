"""The three functions by which a dataset takes its elements from a Python generator."""

import itertools
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from tracescope.tf import dtypes, nest
from tracescope.tf._ops._py_function import numpy_function
from tracescope.tf._shapes import TensorSpec
from tracescope.tf._tensor import convert_to_tensor
from tracescope.tf.data import _elements


def parts_like(spec: Any, value: Any) -> list[Any]:
    """One part of `value` for each leaf of `spec`. A part may itself be a list or a tuple."""
    wanted, given = nest._children(spec), nest._children(value)
    if wanted is None:
        return [value]
    if isinstance(value, list) and not isinstance(spec, list):
        given = None
    if given is None or len(wanted[0]) != len(given[0]) or (isinstance(spec, dict) and wanted[0] != given[0]):
        raise TypeError(f"{value!r} does not have the structure of {spec!r}.")
    return [part for pair in zip(wanted[1], given[1]) for part in parts_like(*pair)]


def generator_bodies(generator: Callable[..., Any], args: Any, spec: Any) -> list[_elements.Body]:
    """To start a pass, which gives its number; to take its next element; and to end it."""
    passes: dict[int, Iterator[Any]] = {}
    numbers = itertools.count()
    flat = _elements.flat_specs(spec)
    arguments = [convert_to_tensor(each) for each in args]

    def start(*values: Any) -> Any:
        number = next(numbers)
        passes[number] = iter(generator(*values))
        return np.int64(number)

    def advance(number: int) -> list[Any]:
        parts = parts_like(spec, next(passes[number]))
        # TensorFlow lets numpy cast the parts, unless the element is one tensor of unknown rank.
        if isinstance(spec, TensorSpec) and spec.shape.rank is None:
            return [convert_to_tensor(parts[0], spec.dtype)]
        tensors = [convert_to_tensor(np.asarray(part, each.dtype.as_numpy_dtype)) for part, each in zip(parts, flat)]
        for tensor, each in zip(tensors, flat):
            if not each.shape.is_compatible_with(tensor.shape):
                raise ValueError(f"The generator yielded the shape {tensor.shape}, where {each.shape} was expected.")
        return tensors

    def finish(number: int) -> int:
        del passes[number]
        return number

    number_spec = [TensorSpec((), dtypes.int64)]
    types = [each.dtype for each in flat]
    return [
        _elements.trace_helper("start_generator", [], lambda _: [numpy_function(start, arguments, dtypes.int64)]),
        _elements.trace_helper(
            "next_of_generator", number_spec, lambda given: list(numpy_function(advance, given, types))
        ),
        _elements.trace_helper(
            "end_generator", number_spec, lambda given: [numpy_function(finish, given, dtypes.int64)]
        ),
    ]
