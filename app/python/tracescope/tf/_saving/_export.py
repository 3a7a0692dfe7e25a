"""Takes an object apart for `tf.saved_model.save`."""

import inspect
import os
from collections.abc import Mapping
from typing import Any

from tracescope import _engine
from tracescope._trace_schema import Origin
from tracescope.tf import dtypes, nest
from tracescope.tf._functions._concrete_function import ConcreteFunction, UnknownArgument
from tracescope.tf._functions._function import Function, _BoundFunction, helper_function
from tracescope.tf._graphs import _protos
from tracescope.tf._saving import _objects, _values
from tracescope.tf._shapes import TensorSpec
from tracescope.tf._tensor import Tensor
from tracescope.tf._unsupported import UnsupportedError
from tracescope.tf._variable import Variable


class _Signatures(dict[str, ConcreteFunction]):
    pass


def _unbound(value: Any) -> Any:
    return value.__wrapped__ if isinstance(value, _BoundFunction) else value


def _saved_children(owner: Any) -> dict[str, Any]:
    members = _objects.members_of(owner)
    if hasattr(type(owner), "_trackable_children"):
        methods = [name for name in dir(type(owner)) if isinstance(inspect.getattr_static(type(owner), name), Function)]
        members = {**members, **{name: getattr(owner, name) for name in methods}}
    members = {name: _unbound(member) for name, member in members.items()}
    return {
        name: each
        for name, each in members.items()
        if _objects.is_trackable(each) or isinstance(each, (Function, ConcreteFunction))
    }


def _traces_of(function: Function) -> list[ConcreteFunction]:
    """As in TensorFlow, each signature is traced again, and one that holds a Python object is left out."""
    if function.input_signature is not None:
        return [function.get_concrete_function()]
    # A function that was loaded keeps all that it was saved with, called or not.
    for args, kwargs in map(_values.read_value, getattr(function, "_saved_traces", ())):
        function.get_concrete_function(*args, **kwargs)
    traces = {}
    for earlier in list(function._concrete.values()):
        args, kwargs = signature = earlier.structured_input_signature
        if not any(isinstance(leaf, UnknownArgument) for leaf in nest.flatten(signature)):
            # This refuses by name what cannot be stored.
            _values.write_value(signature, _protos.message_class("StructuredValue")())
            trace = function.get_concrete_function(*args, **kwargs)
            traces[id(trace)] = trace
    return list(traces.values())


def _as_signature(key: str, function: Any) -> ConcreteFunction:
    """A function of named tensors that gives named tensors."""
    concrete = _unbound(function)
    if isinstance(concrete, Function) and concrete.input_signature is not None:
        concrete = concrete.get_concrete_function()
    if not isinstance(concrete, ConcreteFunction):
        raise ValueError(
            f"The signature '{key}' must be a concrete function, or a tf.function with an input_signature."
        )
    inputs = concrete.inputs[: len(concrete.inputs) - len(concrete.captured_inputs)]
    names = [tensor.op.name.replace("/", "_") for tensor in inputs]

    def signature_wrapper(**kwargs: Any) -> dict[str, Any]:
        result = concrete._call_flat([kwargs[name] for name in names])
        if not isinstance(result, Mapping):
            parts = [] if result is None else result if isinstance(result, (list, tuple)) else [result]
            result = dict(zip(getattr(parts, "_fields", (f"output_{index}" for index in range(len(parts)))), parts))
        if not all(isinstance(name, str) and isinstance(each, Tensor) for name, each in result.items()):
            raise ValueError(f"The signature '{key}' must give a tensor, or a flat list or dict of tensors.")
        return dict(result)

    specs = {name: TensorSpec(tensor.shape, tensor.dtype, name) for name, tensor in zip(names, inputs)}
    return helper_function(signature_wrapper, Origin.INTERNAL).get_concrete_function(**specs)


def _default_signatures(root: Any) -> Any:
    if hasattr(type(root), "_serving_function"):
        return root._serving_function() or {}
    children = _saved_children(root)
    if isinstance(children.get("signatures"), Mapping):
        return children["signatures"]
    fixed = [
        each
        for each in children.values()
        if isinstance(each, ConcreteFunction) or getattr(each, "input_signature", None) is not None
    ]
    if len(fixed) != 1:
        return {}
    result = (fixed[0].get_concrete_function() if isinstance(fixed[0], Function) else fixed[0]).structured_outputs
    is_flat = not any(map(nest.is_nested, _objects.members_of(result).values()))
    return fixed[0] if is_flat and result is not None else {}


