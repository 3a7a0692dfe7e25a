"""What the ops on images refuse. Their values are in the cases of tests/models/spatial_cases.py."""

import json

import numpy as np
import pytest
from wire_format import FLOAT, field, node, shape

IMAGE = np.ones((1, 3, 3, 1), np.float32)
BOX = np.float32([[0, 0, 1, 1]])
SCORE, HALF = np.float32([1]), np.float32(0.5)


def tensor_node(name, value):
    dtype = 1 if value.dtype == np.float32 else 3
    tensor = field(1, dtype) + field(2, shape(*value.shape)) + field(4, value.tobytes())
    return node(name, "Const", dtype=field(6, dtype), value=field(8, tensor))


def encoded(value):
    if isinstance(value, list):
        return field(1, *(field(3, number) for number in value))
    return field(5, 1) if value is True else field(2, value)


def graph_of(op, inputs, attrs):
    names = [f"in{index}" for index in range(len(inputs))]
    own = node("y", op, *names, T=FLOAT, **{name: encoded(value) for name, value in attrs.items()})
    return b"".join(map(tensor_node, names, inputs)) + own


def window(**changes):
    return {"strides": [1, 1, 1, 1], "padding": "SAME", **changes}


def explicit(*borders, **changes):
    return window(padding="EXPLICIT", explicit_paddings=list(borders), **changes)


REFUSALS = [
    ("Conv2D", [IMAGE, IMAGE.reshape(3, 3, 1, 1)], window(data_format="NCHW_VECT_C"), "`data_format`"),
    ("Conv2D", [IMAGE, IMAGE.reshape(3, 3, 1, 1)], window(explicit_paddings=[0] * 8), "must be empty unless"),
    ("Conv2D", [IMAGE, IMAGE.reshape(3, 3, 1, 1)], explicit(1, 0, 0, 0, 0, 0, 0, 0), "0 along the batch"),
    ("Conv3D", [IMAGE[None], IMAGE.reshape(1, 3, 3, 1, 1)], window(), "`strides` must be 5 numbers"),
    ("MaxPool", [IMAGE], explicit(0, 0, 2, 0, 0, 0, 0, 0, ksize=[1, 2, 2, 1]), "smaller than the window"),
    ("AvgPool", [IMAGE], window(ksize=[2, 1, 1, 1]), "`ksize` along the batch"),
    ("MaxPoolGradGrad", [IMAGE, IMAGE[:, :1], IMAGE], window(ksize=[1, 1, 1, 1]), "shapes must be equal"),
    ("ResizeBicubic", [IMAGE, np.int32([0, 2])], {}, "height and width must be from 1"),
    ("ResizeBilinear", [IMAGE, np.int32([2, 2])], {"align_corners": True, "half_pixel_centers": True}, "both be true"),
    ("ScaleAndTranslate", [IMAGE, np.int32([2, 2]), BOX[0, 2:], BOX[0, :2]], {"kernel_type": "sinc"}, "`kernel_type`"),
    ("CropAndResize", [IMAGE, BOX, np.int32([1]), np.int32([2, 2])], {}, "index 1 is not in [0, 1)"),
    ("CropAndResize", [IMAGE, BOX + np.nan, np.int32([0]), np.int32([2, 2])], {}, "a box is not finite"),
    ("NonMaxSuppressionV2", [BOX, SCORE, np.int32(-1), HALF], {}, "`max_output_size`"),
    ("NonMaxSuppressionV2", [BOX, SCORE, np.int32(1), np.float32(2)], {}, "`iou_threshold`"),
    ("NonMaxSuppressionV2", [BOX, BOX[0], np.int32(1), HALF], {}, "dimensions must be equal"),
    ("NonMaxSuppressionWithOverlaps", [BOX, SCORE, np.int32(1), HALF, HALF], {}, "dimensions must be equal"),
    ("BatchMatMul", [IMAGE[0], IMAGE.reshape(1, 1, 9)], {}, "shapes must be equal"),
]


@pytest.mark.parametrize("op, inputs, attrs, reason", REFUSALS, ids=[row[0] for row in REFUSALS])
def test_what_cannot_be_honoured_is_refused_with_its_reason(tracescope, tmp_path, op, inputs, attrs, reason):
    (tmp_path / "graph.pb").write_bytes(graph_of(op, inputs, attrs))
    assert reason in tracescope("run", "graph.pb", "--fetch", "y", status=1).stderr


def test_a_window_far_larger_than_the_volume_visits_only_the_volume(tracescope, tmp_path):
    attrs = window(strides=[1] * 5, ksize=[1, *[2**20] * 3, 1])
    (tmp_path / "graph.pb").write_bytes(graph_of("AvgPool3D", [BOX.reshape(1, 1, 2, 2, 1)], attrs))
    assert (
        json.loads(tracescope("run", "graph.pb", "--fetch", "y", "--json").stdout)["outputs"][0]["values"] == [0.5] * 4
    )
