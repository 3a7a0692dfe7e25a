"""Makes objects of what a SavedModel stores, for `tf.saved_model.load`. Nothing of it is run but its graphs."""

import functools
import inspect
import os
from collections.abc import Callable, Iterator, Mapping
from typing import Any

from tracescope import _engine
from tracescope._trace_schema import Origin
from tracescope.tf import _tracking, nest
from tracescope.tf._functions._function import Function, helper_function
from tracescope.tf._graphs import _graph, _protos
from tracescope.tf._saving import _objects, _values
from tracescope.tf._shapes import TensorSpec
from tracescope.tf._tensor import Tensor, convert_to_tensor, is_tensor
from tracescope.tf._unsupported import UnsupportedError
from tracescope.tf._variable import Variable

_LONGEST_LIST = 1 << 20


class _UserObject(_tracking.Trackable):
    pass


class _CallableUserObject(_UserObject):
    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        return vars(self)["__call__"](*args, **kwargs)


class _ListWrapper(list[Any]):
    def __repr__(self) -> str:
        return f"ListWrapper({super().__repr__()})"


class _SignatureMap(Mapping[str, Any]):
    """A signature is traced when it is first asked for, so one that cannot be costs only itself."""

    def __init__(self) -> None:
        self.makers: dict[str, Callable[[], Any]] = {}

    def __getitem__(self, key: str) -> Any:
        return self.makers[key]()

    def __iter__(self) -> Iterator[str]:
        return iter(self.makers)

    def __len__(self) -> int:
        return len(self.makers)

    def __repr__(self) -> str:
        return f"_SignatureMap({dict(self)})"


def _fitted(spec: Any, value: Any, converts: bool) -> list[Any] | None:
    """The tensors in `value`, if a trace for `spec` can serve it."""
    if isinstance(spec, TensorSpec):
        try:
            tensor = convert_to_tensor(value, dtype_hint=spec.dtype) if converts or is_tensor(value) else None
        except (TypeError, ValueError):
            return None
        return [tensor] if tensor is not None and spec.is_compatible_with(tensor) else None
    wanted, given = nest._children(spec), nest._children(value)
    if wanted is None:
        return [] if not is_tensor(value) and spec == value else None
    if given is None or list(wanted[0]) != list(given[0]):
        return None
    parts = [_fitted(*pair, converts) for pair in zip(wanted[1], given[1])]
    return None if any(part is None for part in parts) else [tensor for part in parts for tensor in part or ()]


