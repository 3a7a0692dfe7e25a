"""`tf.keras.regularizers`."""

from typing import Any

from tracescope.tf import _unsupported, math
from tracescope.tf.keras import _arguments


@_arguments.lacks("from_config get_config")
class Regularizer:
    def __call__(self, x: Any) -> Any:
        return 0.0


def _factor(name: str, value: Any, default: float) -> float:
    if value is not None and not (isinstance(value, (int, float)) and 0 <= value < float("inf")):
        raise ValueError(f"`{name}` must be a finite number that is not negative, not {value!r}.")
    return default if value is None else float(value)


class L1L2(Regularizer):
    def __init__(self, l1: float = 0.0, l2: float = 0.0) -> None:
        self.l1, self.l2 = _factor("l1", l1, 0.0), _factor("l2", l2, 0.0)

    def __call__(self, x: Any) -> Any:
        terms = [
            factor * math.reduce_sum(size(x))
            for factor, size in ((self.l1, math.abs), (self.l2, math.square))
            if factor
        ]
        return math.add_n(terms) if terms else math.reduce_sum(x) * 0


class L1(L1L2):
    def __init__(self, l1: float = 0.01) -> None:
        super().__init__(l1=_factor("l1", l1, 0.01))


class L2(L1L2):
    def __init__(self, l2: float = 0.01) -> None:
        super().__init__(l2=_factor("l2", l2, 0.01))


l1, l2, l1_l2 = L1, L2, L1L2


def get(identifier: Any) -> Any:
    if isinstance(identifier, str):
        identifier = {"l1": L1, "l2": L2, "l1l2": L1L2}.get(identifier.lower()) or __getattr__(identifier)
    if identifier is not None and not callable(identifier):
        raise _unsupported.UnsupportedError(f"the regularizer {identifier!r}, which is neither a name nor callable")
    return identifier() if isinstance(identifier, type) else identifier


__getattr__ = _unsupported.missing_names("tf.keras.regularizers")
