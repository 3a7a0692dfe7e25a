"""`tf.py_function` and `tf.numpy_function`: ops that call back into the running script.

A graph holds only a token. Nothing but this process can turn that into a function, so a saved trace cannot run one.
"""

import functools
import itertools
from collections.abc import Callable
from typing import Any

from tracescope import _engine, _output
from tracescope.tf import dtypes, errors
from tracescope.tf._gradients import GradientTape, UnconnectedGradients
from tracescope.tf._graphs import _graph
from tracescope.tf._ops import _array_ops
from tracescope.tf._tensor import convert_to_tensor
from tracescope.tf._unsupported import UnsupportedError, refuse_options

Callback = Callable[[list[Any]], list[Any]]

_callbacks: dict[bytes, Callback] = {}
_token_numbers = itertools.count()
_ERRORS = [
    (NotImplementedError, errors.UnimplementedError),
    ((ValueError, TypeError), errors.InvalidArgumentError),
    (Exception, errors.UnknownError),
]


def call_registered(token: bytes, inputs: list[Any]) -> list[Any] | None:
    """None if it raised StopIteration, which is how a dataset's generator ends."""
    if token not in _callbacks:
        raise errors.InvalidArgumentError(None, None, f"The Python function {token!r} belongs to another program.")
    outside = _output.in_callback.set(True)
    try:
        return _callbacks[token](inputs)
    except StopIteration:
        return None
    except (errors.OpError, UnsupportedError):
        raise
    except Exception as error:
        kind = next(kind for caught, kind in _ERRORS if isinstance(error, caught))  # type: ignore[arg-type]
        raise kind(None, None, f"{type(error).__name__}: {error}") from error
    finally:
        _output.in_callback.reset(outside)


def _as_results(returned: Any, output_dtypes: list[dtypes.DType]) -> list[Any]:
    if not output_dtypes:
        return []
    values = returned if isinstance(returned, (list, tuple)) and len(output_dtypes) > 1 else [returned]
    values = returned if isinstance(returned, (list, tuple)) and len(returned) == 1 else values
    return [convert_to_tensor(value, dtype_hint=dtype) for value, dtype in zip(values, output_dtypes)]


def _register_eager(token: bytes, function: Callable[..., Any], output_dtypes: list[dtypes.DType]) -> None:
    latest: list[Any] = []

    def forward(inputs: list[Any]) -> list[Any]:
        with GradientTape() as tape:
            tape.watch(inputs)
            outputs = _as_results(function(*inputs), output_dtypes)
        latest[:] = tape, inputs, [output for output in outputs if output.dtype.is_floating]
        return outputs

    def backward(values: list[Any]) -> list[Any]:
        tape, inputs, outputs = latest
        found = tape.gradient(outputs, inputs, values, UnconnectedGradients.ZERO)
        return [
            value if value.dtype is given.dtype else _array_ops.zeros_like(given) for value, given in zip(found, inputs)
        ]

    _callbacks[token], _callbacks[token + b"_grad"] = forward, backward


def _apply(op: str, func: Any, inp: Any, Tout: Any, name: str | None) -> Any:
    if Tout is None:
        raise TypeError("Missing required argument `Tout`: the dtypes that the function returns.")
    if func is None or inp is None:
        if func is None:
            return lambda function: _apply(op, function, inp, Tout, name)
        return functools.wraps(func)(lambda *args: _apply(op, func, args, Tout, name))

    is_list = isinstance(Tout, (list, tuple))
    output_dtypes = [dtypes.as_dtype(getattr(spec, "dtype", spec)) for spec in (Tout if is_list else [Tout])]
    token = f"pyfunc_{next(_token_numbers)}".encode()
    if op == "EagerPyFunc":
        _register_eager(token, func, output_dtypes)
    else:
        _callbacks[token] = lambda inputs: _as_results(func(*(tensor.numpy() for tensor in inputs)), output_dtypes)
    result = _engine.apply_op(op, (list(inp),), name, {"token": token, "Tout": output_dtypes})
    if not output_dtypes:
        return _graph.operation_in_current_graph(result.node) or []
    return result.outputs if is_list else result.outputs[0]


def py_function(func: Any = None, inp: Any = None, Tout: Any = None, name: str | None = None) -> Any:
    return _apply("EagerPyFunc", func, inp, Tout, name)


def numpy_function(
    func: Any = None, inp: Any = None, Tout: Any = None, stateful: bool = True, name: str | None = None
) -> Any:
    refuse_options("tf.numpy_function", stateful=not stateful)
    return _apply("PyFunc", func, inp, Tout, name)
