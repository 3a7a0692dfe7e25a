"""`tf.nest`: lists, tuples, dicts and named tuples as trees of values."""

import collections
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

from tracescope.tf._unsupported import UnsupportedError, missing_names


def _children(value: Any) -> tuple[Sequence[Any], Sequence[Any]] | None:
    """The keys and values of a container, with a dict's in sorted order. None for a leaf."""
    if isinstance(value, (list, tuple)):
        return getattr(value, "_fields", range(len(value))), value
    if isinstance(value, Mapping):
        try:
            keys = sorted(value)
        except TypeError:
            raise TypeError("nest only supports dicts with sortable keys.") from None
        return keys, [value[key] for key in keys]
    if hasattr(type(value), "__attrs_attrs__"):
        names = [attribute.name for attribute in value.__attrs_attrs__]
        return names, [getattr(value, name) for name in names]
    return None


def _rebuilt(model: Any, keys: Sequence[Any], values: list[Any]) -> Any:
    container: Any = type(model)
    if isinstance(model, Mapping):
        by_key = dict(zip(keys, values))
        items = [(key, by_key[key]) for key in model]
        is_default = isinstance(model, collections.defaultdict)
        return container(model.default_factory, items) if is_default else container(dict(items))  # type: ignore
    return container(values) if isinstance(keys, range) else container(*values)


def _map_with_paths(function: Callable[[tuple[Any, ...], Any], Any], value: Any, path: tuple[Any, ...] = ()) -> Any:
    children = _children(value)
    if children is None:
        return function(path, value)
    keys, values = children
    return _rebuilt(value, keys, [_map_with_paths(function, child, (*path, key)) for key, child in zip(keys, values)])


def _leaves(value: Any) -> Iterator[Any]:
    children = _children(value)
    if children is None:
        yield value
    else:
        for child in children[1]:
            yield from _leaves(child)


def _refuse_composites(structure: Any) -> None:
    if any(hasattr(leaf, part) for leaf in _leaves(structure) for part in ("row_splits", "dense_shape", "flow")):
        raise UnsupportedError("`expand_composites` for ragged or sparse tensors, datasets and the like")


def is_nested(seq: Any) -> bool:
    return _children(seq) is not None


def flatten(structure: Any, expand_composites: bool = False) -> list[Any]:
    if expand_composites:
        _refuse_composites(structure)
    return list(_leaves(structure))


def pack_sequence_as(structure: Any, flat_sequence: Sequence[Any], expand_composites: bool = False) -> Any:
    wanted = len(flatten(structure, expand_composites))
    if wanted != len(flat_sequence):
        raise ValueError(f"The structure has {wanted} elements, but the sequence has {len(flat_sequence)}.")
    values = iter(flat_sequence)
    return _map_with_paths(lambda _path, _leaf: next(values), structure)


def assert_same_structure(nest1: Any, nest2: Any, check_types: bool = True, expand_composites: bool = False) -> None:
    if expand_composites:
        _refuse_composites((nest1, nest2))
    first, second = _children(nest1), _children(nest2)
    if first is None and second is None:
        return
    if first is not None and second is not None:
        both_mappings = isinstance(nest1, Mapping) and isinstance(nest2, Mapping)
        if check_types and type(nest1).__name__ != type(nest2).__name__ and not both_mappings:
            raise TypeError(f"The two structures don't have the same sequence type: {nest1!r} and {nest2!r}")
        if len(first[0]) == len(second[0]) and (not both_mappings or first[0] == second[0]):
            for ours, theirs in zip(first[1], second[1]):
                assert_same_structure(ours, theirs, check_types)
            return
    raise ValueError(f"The two structures don't have the same nested structure: {nest1!r} and {nest2!r}")


def map_structure(func: Callable[..., Any], *structure: Any, check_types: bool = True) -> Any:
    for other in structure[1:]:
        assert_same_structure(structure[0], other, check_types)
    return pack_sequence_as(structure[0], [func(*leaves) for leaves in zip(*map(flatten, structure))])


__getattr__ = missing_names("tf.nest")
