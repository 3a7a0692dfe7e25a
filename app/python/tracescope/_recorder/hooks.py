"""The places in TensorFlow's private code that are wrapped while recording, and what is learnt at each.

Every wrapper calls TensorFlow's own function exactly once, with the same arguments, and passes on its result or error.
"""

from __future__ import annotations

import functools
import importlib
import threading
import time
import weakref
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import tensorflow as tf

from tracescope import _signatures
from tracescope._recorder import describe, model_notes, places
from tracescope._recorder.trace_file import NOWHERE, Place, TraceFacts
from tracescope._trace_schema import ValueBudget

if TYPE_CHECKING:
    from tracescope._recorder.session import Session


class _Request:
    """A call of a `tf.function`, or of its `get_concrete_function`, that has not returned yet."""

    __slots__ = ("function", "is_tracing", "has_traced", "has_run")

    def __init__(self, function: Any) -> None:
        self.function = function
        self.is_tracing = self.has_traced = self.has_run = False


class _Tracing:
    """A trace that is being made."""

    def __init__(self, function: Any) -> None:
        self.function = function
        self.parameters: bytes | None = None
        self.bodies: list[Any] = []


class _Thread(threading.local):
    def __init__(self) -> None:
        self.requests: list[_Request] = []
        self.tracings: list[_Tracing] = []
        self.own_seconds = 0.0


class _Trace:
    def __init__(self, index: int, node_places: dict[str, dict[str, Place]], calls_with_values: int) -> None:
        self.index = index
        self.node_places = node_places
        self.calls_with_values = calls_with_values
        self.call_site = places.CallSite()


def _module(name: str) -> Any:
    return importlib.import_module("tensorflow.python." + name)


