import tensorflow as tf


@tf.function
def entropy(counts):
    shares = counts / tf.reduce_sum(counts)
    surprise = -tf.math.log(shares)
    return tf.reduce_sum(shares * surprise)


print("entropy", round(float(entropy(tf.constant([5.0, 5.0, 0.0]))), 3))

# lesson: Finding a NaN
# step: A NaN spreads through every op after it, so where you see it is rarely where it began.
# step: In the Step tab, press First NaN. It stops at the op that first made something infinite or
#   NaN, and shows why.
# predict: Which line makes the first value that is not finite?
# answer: The logarithm, of zero. That infinity then meets a zero share, and their product is NaN.
# exercise: Keep the logarithm away from zero, so that the entropy is 0.693.
# check: printed entropy 0.693 == 1
# solution: log(shares) ==> log(tf.maximum(shares, 1e-9))
