"""`tf.data`: elements and their specs, tracing, loops, and datasets as cache keys."""

import collections

import numpy as np
import tensorflow as tf
from support.graphs import show_each

Dataset = tf.data.Dataset
numbers = Dataset.range(7)
Point = collections.namedtuple("Point", "x y")


def listed(dataset):
    elements = [tf.nest.map_structure(lambda leaf: np.asarray(leaf).tolist(), each) for each in dataset]
    return dataset, int(dataset.cardinality()), elements


def words():
    for count in range(1, 4):
        yield {"ids": list(range(count)), "text": "a" * count}


WORDS = {"ids": tf.TensorSpec([None], tf.int32), "text": tf.TensorSpec([], tf.string)}
growing = numbers.take(4).map(lambda n: tf.fill([n], n))

show_each(
    lambda: listed(Dataset.from_tensor_slices(([1, 2], {"a": [[1.5], [2.5]], "b": ["x", "y"]}))),
    lambda: listed(Dataset.from_tensor_slices(Point([1, 2], np.ones([2, 2])))),
    lambda: listed(Dataset.from_tensors([1, 2]).repeat(2)),
    lambda: listed(Dataset.range(5, 0, -2, output_type=tf.float32)),
    lambda: listed(Dataset.zip(numbers, numbers.skip(4)).map(lambda a, b: {"sum": a + b})),
    lambda: listed(Dataset.zip({"a": numbers, "b": numbers.repeat()}).take(2)),
    lambda: listed(numbers.map(lambda n: [n, -n], tf.data.AUTOTUNE).filter(lambda a, b: a % 3 == 0)),
    lambda: listed(numbers.batch(3).prefetch(1)),
    lambda: listed(numbers.batch(3, drop_remainder=True).unbatch())[::2],
    lambda: listed(growing.padded_batch(3)),
    lambda: listed(growing.padded_batch(2, [4], tf.constant(-1, tf.int64), True)),
    lambda: listed(Dataset.from_generator(words, output_signature=WORDS).padded_batch(2)),
    lambda: listed(Dataset.from_generator(range, tf.int32, (), args=[3]).repeat(2)),
    lambda: listed(numbers.concatenate(numbers.take(1)).shard(3, 1).enumerate(5)),
    lambda: listed(numbers.take_while(lambda n: n < 2)),
    lambda: listed(numbers.scan(np.int64(0), lambda total, n: (total + n, total))),
    lambda: listed(numbers.window(3, 2).flat_map(lambda window: window.batch(3))),
    lambda: listed(numbers.window(2, 3, 2, True).flat_map(lambda window: window.batch(2))),
    lambda: listed(numbers.take(4).interleave(lambda n: Dataset.from_tensors(n).repeat(n), 2, 2)),
    lambda: [numbers.window(2), len(numbers.window(3, 2)), len(numbers.repeat(2).skip(3)), len(numbers.take(-1))],
    lambda: numbers.reduce(np.int64(1), lambda total, n: total + n),
    lambda: numbers.reduce(tf.zeros([0], tf.int64), lambda seen, n: tf.concat([seen, [n]], 0)),
    lambda: numbers.batch(7).get_single_element(),
    lambda: list(numbers.batch(4).as_numpy_iterator()),
    lambda: listed(Dataset.from_tensor_slices(np.float16([1, 2])).batch(2)),
    # Mistakes.
    lambda: listed(growing.batch(2)),
    lambda: Dataset.from_tensor_slices(([1, 2], [1])),
    lambda: Dataset.from_tensor_slices(1),
    lambda: numbers.batch(0),
    lambda: numbers.filter(lambda n: n),
    lambda: numbers.map(lambda a, b: a),
    lambda: numbers.map(lambda n: n.numpy()),
    lambda: numbers.reduce(0, lambda total, n: n),
    lambda: len(numbers.repeat()),
    lambda: len(numbers.filter(lambda n: n > 0)),
    lambda: numbers[0],
    lambda: iter(numbers.take(0)).get_next(),
    lambda: listed(Dataset.from_generator(lambda: [[1, 2]], output_signature=tf.TensorSpec([3], tf.int32))),
)

