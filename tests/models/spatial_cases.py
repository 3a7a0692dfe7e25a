"""Convolution, pooling, normalisation, optimiser steps, resizing and detection, in their rarer forms and at the edges.

TensorFlow needs oneDNN, its default on recent x86 processors, for channels first and for grouped gradients.
"""

import numpy as np
import tensorflow as tf
from graph_cases import with_gradients

raw = tf.raw_ops
NAN, INF = np.nan, np.inf


def floats(values, *dims):
    return tf.constant(np.float32(values).reshape(dims or np.shape(values)))


def convolution_forms(fed):
    x, planes, weights, halves = fed(1, 5, 4, 4), fed(1, 4, 5, 4), fed(3, 2, 4, 2), fed(2, 2, 2, 4)
    borders, first = [[0, 0], [2, 1], [0, 3], [0, 0]], {"data_format": "NCHW"}
    whole = [fed(*dims, dtype=tf.int32, low=-1e5, high=1e5) for dims in ((1, 3, 3, 2), (2, 2, 2, 2))]
    same = {"strides": [1, 1, 1, 1], "padding": "SAME"}
    return [
        with_gradients(tf.nn.conv2d(x, weights, [2, 1], borders), x, weights),
        with_gradients(tf.nn.conv2d(x, weights, 1, "SAME", dilations=[2, 3]), x, weights),
        with_gradients(tf.nn.conv2d(x, halves, 2, "SAME"), x, halves),
        with_gradients(tf.nn.conv2d(planes, weights, [2, 1], "SAME", **first), planes, weights),
        tf.nn.conv2d(planes, weights, 1, [[0, 0], [0, 0], [2, 1], [0, 3]], **first),
        with_gradients(tf.nn.depthwise_conv2d(planes, weights, [1, 1, 2, 2], "SAME", **first), planes, weights),
        with_gradients(tf.nn.depthwise_conv2d(x, weights, [1, 1, 1, 1], borders), x, weights),
        raw.Conv2D(input=whole[0], filter=whole[1], **same),
        raw.Conv2DBackpropInput(input_sizes=[1, 3, 3, 2], filter=whole[1], out_backprop=whole[0], **same),
        raw.Conv2DBackpropInput(input_sizes=[2, 3], filter=weights, out_backprop=fed(2, 2, 3, 2), **same),
        with_gradients(tf.nn.conv2d(x[:0], halves, 1, "SAME"), x, halves),
        tf.image.extract_patches(x, [1, 2, 3, 1], [1, 2, 1, 1], [1, 2, 1, 1], "SAME"),
        tf.image.extract_patches(whole[0], [1, 2, 2, 1], [1, 1, 1, 1], [1, 1, 1, 1], "VALID"),
        raw.BatchMatMulV3(x=np.uint8([[200, 9]]), y=np.int8([[-100], [7]]), Tout=tf.int32),
    ]


def volumes(fed):
    x, planes, weights = fed(2, 3, 4, 3, 2), fed(1, 2, 3, 4, 3), fed(2, 3, 2, 2, 3)
    pooled = raw.MaxPool3D(
        input=x, **(window := {"ksize": [1, 2, 2, 3, 1], "strides": [1, 2, 1, 2, 1]}), padding="SAME"
    )
    moments = {"scale": fed(2), "offset": fed(2), "mean": fed(2), "variance": fed(2, low=0.1)}
    results = [
        with_gradients(tf.nn.conv3d(x, weights, [1, 2, 1, 2, 1], "SAME"), x, weights),
        with_gradients(tf.nn.conv3d(planes, weights, [1, 1, 1, 2, 1], "VALID", "NCDHW"), planes, weights),
        raw.Conv3D(input=x, filter=weights[:, :2], strides=[1] * 5, padding="VALID", dilations=[1, 2, 2, 2, 1]),
        tf.nn.conv3d_transpose(fed(1, 2, 2, 1, 3), weights, [1, 4, 3, 2, 2], 2),
        with_gradients(pooled, x),
        raw.MaxPool3DGradGrad(orig_input=x, orig_output=pooled, grad=tf.sin(x), **window, padding="SAME"),
        with_gradients(raw.AvgPool3D(input=x, **window, padding="SAME"), x),
        [with_gradients(op(planes, 2, 1, "VALID", "NCDHW"), planes) for op in (tf.nn.max_pool3d, tf.nn.avg_pool3d)],
        tf.extract_volume_patches(x[:1], [1, 2, 1, 2, 1], [1, 2, 2, 2, 1], "SAME"),
    ]
    for volume, layout in ((x, "NDHWC"), (planes, "NCDHW")):
        for is_training in (True, False):
            outputs = raw.FusedBatchNormV3(x=volume, **moments, data_format=layout, is_training=is_training)
            results += [with_gradients(outputs[0], volume, moments["scale"], moments["offset"]), outputs[1:3]]
    return results