class Hooks:
    def __init__(self, session: Session, keeps_values: bool) -> None:
        """Raises ImportError or AttributeError, with nothing changed, if this TensorFlow is built differently."""
        self._session = session
        self._keeps_values = keeps_values
        self._thread = _Thread()
        self._describer = describe.ArgumentDescriber()
        self._extract_stack = _module("util.tf_stack").extract_stack
        self.models = model_notes.ModelWatcher(lambda: places.user_place(self._places()))
        self.forget()

        function = _module("eager.polymorphic_function.polymorphic_function").Function
        try:
            tracer = _module("eager.polymorphic_function.tracing_compilation")
            concrete = _module("eager.polymorphic_function.concrete_function").ConcreteFunction
        except ImportError:
            tracer = _module("eager.polymorphic_function.tracing_compiler").TracingCompiler
            concrete = _module("eager.function").ConcreteFunction
        wanted: list[tuple[Any, str, Any]] = [
            (function, "_call", self._around_request),
            (function, "_get_concrete_function_garbage_collected", self._around_request),
            (tracer, "_create_concrete_function", self._around_tracing),
            (_module("framework.func_graph"), "func_graph_from_py_func", self._around_body),
            (concrete, "_call_flat", self._around_run),
            (tf.name_scope, "__enter__", self.models.around_scope),
        ]
        self._originals = [(owner, name, getattr(owner, name)) for owner, name, _ in wanted]
        for (owner, name, original), (_, _, wrap) in zip(self._originals, wanted):
            setattr(owner, name, functools.wraps(original)(wrap(original)))
        self.models.watch_keras()

    def remove(self) -> None:
        self.models.leave_keras()
        for owner, name, original in self._originals:
            setattr(owner, name, original)

    def forget(self) -> None:
        """For a new file, in which nothing has a number yet."""
        self._functions: weakref.WeakKeyDictionary[Any, int] = weakref.WeakKeyDictionary()
        self._traces: weakref.WeakKeyDictionary[Any, _Trace] = weakref.WeakKeyDictionary()
        self._by_name: weakref.WeakValueDictionary[str, _Trace] = weakref.WeakValueDictionary()
        self._bytes_left = ValueBudget.total_bytes

    def is_tracing(self) -> bool:
        return bool(self._thread.tracings)

    def _around_request(self, original: Callable[..., Any]) -> Callable[..., Any]:
        def request(function: Any, /, *args: Any, **kwargs: Any) -> Any:
            requests = self._thread.requests
            requests.append(_Request(function))
            try:
                return original(function, *args, **kwargs)
            except (TypeError, ValueError) as error:
                if function.input_signature is not None and not (requests[-1].has_traced or requests[-1].has_run):
                    self._session.attempt(self._record_rejection, function, args, kwargs, error)
                raise
            finally:
                requests.pop()

        return request

    def _around_tracing(self, original: Callable[..., Any]) -> Callable[..., Any]:
        def trace(*args: Any, **kwargs: Any) -> Any:
            thread = self._thread
            name = getattr(args[0], "_name", None) or getattr(args[-1], "name", "function") if args else "function"
            request = thread.requests[-1] if thread.requests else None
            # A request also traces helpers of its own, such as the one that initialises new variables.
            if request is None or request.is_tracing or request.function._name != name:
                request = _Request(None)
            request.is_tracing = request.has_traced = True
            tracing = _Tracing(request.function)
            had_variables = bool(getattr(request.function, "_created_variables", None))
            thread.tracings.append(tracing)
            start = time.perf_counter() - thread.own_seconds
            try:
                concrete = original(*args, **kwargs)
            finally:
                thread.tracings.pop()
                request.is_tracing = False
            end = time.perf_counter()
            created_variables = bool(getattr(request.function, "_created_variables", None)) and not had_variables
            seconds = end - thread.own_seconds - start
            self._session.attempt(self._record_trace, concrete, tracing, name, seconds, created_variables)
            thread.own_seconds += time.perf_counter() - end
            return concrete

        return trace

    def _around_body(self, original: Callable[..., Any]) -> Callable[..., Any]:
        def build(*args: Any, **kwargs: Any) -> Any:
            tracing = self._thread.tracings[-1] if self._thread.tracings else None
            is_nested = tracing is not None and tracing.parameters is not None
            if tracing is not None and not is_nested:
                # Here the arguments have the trace's own types, relaxed or declared, and the body has not changed them.
                tracing.parameters = self._session.attempt(self._describer.encode, tracing.function, *args[2:4])
            graph = original(*args, **kwargs)
            if tracing is not None and is_nested:
                tracing.bodies.append(graph)
            return graph

        return build

    def _around_run(self, original: Callable[..., Any]) -> Callable[..., Any]:
        def run(concrete: Any, /, *args: Any, **kwargs: Any) -> Any:
            self._session.attempt(self._record_call, concrete, args, kwargs)
            return original(concrete, *args, **kwargs)

        return run

    def _places(self) -> list[Place]:
        return list(places.places_in(self._extract_stack()) if self._thread.tracings else places.running_places())

    def _function_index(self, function: Any) -> int:
        if function not in self._functions:
            facts = describe.function_facts(function, places.caller_owner(self._places()))
            self._functions[function] = self._session.file().function(facts)
        return self._functions[function]

    def _record_rejection(self, function: Any, args: Any, kwargs: Any, error: Exception) -> None:
        parameters = describe.parameters_of(function)
        reason = _signatures.rejection_reason(parameters, function.input_signature, args, kwargs, error)
        self._session.file().rejection(self._function_index(function), places.user_place(self._places()), reason)

    def _record_trace(
        self, concrete: Any, tracing: _Tracing, name: str, seconds: float, created_variables: bool
    ) -> _Trace:
        file, graph = self._session.file(), concrete.graph
        graph_def = graph.as_graph_def(add_shapes=True)
        model_notes.declare_variables(graph, graph_def)
        own_name = tf.compat.as_str(concrete.name)
        known = {body.name: describe.node_places(body) for body in tracing.bodies}
        known[own_name] = describe.node_places(graph)
        for function in graph_def.library.function:
            known.update(getattr(self._by_name.get(function.signature.name), "node_places", {}))
        lines = {"": [known[own_name].get(node.name, NOWHERE) for node in graph_def.node]}
        for function in graph_def.library.function:
            by_node = known.get(function.signature.name, {})
            lines[function.signature.name] = [by_node.get(node.name, NOWHERE) for node in function.node_def]

        facts = TraceFacts(
            tracing.parameters or b"",
            graph_def.SerializeToString(deterministic=True),
            [tensor.op.name for tensor in graph.inputs],
            [tensor.name for tensor in graph.outputs],
            lines,
            places.user_place(self._places()),
            seconds,
            created_variables,
            self.models.layers(graph, graph_def),
            list(self.models.variable_paths(graph).items()),
        )
        is_helper = tracing.function is None
        owner = file.function(describe.helper_facts(name)) if is_helper else self._function_index(tracing.function)
        trace = _Trace(
            file.trace(owner, facts), known, ValueBudget.calls_per_trace if self._keeps_values and not is_helper else 0
        )
        self._traces[concrete] = self._by_name[own_name] = trace
        return trace

    def record_earlier_trace(self, concrete: Any, function: Any) -> _Trace:
        """One that was made before the recording, or before this process was forked."""
        tracing = _Tracing(function)
        tracing.parameters = self._describer.encode(function, *(concrete.structured_input_signature or ((), {})))
        return self._record_trace(concrete, tracing, "", 0, False)

    def _record_call(self, concrete: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> None:
        thread, trace = self._thread, self._traces.get(concrete)
        request = thread.requests[-1] if thread.requests and not thread.requests[-1].is_tracing else None
        is_eager = tf.executing_eagerly()
        if not is_eager:
            self.models.note_call(concrete.graph)
        if trace is None and (request is None or request.has_run):
            return
        if request is not None:
            trace = trace or self.record_earlier_trace(concrete, request.function)
            request.has_run = True
        assert trace is not None
        place = places.user_place(self._places()) if thread.tracings else trace.call_site.find()
        values = None
        if trace.calls_with_values > 0 and is_eager:
            values = self._take_values(trace, [*args[0], *(args[1] if len(args) > 1 else kwargs["captured_inputs"])])
        traced = request is not None and request.has_traced
        self._session.file().call(trace.index, traced, bool(thread.tracings), place, values)

    def _take_values(self, trace: _Trace, inputs: list[Any]) -> list[tuple[bytes, int]] | None:
        try:
            values = describe.input_values(inputs, min(ValueBudget.bytes_per_call, self._bytes_left))
        except (AttributeError, TypeError, ValueError, NotImplementedError, tf.errors.OpError):
            values = None
        # What could not be kept once is not tried again.
        trace.calls_with_values = 0 if values is None else trace.calls_with_values - 1
        self._bytes_left -= sum(len(tensor) for tensor, _ in values or ())
        return values
