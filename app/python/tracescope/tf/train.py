"""`tf.train`: checkpoints."""

from __future__ import annotations

import contextlib
import glob
import os
import time
from collections.abc import Callable
from typing import Any

from tracescope import _engine
from tracescope.tf import _tracking, _unsupported, dtypes, errors
from tracescope.tf._saving import _objects, _restoring, _state_file
from tracescope.tf._variable import Variable


def _open(prefix: Any) -> _engine.Checkpoint:
    try:
        return _engine.Checkpoint(os.fsencode(prefix))
    except OSError as error:
        raise errors.NotFoundError(None, None, str(error)) from None


def latest_checkpoint(checkpoint_dir: Any, latest_filename: str | None = None) -> str | None:
    state = _state_file.read(checkpoint_dir, latest_filename or _state_file.NAME)
    return state.latest if state and os.path.exists(f"{state.latest}.index") else None


class _Reader:
    def __init__(self, checkpoint: _engine.Checkpoint) -> None:
        self._checkpoint = checkpoint

    def has_tensor(self, tensor_str: str) -> bool:
        return tensor_str in self._checkpoint.keys()

    def get_tensor(self, tensor_str: str) -> Any:
        if not self.has_tensor(tensor_str):
            raise errors.NotFoundError(None, None, f"Key {tensor_str} not found in checkpoint")
        return _engine.to_numpy(self._checkpoint.read(tensor_str))[()]

    def get_variable_to_shape_map(self) -> dict[str, Any]:
        return {key: list(self._checkpoint.type_of(key)[1] or ()) for key in self._checkpoint.keys()}

    def get_variable_to_dtype_map(self) -> dict[str, Any]:
        return {key: self._checkpoint.type_of(key)[0] for key in self._checkpoint.keys()}


def load_checkpoint(ckpt_dir_or_file: Any) -> _Reader:
    prefix = latest_checkpoint(ckpt_dir_or_file) if os.path.isdir(ckpt_dir_or_file) else ckpt_dir_or_file
    if prefix is None:
        raise ValueError(f"There is no checkpoint in {ckpt_dir_or_file}.")
    return _Reader(_open(prefix))


def list_variables(ckpt_dir_or_file: Any) -> list[tuple[str, Any]]:
    return list(load_checkpoint(ckpt_dir_or_file).get_variable_to_shape_map().items())


def load_variable(ckpt_dir_or_file: Any, name: str) -> Any:
    return load_checkpoint(ckpt_dir_or_file).get_tensor(name.removesuffix(":0"))


class _WatchedList(list[Any]):
    def append(self, item: Any) -> None:
        super().append(item)
        _tracking.catch_up()

    def __repr__(self) -> str:
        return f"ListWrapper({super().__repr__()})"


class _WatchedDict(dict[Any, Any]):
    def __setitem__(self, key: Any, item: Any) -> None:
        super().__setitem__(key, item)
        _tracking.catch_up()


class Checkpoint(_tracking.Trackable):
    def __init__(self, root: Any = None, **kwargs: Any) -> None:
        self._root = root
        self._save_counter: Variable | None = None
        for name, value in (*sorted(kwargs.items()), *([] if root is None else [("root", root)])):
            if not _objects.is_trackable(value):
                raise ValueError(
                    f"`Checkpoint` was expecting {name} to be a variable, a module, a layer or the like: {value!r}"
                )
            setattr(self, name, value)

    def __setattr__(self, name: str, value: Any) -> None:
        # What is put into an empty one later may have a value waiting for it.
        if type(value) in (list, dict) and not value:
            value = _WatchedList() if isinstance(value, list) else _WatchedDict()
        super().__setattr__(name, value)

    def _trackable_children(self) -> dict[str, Any]:
        return {**_objects.members_of(self._root), **self._own_children()}

    def _checkpoint_children(self) -> dict[str, Any]:
        return {**_objects.checkpoint_children_of(self._root), **self._own_children()}

    def _own_children(self) -> dict[str, Any]:
        own = {name: value for name, value in vars(self).items() if name not in ("_root", "_save_counter")}
        return {**own, "save_counter": self._save_counter}

    @property
    def save_counter(self) -> Variable:
        if self._save_counter is None:
            self._save_counter = Variable(0, trainable=False, name="save_counter", dtype=dtypes.int64)
        return self._save_counter

    def write(self, file_prefix: Any, options: None = None) -> str:
        _unsupported.refuse_options("tf.train.Checkpoint.write", options=options)
        if not _engine.executing_eagerly():
            raise _unsupported.UnsupportedError("writing a checkpoint from inside a graph")
        os.makedirs(os.path.dirname(file_prefix) or ".", exist_ok=True)
        graph = _objects.ObjectGraph(self, _objects.checkpoint_children_of)
        _engine.write_checkpoint(os.fsencode(file_prefix), graph.checkpoint())
        _objects.warn_of_left_out(graph)
        return os.fsdecode(file_prefix)

    def save(self, file_prefix: Any, options: None = None) -> str:
        _unsupported.refuse_options("tf.train.Checkpoint.save", options=options)
        prefix = self.write(f"{os.fspath(file_prefix)}-{int(self.save_counter.assign_add(1))}")
        _state_file.write(os.path.dirname(prefix), prefix)
        return prefix

    def read(self, save_path: Any, options: None = None) -> _restoring.Restoration:
        _unsupported.refuse_options("tf.train.Checkpoint.read", options=options)
        if save_path is not None and os.path.isfile(os.path.join(save_path, "saved_model.pb")):
            return _restoring.Restoration(self, _open(os.path.join(save_path, "variables/variables"))).expect_partial()
        return _restoring.Restoration(self, None if save_path is None else _open(save_path))

    def restore(self, save_path: Any, options: None = None) -> _restoring.Restoration:
        restoration = self.read(save_path, options)
        # Making the counter gives it its value, so that the next checkpoint gets the next number.
        self.save_counter.value()
        return restoration


