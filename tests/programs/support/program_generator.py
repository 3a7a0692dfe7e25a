"""Writes a small random TensorFlow program for each seed: ops, control flow, state, gradients, datasets and calls."""

import random

VECTOR_FORMS = [
    "{v} + {v}",
    "{v} - {s}",
    "{s} * {v}",
    "{v} * {c}",
    "{c} - {v}",
    "{v} / (tf.abs({v}) + 1.5)",
    "tf.tanh({v})",
    "tf.nn.relu({v})",
    "tf.sin({v}, name={name})",
    "tf.add({v}, {v}, name={name})",
    "tf.nn.softmax({v})",
    "tf.where({v} > {c}, {v}, {s})",
    "tf.maximum({v}, {c})",
    "tf.cumsum({v})",
    "{v}[::-1]",
    "tf.concat([{v}[1:], {v}[:1]], 0)",
    "tf.reduce_sum(tf.stack([{v}, {v}]), 0)",
    "tf.matmul({v}[:, None], tf.reshape({s}, [1, 1]))[:, 0]",
    "({v} if {b} else {v})",
    "helper({v}, {n})",
    "traced_helper({v}, {s})",
    "{v} * weight",
    "{v} + captured",
]
SCALAR_FORMS = [
    "tf.reduce_sum({v})",
    "tf.reduce_mean({v} * {v})",
    "tf.reduce_max({v})",
    "{v}[0]",
    "{s} + {c}",
    "tf.sigmoid({s}) * {s}",
    "float({n})  + {s}",
    "weight + {c}",
    "tf.cond({s} > {c}, lambda: {s} * 0.5, lambda: {s})",
]
INTEGER_FORMS = ["({n} + 1) % 4", "{n} // 2", "tf.minimum({n}, 2)", "({n} + k) % 3", "len({v}) + n % 2"]
CONDITION_FORMS = ["{s} > {c}", "{n} % 2 == 0", "{n} < 2", "k > 1", "flag", "{b} and {b}", "{b} or {b}", "not {b}"]
FORMS = {"v": VECTOR_FORMS, "s": SCALAR_FORMS, "n": INTEGER_FORMS, "b": CONDITION_FORMS}
VARIABLES = {"v": ["x", "y"], "s": ["s", "t"], "n": ["n", "m"]}

STAGES = [
    ".map(lambda e: e * 0.5 + {s})",
    ".map(lambda e: tf.sin(e * weight))",
    ".filter(lambda e: e > {c})",
    ".take(tf.cast({n}, tf.int64))",
    ".skip(1)",
    ".repeat(2)",
    ".shuffle(3, seed=4)",
    ".cache()",
    ".prefetch(1)",
    ".batch(2).map(tf.reduce_sum)",
    ".map(lambda e: tf.fill([tf.cast(e > 0, tf.int32) + 1], e)).padded_batch(2).map(tf.reduce_mean)",
    ".enumerate().map(lambda i, e: e + tf.cast(i, tf.float32))",
]

PRELUDE = """\
import tensorflow as tf
weight, total, captured = tf.Variable(0.75), tf.Variable(0.0, trainable=False), tf.constant(0.25)
def helper(v, n):
    if n > 1:
        return v * 0.5
    return v + 1.0
@tf.function
def traced_helper(v, s):
    return tf.tanh(v * s) + weight
"""


