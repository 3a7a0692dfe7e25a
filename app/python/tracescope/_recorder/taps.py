"""Runs a tapped copy in a function's place, and hands out what it returned."""

from __future__ import annotations

import contextlib
import math
import re
import threading
import weakref
from collections.abc import Callable, Iterator
from typing import Any

import tensorflow as tf
from tensorflow.python.eager import context

from tracescope._recorder import tapped_copy
from tracescope._recorder.call_values import Reader
from tracescope._recorder.tapped_copy import Copy, OutsideOp
from tracescope._recorder.trace_file import OptionalValue, OutsideFacts


class Tap:
    """Asks for the next function that its thread executes to be tapped, and then holds what that returned."""

    __slots__ = ("concrete", "has_outside_ops", "is_new", "watched", "copy", "outputs", "before")

    def __init__(self, concrete: Any, has_outside_ops: bool, is_new: bool, watched: Reader | None) -> None:
        """Unless it `is_new`, the function may have run before. `watched` are variables to be read before the call."""
        self.concrete, self.has_outside_ops, self.is_new, self.watched = concrete, has_outside_ops, is_new, watched
        self.copy: Copy | None = None
        self.outputs: list[Any] = []
        self.before: list[Any] | None = None

    def _watch_results(self) -> list[Any]:
        if self.copy is None or not self.outputs:
            return []
        end = len(self.outputs) - len(self.copy.strands)
        return self.outputs[end - self.copy.watch_count : end]

    def clears_variables(self) -> bool:
        """Whether the copy has shown that the watched variables are all finite."""
        results = self._watch_results()
        return bool(results) and math.isfinite(results[-1]._numpy())

    def variables_before(self) -> list[Any]:
        """Raises ValueError if they are lost."""
        if self.before is None and self.watched is not None and (results := self._watch_results()):
            self.before = self.watched.unwrap(results[:-1])
        if self.before is None:
            raise ValueError("the variables were not read before the call")
        return self.before

    def outside_ops(self) -> list[OutsideFacts]:
        if self.copy is None:
            return []
        strands = self.copy.strands
        tensors = self.outputs[len(self.outputs) - len(strands) :]
        runs = {(s.place, s.port): list(_items(tensor, s.dtypes)) for s, tensor in zip(strands, tensors)}
        return [_facts(op, [runs.get((op.place, port)) for port in range(len(op.dtypes))]) for op in self.copy.ops]


def _items(tensor: Any, dtypes: tuple[int, ...]) -> Iterator[Any]:
    if len(dtypes) == 1:
        yield tensor
        return
    for index in range(int(tf.raw_ops.TensorListLength(input_handle=tensor))):
        item = tf.raw_ops.TensorListGetItem(
            input_handle=tensor, index=index, element_shape=-1, element_dtype=dtypes[-2]
        )
        yield from _items(item, dtypes[:-1])


def _facts(op: OutsideOp, ports: list[list[Any] | None]) -> OutsideFacts:
    def unwrapped(tensor: Any) -> Any:
        if op.optional is None:
            return tensor
        if not tf.raw_ops.OptionalHasValue(optional=tensor):
            return OptionalValue([])
        dtypes, shapes = op.optional
        return OptionalValue(tf.raw_ops.OptionalGetValue(optional=tensor, output_types=dtypes, output_shapes=shapes))

    count = min((len(runs) for runs in ports if runs is not None), default=0)
    values = [None if runs is None else unwrapped(runs[run]) for run in range(count) for runs in ports]
    return OutsideFacts(op.place, op.type, len(ports), values)


class _Pending(threading.local):
    tap: Tap | None = None


class Taps:
    """A seeded random op counts its draws in its kernel, and a copy has kernels of its own. So once a function has been
    tapped its copy serves every later call, and one that has drawn already is never tapped."""

    def __init__(self, has_budget: bool) -> None:
        self._has_budget = has_budget
        self._copies: dict[str, Copy | None] = {}
        self.pending = _Pending()

    def must_stay(self) -> bool:
        """Whether the program's random numbers would start anew without `around_execute`."""
        return any(op.is_seeded for copy in list(self._copies.values()) if copy is not None for op in copy.ops)

    def prepare(self, name: str, tap: Tap) -> None:
        """Raises LoopsOverData."""
        if name in self._copies or not (tap.has_outside_ops or (tap.watched and tap.watched.groups)):
            return
        self._copies[name] = None
        copier = tapped_copy.Copier(context.context(), self._has_budget)
        weakref.finalize(tap.concrete, self._forget, name, copier.added).atexit = False
        copy = copier.copy(name, tap.watched.groups if tap.watched else ())
        if tap.is_new or not any(op.is_seeded for op in copy.ops):
            self._copies[name] = copy

    def _forget(self, name: str, added: list[str]) -> None:
        self._copies.pop(name, None)
        for function in added:
            with contextlib.suppress(tf.errors.OpError):
                context.remove_function(function)

    def around_execute(self, original: Callable[..., Any]) -> Callable[..., Any]:
        def execute(op_name: Any, num_outputs: int, inputs: Any, attrs: Any, ctx: Any, name: Any = None) -> Any:
            # An op's name is bytes, and a function's is text.
            if not isinstance(op_name, str):
                return original(op_name, num_outputs, inputs, attrs, ctx, name)
            tap = self.pending.tap
            if tap is not None:
                self.pending.tap = None
                if op_name not in self._copies:
                    # Under a tape another function runs than the trace's own. Untapped, a replay says what it made up.
                    with contextlib.suppress(Exception):
                        self.prepare(op_name, tap)
            copy = self._copies.get(op_name)
            more = len(copy.strands) + copy.watch_count if copy is not None else 0
            if tap is not None and tap.watched and tap.before is None and not (copy and copy.watch_count):
                with contextlib.suppress(tf.errors.OpError):
                    tap.before = tap.watched.read(inputs)
            try:
                outputs = original(
                    copy.name if copy is not None else op_name, num_outputs + more, inputs, attrs, ctx, name
                )
            except tf.errors.OpError as error:
                # TensorFlow looks the names up, to say where the op was made.
                error._message = re.sub(tapped_copy.SUFFIX + r"\d+", "", error._message)
                raise
            if tap is not None:
                tap.copy, tap.outputs = copy, outputs or []
            return outputs[:num_outputs] if more else outputs

        return execute
