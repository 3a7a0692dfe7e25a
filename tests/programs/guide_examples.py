"""The situations that TensorFlow's guides to graphs and `tf.function` teach, in our own code."""

import sys

import numpy as np
import tensorflow as tf
from support.graphs import attempt, describe, values

print("== concrete functions")


@tf.function
def twice(a):
    print("tracing")
    return a + a


for argument in (tf.constant(2), tf.constant(0.25), tf.constant("ab")):
    print(twice(argument))
print(twice.pretty_printed_concrete_signatures())
for_text = twice.get_concrete_function(tf.TensorSpec([], tf.string))
print(for_text, for_text.function_type, for_text(a=tf.constant("c")), sep="\n")
print(attempt(lambda: for_text(tf.constant(1))))
print([(list(node.input), node.name) for node in for_text.graph.as_graph_def().node])
cube = tf.function(lambda base, exponent: base**exponent).get_concrete_function(tf.TensorSpec(None), 3)
print(cube, cube(tf.constant(2.0)), attempt(lambda: cube(tf.constant(2.0), exponent=2)), sep="\n")

print("== tracing protocol")


class ByClass(tf.types.experimental.TraceType):
    def __init__(self, value):
        self.value = value

    def is_subtype_of(self, other):
        return self == other

    def most_specific_common_supertype(self, others):
        return self if all(self == other for other in others) else None

    def placeholder_value(self, placeholder_context=None):
        return self.value

    def __eq__(self, other):
        return isinstance(other, ByClass) and isinstance(other.value, type(self.value))

    def __hash__(self):
        return hash(type(self.value))


class Paint:
    colour = tf.constant([1, 2])


class TypedPaint(Paint):
    def __tf_tracing_type__(self, context):
        return ByClass(self)


for kind in (Paint, TypedPaint):
    mix = tf.function(lambda a, b: a.colour + b.colour)
    print(values([mix(kind(), kind()), mix(kind(), kind())]), mix.experimental_get_tracing_count())

print("== python state")


class Once(tf.Module):
    def __init__(self, lifted):
        self.total, self.calls, self.lifted = tf.Variable(0), 0, lifted

    @tf.function
    def __call__(self):
        if self.calls == 0:
            self.calls += 1
            if self.lifted:
                with tf.init_scope():
                    self.total.assign_add(1)
            else:
                self.total.assign_add(1)
        return self.total


for module in (Once(False), Once(True)):
    print([int(module()) for _ in range(3)], len(module.variables))
numbers = iter([1, 2, 3])


@tf.function
def consume(source):
    tf.print("got", next(source), output_stream=sys.stdout)


consume(numbers)
consume(numbers)


@tf.py_function(Tout=tf.float32)
def loud_sum(a, b):
    print("in Python")
    return a + b


wrapper = tf.function(lambda a, b: loud_sum(a, b))
print(values([wrapper(tf.constant(1.0), tf.constant(2.0)) for _ in range(2)]))
print(describe(tf.function(lambda x: tf.numpy_function(np.sqrt, [x], tf.float32)).get_concrete_function(4.0).graph))

print(attempt(tf.function(lambda: tf.print("an op is no result"))))

print("== recursion")


@tf.function
def count_down(n):
    return count_down(n - 1) if n > 0 else 1


print(count_down(4), count_down.experimental_get_tracing_count())

print("== non-strict execution")


def unused(x):
    tf.gather(x, [5])
    return x


print(attempt(lambda: unused(tf.zeros(1))), tf.function(unused)(tf.zeros(1)))

print("== optimizers")


@tf.function
def train(weight, optimizer):
    with tf.GradientTape() as tape:
        loss = tf.reduce_sum(tf.square(weight * 2 - 1))
    optimizer.apply_gradients(zip(tape.gradient(loss, [weight]), [weight]))


weight = tf.Variable(2.0)
train(weight, tf.keras.optimizers.Adam(0.1))
print(attempt(lambda: train(weight, tf.keras.optimizers.Adam(0.2))), values(weight))

print("== a recurrent loop")


@tf.function
def recur(inputs, state):
    inputs = tf.transpose(inputs, [1, 0, 2])
    states = tf.TensorArray(tf.float32, size=inputs.shape[0])
    for step in tf.range(inputs.shape[0]):
        state = tf.tanh(inputs[step] + state)
        states = states.write(step, state)
    return tf.transpose(states.stack(), [1, 0, 2])


print(values(recur(tf.ones([2, 3, 1]), tf.zeros([2, 1]))))
print(describe(recur.get_concrete_function(tf.ones([2, 3, 1]), tf.zeros([2, 1])).graph))

print("== compiled")
compiled = tf.function(lambda x: tf.linalg.matmul(tf.eye(2, dtype=tf.int32), x), jit_compile=True)
print(compiled(tf.constant([[1, 2], [3, 4]])))
