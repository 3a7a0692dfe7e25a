"""`Model.summary`, laid out as Keras lays it out for a terminal of 80 columns."""

import textwrap
from typing import Any

from tracescope.tf import dtypes
from tracescope.tf.keras._symbolic import Call

_COUNT_COLUMN = 2


def _cell_lines(text: str, width: int) -> list[str]:
    lines = textwrap.wrap(text, width, break_long_words=False, break_on_hyphens=False)
    return [line if len(line) <= width else line[: width - 1] + "…" for line in lines]


def _table(rows: list[list[str]], widths: list[int]) -> list[str]:
    def rule(left: str, line: str, cross: str, right: str) -> str:
        return left + cross.join(line * (width + 2) for width in widths) + right

    def row_lines(row: list[str], bar: str) -> list[str]:
        cells = [_cell_lines(text, width) for text, width in zip(row, widths)]
        padded = [
            [
                (str.rjust if column == _COUNT_COLUMN else str.ljust)("".join(cell[index : index + 1]), widths[column])
                for column, cell in enumerate(cells)
            ]
            for index in range(max(map(len, cells)))
        ]
        return [f"{bar} {f' {bar} '.join(parts)} {bar}" for parts in padded]

    lines = [rule("┏", "━", "┳", "┓"), *row_lines(rows[0], "┃"), rule("┡", "━", "╇", "┩")]
    for index, row in enumerate(rows[1:]):
        lines += [rule("├", "─", "┼", "┤")] * (index > 0) + row_lines(row, "│")
    return [*lines, rule("└", "─", "┴", "┘")]


def _total(weights: list[Any]) -> str:
    size = float(sum(each.shape.num_elements() * dtypes.as_dtype(each.dtype).size for each in weights))
    units = ["B", "KB", "MB", "GB"]
    while size >= 1024 and len(units) > 1:
        size, units = size / 1024, units[1:]
    return f"{sum(each.shape.num_elements() for each in weights):,} ({size:.2f} {units[0]})"


def _row(layer: Any) -> list[str]:
    calls = layer._calls
    shapes = calls.output_shapes
    if shapes is None and calls.symbolic:
        shapes = [calls.symbolic[0].outputs.shape]
    shape = "?" if shapes is None else str(shapes[0] if len(shapes) == 1 else shapes)
    is_layer = hasattr(layer, "weights")
    count = "0" if not is_layer else f"{layer.count_params():,}" if layer.built else "0 (unbuilt)"
    return [f"{layer.name} ({type(layer).__name__ if is_layer else layer.kind})", shape, count]


def _sources(layer: Any, steps: list[Call]) -> str:
    def source_text(origin: Any, port: int) -> str:
        return f"{origin.layer.name}[{list(map(id, origin.layer._calls.symbolic)).index(id(origin))}][{port}]"

    calls = [call for call in layer._calls.symbolic if any(call is step for step in steps)]
    return ", ".join(source_text(each.origin, each.port) for call in calls for each in call.sources) or "-"


def summary_text(model: Any, layers: list[Any], steps: list[Call] | None) -> str:
    """`steps` are a functional model's. Unless they form one chain, a column says what each layer reads."""
    rows, widths = [["Layer (type)", "Output Shape", "Param #"], *map(_row, layers)], [31, 22, 13]
    if steps and not (
        len(steps) == len(layers)
        and all(
            [id(each.origin) for each in later.sources] == [id(earlier)] for earlier, later in zip(steps, steps[1:])
        )
    ):
        widths = [19, 17, 10, 17]
        rows = [
            [*row, sources] for row, sources in zip(rows, ["Connected to", *(_sources(each, steps) for each in layers)])
        ]
    totals = {
        "Total": model.weights,
        "Trainable": model.trainable_weights,
        "Non-trainable": model.non_trainable_weights,
    }
    return "\n".join(
        [
            f'Model: "{model.name}"',
            *_table(rows, widths),
            *(f" {key} params: {_total(each)}" for key, each in totals.items()),
        ]
    )
