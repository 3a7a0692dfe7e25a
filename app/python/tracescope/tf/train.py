"""`tf.train`: checkpoints."""

from __future__ import annotations

import contextlib
import os
from typing import Any

from tracescope import _engine
from tracescope.tf import _tracking, _unsupported, dtypes, errors
from tracescope.tf._graphs import _protos
from tracescope.tf._saving import _objects, _restoring
from tracescope.tf._variable import Variable


def _listed_in(directory: Any) -> list[str]:
    """The prefixes that the folder's `checkpoint` file names, the latest last."""
    from google.protobuf import text_format

    path = os.path.join(directory, "checkpoint")
    if not os.path.isfile(path):
        return []
    with open(path, encoding="utf-8-sig") as file:
        state = text_format.Parse(file.read(), _protos.message_class("CheckpointState")(), allow_unknown_field=True)
    names = [name for name in state.all_model_checkpoint_paths if name != state.model_checkpoint_path]
    return [os.path.join(directory, os.fsdecode(name)) for name in (*names, state.model_checkpoint_path)]


def _write_list(directory: Any, prefixes: list[str]) -> None:
    names = [os.fsencode(os.path.relpath(prefix, directory or ".")) for prefix in prefixes]
    state = _protos.message_class("CheckpointState")(model_checkpoint_path=names[-1], all_model_checkpoint_paths=names)
    _engine.write_file(os.fsencode(os.path.join(directory, "checkpoint")), str(state).encode())


def _open(prefix: Any) -> _engine.Checkpoint:
    try:
        return _engine.Checkpoint(os.fsencode(prefix))
    except OSError as error:
        raise errors.NotFoundError(None, None, str(error)) from None


def latest_checkpoint(checkpoint_dir: Any, latest_filename: None = None) -> str | None:
    _unsupported.refuse_options("tf.train.latest_checkpoint", latest_filename=latest_filename)
    return next((prefix for prefix in _listed_in(checkpoint_dir)[-1:] if os.path.exists(prefix + ".index")), None)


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
        own = {name: value for name, value in vars(self).items() if name not in ("_root", "_save_counter")}
        return {**_objects.members_of(self._root), **own, "save_counter": self._save_counter}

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
        _engine.write_checkpoint(os.fsencode(file_prefix), _objects.ObjectGraph(self).checkpoint())
        return os.fsdecode(file_prefix)

    def save(self, file_prefix: Any, options: None = None) -> str:
        prefix = self.write(f"{os.fspath(file_prefix)}-{int(self.save_counter.assign_add(1))}", options)
        _write_list(os.path.dirname(prefix), [prefix])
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
        *,
        checkpoint_name: str = "ckpt",
        **options: Any,
    ) -> None:
        _unsupported.refuse_options("tf.train.CheckpointManager", **options)
        if max_to_keep is not None and max_to_keep <= 0:
            raise ValueError("`max_to_keep` must be positive, or None.")
        self.checkpoint, self.directory, self.checkpoints = checkpoint, directory, _listed_in(directory)
        self._max_to_keep, self._stem = max_to_keep, os.path.join(directory, checkpoint_name)

    @property
    def latest_checkpoint(self) -> str | None:
        return self.checkpoints[-1] if self.checkpoints else None

    def save(self, checkpoint_number: Any = None) -> str:
        count = self.checkpoint.save_counter.assign_add(1)
        prefix = self.checkpoint.write(f"{self._stem}-{int(count if checkpoint_number is None else checkpoint_number)}")
        known = [*(each for each in self.checkpoints if each != prefix), prefix]
        self.checkpoints = known[-(self._max_to_keep or len(known)) :]
        _write_list(self.directory, self.checkpoints)
        # The list may come from elsewhere, and name files that are not this folder's.
        for old in known[: -len(self.checkpoints)]:
            for ending in (".index", ".data-00000-of-00001") if os.path.dirname(old) == os.path.dirname(prefix) else ():
                with contextlib.suppress(FileNotFoundError):
                    os.remove(old + ending)
        return prefix

    def restore_or_initialize(self) -> str | None:
        if self.latest_checkpoint is not None:
            self.checkpoint.restore(self.latest_checkpoint)
        return self.latest_checkpoint


__getattr__ = _unsupported.missing_names("tf.train")
