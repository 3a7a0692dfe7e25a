"""Print assets/op_signatures.tsv from the op registry of the TensorFlow in this interpreter.

A row has five columns: op, inputs, outputs, attributes, and "stateful" or "pure".
An input or output is `name:type[:count attribute]`, where the type is a dtype, `$attribute` or `*list attribute`.
An attribute is `name:kind[:default[:allowed dtype numbers]]`, where the default is an AttrValue message in hex.
"""

from typing import Any

import tensorflow as tf
from tensorflow.core.framework import op_def_pb2
from tensorflow.python.client import pywrap_tf_session


def describe_arg(arg: Any) -> str:
    if arg.type_list_attr:
        element = "*" + arg.type_list_attr
    elif arg.type_attr:
        element = "$" + arg.type_attr
    else:
        element = tf.as_dtype(arg.type).name
    return f"{arg.name}:{element}:{arg.number_attr}".rstrip(":")


def describe_attr(attr: Any) -> str:
    default = attr.default_value.SerializeToString(deterministic=True).hex()
    allowed = ",".join(str(number) for number in sorted(set(attr.allowed_values.list.type)))
    return f"{attr.name}:{attr.type}:{default}:{allowed}".rstrip(":")


def main() -> None:
    registry = op_def_pb2.OpList.FromString(pywrap_tf_session.TF_GetBuffer(pywrap_tf_session.TF_GetAllOpList()))
    print(f"# Facts about the ops of TensorFlow {tf.__version__}, written by scripts/generate_op_signatures.py.")
    for op in sorted(registry.op, key=lambda op: str(op.name)):
        inputs, outputs = (" ".join(map(describe_arg, args)) for args in (op.input_arg, op.output_arg))
        attrs = " ".join(map(describe_attr, op.attr))
        print(op.name, inputs, outputs, attrs, "stateful" if op.is_stateful else "pure", sep="\t")


if __name__ == "__main__":
    main()
