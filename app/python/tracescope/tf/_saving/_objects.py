"""The graph of the objects that are reached from a root, as TensorFlow numbers and names them."""

from collections.abc import Callable, Mapping
from typing import Any

from tracescope import _engine
from tracescope.tf import _tracking
from tracescope.tf._graphs import _protos
from tracescope.tf._tensor import convert_to_tensor
from tracescope.tf._variable import Variable

GRAPH_KEY = "_CHECKPOINTABLE_OBJECT_GRAPH"
VALUE = "VARIABLE_VALUE"
Children = Callable[[Any], dict[str, Any]]


def is_trackable(value: Any) -> bool:
    return isinstance(value, (Variable, list, tuple, Mapping)) or hasattr(type(value), "_trackable_children")


def members_of(value: Any) -> dict[str, Any]:
    """All that it holds, whether that can be saved or not."""
    if isinstance(value, Mapping):
        return {key: item for key, item in value.items() if isinstance(key, str)}
    if isinstance(value, (list, tuple)):
        return dict(zip(getattr(value, "_fields", map(str, range(len(value)))), value))
    return dict(value._trackable_children()) if hasattr(type(value), "_trackable_children") else {}


def children_of(value: Any) -> dict[str, Any]:
    return {name: member for name, member in members_of(value).items() if is_trackable(member)}


def checkpoint_children_of(value: Any) -> dict[str, Any]:
    members = value._checkpoint_children() if isinstance(value, _tracking.Trackable) else members_of(value)
    return {name: member for name, member in members.items() if is_trackable(member)}


def listed(paths: list[str]) -> str:
    return ", ".join(paths[:6]) + (f" and {len(paths) - 6} more" if len(paths) > 6 else "")


def warn_of_left_out(graph: "ObjectGraph") -> None:
    """Names the variables that its root holds and that are not in this graph of a checkpoint."""
    whole, stored = ObjectGraph(graph.objects[0]), set(map(id, graph.objects))
    left_out = [
        getattr(each, "path", whole.paths[number].rstrip("/"))
        for number, each in whole.variables().items()
        if id(each) not in stored
    ]
    if left_out:
        _tracking.warn_once(
            f"as in TensorFlow 2.19, a checkpoint neither saves nor restores {listed(left_out)}: it skips what a Keras "
            "layer keeps in a list, in a dict or in no attribute. Use attributes or a tuple, or use save_weights"
        )


class ObjectGraph:
    """Breadth first, so that each object is named by a shortest path."""

    def __init__(self, root: Any, children: Children = children_of) -> None:
        self.objects, self.paths = [root], [""]
        self.children: list[dict[str, int]] = []
        numbers = {id(root): 0}
        for owner, path in zip(self.objects, self.paths):
            self.children.append({})
            for name, child in children(owner).items():
                if id(child) not in numbers:
                    numbers[id(child)] = len(self.objects)
                    self.objects.append(child)
                    self.paths.append(path + name.replace(".", "..").replace("/", ".S") + "/")
                self.children[-1][name] = numbers[id(child)]

    def variables(self) -> dict[int, Variable]:
        return {number: each for number, each in enumerate(self.objects) if isinstance(each, Variable)}

    def key(self, number: int) -> str:
        return f"{self.paths[number] or '/'}.ATTRIBUTES/{VALUE}"

    def add_nodes(self, message: Any) -> None:
        for children in self.children:
            node = message.nodes.add()
            for name, number in children.items():
                node.children.add(node_id=number, local_name=name)

    def _refuse_unnamed_variables(self) -> None:
        named = set(map(id, self.objects))
        for owner, path in zip(self.objects, self.paths):
            for key, item in owner.items() if isinstance(owner, Mapping) else ():
                if not isinstance(key, str) and not named.issuperset(map(id, ObjectGraph(item).variables().values())):
                    raise ValueError(
                        f"The dict '{path.rstrip('/')}' cannot be saved: it holds variables under the key {key!r}, "
                        "which is no string."
                    )

    def checkpoint(self) -> dict[str, Any]:
        """The tensors to write, by key."""
        self._refuse_unnamed_variables()
        message = _protos.message_class("TrackableObjectGraph")()
        self.add_nodes(message)
        tensors = {}
        for number, variable in self.variables().items():
            message.nodes[number].attributes.add(
                name=VALUE, full_name=variable._native.name, checkpoint_key=self.key(number)
            )
            tensors[self.key(number)] = variable.read_value()
        return {**tensors, GRAPH_KEY: convert_to_tensor(message.SerializeToString())}


def stored_objects(checkpoint: _engine.Checkpoint) -> Any:
    return (
        _protos.message_class("TrackableObjectGraph").FromString(_engine.to_numpy(checkpoint.read(GRAPH_KEY))[()]).nodes
    )
