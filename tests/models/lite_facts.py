"""TensorFlow Lite models, with the shapes that the real interpreter gives their tensors.

Usage: PYTHON_WITH_TENSORFLOW tests/models/lite_facts.py FOLDER [CONVERTED...]

Each folder that random_keras.py has converted gives a float and an int8 model. Without any, the models are those
written here, whose sizes are open. FOLDER gets NAME.tflite and NAME.json for each.
"""

import json
import math
import pathlib
import sys

import keras
import numpy as np
import tensorflow as tf
from keras import layers

Converter = tf.lite.TFLiteConverter


def products(op, given, made):
    """The multiply-adds of an op outside any loop, from the shapes that it ran with."""
    if op in ("CONV_2D", "DEPTHWISE_CONV_2D", "CONV_3D", "FULLY_CONNECTED"):
        return math.prod(made[0][:-1]) * math.prod(given[1])
    if op in ("TRANSPOSE_CONV", "CONV_3D_TRANSPOSE"):
        return math.prod(given[2][:-1]) * math.prod(given[1])
    if op == "BATCH_MATMUL":
        return round(math.sqrt(math.prod(given[0][-2:] + given[1][-2:] + made[0][-2:]))) * math.prod(made[0][:-2])
    return 0


def run(content, batch, size):
    interpreter = tf.lite.Interpreter(
        model_content=content,
        experimental_preserve_all_tensors=True,
        experimental_op_resolver_type=tf.lite.experimental.OpResolverType.BUILTIN_WITHOUT_DEFAULT_DELEGATES,
    )
    shapes = []
    for tensor in interpreter.get_input_details():
        first, *others = tensor["shape_signature"].tolist()
        shapes.append([batch if first < 0 else first, *(size if other < 0 else other for other in others)])
        interpreter.resize_tensor_input(tensor["index"], shapes[-1])
    interpreter.allocate_tensors()
    for tensor in interpreter.get_input_details():
        interpreter.set_tensor(tensor["index"], np.ones(tensor["shape"], tensor["dtype"]))
    interpreter.invoke()
    found = {tensor["index"]: tensor["shape"].tolist() for tensor in interpreter.get_tensor_details()}
    ops = [
        (op["op_name"], [found.get(index) for index in op["inputs"]], [found.get(index) for index in op["outputs"]])
        for op in interpreter._get_ops_details()
        if op["op_name"] != "DELEGATE"
    ]
    return {
        "inputs": shapes,
        "ops": [[op, made] for op, _, made in ops],
        "multiply_adds": sum(products(*op) for op in ops),
    }


def write(folder, name, content, **facts):
    (folder / f"{name}.tflite").write_bytes(content)
    (folder / f"{name}.json").write_text(json.dumps({"runs": [run(content, 1, 12), run(content, 3, 18)], **facts}))


def write_converted(folder, source):
    facts = json.loads((source / "facts.json").read_text())
    content = (source / "model.tflite").read_bytes()
    write(folder, f"{source.name}_float", content, keras=facts)
    inputs = tf.lite.Interpreter(model_content=content).get_signature_runner().get_input_details()
    converter = Converter.from_saved_model(str(source / "saved_model"))
    converter.optimizations = [tf.lite.Optimize.DEFAULT]
    converter.representative_dataset = lambda: [
        {key: (2 * np.random.rand(*tensor["shape"])).astype(tensor["dtype"]) for key, tensor in inputs.items()}
    ]
    write(folder, f"{source.name}_int8", converter.convert(), keras=facts)


def images(x):
    y = tf.nn.conv2d(tf.pad(x, [[0, 0], [1, 1], [2, 0], [0, 0]], "REFLECT"), tf.ones([3, 3, 4, 8]), 1, "VALID")
    y = tf.nn.depthwise_conv2d(y, tf.ones([3, 3, 8, 1]), [1, 1, 1, 1], "SAME", dilations=[2, 2])
    y = tf.nn.depth_to_space(tf.nn.space_to_depth(y, 2), 2)
    y = tf.image.resize(tf.nn.avg_pool2d(y, 3, 2, "VALID"), tf.shape(x)[1:3] * 2)
    sizes = tf.concat([tf.shape(y)[:1], tf.shape(y)[1:3] * 2, [5]], 0)
    return tf.nn.conv2d_transpose(y, tf.ones([2, 2, 5, 8]), sizes, 2, "SAME")


def indices(x):
    steps = tf.range(tf.shape(x)[1])
    best, places = tf.math.top_k(x, 2)
    return [
        tf.one_hot(tf.argmax(x, 1), tf.size(steps), axis=1),
        tf.gather(x, places, batch_dims=2) * best,
        tf.gather_nd(x, tf.zeros([tf.shape(x)[0], 2], tf.int32)),
        x[:, ::-2, None, 1],
        x[..., None, -3:],
        tf.tile(x[-1], [2, tf.shape(x)[0]]),
        *tf.split(x, [1, -1, 2], 1),
        *tf.unstack(tf.transpose(x)),
        tf.where(steps[:, None] >= steps, tf.matmul(x, x, transpose_b=True), 0.0),
        tf.broadcast_to(x[:, :1], tf.shape(x)),
        tf.fill([tf.reduce_prod(tf.shape(x)) // 2], x[0, 0, 0]),
        tf.tensordot(tf.cumsum(x, 1), tf.ones([4, 5]), 1),
        tf.cond(tf.reduce_sum(x) > 0, lambda: tf.exp(x)[:, 1:], lambda: tf.sin(x)[:, :-1]),
    ]


def convert(function, shape):
    traced = tf.function(function, autograph=False).get_concrete_function(tf.TensorSpec(shape))
    converter = Converter.from_concrete_functions([traced], tf.Module())
    converter.target_spec.supported_ops = [tf.lite.OpsSet.TFLITE_BUILTINS, tf.lite.OpsSet.SELECT_TF_OPS]
    return converter.convert()


def write_own(folder):
    write(folder, "images", convert(images, [None, None, None, 4]))
    write(folder, "indices", convert(indices, [None, None, 4]))
    for kind, gates in (("LSTM", 4), ("GRU", 3), ("SimpleRNN", 1)):
        for name, shape in (("fixed", [2, 7, 4]), ("open", [None, None, 4])):
            recurrent = layers.Bidirectional(getattr(layers, kind)(5, return_sequences=True))
            model = keras.Sequential([keras.Input(batch_shape=shape), recurrent, layers.Dense(3)])
            converter = Converter.from_keras_model(model)
            if name == "open":
                converter.target_spec.supported_ops = [tf.lite.OpsSet.TFLITE_BUILTINS, tf.lite.OpsSet.SELECT_TF_OPS]
                converter._experimental_lower_tensor_list_ops = False
            write(folder, f"{kind}_{name}", converter.convert(), loop_products_per_step=2 * gates * 5 * (4 + 5))


if __name__ == "__main__":
    target, *sources = map(pathlib.Path, sys.argv[1:])
    for converted in sources:
        write_converted(target, converted)
    if not sources:
        write_own(target)
