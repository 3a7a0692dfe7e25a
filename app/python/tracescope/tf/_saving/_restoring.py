"""Gives a checkpoint's values to the variables at the same places among the program's objects."""

from __future__ import annotations

import atexit
from typing import Any

from tracescope import _engine
from tracescope.tf import _tracking
from tracescope.tf._graphs import _graph
from tracescope.tf._saving import _objects
from tracescope.tf._variable import Variable


class _RestoreBeforeUse:
    """A plain list or dict does not tell when it is given a variable. While a value waits for that, this takes the
    place of `Variable._native`, through which every use of a variable goes, and looks for changes first."""

    def __init__(self) -> None:
        self._watched: dict[Restoration, list[tuple[Any, list[int]]]] = {}

    @staticmethod
    def _contents(container: Any) -> list[int]:
        return list(map(id, container.values() if isinstance(container, dict) else container))

    def watch(self, restoration: Restoration, containers: list[Any]) -> None:
        was_watching = bool(self._watched)
        self._watched[restoration] = [(each, self._contents(each)) for each in containers]
        if not containers:
            del self._watched[restoration]
        if self._watched and not was_watching:
            setattr(Variable, "_native", self)
        elif was_watching and not self._watched:
            delattr(Variable, "_native")

    def __get__(self, variable: Variable | None, owner: type) -> Any:
        if variable is None:
            return self
        for restoration, containers in list(self._watched.items()):
            if any(self._contents(each) != before for each, before in containers):
                restoration._match()
        return vars(variable)["_native"]

    def __set__(self, variable: Variable, native: Any) -> None:
        vars(variable)["_native"] = native


_before_use = _RestoreBeforeUse()


class Restoration:
    """What `restore` returns. Values whose variables do not exist yet wait until those are attached."""

    def __init__(self, root: Any, checkpoint: _engine.Checkpoint | None) -> None:
        self._root, self._checkpoint = root, checkpoint
        self._nodes = _objects.stored_objects(checkpoint) if checkpoint else []
        self._unused = {attribute.checkpoint_key for node in self._nodes for attribute in node.attributes}
        self._matched: dict[int, Any] = {}
        self._expects_partial = self._has_returned = False
        # The keys that TensorFlow would lose, and that a warning has named.
        self._lost: set[str] = set()
        # Only our SavedModels and the first release's checkpoints have this child. They hold and restore every weight.
        self._is_whole = any(each.local_name == "_added_weights" for node in self._nodes for each in node.children)
        self._children_of = _objects.children_of if self._is_whole else _objects.checkpoint_children_of
        # The objects that lack some child of their node, each with the references to those.
        self._open = [(root, list(self._nodes[0].children))] if checkpoint else []
        if checkpoint and isinstance(root, Variable):
            self._assign(root, self._nodes[0])
        _tracking.waiting_restores.append(self._match)
        try:
            self._match()
        except Exception:
            _tracking.waiting_restores.remove(self._match)
            raise
        self._has_returned = True
        if checkpoint and not self._is_whole:
            _objects.warn_of_left_out(_objects.ObjectGraph(root, self._children_of))
        if self._unused:
            atexit.register(self._warn)

    def _assign(self, variable: Variable, node: Any) -> None:
        assert self._checkpoint is not None
        for key in (each.checkpoint_key for each in node.attributes if each.name == _objects.VALUE):
            value = self._checkpoint.read(key)
            if not variable.shape.is_compatible_with(value.shape):
                raise ValueError(
                    f"The checkpoint's {key} has the shape {value.shape}, and its variable {variable.shape}."
                )
            with _graph.Guarded(lambda: _engine.enter_graph(None)):
                variable.assign(value)
            self._unused.discard(key)
            self._matched[id(variable)] = variable

    def _lose(self, nodes: list[Any], reason: str) -> None:
        if keys := [each.checkpoint_key for node in nodes for each in node.attributes]:
            self._lost.update(keys)
            paths = _objects.listed([key.split("/.ATTRIBUTES")[0] for key in keys])
            _tracking.warn_once(f"as in TensorFlow 2.19, the checkpoint does not restore {paths}: {reason}")

    def _note_unbuilt_optimizer(self, trained: Any) -> None:
        """Building an optimizer replaces its list of trained variables, so no value waits for that."""
        nodes = [self._nodes[each.node_id] for each in trained.children if 0 <= each.node_id < len(self._nodes)]
        self._lose(
            [node for node in nodes if any("_trainable_variables/" in each.checkpoint_key for each in node.attributes)],
            "only the optimizer leads to these weights of the model, and it is not built. Call the model and "
            "optimizer.build(model.trainable_variables) before restore()",
        )

    def _match(self) -> None:
        _before_use.watch(self, [])
        too_early, misfits = [], []
        pending, self._open = self._open, []
        for owner, references in pending:
            children = self._children_of(owner)
            if absent := [each for each in references if each.local_name not in children]:
                self._open.append((owner, absent))
            for reference in references:
                child = children.get(reference.local_name)
                if child is None or id(child) in self._matched or not 0 <= reference.node_id < len(self._nodes):
                    continue
                node = self._nodes[reference.node_id]
                if not isinstance(child, Variable):
                    if reference.local_name == "_trainable_variables" and not getattr(owner, "built", True):
                        self._note_unbuilt_optimizer(node)
                    self._matched[id(child)] = child
                    pending.append((child, list(node.children)))
                elif _tracking.dry_runs and hasattr(child, "_of_keras") and not self._is_whole:
                    too_early.append(node)
                else:
                    try:
                        self._assign(child, node)
                    except ValueError:
                        # TensorFlow's lists swallow this error when an optimizer appends a slot.
                        if not (self._has_returned and isinstance(owner, list) and hasattr(child, "_of_keras")):
                            raise
                        misfits.append(node)
        if self._unused:
            _before_use.watch(self, [owner for owner, _ in self._open if isinstance(owner, (list, dict))])
        elif self._match in _tracking.waiting_restores:
            _tracking.waiting_restores.remove(self._match)
        self._lose(misfits, "the shapes differ. Call the model and build the optimizer before restore()")
        if too_early:
            name = type(_tracking.dry_runs[0]).__name__
            self._lose(too_early, f"{name} was not built yet. Call it on a batch before restore()")
            # In Keras too this ends the dry run. The real call then builds the layer again, with one weight too many.
            raise ValueError("A weight cannot be restored during a dry run.")

    def _warn(self) -> None:
        if (unused := self._unused - self._lost) and not self._expects_partial:
            _tracking.warn_once(
                f"{len(unused)} of a restored checkpoint's values found no variable, as {min(unused)}. "
                "If that is meant, call expect_partial() on what restore() returns"
            )

    def assert_existing_objects_matched(self) -> Restoration:
        if self._checkpoint is None:
            raise AssertionError("No checkpoint was given, so nothing is restored.")
        self._match()
        graph = _objects.ObjectGraph(self._root, self._children_of)
        if missed := [graph.key(number) for number, each in graph.variables().items() if id(each) not in self._matched]:
            raise AssertionError(f"The checkpoint has no values for {len(missed)} variables: {missed[:10]}")
        return self

    def assert_consumed(self) -> Restoration:
        self.assert_existing_objects_matched()
        if self._unused:
            raise AssertionError(
                f"No variable took {len(self._unused)} of the checkpoint's values: {sorted(self._unused)[:10]}"
            )
        return self

    def assert_nontrivial_match(self) -> Restoration:
        if not self._matched:
            raise AssertionError("Nothing but the root object matched the checkpoint.")
        return self

    def expect_partial(self) -> Restoration:
        self._expects_partial = True
        return self