class Writer:
    def __init__(self, seed, has_data):
        self.random, self.has_data = random.Random(seed), has_data
        self.has_tape = not has_data and self.random.random() < 0.4

    def expression(self, kind, depth):
        if kind == "c":
            return str(self.random.choice([0.5, 2, -1.25, 0.125]))
        if kind == "name":
            return repr(self.random.choice(["add", "Layer", "mul_1", "cond"]))
        if kind != "b" and depth <= 0:
            return self.random.choice(VARIABLES[kind])
        return self.filled(self.random.choice(FORMS[kind][:5] if kind == "b" and depth <= 0 else FORMS[kind]), depth)

    def filled(self, form, depth):
        parts = form.replace("}", "{").split("{")
        parts[1::2] = [self.expression(inner, depth - self.random.choice([1, 2])) for inner in parts[1::2]]
        return f"({''.join(parts)})"

    def dataset(self):
        stages = self.random.sample(STAGES, self.random.randint(0, 3))
        return self.filled("tf.data.Dataset.from_tensor_slices({v})" + "".join(stages), 1)

    def over_data(self, depth):
        if self.random.random() < 0.3:
            return [f"t = {self.dataset()}.reduce(t, lambda sum, e: tf.sin(sum + e))"]
        items = self.random.choice(["{}", "{}", "iter({})"]).format(self.dataset())
        return [f"for item{depth} in {items}:", f"    t = t + item{depth}", *self.block(depth - 1, True)]

    def assignment(self):
        kind = self.random.choice("vvssn")
        value = self.expression(kind, 2)
        # Bounded, so that rounding differences do not grow from one iteration to the next.
        return f"{self.random.choice(VARIABLES[kind])} = {value if kind == 'n' else f'tf.sin({value})'}"

    def statement(self, depth, in_loop):
        if self.has_data and depth > 0 and self.random.random() < 0.4:
            return self.over_data(depth)
        kinds = ["assign"] * 4 + ["effect"] + ["if", "if", "for", "while", "scope"] * (depth > 0)
        kind = self.random.choice(kinds + ["jump"] * 2 * in_loop + ["return"] * (not self.has_tape and depth < 2))
        if kind == "assign":
            return [self.assignment()]
        if kind == "effect":
            return [f"total.{self.random.choice(['assign', 'assign_add'])}({self.expression('s', 1)})"]
        if kind in ("jump", "return"):
            jump = "return y, s, m" if kind == "return" else self.random.choice(["break", "continue"])
            return [f"if {self.expression('b', 1)}:", f"    {jump}"]
        if kind == "scope":
            return [f"with tf.name_scope({self.expression('name', 0)}):", *self.block(depth - 1, in_loop)]
        if kind == "if":
            otherwise = ["else:", *self.block(depth - 1, in_loop)] if self.random.random() < 0.5 else []
            return [f"if {self.expression('b', 1)}:", *self.block(depth - 1, in_loop), *otherwise]
        if kind == "while":
            start = self.random.choice(["0", "n"])
            return [f"i{depth} = {start}", f"while i{depth} < 3:", f"    i{depth} += 1", *self.block(depth - 1, True)]
        items = self.random.choice(["range(k)", "tf.range(n)", "range(m)", "x", "[1, 2]"])
        use = f"    t = t + {f'item{depth}' if items == 'x' else f'float(item{depth})'}"
        return [f"for item{depth} in {items}:", use, *self.block(depth - 1, True)]

    def block(self, depth, in_loop):
        statements = [self.statement(depth, in_loop) for _ in range(self.random.randint(1, 2 + depth // 2))]
        return ["    " + line for lines in statements for line in lines]

    def function(self):
        options = self.random.choice(["", "", "reduce_retracing=True"])
        body = ["    y, t, m = x * 2, s + 1, n + 1", *self.block(2, False)]
        if self.has_tape:
            body = [
                "    with tf.GradientTape() as tape:",
                "        tape.watch([x, s])",
                *("    " + line for line in body),
            ]
            body += ["        loss = tf.reduce_sum(y) * t + s", "    return loss, tape.gradient(loss, [x, s, weight])"]
        else:
            body += ["    return x + y, s + t, m + n"]
        return [f"@tf.function({options})", "def f(x, s, n, k, flag=True):", *body]

    def call(self):
        def tensor_or_python(value):
            return f"tf.constant({value})" if self.random.random() < 0.8 else value

        vector = [round(self.random.uniform(-2, 2), 2) for _ in range(self.random.choice([2, 2, 3]))]
        count = tensor_or_python(self.random.randint(0, 3))
        flag = self.random.choice(["", ", False", ", flag=tf.constant(True)"])
        scalar, number = self.random.choice([0.3, -0.7]), self.random.choice([1, 2])
        return f"f(tf.constant({vector}), tf.constant({scalar}), {count}, {number}{flag})"


def program(seed, has_data=False):
    """The source of a module with a tf.function `f`, a variable `total`, and `CALLS`, each of which takes `f`."""
    writer = Writer(seed, has_data)
    lines = [*writer.function(), "CALLS = [", *(f"    lambda f: {writer.call()}," for _ in range(3)), "]"]
    return PRELUDE + "\n".join(lines) + "\n"