class CheckpointManager:
    def __init__(
        self,
        checkpoint: Checkpoint,
        directory: Any,
        max_to_keep: int | None,
        keep_checkpoint_every_n_hours: float | None = None,
        checkpoint_name: str = "ckpt",
        step_counter: Any = None,
        checkpoint_interval: int | None = None,
        init_fn: Callable[[], Any] | None = None,
    ) -> None:
        if max_to_keep is not None and max_to_keep <= 0:
            raise ValueError("`max_to_keep` must be positive, or None.")
        if checkpoint_interval is not None and step_counter is None:
            raise ValueError("A `checkpoint_interval` needs a `step_counter`.")
        self.checkpoint, self.directory = checkpoint, os.fspath(directory)
        self.checkpoint_interval, self._step_counter = checkpoint_interval, step_counter
        self._max_to_keep, self._hours_between_kept = max_to_keep, keep_checkpoint_every_n_hours
        self._stem, self._init_fn = os.path.join(directory, checkpoint_name), init_fn
        self._saved_step: int | None = None
        now = time.time()
        state = _state_file.read(self.directory) or _state_file.State(None, {}, now - 1)
        self.latest_checkpoint, self._preserved_until = state.latest, min(state.preserved_until, now)
        # It may delete only what a manager saved since the last one that is kept for good.
        times = {prefix: min(saved_at, now) for prefix, saved_at in state.times.items()}
        self._times = {prefix: saved_at for prefix, saved_at in times.items() if saved_at > self._preserved_until}

    @property
    def checkpoints(self) -> list[str]:
        return list(self._times)

    def save(self, checkpoint_number: Any = None, check_interval: bool = True, options: None = None) -> str | None:
        _unsupported.refuse_options("tf.train.CheckpointManager.save", options=options)
        if self.checkpoint_interval is not None:
            step, last = int(self._step_counter), self._saved_step
            if last is not None and (step == last or (check_interval and step < last + self.checkpoint_interval)):
                return None
            self._saved_step = step
        count = self.checkpoint.save_counter.assign_add(1)
        prefix = self.checkpoint.write(f"{self._stem}-{int(count if checkpoint_number is None else checkpoint_number)}")
        self._times.pop(prefix, None)
        self._times[prefix], self.latest_checkpoint = time.time(), prefix
        surplus = self._take_surplus()
        _state_file.write(self.directory, prefix, self._times, self._preserved_until)
        # The list may come from elsewhere, and name files that are not this folder's or are the new ones.
        folder, name = os.path.realpath(os.path.dirname(prefix)), os.path.basename(prefix)
        for old in surplus:
            if os.path.realpath(os.path.dirname(old)) == folder and os.path.basename(old) != name:
                _remove_checkpoint(old)
        return prefix

    def _take_surplus(self) -> list[str]:
        """Forgets the oldest beyond `max_to_keep`, and gives those of them that are not kept for good."""
        surplus = []
        for prefix in self.checkpoints[: -self._max_to_keep] if self._max_to_keep else ():
            saved_at = self._times.pop(prefix)
            if self._hours_between_kept and saved_at - self._preserved_until >= self._hours_between_kept * 3600:
                self._preserved_until = saved_at
            else:
                surplus.append(prefix)
        return surplus

    def restore_or_initialize(self) -> str | None:
        if self.latest_checkpoint is not None:
            self.checkpoint.restore(self.latest_checkpoint)
            if self.checkpoint_interval is not None:
                self._saved_step = int(self._step_counter)
        elif self._init_fn is not None:
            self._init_fn()
        return self.latest_checkpoint

    def sync(self) -> None:
        """Every save is complete when it returns."""


def _remove_checkpoint(prefix: str) -> None:
    for path in (prefix + ".index", *glob.glob(glob.escape(prefix) + ".data-?????-of-?????")):
        with contextlib.suppress(FileNotFoundError):
            os.remove(path)


__getattr__ = _unsupported.missing_names("tf.train")
