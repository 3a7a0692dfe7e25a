"""Runs on either engine, and prints seconds. Arguments: `trace OP_COUNT` or `call`."""

import sys
import time

import tensorflow as tf


def tracing_seconds(op_count):
    @tf.function
    def chain(x):
        for _ in range(op_count // 5):
            x = tf.tanh(x * 1.01 + 0.1)
        return x

    start = time.perf_counter()
    chain.get_concrete_function(tf.TensorSpec([4]))
    return time.perf_counter() - start


def call_seconds(count=20_000):
    scale, x = tf.function(lambda x: x * 2 + 1), tf.ones([4])
    scale(x)
    start = time.perf_counter()
    for _ in range(count):
        scale(x)
    return (time.perf_counter() - start) / count


# Both engines load parts of themselves on their first trace.
tracing_seconds(5)
print(tracing_seconds(int(sys.argv[2])) if sys.argv[1] == "trace" else call_seconds())
