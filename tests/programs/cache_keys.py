"""What does and does not make a new trace, and how a concrete function takes its arguments."""

import collections
import dataclasses
import enum
import functools

import numpy as np
import tensorflow as tf

Pair = collections.namedtuple("Pair", "left right")
Mode = enum.Enum("Mode", "FAST SLOW")


@dataclasses.dataclass(frozen=True)
class Frozen:
    size: int


def attempt(label, call):
    try:
        result = call()
    except Exception as error:
        result = type(error).__name__
    print(label, result)


one, two = tf.constant(1.0), tf.constant([1.0, 2.0])
kept = Frozen(1), Frozen(1), Frozen(2)
GROUPS = {
    "numbers": [1, 1.0, True, 0, -0.0, float("nan"), float("nan"), float("inf"), 2**70, float(2**70)],
    "text": ["a", b"a", "a", "1", 1, None, "None"],
    "objects": [*kept, Mode.FAST, Mode.SLOW, Mode.FAST, len, len, range(2), range(2), tf.float32, tf.int32],
    "containers": [[], (), {}, [one], (one,), [[one]], Pair(one, one), (one, one), {"a": one}, {"b": one}, {1: 2}],
    "mappings": [{"a": 1, "b": 2}, {"b": 2, "a": 1}, collections.OrderedDict(a=1, b=2)],
    "arrays": [one, np.float32(2), np.array(2.0), np.ones(2, np.float32), two, tf.Variable(two), tf.Variable(two)],
    "unhashable": [{1, 2}],
}
for label, values in GROUPS.items():
    function = tf.function(lambda value: 0)
    attempt(label, lambda: [function(value) is None or function.experimental_get_tracing_count() for value in values])


@tf.function(reduce_retracing=True)
def nested(batch, flag=False):
    print("tracing", tf.nest.map_structure(lambda t: t.shape, batch), flag)


for rows, columns, flag in [(1, 2, False), (2, 2, False), (3, 2, True), (3, 3, False), (4, 4, True), (5, 5, True)]:
    nested({"x": tf.ones([rows, columns]), "y": [tf.ones([rows])]}, flag)


@tf.function
def scale(x, factor=2.0, *rest, bias=None, **extra):
    return x * factor


concrete = scale.get_concrete_function(tf.TensorSpec([None]), 3.0, {"k": one}, bias=one, more=[1, two])
print(concrete.structured_input_signature, [t.name for t in concrete.inputs])
simple = scale.get_concrete_function(tf.TensorSpec([2], name="values"))
print(simple.structured_input_signature, simple.output_shapes, simple.output_dtypes)
attempt("list", lambda: simple([1, 2]))
attempt("other shape", lambda: simple(tf.ones([3])))
attempt("by input name", lambda: simple(values=two))
attempt("other default", lambda: simple(two, 3.0))
attempt("spec", lambda: scale(tf.TensorSpec([2])))
attempt("object result", lambda: tf.function(lambda: object())())
attempt("partial", lambda: tf.function(functools.partial(scale.python_function, factor=4.0))(two))
attempt("short signature", lambda: tf.function(lambda a, b: a, input_signature=[tf.TensorSpec([])])(1.0, 2.0))
attempt("default beyond", lambda: tf.function(lambda a, b=2: a * b, input_signature=[tf.TensorSpec([])])(1.0))
attempt("bad signature", lambda: tf.function(lambda a: a, input_signature=[3])(1.0))
attempt("hash", lambda: hash(one))
attempt("constant of tensor", lambda: tf.function(lambda x: tf.constant(x))(one))
attempt("float of tensor", lambda: tf.function(lambda x: np.sum(x))(one))
attempt("bad scope", lambda: tf.function(lambda x: tf.identity(x, name="a b"))(one))
attempt("empty results", lambda: (tf.function(lambda: [])(), tf.function(lambda: {"a": None, "b": "text"})()))

for label, call in {
    "int from float": lambda: tf.constant(1.5, tf.int32),
    "int from bool": lambda: tf.constant(True, tf.int32).dtype,
    "bool from int": lambda: tf.constant(1, tf.bool).dtype,
    "ragged": lambda: tf.constant([[1], [2, 3]]),
    "int first": lambda: tf.multiply(2, one).dtype,
    "float array": lambda: (tf.constant([1]) * np.array([1.5])).dtype,
    "mixed dtypes": lambda: (one + tf.constant(1)).dtype,
    "division": lambda: (one / tf.constant(1)).dtype,
    "shapes": lambda: (two + tf.ones([3])).dtype,
    "unequal shapes": lambda: (two == tf.ones([3])).shape,
    "bad index": lambda: two[2].dtype,
    "none": lambda: one + None,
    "iteration": lambda: len(list(two + 1)),
    "truth": lambda: bool(one > 0),
}.items():
    attempt(label + ", eager", call)
    attempt(label + ", traced", lambda: tf.function(lambda: print(call()), autograph=False)())
