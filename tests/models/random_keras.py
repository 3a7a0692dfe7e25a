"""Seeded Keras models of many kinds, with what Keras says of them.

Usage: PYTHON_WITH_TENSORFLOW tests/models/random_keras.py FOLDER FIRST END [--convertible]

Each seed from FIRST up to END gets FOLDER/SEED/ with model.keras, model.h5 and facts.json. A convertible model also
gets saved_model/ and model.tflite.
"""

import argparse
import json
import math
import pathlib
import random

import keras
import tensorflow as tf
from keras import layers, ops


class Builder:
    """Draws the steps of one model. Every step takes a tensor and gives one."""

    def __init__(self, seed, convertible):
        self.random = random.Random(seed)
        self.convertible = convertible

    def pick(self, *choices):
        return self.random.choice(choices)

    def chance(self, probability):
        return self.random.random() < probability

    def width(self):
        return self.random.randint(2, 9)

    def dense_settings(self):
        return dict(activation=self.pick(None, "relu", "tanh", "sigmoid"), use_bias=self.chance(0.8))

    def window(self, x, transposed=False):
        rank = len(x.shape) - 2
        kernel = [self.pick(1, 2, 3, 3) for _ in range(rank)]
        stride = self.pick(1, 1, 2)
        dilation = self.pick(1, 1, 1, 2) if stride == 1 and not transposed else 1
        fits = all(size is None or size > 4 for size in x.shape[1:-1])
        padding = self.pick("same", "valid") if fits else "same"
        return dict(kernel_size=kernel, strides=stride, dilation_rate=dilation, padding=padding)

    def convolution(self, x):
        kind = self.pick("Conv{}D", "Conv{}D", "SeparableConv{}D", "DepthwiseConv{}D", "Conv{}DTranspose")
        if len(x.shape) == 5 and not kind.startswith("Conv"):
            kind = "Conv{}D"
        settings = self.window(x, "Transpose" in kind) | self.dense_settings()
        if not kind.startswith("Depthwise"):
            settings["filters"] = self.width()
        if not kind.startswith("Conv"):
            settings["depth_multiplier"] = self.pick(1, 2)
        if kind == "Conv{}D" and not self.convertible and x.shape[-1] % 2 == 0 and self.chance(0.3):
            settings |= dict(groups=2, filters=2 * self.width())
        if "Transpose" in kind and not self.convertible and settings["strides"] == 2 and self.chance(0.5):
            settings["output_padding"] = self.pick(0, 1)
        return getattr(layers, kind.format(len(x.shape) - 2))(**settings)(x)

    def resampling(self, x):
        kinds = ["MaxPooling", "AveragePooling", "ZeroPadding", "UpSampling"]
        if all(size is None or size > 4 for size in x.shape[1:-1]):
            kinds.append("Cropping")
        kind = self.pick(*kinds)
        layer = getattr(layers, f"{kind}{len(x.shape) - 2}D")
        if "Pooling" in kind:
            return layer(self.pick(2, 3), self.pick(None, 1, 2), "same")(x)
        return layer(2 if kind == "UpSampling" else self.pick(1, 2))(x)

    def recurrent_layer(self, units, **settings):
        kind = self.pick("LSTM", "GRU", "SimpleRNN")
        if not self.convertible and self.chance(0.3):
            cell = getattr(layers, kind + "Cell")
            return layers.RNN([cell(self.width()), cell(units)] if self.chance(0.3) else cell(units), **settings)
        if kind == "GRU":
            settings["reset_after"] = self.chance(0.7)
        # The converter takes a loop only with a fixed batch.
        return getattr(layers, kind)(units, use_bias=self.chance(0.8), unroll=self.convertible, **settings)

    def recurrent(self, x):
        if self.convertible and x.shape[1] > 6:
            return self.dense(x)
        units = self.width()
        layer = self.recurrent_layer(units, return_sequences=True)
        if self.chance(0.6):
            return layer(x)
        if self.chance(0.4):
            backward = self.recurrent_layer(units, return_sequences=True, go_backwards=True)
            return layers.Bidirectional(layer, backward_layer=backward)(x)
        return layers.Bidirectional(layer, self.pick("concat", "sum"))(x)

    def encoder_and_decoder(self, x):
        units = self.width()
        _, *state = layers.LSTM(units, return_state=True)(x)
        return layers.LSTM(units, return_sequences=True)(x, initial_state=state)

    def attention(self, x):
        other = layers.Dense(self.width())(layers.ZeroPadding1D(1)(x)) if self.chance(0.5) else x
        kind = self.pick("heads", "heads", "groups", "plain")
        if kind == "plain":
            return layers.Attention(use_scale=self.chance(0.5))([x, layers.Dense(x.shape[-1])(other)])
        if kind == "groups" and other.shape[-1] == x.shape[-1]:
            layer = layers.GroupQueryAttention(self.width(), 4, self.pick(1, 2), use_bias=self.chance(0.7))
        else:
            layer = layers.MultiHeadAttention(self.pick(1, 2, 3), self.width(), self.pick(None, self.width()))
        return layer(value=other, query=x) if self.chance(0.5) else layer(x, other)

    def einsum(self, x):
        steps = x.shape[1]
        heads = layers.EinsumDense("abc,cde->abde", [steps, 2, self.width()], bias_axes=self.pick(None, "de", "e"))(x)
        return layers.EinsumDense("abde,def->abf", [steps, self.width()], bias_axes="f")(heads)

    def distributed(self, x):
        return layers.TimeDistributed(layers.Dense(self.width()))(x)

    def dense(self, x):
        return layers.Dense(self.width(), trainable=self.chance(0.8), **self.dense_settings())(x)

    def normalization(self, x):
        if self.chance(0.6):
            return layers.BatchNormalization(scale=self.chance(0.8), trainable=self.chance(0.8))(x)
        return layers.LayerNormalization(center=self.chance(0.8))(x)

    def pointwise(self, x):
        shared = list(range(1, len(x.shape) - 1)) or None
        kinds = [layers.ReLU, layers.LeakyReLU, layers.Softmax, lambda: layers.PReLU(shared_axes=shared)]
        kinds += [lambda: layers.Dropout(0.2), lambda: layers.Activation("gelu"), lambda: layers.Rescaling(0.5)]
        return self.pick(*kinds)()(x)

    def branch(self, x):
        merge = self.pick(layers.Add, layers.Multiply, layers.Concatenate, layers.Average, layers.Maximum)
        return merge()([x, layers.Dense(x.shape[-1])(x)])

    def shared(self, x):
        layer = layers.Dense(x.shape[-1], activation="tanh")
        return layer(layer(x))

    def operation(self, x):
        return self.pick(
            lambda: x * 2.0 + 1.0,
            lambda: x - ops.mean(x, axis=-1, keepdims=True),
            lambda: ops.concatenate([x, ops.tanh(x)], axis=-1),
            lambda: ops.squeeze(ops.expand_dims(x, 1), 1),
            lambda: ops.concatenate([x[..., :1], x], -1),
            lambda: ops.maximum(*ops.split(layers.Dense(6)(x), 2, axis=-1)),
            lambda: ops.sum(ops.stack([x, ops.square(x)], axis=1), axis=1),
        )()

    def product(self, x):
        if self.chance(0.5):
            return layers.Dot((2, 1))([layers.Dot(2)([x, x]), x])
        return ops.matmul(ops.matmul(x, ops.transpose(x, (0, 2, 1))), x)

    def nested(self, x):
        start = keras.Input(x.shape[1:])
        if self.chance(0.4):
            inner = keras.Sequential([start, layers.Dense(self.width()), layers.Dense(x.shape[-1])])
        else:
            inner = keras.Model(start, layers.Dense(x.shape[-1])(self.step(start)))
        if self.chance(0.2):
            inner.trainable = False
        y = inner(x)
        return layers.Add()([y, inner(layers.ReLU()(x))]) if self.chance(0.4) else y

    def step(self, x):
        steps = [self.dense, self.normalization, self.pointwise, self.branch, self.shared, self.operation, self.nested]
        if len(x.shape) > 2:
            steps += [self.convolution] * (2 if len(x.shape) == 3 else 6) + [self.resampling]
        if len(x.shape) == 3:
            steps += [self.recurrent, self.recurrent, self.attention, self.attention, self.einsum, self.product]
            steps += [] if self.convertible else [self.encoder_and_decoder, self.distributed]
        return self.pick(*steps)(x)

    def tower(self, name):
        kind = self.pick("image", "image", "sequence", "words", "table", "table" if self.convertible else "volume")
        rank = {"image": 2, "volume": 3, "table": 0}.get(kind, 1)
        is_open = not self.convertible and self.chance(0.15)
        shape = [None if is_open else self.random.randint(*((6, 14) if rank == 2 else (3, 7))) for _ in range(rank)]
        if kind == "words":
            start = keras.Input(shape, dtype="int32", name=name)
            x = layers.Embedding(self.random.randint(10, 40), self.width())(start)
        else:
            start = x = keras.Input(shape + [self.pick(1, 3, 4, 6)], name=name)
        for _ in range(self.random.randint(1, 4)):
            x = self.step(x)
        if rank and (is_open or self.chance(0.6)):
            x = getattr(layers, f"Global{self.pick('Average', 'Max')}Pooling{rank}D")()(x)
        elif rank:
            x = layers.Flatten()(x)
        return start, x

    def model(self):
        names = self.random.sample(["left", "right", "extra"], self.pick(1, 1, 1, 2, 3))
        inputs, ends = map(list, zip(*map(self.tower, names)))
        x = layers.Concatenate()(ends) if len(ends) > 1 else ends[0]
        if self.chance(0.5):
            x = self.step(x)
        outputs = [layers.Dense(self.width(), self.pick(None, "softmax"))(x) for _ in range(self.pick(1, 1, 2))]
        if len(inputs) > 1 and self.chance(0.4):
            inputs = dict(zip(names, inputs))
        return keras.Model(inputs if len(inputs) > 1 else inputs[0], outputs if len(outputs) > 1 else outputs[0])


