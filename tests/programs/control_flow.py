"""AutoGraph and explicit control flow: the graphs that they make, their values, and their errors."""

import sys

import tensorflow as tf
from support.graphs import attempt, describe, values

sys.stdout.reconfigure(line_buffering=True)
counter = tf.Variable(0)
offset = tf.constant(10)
calls = 0
CASES = []


def case(function):
    CASES.append(function)
    return function


@case
def elif_chain(n):
    if n > 3:
        label, n = "high", n + 1
    elif n > 0:
        label = "low"
    else:
        label, n = "none", -n
    return label, n


@case
def early_returns(n):
    if n < 0:
        return n
    with tf.name_scope("inner"):
        if n == 2:
            return n * 10
    n += offset
    return n


@case
def logic(n):
    return (n > 0 and n < 4) or not n < 9, n if n > 2 else -n, n > 0 and True and n > 1


@case
def break_and_continue(n):
    total = 0
    for i in tf.range(10):
        if i % 2 == 0:
            continue
        if i > n:
            break
        total += i
    return total


@case
def nested_loops(n):
    total = 0
    while n > 0:
        for j in range(n):
            if j == 3:
                break
            total += j
        n -= 1
    return total


@case
def return_in_loop(n):
    for i in tf.range(8):
        if i * i > n:
            return i
    return -1


@case
def loop_variable_read_later(n):
    for i in tf.range(1, 9, n * n + 1):
        last = i * 2
    return i, last


@case
def assigned_only_in_empty_loop(n):
    for i in tf.range(tf.maximum(n, 0)):
        last = i
    return last


@case
def rows_and_arrays(n):
    kept = tf.TensorArray(tf.int32, 0, dynamic_size=True, element_shape=[2])
    for row in tf.reshape(tf.range(6), [3, 2]):
        if row[0] < n:
            kept = kept.write(kept.size(), row)
    return kept.stack(), kept.size()


@case
def attributes_and_items(n):
    class Box:
        pass

    box, table = Box(), {"sum": 0}
    box.value = n
    while box.value > 0:
        box.value -= 2
        table["sum"] += box.value
    return box.value, table["sum"]


@case
def closures(n):
    total = n

    def add(amount):
        nonlocal total
        if amount > 1:
            total += amount

    add(n)
    add(2)
    return total, (lambda m: m if m > 1 else m * 5)(n)


@case
def globals_at_trace_time(n):
    global calls
    for _ in range(2):
        calls += 1
    return n + calls


@case
def effects_in_order(n):
    counter.assign(n)
    if n > 1:
        counter.assign_add(5)
        tf.print("added", counter, output_stream=sys.stdout)
    for _ in tf.range(2):
        counter.assign(counter * 2)
    return counter.read_value()


@case
def builtins(n):
    vector = tf.range(tf.abs(n) + 1)
    return len(vector), abs(n), float(n), int(2.5), len([1, 2])


class Base:
    def scaled(self, n):
        return n * 2


class Derived(Base):
    def scaled(self, n):
        if n > 0:
            n = super().scaled(n) + 3
        return n

    __call__ = scaled


@case
def methods(n):
    return Derived().scaled(n), Derived()(n)


@case
def python_errors_are_caught(n):
    try:
        if n.shape.rank == 0:
            raise KeyError("scalar")
        result = n
    except KeyError:
        result = n + 1
    finally:
        n = n * 2
    return result, n


@case
def explicit_forms(n):
    chosen = tf.cond(n > 0, lambda: {"a": n, "b": [n + 1, None]}, lambda: {"a": -n, "b": [offset, None]}, name="pick")
    grown = tf.while_loop(
        lambda i, v: i < n,
        lambda i, v: [i + 1, tf.concat([v, [i]], 0)],
        [0, tf.zeros([1], tf.int32)],
        shape_invariants=[tf.TensorShape([]), tf.TensorShape([None])],
        maximum_iterations=3,
    )
    return (
        chosen,
        grown,
        tf.while_loop(lambda i: i < n, lambda i: (i + 2,), [0]),
        tf.map_fn(lambda x: x * n, tf.range(3)),
    )


@case
def loop_options(n):
    grown = tf.zeros([0], tf.int32)
    while n > 0:
        tf.autograph.experimental.set_loop_options(
            maximum_iterations=4, shape_invariants=[(grown, tf.TensorShape([None]))]
        )
        grown, n = tf.concat([grown, [n]], 0), n - 1
    return grown


@case
def python_callbacks(n):
    doubled = tf.py_function(lambda value: value.numpy() * 2, [n], tf.int32)
    return doubled, tf.numpy_function(lambda value: [value, value], [n], [tf.int32, tf.int32])


@case
def assertions(n):
    tf.debugging.Assert(n > 0, ["not positive", n])
    tf.debugging.Assert(n < 5, [tf.cast(n, tf.float32)])
    return n


@case
def one_branch_assigns(n):
    if n > 0:
        result = n
    return result


@case
def none_in_a_branch(n):
    result = None
    if n > 0:
        result = n
    return result


@case
def condition_is_no_bool(n):
    if n:
        n += 1
    return n


@case
def structure_changes(n):
    items = [n]
    while n > 0:
        items, n = items + [n], n - 1
    return items


@case
def tensor_break_in_python_loop(n):
    for i in range(3):
        if n > i:
            break
    return n


@case
def unassigned_on_the_python_path(n):
    if n.shape.rank:
        result = n
    return result


@case
def max_is_not_converted(n):
    return max(n, n + 1)


@case
def comprehension(n):
    return [i for i in tf.range(n)]


@case
def other_python_error(n):
    return [][0]


@case
def unconverted(n):
    return tf.autograph.experimental.do_not_convert(lambda: n if n > 0 else -n)()


@case
def chained_comparison(n):
    return n + 1 if 0 < n <= n * 2 < 9 else n


@case
def chained_loop_condition(n):
    while 0 < n < 10:
        n += 4
    return n


@case
def assignment_expression_is_not_converted(n):
    if (doubled := n * 2) > 0:
        n = doubled
    return n


@case
def branch_after_match(n):
    match n.shape.rank:
        case 0:
            n += 1
    if n > 0:
        n *= 2
    return n


@case
def branch_after_nested_generator(n):
    def numbers():
        yield 1

    return n + sum(numbers()) if n > 0 else n


@case
def control_dependencies_suspended(n):
    with tf.control_dependencies([n + 1]):
        with tf.control_dependencies(None):
            free = tf.identity(n)
        return tf.identity(free)


@case
def array_overflows(n):
    return tf.TensorArray(tf.int32, 3).write(n, 1).stack()


@case
def callback_fails(n):
    return tf.py_function(lambda: int("x"), [], tf.int32)


for function in CASES:
    print("==", function.__name__)
    traced = tf.function(function)
    print(attempt(lambda: describe(traced.get_concrete_function(tf.TensorSpec([], tf.int32)).graph)))
    print([attempt(lambda: values(traced(tf.constant(n)))) for n in (-1, 2, 5)])

print("== eager arrays")
array = tf.TensorArray(tf.float32, 2).write(0, 1.0)
print(values([array.stack(), array.read(0)]), attempt(lambda: array.read(0)), attempt(lambda: array.write(2, 1.0)))
print(values(tf.TensorArray(tf.float32, 0, dynamic_size=True).stack()), attempt(lambda: array.write(1, [1.0])))
print(
    values(tf.while_loop(lambda i: i < 3, lambda i: (i + 1,), [0])), tf.cond(tf.constant(False), lambda: 1, lambda: [2])
)
