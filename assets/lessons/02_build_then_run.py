import tensorflow as tf

graph = tf.Graph()
with graph.as_default():
    price = tf.compat.v1.placeholder(tf.float32, [], name="price")
    total = tf.multiply(price, 3.0, name="total")
print("before the session, total is", total.name)

with tf.compat.v1.Session(graph=graph) as session:
    for each in (2.0, 10.0):
        print("total", session.run(total, {price: each}))

# lesson: TensorFlow 1: build, then run
# step: TensorFlow 1 made the two phases explicit. First you build a graph, with placeholders for
#   its inputs.
# step: Then a Session runs it, as often as you like, and you feed the placeholders.
# step: tf.function does the same for you: its parameters become the placeholders.
# predict: What does the first print show: a number, or something else?
# answer: A name. Nothing has been computed yet; total only says where in the graph the value will
#   be.
# exercise: Add 5 for shipping, inside the graph, so that the totals are 11 and 35.
# check: ops * AddV2 == 1
# check: printed total 35.0 == 1
# solution: 3.0, name="total") ==> 3.0, name="total") + 5.0