shuffled = numbers.shuffle(4, seed=3)
print(listed(shuffled), listed(shuffled)[2], listed(numbers.shuffle(9, 3, False).repeat(2))[2])
tf.random.set_seed(5)
print(listed(numbers.shuffle(3).repeat(2).batch(5))[2])

noise = Dataset.range(2).map(lambda _: tf.random.uniform([])).repeat(2)
print(listed(noise)[2], listed(noise)[2], [noise.reduce(0.0, tf.add) for _ in range(2)])

calls = tf.Variable(0)


def counted(n):
    print("tracing", n)
    calls.assign_add(1)
    if n > 3:
        return n
    return -n


cached = numbers.map(counted).cache()
print(listed(cached)[2], listed(cached)[2], calls.numpy())


@tf.function
def total(data):
    print("tracing for", data.element_spec)
    result = tf.constant(0, tf.int64)
    for batch in data:
        result += tf.reduce_sum(batch)
    return result


@tf.function
def first_above(data, limit):
    found = tf.constant(-1, tf.int64)
    for index, n in enumerate(data):
        if n > limit:
            found = index
            break
    return found


@tf.function
def with_effects(count):
    calls.assign(0)
    collected = tf.TensorArray(tf.int64, 0, dynamic_size=True)
    for a, b in zip(Dataset.range(count), Dataset.range(count).skip(1)):
        calls.assign_add(1)
        collected = collected.write(collected.size(), a * b)
    return calls.read_value(), collected.stack()


@tf.function
def take_two(iterator):
    print("tracing for", iterator.element_spec)
    return next(iterator) + iterator.get_next()


@tf.function
def only_effects(data):
    for _ in data:
        calls.assign_add(2)


@tf.function
def next_or_nine(iterator):
    return next(iterator, tf.constant(9, tf.int64))


def op_types(function, *arguments):
    return [op.type for op in function.get_concrete_function(*arguments).graph.get_operations()]


print(
    total(numbers), total(numbers.take(3)), total(numbers.batch(2)), total(iter(numbers)), total(iter(numbers.skip(6)))
)
print(op_types(total, numbers), op_types(total, iter(numbers)), op_types(only_effects, numbers))
print(total.get_concrete_function(numbers).function_type, total.get_concrete_function(iter(numbers)).function_type)
print(first_above(numbers.repeat(), 3), first_above(numbers, 9), *with_effects(tf.constant(4, tf.int64)))
iterator = iter(numbers)
print(take_two(iterator), take_two(iterator), take_two(iter(numbers)), next(iterator))
only_effects(numbers)
print(calls.numpy())

relaxed = tf.function(lambda data: print("tracing for", data.element_spec), reduce_retracing=True)
for size in (2, 3, 4):
    relaxed(numbers.batch(size, True))
fixed = tf.function(total.python_function, input_signature=[tf.data.DatasetSpec(tf.TensorSpec([None], tf.int64))])
print(fixed(numbers.batch(2, True)), fixed(numbers.batch(3)))


@tf.function
def made_in_a_graph(count):
    start = Dataset.from_tensors(count).concatenate(Dataset.range(count).shard(2, 0)).map(tf.abs, 2).cache()
    windows = start.shuffle(2, 1, False).window(2).flat_map(lambda window: window.batch(2)).padded_batch(2).unbatch()
    mixed = Dataset.range(2).interleave(lambda n: windows.unbatch().prefetch(1).take(9).repeat(n), 2)
    generated = Dataset.from_generator(lambda: [7], output_signature=tf.TensorSpec([], tf.int64))
    return mixed.batch(99).get_single_element(), generated.filter(lambda n: n > 0).get_single_element()


print(made_in_a_graph(tf.constant(5, tf.int64)))
weight = tf.Variable(1.0)


@tf.function
def train(data):
    for x in data:
        with tf.GradientTape() as tape:
            loss = (weight * x - 2) ** 2
        weight.assign_sub(0.01 * tape.gradient(loss, weight))
    return weight + 0


show_each(
    lambda: train(Dataset.range(4, output_type=tf.float32)),
    lambda: take_two(iter(numbers.take(1))),
    lambda: listed(tf.function(lambda count: Dataset.range(count).batch(2))(3))[1:],
    lambda: next_or_nine(iter(numbers.take(0))),
    lambda: tf.function(lambda data: len(data))(numbers),
    lambda: iter(numbers).get_next_as_optional().get_value(),
)
