"""Describes a graph in the same words on both engines. GRAPH_DETAIL=1 lists every node, and explains errors."""

import os
import re
import traceback
import zlib

import numpy as np
import tensorflow as tf

BODY_ATTRS = ("f", "then_branch", "else_branch", "cond", "body")


def without_serial(name):
    """Names that come from a process-wide counter."""
    return re.sub(r"(^|/|\^)\d+$", r"\1#", name)


def listing(graph_def):
    """One line per node, with each function's nodes after the node that calls it."""
    functions = {function.signature.name: function for function in graph_def.library.function}

    def lines(nodes, arguments, indent):
        # TensorFlow renames a node that has the name of one of its function's results.
        def plain(name):
            stem, colon, port = name.partition(":")
            return without_serial(re.sub(r"_0$", "", stem) if indent else stem) + colon + port

        for node in nodes:
            inputs = [arguments.get(name) or plain(name) for name in node.input]
            inputs = [name for name in inputs if name[0] != "^"] + sorted(name for name in inputs if name[0] == "^")
            yield node.op, " ".join([indent + plain(node.name), node.op, *inputs])
            for body in (functions[node.attr[attr].func.name] for attr in BODY_ATTRS if attr in node.attr):
                numbers = {argument.name: f"${index}" for index, argument in enumerate(body.signature.input_arg)}
                yield from lines(body.node_def, numbers, indent + "  ")

    return list(lines(graph_def.node, {}, ""))


def describe(graph, with_types=True):
    entries = listing(graph.as_graph_def())
    text = "\n".join(line for _, line in entries)
    if os.environ.get("GRAPH_DETAIL"):
        return "\n" + text
    types = sorted({op for op, _ in entries}) if with_types else []
    return " ".join([f"{len(entries)} ops, checksum x{zlib.crc32(text.encode()):08x}", *types])


def values(structure):
    return [
        None if leaf is None else np.asarray(tf.convert_to_tensor(leaf)).tolist() for leaf in tf.nest.flatten(structure)
    ]


def attempt(action):
    try:
        return action()
    except Exception as error:
        if os.environ.get("GRAPH_DETAIL"):
            traceback.print_exc()
        return type(error).__name__


def show_each(*cases):
    """Prints what each function gives, or the type of its error, after the number of its line."""
    for case in cases:
        print(case.__code__.co_firstlineno, attempt(case))