class _Loader:
    def __init__(self, folder: Any, meta_graph: Any) -> None:
        self._folder, self._assets = folder, meta_graph.asset_file_def
        self._nodes, self._traces = meta_graph.object_graph_def.nodes, meta_graph.object_graph_def.concrete_functions
        self._library = _engine.FunctionLibrary(meta_graph.graph_def.SerializeToString())
        self._checkpoint = _engine.Checkpoint(os.fsencode(os.path.join(folder, "variables/variables")))
        self._stored = _objects.stored_objects(self._checkpoint)
        self._names = {child.node_id: child.local_name for node in reversed(self._nodes) for child in node.children}
        self._objects: dict[int, Any] = {}
        self._handles: dict[int, Any] = {}

    def root(self) -> Any:
        for number, node in enumerate(self._nodes):
            if node.WhichOneof("kind") in ("user_object", "resource"):
                self._attach_children(self._object(number), node)
        return self._object(0)

    def _attach_children(self, owner: Any, node: Any) -> None:
        for child in node.children:
            name = child.local_name
            if isinstance(owner, _SignatureMap):
                owner.makers[name] = functools.partial(self._object, child.node_id)
            elif isinstance(owner, list) and name.isdigit() and int(name) < _LONGEST_LIST:
                owner.extend([None] * (int(name) + 1 - len(owner)))
                owner[int(name)] = self._object(child.node_id)
            elif not isinstance(owner, list):
                (owner if isinstance(owner, dict) else vars(owner))[name] = self._object(child.node_id)

    def _object(self, number: int) -> Any:
        if number not in self._objects:
            with _graph.Guarded(lambda: _engine.enter_graph(None)):
                self._objects[number] = self._make(number, self._nodes[number])
        return self._objects[number]

    def _make(self, number: int, node: Any) -> Any:
        kind, name = node.WhichOneof("kind"), self._names.get(number, "function")
        if kind == "variable":
            value = self._checkpoint.read(self._stored[number].attributes[0].checkpoint_key)
            return Variable(value, node.variable.trainable, name=node.variable.name or None, shape=node.variable.shape)
        if kind == "constant":
            return self._library.constant(node.constant.operation)
        if kind == "asset":
            file_name = os.path.basename(os.fsdecode(self._assets[node.asset.asset_file_def_index].filename))
            asset = _UserObject()
            setattr(asset, "asset_path", convert_to_tensor(os.path.join(self._folder, "assets", file_name)))
            return asset
        if kind in ("function", "bare_concrete_function"):
            try:
                return (
                    self._function(name, node.function)
                    if kind == "function"
                    else self._trace(name, node.bare_concrete_function)
                )
            except UnsupportedError as error:
                return functools.partial(_raise, error)
        identifier = node.user_object.identifier
        if identifier in ("trackable_list_wrapper", "trackable_tuple_wrapper"):
            return _ListWrapper()
        if identifier in ("trackable_dict_wrapper", "signature_map"):
            return _SignatureMap() if identifier == "signature_map" else {}
        return (
            _CallableUserObject() if any(child.local_name == "__call__" for child in node.children) else _UserObject()
        )

    def _captured(self, number: int) -> Any:
        value, kind = self._object(number), self._nodes[number].WhichOneof("kind")
        if kind in ("variable", "constant", "asset"):
            return value.handle if kind == "variable" else getattr(value, "asset_path", value)
        if kind != "resource" or (number < len(self._stored) and self._stored[number].attributes):
            raise UnsupportedError("a saved function that uses a mutable table, or another resource with saved state")
        if number not in self._handles:
            with _graph.Guarded(lambda: _engine.enter_graph(None)):
                self._handles[number] = value._create_resource()
                value._initialize()
        return self._handles[number]

    def _call(self, name: str, tensors: list[Any]) -> Any:
        stored = self._traces[name]
        results = iter(self._library.call(name, [*tensors, *map(self._captured, stored.bound_inputs)]))

        def rebuild(leaf: Any) -> Any:
            if not isinstance(leaf, TensorSpec):
                return leaf
            result: Tensor = next(results)
            result.set_shape(leaf.shape)
            return result

        return nest.map_structure(rebuild, _values.read_value(stored.output_signature))

    def _wrapped(self, name: str, traces: list[str], signature: inspect.Signature, input_signature: Any) -> Function:
        specs = [_values.read_value(self._traces[trace].canonicalized_input_signature) for trace in traces]

        def restored(*args: Any, **kwargs: Any) -> Any:
            for converts in (False, True):
                # Of several that fit, the one with the fewest unknown sizes.
                for trace, spec in sorted(zip(traces, specs), key=lambda pair: str(pair[1]).count("None")):
                    if (tensors := _fitted(spec, (args, kwargs), converts)) is not None:
                        return self._call(trace, tensors)
            options = "".join(f"\n  Option {index}: {spec[0]}, {spec[1]}" for index, spec in enumerate(specs, 1))
            raise ValueError(
                f"Could not find matching concrete function to call loaded from the SavedModel: '{name}' got {args}, "
                f"{kwargs}. A saved function cannot be traced again, and it has {len(specs)} traces.{options}"
            )

        restored.__name__ = restored.__qualname__ = name
        setattr(restored, "__signature__", signature)
        return helper_function(restored, Origin.LIBRARY, input_signature)

    def _function(self, name: str, stored: Any) -> Function:
        parameters, input_signature = _values.read_parameters(stored.function_spec), _values.read_value(
            stored.function_spec.input_signature
        )
        function = self._wrapped(name, list(stored.concrete_functions), parameters, input_signature)
        setattr(
            function,
            "_saved_traces",
            [self._traces[each].canonicalized_input_signature for each in stored.concrete_functions],
        )
        return function

    def _trace(self, name: str, stored: Any) -> Any:
        trace = self._traces[stored.concrete_function_name]
        args, kwargs = _values.read_value(trace.canonicalized_input_signature)
        anything = inspect.signature(lambda *args, **kwargs: None)
        parameters = _values.read_parameters(stored.function_spec) if stored.HasField("function_spec") else anything
        concrete = self._wrapped(name, [stored.concrete_function_name], parameters, None).get_concrete_function(
            *args, **kwargs
        )
        concrete.structured_outputs = _values.read_value(trace.output_signature)
        return concrete


def _raise(error: Exception, /, *args: Any, **kwargs: Any) -> None:
    raise error


def load(folder: Any, tags: Any) -> Any:
    from google.protobuf.message import DecodeError

    path = os.path.join(folder, "saved_model.pb")
    if not os.path.isfile(path):
        raise OSError(f"SavedModel file does not exist at: {path}")
    with open(path, "rb") as file:
        try:
            meta_graphs = _protos.message_class("SavedModel").FromString(file.read()).meta_graphs
        except DecodeError as error:
            raise OSError(f"Cannot parse {path}: {error}") from None
    if len(meta_graphs) != 1 or not meta_graphs[0].object_graph_def.nodes:
        raise UnsupportedError("loading a SavedModel of TensorFlow 1, which `tracescope run` can run")
    if tags is not None and set(nest.flatten(tags if not isinstance(tags, set) else list(tags))) != set(
        meta_graphs[0].meta_info_def.tags
    ):
        raise ValueError(f"{path} has the tags {list(meta_graphs[0].meta_info_def.tags)}, not {tags}.")
    try:
        return _Loader(folder, meta_graphs[0]).root()
    except (IndexError, KeyError) as error:
        raise OSError(f"{path} is damaged: its objects do not fit together ({error})") from None