def pooling_forms(fed):
    x, window = fed(2, 4, 5, 4), {"ksize": [1, 3, 2, 1], "strides": [1, 2, 2, 1], "padding": "SAME"}
    rows = [[NAN, 1, 2], [1, NAN, 2], [1, 2, NAN], [NAN] * 3, [-INF] * 3, [2, 2, 1], [INF, NAN, 1], [3e38] * 3]
    edges, each_row = floats(rows, 1, 8, 3, 1), {"ksize": [1, 1, 3, 1], "strides": [1, 1, 3, 1], "padding": "VALID"}
    largest, of_volume = raw.MaxPool(input=edges, **each_row), tf.nn.max_pool3d(edges[None], [1, 1, 3], 1, "VALID")
    return [
        [with_gradients(op(x, [2, 3], [2, 1], "SAME", "NCHW"), x) for op in (tf.nn.max_pool2d, tf.nn.avg_pool2d)],
        with_gradients(tf.nn.max_pool2d(x, 3, 2, [[0, 0], [2, 1], [0, 2], [0, 0]]), x),
        with_gradients(raw.MaxPoolV2(input=x, **window), x),
        raw.MaxPool(input=x, ksize=[1, 1, 1, 2], strides=[1, 1, 1, 2], padding="VALID"),
        raw.MaxPool(input=fed(1, 3, 3, 1, dtype=tf.int8, low=-128, high=-1), **window),
        [raw.MaxPoolWithArgmax(input=x, **window, include_batch_in_index=counts) for counts in (False, True)],
        [op(x[:0], 2, 2, "SAME") for op in (tf.nn.max_pool2d, tf.nn.avg_pool2d)],
        [largest, of_volume, tf.gradients(largest, edges), tf.gradients(of_volume, edges)],
        raw.MaxPoolGradGrad(orig_input=edges, orig_output=largest, grad=fed(1, 8, 3, 1), **each_row),
        raw.MaxPoolWithArgmax(input=edges, **each_row),
        raw.AvgPool(value=edges, **each_row),
    ]


def normalization_edges(fed):
    # One channel each: ordinary, squares overflow, their sum overflows, the sum overflows, infinite.
    x = floats([[1, 3e19, 1.5e19, 3e38, INF], [4, -3e19, -1.5e19, 3e38, 1]], 2, 1, 1, 5)
    moments = {"scale": fed(5), "offset": fed(5), "mean": fed(5), "variance": fed(5, low=0.1)}
    frozen = raw.FusedBatchNormV3(x=x, **moments, is_training=False)[0]
    planes, pixels = fed(2, 5, 1, 2), floats([[1e20, 1, 2, 3], [1, 2, 3, INF], [0, 0, 0, 0], [1, 2, 3, 4]], 1, 1, 4, 4)
    return [
        [raw.FusedBatchNormV3(x=x, **moments, exponential_avg_factor=weight)[:3] for weight in (1.0, 0.5)],
        [frozen, tf.gradients(frozen, x)],
        [raw.FusedBatchNormV3(x=x[:0], **moments, is_training=is_training)[:3] for is_training in (True, False)],
        with_gradients(raw.FusedBatchNormV3(x=planes, **moments, data_format="NCHW")[0], planes, moments["scale"]),
        [raw.LRN(input=pixels, depth_radius=1, bias=0.0, beta=beta) for beta in (0.0, 0.5, 0.75, 1.0)],
    ]


def optimizer_edges(fed):
    adam = {"beta1_power": 0.9, "beta2_power": 0.99, "beta1": 0.9, "beta2": 0.99, "epsilon": 1e-3}
    steps = [
        (raw.ResourceApplyAdam, ("m", "v"), adam),
        (raw.ResourceApplyAdam, ("m", "v"), {**adam, "use_nesterov": True}),
        (raw.ResourceApplyMomentum, ("accum",), {"momentum": 0.9, "use_nesterov": True}),
        (raw.ResourceApplyKerasMomentum, ("accum",), {"momentum": 0.9, "use_nesterov": True}),
        (raw.ResourceApplyAdagrad, ("accum",), {}),
        (raw.ResourceApplyAdagradV2, ("accum",), {"epsilon": 0.5, "update_slots": False}),
        (raw.ResourceApplyRMSProp, ("ms", "mom"), {"rho": 0.9, "momentum": 0.5, "epsilon": 0.0}),
    ]
    results = []
    for dtype, huge in ((tf.float32, [1e20, 3e38]), (tf.float16, [300, 6e4])):
        gradient = tf.constant([0, 1e-30, 2, *huge, INF, NAN], dtype)
        for step, slots, settings in steps:
            variables = {name: tf.Variable(np.ones(7) * (name == "var"), dtype=dtype) for name in ("var", *slots)}
            scalars = {
                name: value if isinstance(value, bool) else tf.constant(value, dtype)
                for name, value in {**settings, "lr": 2.0}.items()
            }
            handles = {name: variable.handle for name, variable in variables.items()}
            with tf.control_dependencies([step(**handles, **scalars, grad=gradient)]):
                results.append(tf.stack([variable.read_value() for variable in variables.values()]))
    return results


