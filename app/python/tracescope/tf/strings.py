"""`tf.strings`."""

from collections.abc import Callable
from typing import Any

from tracescope import _engine
from tracescope.tf import dtypes, math
from tracescope.tf._ops import _array_ops
from tracescope.tf._tensor import convert_to_tensor, is_tensor
from tracescope.tf._unsupported import UnsupportedError, missing_names


def _on_values(op: str, input: Any, more: tuple[Any, ...], name: str | None, **attrs: Any) -> Any:
    """An op on each string, which may be a ragged tensor's."""
    if hasattr(input, "row_splits"):
        return input.with_values(_on_values(op, input.values, more, name, **attrs))
    return _engine.op(op, (input, *more), name, attrs)


def as_string(
    input: Any,
    precision: int = -1,
    scientific: bool = False,
    shortest: bool = False,
    width: int = -1,
    fill: str = "",
    name: str | None = None,
) -> Any:
    return _on_values(
        "AsString",
        input,
        (),
        name,
        precision=precision,
        scientific=scientific,
        shortest=shortest,
        width=width,
        fill=fill,
    )


def join(inputs: Any, separator: str = "", name: str | None = None) -> Any:
    return _engine.op("StringJoin", (inputs,), name, {"separator": separator})


def length(input: Any, unit: str = "BYTE", name: str | None = None) -> Any:
    return _on_values("StringLength", input, (), name, unit=unit)


def format(template: str, inputs: Any, placeholder: str = "{}", summarize: int = 3, name: str | None = None) -> Any:
    values = [inputs] if is_tensor(inputs) else list(inputs)
    if template.count(placeholder) != len(values):
        raise ValueError(f"The template has {template.count(placeholder)} placeholders for {len(values)} tensors.")
    return _engine.op(
        "StringFormat", (values,), name, {"template": template, "placeholder": placeholder, "summarize": summarize}
    )


def to_number(input: Any, out_type: Any = dtypes.float32, name: str | None = None) -> Any:
    return _on_values("StringToNumber", input, (), name, out_type=out_type)


def lower(input: Any, encoding: str = "", name: str | None = None) -> Any:
    return _on_values("StringLower", input, (), name, encoding=encoding)


def upper(input: Any, encoding: str = "", name: str | None = None) -> Any:
    return _on_values("StringUpper", input, (), name, encoding=encoding)


def strip(input: Any, name: str | None = None) -> Any:
    return _on_values("StringStrip", input, (), name)


def substr(input: Any, pos: Any, len: Any, unit: str = "BYTE", name: str | None = None) -> Any:
    return _on_values("Substr", input, (pos, len), name, unit=unit)


def regex_replace(input: Any, pattern: Any, rewrite: Any, replace_global: bool = True, name: str | None = None) -> Any:
    if is_tensor(pattern) or is_tensor(rewrite):
        return _on_values("RegexReplace", input, (pattern, rewrite), name, replace_global=replace_global)
    return _on_values(
        "StaticRegexReplace", input, (), name, pattern=pattern, rewrite=rewrite, replace_global=replace_global
    )


def regex_full_match(input: Any, pattern: Any, name: str | None = None) -> Any:
    if is_tensor(pattern):
        return _on_values("RegexFullMatch", input, (pattern,), name)
    return _on_values("StaticRegexFullMatch", input, (), name, pattern=pattern)


def to_hash_bucket_fast(input: Any, num_buckets: int, name: str | None = None) -> Any:
    return _on_values("StringToHashBucketFast", input, (), name, num_buckets=num_buckets)


def reduce_join(
    inputs: Any, axis: Any = None, keepdims: bool = False, separator: str = "", name: str | None = None
) -> Any:
    if hasattr(inputs, "row_splits"):
        if axis not in (1, -1) or keepdims or inputs.shape.rank != 2:
            raise UnsupportedError("joining anything but the rows of a ragged matrix")
        return _engine.op(
            "UnsortedSegmentJoin",
            (inputs.values, inputs.value_rowids(), inputs.nrows()),
            name,
            {"separator": separator},
        )
    inputs = convert_to_tensor(inputs)
    # The axis that is named first changes fastest.
    axes = _array_ops.range(_array_ops.rank(inputs) - 1, -1, -1) if axis is None else axis
    return _engine.op("ReduceJoin", (inputs, axes), name, {"keep_dims": keepdims, "separator": separator})


def _pieces(input: Any, cut: Callable[[Any], tuple[Any, Any]]) -> Any:
    """`cut` takes a vector of strings, and gives all their pieces and how many each has."""
    from tracescope.tf._ragged import RaggedTensor

    texts = convert_to_tensor(input)
    if texts.shape.rank not in (0, 1):
        raise UnsupportedError("splitting anything but a string or a vector of strings")
    values, counts = cut(_array_ops.reshape(texts, [-1]))
    return values if texts.shape.rank == 0 else RaggedTensor.from_row_lengths(values, counts)


def _split_by(op: str, separator: Any, **attrs: Any) -> Callable[[Any], tuple[Any, Any]]:
    def cut(texts: Any) -> tuple[Any, Any]:
        places, values, _ = _engine.apply_op(op, (texts, separator), None, attrs).outputs
        rows = places[:, 0]
        return values, math.unsorted_segment_sum(_array_ops.ones_like(rows), rows, _array_ops.size(texts))

    return cut


def split(input: Any, sep: Any = None, maxsplit: int = -1, name: str | None = None) -> Any:
    return _pieces(input, _split_by("StringSplitV2", "" if sep is None else sep, maxsplit=maxsplit))


def bytes_split(input: Any, name: str | None = None) -> Any:
    return _pieces(input, _split_by("StringSplit", "", skip_empty=False))


def unicode_decode(input: Any, input_encoding: str, errors: str = "replace", *, name: str | None = None) -> Any:
    def cut(texts: Any) -> tuple[Any, Any]:
        splits, codes = _engine.apply_op(
            "UnicodeDecode", (texts,), name, {"input_encoding": input_encoding, "errors": errors}
        ).outputs
        return codes, splits[1:] - splits[:-1]

    return _pieces(input, cut)


def unicode_encode(input: Any, output_encoding: str, errors: str = "replace", *, name: str | None = None) -> Any:
    attrs = {"output_encoding": output_encoding, "errors": errors}
    if hasattr(input, "row_splits"):
        return _engine.op("UnicodeEncode", (input.values, input.row_splits), name, attrs)
    codes = convert_to_tensor(input)
    sizes = _array_ops.shape(codes, dtypes.int64)
    splits = _array_ops.range(math.reduce_prod(sizes[:-1]) + 1) * sizes[-1]
    return _array_ops.reshape(
        _engine.op("UnicodeEncode", (_array_ops.reshape(codes, [-1]), splits), name, attrs), sizes[:-1]
    )


def unicode_split(input: Any, input_encoding: str, errors: str = "replace", *, name: str | None = None) -> Any:
    codes = unicode_decode(input, input_encoding, errors, name=name)
    letters = unicode_encode(getattr(codes, "values", codes)[:, None], input_encoding)
    return codes.with_values(letters) if hasattr(codes, "row_splits") else letters


__getattr__ = missing_names("tf.strings")
