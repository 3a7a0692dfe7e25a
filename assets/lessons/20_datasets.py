import tensorflow as tf


@tf.function
def total(rows):
    result = 0.0
    for row in rows:
        print("Python is in the loop")
        result += row
    return result


for rows in ([1.0, 2.0], [3.0, 4.0, 5.0]):
    rows = tf.unstack(rows)
    print("total", float(total(rows)))

# lesson: Datasets
# step: A list of tensors is a key by its length, and a loop over it is copied out for each item.
# step: A dataset is a key by the kind of its elements. A loop over it is one op, however many there
#   are.
# predict: How often is "Python is in the loop" printed?
# choice: Once
# choice: Twice
# right: Five times
# answer: Each list has a trace of its own, with one round for each item.
# exercise: Pass datasets, so that one small graph serves both.
# hint: tf.data.Dataset.from_tensor_slices makes one of a list.
# check: traces total == 1
# check: ops total ReduceDataset >= 1
# check: printed total 12.0 == 1
# solution: tf.unstack(rows) ==> tf.data.Dataset.from_tensor_slices(rows)
