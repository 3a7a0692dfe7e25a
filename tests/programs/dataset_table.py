"""Every argument of every `tf.data` name, and random pipelines. Arguments: the first seed, the count."""

import collections
import inspect
import itertools
import random
import sys

import numpy as np
import tensorflow as tf
from support.dataset_rows import MISSING, WALKED

D = tf.data.Dataset
STAGES = """map(lambda x: x + {n})
map(lambda x: x * 2, {n})
filter(lambda x: tf.reduce_sum(x) % 3 != {k})
take_while(lambda x: tf.reduce_sum(x) < 9 * {n})
batch({n}, {flag}).map(tf.reduce_sum)
batch({n}, {flag}).unbatch()
batch({n}, {flag}, 2).unbatch()
map(lambda x: tf.range(x % 4)).padded_batch({n}, drop_remainder={flag}).unbatch().unbatch()
window({n}, {m}, {k} + 1, {flag}).flat_map(lambda w: w)
window({n}, {m}, {k} + 1, {flag}).map(lambda w: w.cardinality())
shuffle({n} + {m}, {k}, {flag})
shuffle({n} * {m})
repeat({k})
repeat().take({n} * {m})
take({n} * {m} - 2)
skip({k})
shard({n} + {k}, {k})
prefetch({n})
cache()
concatenate(D.range({k}))
enumerate({k}).map(lambda i, x: i * x)
scan(np.int64({k}), lambda s, x: (s + x, s))
flat_map(lambda x: D.range(x % 3))
interleave(lambda x: D.range(x, x + x % 4), {n}, {m})
interleave(lambda x: D.range(x, x + x % 4), {n}, {m}, 1)""".splitlines()


def unseeded(make):
    tf.random.set_seed(None)
    return make()


def evaluate(row):
    tf.random.set_seed(11)
    names = {
        "R": D.range(7),
        "P": D.from_tensor_slices(([1, 2, 3], [0.5, 1.5, 2.5])),
        "M": D.from_tensor_slices({"a": [1, 2, 3], "b": ["x", "y", "z"]}),
        "V": GROWING,
        "U": UNKNOWN,
        "Pair": collections.namedtuple("Pair", "first second"),
    }
    return eval(row, {**globals(), **names})


def outcome(run):
    try:
        return run()
    except Exception as error:
        return type(error).__name__


def plain(value):
    def of_leaf(leaf):
        if isinstance(leaf, D):
            return [plain(each) for each in itertools.islice(leaf, 16)]
        return leaf.numpy() if tf.is_tensor(leaf) else leaf

    def listed(leaf):
        return leaf.tolist() if isinstance(leaf, (np.ndarray, np.generic)) else leaf

    return tf.nest.map_structure(listed, tf.nest.map_structure(of_leaf, value))


def show(row):
    print(row)
    value = outcome(lambda: evaluate(row))
    if not isinstance(value, D):
        print("   ", plain(value), [leaf.dtype.name for leaf in tf.nest.flatten(value) if tf.is_tensor(leaf)])
        return
    print("   ", value.element_spec, outcome(lambda: int(value.cardinality())), outcome(lambda: len(value)))
    # The second pass shows what is shuffled again, and what is cached.
    first, second = (outcome(lambda: plain(value)) for _ in range(2))
    print("   ", first, "again" if first == second else second)


def random_pipeline(seed):
    choose = random.Random(seed)
    row = f"D.range({choose.randrange(12)})"
    for stage in choose.choices(STAGES, k=choose.randint(2, 5)):
        sizes = {"n": choose.randint(1, 4), "m": choose.randint(1, 4), "k": choose.randrange(3)}
        row += "." + stage.format(flag=choose.random() < 0.5, **sizes)
    return row


GROWING = D.range(1, 5).map(tf.range)
UNKNOWN = D.range(4).filter(lambda x: x > 0)

if __name__ == "__main__":
    # TensorFlow's `range` hides its arguments in `**kwargs`.
    for name in sorted({each for each in dir(D) if each[0] != "_"} - {*MISSING, "element_spec", "range"}):
        print(f"arguments of {name}:", *(each for each in inspect.signature(getattr(D, name)).parameters))
    first_seed, count = map(int, sys.argv[1:] or (0, 60))
    for each in (*WALKED, *map(random_pipeline, range(first_seed, first_seed + count))):
        show(each)
