"""A lesson's script with its solution, or with an answer that looks right and is not."""

# By the lesson's number: what to replace, and with what.
WRONG_ANSWERS = {
    1: ("@tf.function\ndef area", "def area"),
    2: ("report(tf.constant(number))", "report(number)"),
    3: ("x * 2.0 +", "x * x +"),
    4: ("    x = layer(x)\n    return", '        with tf.name_scope("output"):\n            x = layer(x)\n    return'),
    5: ("{price: each})", "{price: each}) + 5"),
    6: ("[1, 2]", "[1.0, 2.0]"),
    7: ("0.5**epoch", "0.5 ** tf.constant(epoch)"),
    8: ("@tf.function", "@tf.function(reduce_retracing=True)"),
    9: ("@tf.function", "@tf.function(input_signature=[tf.TensorSpec([None, 3])])"),
    10: ('range(2):\n        print("Python is in the loop")\n        x = x * 4.0', "range(1):\n        x = x * 16.0"),
    11: ("tax = 1.5", "tax = tf.Variable(1.5)"),
    12: ("tf.Variable(0)", 'state.get("total", tf.Variable(0))'),
    13: ("constant(4.0)", "constant([[4.0]])"),
    14: ("    return loss", "    b.assign_sub(0.25 * slopes[0])\n    return loss"),
    15: ("-tf.math.log(shares)", "tf.maximum(-tf.math.log(shares), 1e-9)"),
    16: ('print("inside", y.numpy())', 'tf.print("inside", y)'),
    17: ("tf.range(count)", "range(4)"),
    18: ("np.random.normal()", "tf.constant(np.random.normal())"),
    19: ('scale(x, settings)))\nprint("new', 'scale(x, Settings(3.0))))\nprint("new'),
    20: ("tf.unstack(rows)", "tf.constant(rows)"),
    21: ("model.double(tf.ones([2]))", "model.double(tf.ones([2]))\nmodel.double(tf.ones([3]))"),
    22: ("    score(tf.ones", "    tf.function(score)(tf.ones"),
}


def replaced(text, old, new):
    assert old in text.partition("# lesson:")[0]
    return text.replace(old, new, 1)


def solved(lesson):
    text = lesson.read_text()
    for line in text.splitlines():
        if line.startswith("# solution: "):
            text = replaced(text, *line.removeprefix("# solution: ").replace("\\n", "\n").split(" ==> "))
    return text


def answered_wrongly(lesson):
    return replaced(lesson.read_text(), *WRONG_ANSWERS[int(lesson.name[:2])])
