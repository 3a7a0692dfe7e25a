import tensorflow as tf


@tf.function
def squares(count):
    found = []
    for i in tf.range(count):
        found.append(i * i)
    print("the list has", len(found))
    return tf.stack(found)


try:
    print(squares(tf.constant(4)).numpy())
except Exception as error:
    print(type(error).__name__)

# lesson: Lists against TensorArray
# step: The body of a loop on a tensor is traced once, into a graph of its own. A Python list only
#   sees that one round.
# step: tf.TensorArray is a list inside the graph, so it grows when the graph runs.
# predict: count is 4. How long is the list?
# choice: Empty
# right: One item
# choice: Four items
# answer: It holds one stand-in, which belongs to the loop's body and cannot be used outside it.
# exercise: Collect the squares in a TensorArray, to get [0 1 4 9].
# hint: Start with found = tf.TensorArray(tf.int32, count), and end with found.stack().
# hint: write gives a new array: found = found.write(i, i * i).
# check: printed [0 1 4 9] == 1
# check: ops squares While|StatelessWhile == 1
# solution: found = [] ==> found = tf.TensorArray(tf.int32, count)
# solution: found.append(i * i) ==> found = found.write(i, i * i)
# solution:     print("the list has", len(found))\n    return tf.stack(found) ==>     return found.stack()
