"""Variables, printing and nested calls, with the control edges that keep them in order."""

import sys

import tensorflow as tf

sys.stdout.reconfigure(line_buffering=True)
total, step = tf.Variable(1.0, name="total"), tf.Variable(2.0)


def show(function, *args):
    for node in function.get_concrete_function(*args).graph.as_graph_def().node:
        if node.op != "Placeholder":
            print("  ", node.name, node.op, *[name for name in node.input if name.startswith("^")])
    print(tf.nest.map_structure(lambda t: None if t is None else t.numpy().tolist(), function(*args)))


@tf.function
def peek():
    return total + step


@tf.function
def poke(x):
    total.assign_sub(x)


@tf.function
def mixed(x):
    before = total.read_value()
    total.assign(x)
    tf.print("total is", total, [x, 1], output_stream=sys.stdout)
    seen = peek()
    poke(step)
    tf.print("done", output_stream=sys.stdout)
    return before, seen, total.assign_add(1.0), None


show(mixed, tf.constant(5.0))
show(poke, tf.constant(0.5))
show(tf.function(lambda x: tf.function(lambda y: -y)(x)), tf.constant(0.5))
show(tf.function(lambda a, b: a.assign_add(b)), total, step)
show(tf.function(lambda a, b: a.assign_add(b).assign_add(b) + 1), total, total)
print(total, total.assign(3.0), [v.name for v in peek.get_concrete_function().variables])


class Lazy:
    weight = None

    @tf.function
    def __call__(self, x):
        print("tracing", self.weight is None)
        if self.weight is None:
            self.weight = tf.Variable(tf.ones_like(x) * 2)
        return x * self.weight


lazy = Lazy()
print(lazy(tf.constant([1.0, 2.0])), lazy(tf.constant([3.0, 4.0])), lazy.__call__.experimental_get_tracing_count())

with tf.Graph().as_default() as graph:
    counter = tf.Variable(0, name="counter")
    amount = tf.compat.v1.placeholder_with_default(1, [], name="amount")
    with tf.control_dependencies([counter.assign_add(amount, read_value=False)]):
        after = tf.identity(counter, name="after")
    start = tf.compat.v1.global_variables_initializer()
    print([(op.name, op.type) for op in graph.get_operations()])
    with tf.compat.v1.Session() as session:
        try:
            session.run(counter)
        except tf.errors.FailedPreconditionError:
            print("not initialised")
        print(session.run(start), session.run(after), after.eval({amount: 10}))
