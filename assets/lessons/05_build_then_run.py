import tensorflow as tf

v1 = tf.compat.v1

graph = tf.Graph()
with graph.as_default():
    price = v1.placeholder(tf.float32, [], "price")
    total = tf.multiply(price, 3.0)
print(total)

with v1.Session(graph=graph) as session:
    for each in (2.0, 10.0):
        print("total", session.run(total, {price: each}))

# lesson: TensorFlow 1: build, then run
# step: TensorFlow 1 kept the two phases apart. First you build a graph, with placeholders for its
#   inputs.
# step: Then a Session runs it, and you feed the placeholders. tf.function does both for you.
# predict: What does the first print show?
# choice: The number 6
# right: A tensor's name
# choice: An error
# answer: Nothing has been computed yet. total only says where in the graph the value will be.
# exercise: Add 5 for shipping, inside the graph, so that the totals are 11 and 35.
# hint: Change the line that makes total.
# check: ops * AddV2|Add == 1
# otherwise: The addition must be an op, made before the session runs.
# check: printed total 35.0 == 1
# solution: (price, 3.0) ==> (price, 3.0) + 5.0
