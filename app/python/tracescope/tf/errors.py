"""`tf.errors`."""

from typing import Any

from tracescope.tf._unsupported import missing_names


class OpError(Exception):
    """An op failed while it ran."""

    def __init__(self, node_def: Any, op: Any, message: str) -> None:
        super().__init__(node_def, op, message)
        self.node_def = node_def
        self.op = op
        self.message = message

    def __str__(self) -> str:
        return self.message


class InvalidArgumentError(OpError):
    pass


class FailedPreconditionError(OpError):
    pass


class NotFoundError(OpError):
    pass


class OutOfRangeError(OpError):
    pass


class UnimplementedError(OpError):
    pass


class UnknownError(OpError):
    pass


class OperatorNotAllowedInGraphError(TypeError):
    """Python asked a symbolic tensor for something that needs its value."""


class InaccessibleTensorError(ValueError):
    """A tensor made inside a branch or loop was used outside it."""


__getattr__ = missing_names("tf.errors")