class _Export:
    def __init__(self, root: Any, signatures: _Signatures) -> None:
        def children(owner: Any) -> dict[str, Any]:
            found = _saved_children(owner)
            return {**found, "signatures": signatures} if owner is root else found

        # Tracing may make variables, so it comes before the walk that counts.
        for each in _objects.ObjectGraph(root, children).objects:
            if isinstance(each, Function):
                _traces_of(each)
        self.graph = _objects.ObjectGraph(root, children)
        self.message = _protos.message_class("SavedObjectGraph")()
        self.graph.add_nodes(self.message)
        variables = self.graph.variables().items()
        self.values = [(each.handle, self.graph.key(number)) for number, each in variables]
        self.numbers = {_engine.tensor_id(each.handle): number for number, each in variables}
        self.bodies: list[_engine.Graph] = []
        for number, each in enumerate(self.graph.objects):
            self._describe(each, self.message.nodes[number])

    def _captured_node(self, tensor: Any, concrete: ConcreteFunction) -> int:
        if _engine.tensor_id(tensor) not in self.numbers:
            if tensor.dtype is dtypes.resource:
                raise AssertionError(
                    f"Tried to export the function {concrete.graph.name}, which uses an 'untracked' variable. Make "
                    "that an attribute of the saved object, or of something that it holds."
                )
            if tensor.dtype is dtypes.variant:
                raise UnsupportedError("saving a function that captured a dataset or a TensorArray")
            number = self.numbers[_engine.tensor_id(tensor)] = len(self.message.nodes)
            self.message.nodes.add().constant.operation = f"Const_{number}"
            self.values.append((tensor, f"Const_{number}"))
        return self.numbers[_engine.tensor_id(tensor)]

    def _add_trace(self, concrete: ConcreteFunction) -> str:
        name = concrete.name.decode()
        if name not in self.message.concrete_functions:
            self.bodies.append(concrete.graph._native)
            stored = self.message.concrete_functions[name]
            stored.bound_inputs.extend([self._captured_node(tensor, concrete) for tensor in concrete.captured_inputs])
            _values.write_value(concrete.structured_input_signature, stored.canonicalized_input_signature)
            outputs = nest._map_with_paths(
                lambda path, leaf: TensorSpec(leaf.shape, leaf.dtype, "_".join(map(str, path)))
                if isinstance(leaf, Tensor)
                else leaf,
                concrete.structured_outputs,
            )
            _values.write_value(outputs, stored.output_signature)
        return name

    def _describe_trace(self, concrete: ConcreteFunction, message: Any) -> None:
        message.concrete_function_name = self._add_trace(concrete)
        count = len(concrete.inputs) - len(concrete.captured_inputs)
        message.argument_keywords.extend(tensor.op.name for tensor in concrete.inputs[:count])
        names, values, positional_count = concrete._signature
        message.allowed_positional_arguments = count if positional_count > 0 or count == 1 else 0
        kinds = inspect.Parameter.POSITIONAL_OR_KEYWORD, inspect.Parameter.KEYWORD_ONLY
        parameters = [inspect.Parameter(name, kinds[index >= positional_count]) for index, name in enumerate(names)]
        _values.write_parameters(inspect.Signature(parameters), None, message.function_spec)

    def _describe(self, value: Any, node: Any) -> None:
        if isinstance(value, Variable):
            node.variable.dtype, node.variable.name = value._native.dtype.as_datatype_enum, value._native.name
            node.variable.trainable = value.trainable
            _values.write_shape(value.shape, node.variable.shape)
        elif isinstance(value, Function):
            node.function.concrete_functions.extend([self._add_trace(each) for each in _traces_of(value)])
            _values.write_parameters(value._parameters.signature, value.input_signature, node.function.function_spec)
        elif isinstance(value, ConcreteFunction):
            self._describe_trace(value, node.bare_concrete_function)
        else:
            identifiers = [
                (_Signatures, "signature_map"),
                (Mapping, "trackable_dict_wrapper"),
                (list, "trackable_list_wrapper"),
            ]
            if type(value) is tuple:
                identifiers.append((tuple, "trackable_tuple_wrapper"))
            node.user_object.identifier = next(
                (name for kind, name in identifiers if isinstance(value, kind)), "_generic_user_object"
            )
            node.user_object.version.producer = node.user_object.version.min_consumer = 1


def export(root: Any, folder: Any, signatures: Any) -> None:
    _engine.trace_for_saving(True)
    try:
        signatures = _default_signatures(root) if signatures is None else signatures
        given = signatures if isinstance(signatures, Mapping) else {"serving_default": signatures}
        wrapped = _Signatures({key: _as_signature(key, each) for key, each in given.items()})
        parts = _Export(root, wrapped)
    finally:
        _engine.trace_for_saving(False)
    served = [
        (key, each.graph._native, each._signature.names, sorted(each.structured_outputs))
        for key, each in wrapped.items()
    ]
    object_graph = parts.message.SerializeToString()
    _engine.write_saved_model(
        os.fsencode(folder), parts.values, parts.bodies, served, object_graph, parts.graph.checkpoint()
    )
