"""Prints assets/tflite_schema.tsv: the numbers of TensorFlow Lite's ops and where each of their options is stored.

Usage: PYTHON_WITH_TENSORFLOW scripts/generate_tflite_schema.py > assets/tflite_schema.tsv
"""

import importlib
import inspect
import re
from collections.abc import Iterator

schema = importlib.import_module("tensorflow.lite.python.schema_py_generated")

# The generated code does not say which enumeration an option has, so its name must.
ENUMERATIONS = {"padding": "Padding", "activation_function": "ActivationFunctionType", "_type": "TensorType"}
SCALARS = {"Bool": "bool", "Float32": "float32", "Int32": "int32", "Uint32": "int32", "Int64": "int64"}
LISTS = {
    "Int32": "int32s",
    "Int64": "int64s",
    "Uint32": "int32s",
    "Float32": "float32s",
    "Bool": "bytes",
    "Uint8": "bytes",
}


def members(enumeration: str) -> list[tuple[int, str]]:
    return sorted((value, name) for name, value in vars(getattr(schema, enumeration)).items() if name[0] != "_")


def options_of(table: str) -> Iterator[str]:
    """Each as POSITION:NAME:TYPE, and :DEFAULT if that is not 0."""
    for name, getter in vars(getattr(schema, table)).items():
        if not hasattr(schema, f"{table}Add{name}"):
            continue
        added = re.search(
            r"Prepend(\w+)Slot\((\d+), .*, ([-\d.]+)\)", inspect.getsource(getattr(schema, f"{table}Add{name}"))
        )
        assert added is not None
        words, source = re.sub(r"(?<!^)(?=[A-Z])", "_", name).lower(), inspect.getsource(getter)
        kind = SCALARS.get(added[1])
        if added[1] in ("Int8", "Uint8"):
            endings = (
                each for ending, each in ENUMERATIONS.items() if words.endswith(ending) and words != "kernel_type"
            )
            kind = next(endings, "byte")
        elif "String(" in source and "Vector" not in source:
            kind = "string"
        elif added[1] == "UOffsetTRelative":
            kind = next((each for element, each in LISTS.items() if f".{element}Flags" in source), None)
        if kind is not None:
            yield f"{added[2]}:{words}:{kind}" + (f":{int(float(added[3]))}" if float(added[3]) else "")


def main() -> None:
    for number, name in members("BuiltinOperator"):
        print("op", number, name, sep="\t")
    for enumeration in ENUMERATIONS.values():
        for number, name in members(enumeration):
            print(enumeration, number, name, sep="\t")
    for kind, union in (("options", "BuiltinOptions"), ("later_options", "BuiltinOptions2")):
        for number, table in members(union)[1:]:
            if options := " ".join(options_of(table)):
                print(kind, number, options, sep="\t")


if __name__ == "__main__":
    main()