def resize_forms(fed):
    x, edges = fed(2, 4, 7, 2), floats([1, INF, 2, 5, 3e38, -3e38, 4, 4], 1, 1, 8, 1)
    options = [{}, {"align_corners": True}, {"half_pixel_centers": True}]
    filters = ["lanczos1", "lanczos3", "lanczos5", "gaussian", "box", "triangle", "keyscubic", "mitchellcubic"]
    placed = {"images": x[:1], "size": [6, 3], "scale": [1.25, 0.4], "translation": [0.75, -0.25]}
    ops = (raw.ResizeBilinear, raw.ResizeArea)
    return [
        [raw.ResizeBicubic(images=x, size=[7, 3], **chosen) for chosen in options],
        [raw.ResizeArea(images=x, size=[7, 3], **chosen) for chosen in options[:2]],
        [raw.ScaleAndTranslate(**placed, kernel_type=name) for name in filters],
        raw.ScaleAndTranslate(**placed, antialias=False),
        [op(images=edges, size=size) for op in ops for size in ([1, 8], [1, 16], [2, 8])],
        raw.ResizeBicubic(images=edges[:, :, :4], size=[1, 4]),
        [op(images=x[:0], size=[2, 2]) for op in (*ops, raw.ResizeBicubic)],
        raw.ResizeNearestNeighborGrad(grads=np.int32([[[[2**30 + 1], [2]]]]), size=[1, 1]),
    ]


def detection(fed):
    boxes, scores = fed(30, 4, low=-0.2, high=1.2), tf.round(fed(30) * 8) / 8
    first = {"boxes": boxes, "scores": scores, "max_output_size": 25, "iou_threshold": 0.2}
    third = {**first, "score_threshold": -0.5}
    odd = floats([[0, 0, 1, 1], [1, 1, 0, 0], [0, 0, NAN, 1], *[[0, 0, INF, INF], [5, 5, 5, 5]] * 2])
    results = [
        [raw.NonMaxSuppression(**first), raw.NonMaxSuppressionV2(**first), raw.NonMaxSuppressionV3(**third)],
        [raw.NonMaxSuppressionV4(**third, pad_to_max_output_size=pads) for pads in (False, True)],
        [raw.NonMaxSuppressionV5(**third, soft_nms_sigma=s, pad_to_max_output_size=s > 0) for s in (0.0, 0.1)],
        tf.image.non_max_suppression_overlaps(fed(9, 9), scores[:9], 5, 0.3, -0.9),
        tf.image.non_max_suppression(odd, floats([1] * 7), 9),
        tf.image.non_max_suppression(boxes[:4], floats([NAN, -INF, INF, 0]), 9, 1.0),
        tf.image.non_max_suppression(boxes[:0], scores[:0], 3),
        tf.image.non_max_suppression(tf.cast(boxes, tf.float16), tf.cast(scores, tf.float16), 4),
    ]
    by_class = tf.round(fed(2, 12, 3) * 4) / 4
    for count, pads in ((1, False), (3, True)):
        each = fed(2, 12, count, 4, low=-0.2, high=1.2)
        results.append(tf.image.combined_non_max_suppression(each, by_class, 7, 24, 0.2, -0.3, pads, not pads))
    image, crops = fed(2, 4, 5, 2), {"boxes": boxes[:4], "box_ind": [1, 0, 0, 1], "extrapolation_value": 7.0}
    return [
        results,
        [raw.CropAndResize(image=image, **crops, crop_size=[3, 4], method=name) for name in ("bilinear", "nearest")],
        raw.CropAndResize(image=fed(2, 3, 3, 1, dtype=tf.uint8, low=0, high=255), **crops, crop_size=[1, 2]),
        tf.image.crop_and_resize(floats([1, INF, 2], 1, 1, 3, 1), [[0.0, 0, 1, 1]], [0], [1, 3]),
        # Rounding puts the last row just outside the image.
        tf.image.crop_and_resize(image, [[0.8, 0.0, 0.0, 0.3]], [0], [9, 1]),
        tf.image.crop_and_resize(image, boxes[:0], tf.zeros([0], tf.int32), [2, 2]),
    ]


ALL = [convolution_forms, volumes, pooling_forms, normalization_edges, optimizer_edges, resize_forms, detection]
