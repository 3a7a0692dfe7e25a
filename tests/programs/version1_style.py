"""Explicit graphs: variables, training, control flow, and importing a GraphDef."""

import tensorflow.compat.v1 as tf
from support.graphs import attempt, describe

tf.disable_eager_execution()

print("== gradients")
x = tf.placeholder(tf.float32, [None, 2], name="x")
with tf.name_scope("model"):
    weights = tf.Variable([[1.0], [-1.0]], name="weights")
    loss = tf.reduce_mean(tf.square(tf.matmul(x, weights) - 3), reduction_indices=[0, 1])
slopes = tf.gradients(loss, [weights, x])
steps = tf.Variable(0, trainable=False)
tick = tf.assign_add(steps, 2)
print(describe(tf.get_default_graph()))
train = tf.train.GradientDescentOptimizer(0.1).minimize(loss, global_step=steps)
feed = {x: [[1.0, 2.0], [0.5, -1.0]]}
with tf.Session() as session:
    print(attempt(lambda: session.run(loss, feed)))
    session.run(tf.global_variables_initializer())
    print([slope.tolist() for slope in session.run(slopes, feed)], session.run(tick))
    for _ in range(3):
        session.run(train, feed)
    print(session.run(weights).tolist(), steps.eval(), float(loss.eval(feed)))

print("== shared variables")
with tf.variable_scope("layer"):
    first = tf.get_variable("w", [2], initializer=tf.constant_initializer(4.0))
    print(first.name, attempt(lambda: tf.get_variable("w", [2])))
with tf.variable_scope("layer", reuse=True):
    print(tf.get_variable("w", [2]) is first, attempt(lambda: tf.get_variable("other", [2])))

print("== control flow")
with tf.Graph().as_default() as graph:
    n = tf.placeholder(tf.float32, [], name="n")
    grown = tf.while_loop(lambda i, v: i < 3, lambda i, v: (i + 1, v * n), [0, n])[1]
    chosen = tf.identity(tf.cond(n > 1, lambda: grown, lambda: -n), name="chosen")
    tf.identity(tf.gradients(chosen, n)[0], name="slope")
print(describe(graph))

print("== import")
with tf.Graph().as_default() as other, tf.Session() as session:
    results = tf.import_graph_def(graph.as_graph_def(), {"n:0": tf.constant(2.0)}, ["chosen:0", "slope:0"])
    again = tf.import_graph_def(graph.as_graph_def(), return_elements=["chosen"])[0]
    print(results, again.name, [float(value) for value in session.run(results)])
    print(float(session.run("import_1/slope:0", {"import_1/n:0": 0.5})))
    print(attempt(lambda: tf.import_graph_def(graph.as_graph_def(), return_elements=["absent:0"])))

print("== descent on a variable of unknown shape")
with tf.Graph().as_default() as graph, tf.Session() as session:
    rows = tf.Variable([1.0, 2.0], shape=[None], use_resource=True)
    slope = tf.convert_to_tensor(tf.gradients(tf.gather(rows, [1, 1]), rows)[0])
    weight = tf.Variable(3.0, use_resource=True)
    descend = tf.train.GradientDescentOptimizer(0.25).minimize(weight * weight, var_list=[weight])
    session.run(tf.global_variables_initializer())
    session.run(descend)
    print(session.run(slope).tolist(), float(session.run(weight)))
    print(sorted({op.type for op in graph.get_operations()} & {"VariableShape", "ResourceApplyGradientDescent"}))