def random_model(seed, convertible=False):
    """A convertible model has only what `export` and the TensorFlow Lite converter take, and only its batch is open."""
    keras.backend.clear_session(free_memory=False)
    keras.utils.set_random_seed(seed)
    return Builder(seed, convertible).model()


def _count(weights):
    return sum(math.prod(weight.shape) for weight in weights)


def _calls(model):
    graph = model._functional if isinstance(model, keras.Sequential) else model
    for depth in sorted(graph._nodes_by_depth, reverse=True):
        yield from (call for call in graph._nodes_by_depth[depth] if not call.is_input)


def _multiply_adds(call):
    """The products of one call for one example. An open size raises TypeError."""
    layer = call.operation
    kind = type(layer).__name__
    given, made = call.input_tensors[0].shape, call.output_tensors[0].shape
    kernels = _count(weight for weight in getattr(layer, "weights", []) if "kernel" in weight.name)
    if isinstance(layer, keras.Model):
        return sum(map(_multiply_adds, _calls(layer)))
    if kind in ("MultiHeadAttention", "GroupedQueryAttention"):
        arguments = dict(zip(["query", "value"], call.arguments.args)) | call.arguments.kwargs
        queries, keys = arguments["query"].shape[1], arguments["value"].shape[1]
        query, key, value, output = (weight for weight in layer.weights if weight.name == "kernel")
        pairs = queries * keys * (math.prod(query.shape[1:]) + math.prod(output.shape[:2]))
        return queries * _count([query, output]) + keys * _count([key, value]) + pairs
    if kind == "Attention":
        return 2 * given[1] * math.prod(call.input_tensors[1].shape[1:])
    if kind in ("Dot", "Matmul"):
        return math.prod(made[1:]) * given[2]
    if not kernels:
        return 0
    if kind == "EinsumDense":
        return made[1] * kernels
    follows_input = kind.endswith("Transpose") or isinstance(layer, layers.RNN)
    return math.prod((given if follows_input else made)[1:-1]) * kernels


