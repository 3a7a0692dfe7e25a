"""The places in TensorFlow's private code that are wrapped while recording, and what is learnt at each.

Every wrapper calls TensorFlow's own function exactly once and passes on its result or error. Only that of taps.py
changes the arguments.
"""

from __future__ import annotations

import collections
import contextlib
import functools
import importlib
import threading
import time
import weakref
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import tensorflow as tf

from tracescope import _signatures
from tracescope._recorder import describe, graph_notes, model_notes, places
from tracescope._recorder.call_keeper import CallKeeper, OpenCall, TraceKeeping
from tracescope._recorder.trace_file import FunctionFacts, Place, TraceFacts
from tracescope._trace_schema import NotKept
from tracescope._workers import Run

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


class _Thread(threading.local):
    def __init__(self) -> None:
        self.requests: list[_Request] = []
        self.tracings: list[_Tracing] = []
        self.own_seconds = 0.0


class _Trace:
    def __init__(self, index: int, definition: tuple[str, Place], keeping: TraceKeeping | None) -> None:
        self.index = index
        # A history counts the calls of all the functions that have the same.
        self.definition = definition
        self.keeping = keeping
        self.call_site = places.CallSite()


def _module(name: str) -> Any:
    return importlib.import_module("tensorflow.python." + name)


class Hooks:
    def __init__(self, session: Session, run: Run) -> None:
        """Raises ImportError or AttributeError, with nothing changed, if this TensorFlow is built differently."""
        self._session = session
        self.keeper = CallKeeper(run)
        self._notes = graph_notes.GraphNotes()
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
            (_module("eager.execute"), "record_gradient", self._notes.around_taping),
            (_module("eager.backprop"), "_gradient_function", self._notes.around_tape_gradient),
            (_module("ops.gradients_util"), "_MaybeCompile", self._notes.around_graph_gradient),
            (_module("eager.execute"), "execute", self.keeper.taps.around_execute),
        ]
        # Without it, as before TensorFlow 2.13, a differentiated function's ops have no lines.
        with contextlib.suppress(ImportError, AttributeError):
            atomic = _module("eager.polymorphic_function.atomic_function")
            wanted += [(atomic, "from_func_graph", self._notes.around_registering)] if atomic.from_func_graph else []
        self._originals = [(owner, name, getattr(owner, name)) for owner, name, _ in wanted]
        for (owner, name, original), (_, _, wrap) in zip(self._originals, wanted):
            setattr(owner, name, functools.wraps(original)(wrap(original)))
        self._register_gradient_function()
        self.models.watch_keras()

    @staticmethod
    def _register_gradient_function() -> None:
        """The tape is compiled code, and keeps a reference of its own."""
        _module("pywrap_tfe").TFE_Py_RegisterGradientFunction(_module("eager.backprop")._gradient_function)

    def remove(self) -> None:
        self.models.leave_keras()
        for owner, name, original in self._originals:
            if name != "execute" or not self.keeper.taps.must_stay():
                setattr(owner, name, original)
        self._register_gradient_function()

    def forget(self) -> None:
        """For a new file, in which nothing has a number yet."""
        self._functions: weakref.WeakKeyDictionary[Any, tuple[int, FunctionFacts]] = weakref.WeakKeyDictionary()
        self._traces: weakref.WeakKeyDictionary[Any, _Trace] = weakref.WeakKeyDictionary()
        self._call_counts: collections.Counter[tuple[str, Place]] = collections.Counter()
        self.keeper.forget()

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
            if is_nested:
                self._notes.name(graph, graph.name)
            return graph

        return build

    def _around_run(self, original: Callable[..., Any]) -> Callable[..., Any]:
        def run(concrete: Any, /, *args: Any, **kwargs: Any) -> Any:
            call = self._session.attempt(self._record_call, concrete, args, kwargs)
            if call is None:
                return original(concrete, *args, **kwargs)
            pending = self.keeper.taps.pending
            pending.tap = call.tap
            try:
                results = original(concrete, *args, **kwargs)
            except tf.errors.OpError as error:
                self._session.attempt(self._end_call, call, error)
                raise
            finally:
                pending.tap = None
            self._session.attempt(self._end_call, call, None)
            return results

        return run

    def _places(self) -> list[Place]:
        return list(places.places_in(self._extract_stack()) if self._thread.tracings else places.running_places())

    def _record_function(self, function: Any) -> tuple[int, FunctionFacts]:
        if function not in self._functions:
            facts = describe.function_facts(function, places.caller_owner(self._places()))
            self._functions[function] = self._session.file().function(facts), facts
        return self._functions[function]

    def _record_rejection(self, function: Any, args: Any, kwargs: Any, error: Exception) -> None:
        parameters = describe.parameters_of(function)
        reason = _signatures.rejection_reason(parameters, function.input_signature, args, kwargs, error)
        self._session.file().rejection(self._record_function(function)[0], places.user_place(self._places()), reason)

    def _record_trace(
        self, concrete: Any, tracing: _Tracing, name: str, seconds: float, created_variables: bool, is_new: bool = True
    ) -> _Trace:
        file, graph = self._session.file(), concrete.graph
        graph_def = graph.as_graph_def(add_shapes=True)
        model_notes.declare_variables(graph, graph_def)
        self._notes.name(graph, concrete.name)
        lines = self._notes.annotate(graph, graph_def)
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
        if tracing.function is None:
            function, keeping = describe.helper_facts(name), None
            owner = file.function(function)
        else:
            owner, function = self._record_function(tracing.function)
            keeping = TraceKeeping(function.name, graph_def, is_new)
        trace = self._traces[concrete] = _Trace(file.trace(owner, facts), (function.name, function.defined_at), keeping)
        return trace

    def record_earlier_trace(self, concrete: Any, function: Any) -> _Trace:
        """One that was made before the recording, or before this process was forked."""
        tracing = _Tracing(function)
        tracing.parameters = self._describer.encode(function, *(concrete.structured_input_signature or ((), {})))
        return self._record_trace(concrete, tracing, "", 0, False, is_new=False)

    def _record_call(self, concrete: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> OpenCall | None:
        thread, trace = self._thread, self._traces.get(concrete)
        request = thread.requests[-1] if thread.requests and not thread.requests[-1].is_tracing else None
        is_eager = tf.executing_eagerly()
        if not is_eager:
            self.models.note_call(concrete.graph)
        if trace is None and (request is None or request.has_run):
            return None
        if request is not None:
            trace = trace or self.record_earlier_trace(concrete, request.function)
            request.has_run = True
        assert trace is not None
        place = places.user_place(self._places()) if thread.tracings else trace.call_site.find()
        self._call_counts[trace.definition] += 1
        call, values, not_kept = None, None, NotKept.UNSAID
        if is_eager and trace.keeping is not None:
            captures = args[1] if len(args) > 1 else kwargs["captured_inputs"]
            number = self._call_counts[trace.definition]
            call, values, not_kept = self.keeper.begin(trace.keeping, number, concrete, args[0], captures)
        traced = request is not None and request.has_traced
        index = self._session.file().call(trace.index, traced, bool(thread.tracings), place, values, not_kept)
        if call is not None:
            call.index = index
        return call

    def _end_call(self, call: OpenCall, error: BaseException | None) -> None:
        self.keeper.end(self._session.file(), call, error)