def _layer_facts(model, prefix=""):
    rows = {}
    for call in _calls(model):
        layer = call.operation
        if isinstance(layer, keras.Model):
            inner = _layer_facts(layer, f"{prefix}{layer.name}/")
        else:
            try:
                cost = _multiply_adds(call)
            except TypeError:
                cost = None
            row = {
                "class": type(layer).__name__,
                "shapes": [list(tensor.shape) for tensor in call.output_tensors],
                "parameters": _count(getattr(layer, "weights", [])),
                "trainable": _count(getattr(layer, "trainable_weights", [])),
                "multiply_adds": cost,
                "calls": 1,
            }
            inner = {prefix + layer.name: row}
        for name, row in inner.items():
            if (first := rows.setdefault(name, row)) is not row:
                first["calls"] += row["calls"]
                first["multiply_adds"] = _total([first, row])
    return rows


def _total(rows):
    costs = [row["multiply_adds"] for row in rows]
    return None if None in costs else sum(costs)


def facts(model):
    """A layer's shapes are those of its first call, and its multiply-adds those of all its calls, for one example."""
    rows = _layer_facts(model)
    return {
        "inputs": [{"name": tensor.name, "shape": list(tensor.shape)} for tensor in model.inputs],
        "outputs": [list(tensor.shape) for tensor in model.outputs],
        "parameters": model.count_params(),
        "trainable": _count(model.trainable_weights),
        "multiply_adds": _total(rows.values()),
        "layers": rows,
    }


def write(seed, folder, convertible):
    model = random_model(seed, convertible)
    folder.mkdir(parents=True, exist_ok=True)
    model.save(folder / "model.keras")
    model.save(folder / "model.h5")
    if convertible:
        model.export(folder / "saved_model", verbose=False)
        converter = tf.lite.TFLiteConverter.from_saved_model(str(folder / "saved_model"))
        (folder / "model.tflite").write_bytes(converter.convert())
    (folder / "facts.json").write_text(json.dumps(facts(model), indent=1))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=pathlib.Path)
    parser.add_argument("first", type=int)
    parser.add_argument("end", type=int)
    parser.add_argument("--convertible", action="store_true")
    options = parser.parse_args()
    for seed in range(options.first, options.end):
        write(seed, options.folder / str(seed), options.convertible)
