"""Writes ONNX models with what onnx and onnxruntime say of them. Usage: make_onnx.py FOLDER

It needs onnx and onnxruntime. answers.json has, for each model, the shapes and dtypes of its outputs, and for some
the multiply-adds, the parameters, or the real numbers of a quantised weight.
"""

import json
import pathlib
import sys

import numpy as np
import onnx
import onnxruntime as ort
from onnx import TensorProto, helper, numpy_helper
from onnxruntime import quantization

FOLDER = pathlib.Path(sys.argv[1])
RANDOM = np.random.default_rng(0)
ANSWERS = {}


def describe(arrays):
    return {name: {"shape": list(array.shape), "dtype": array.dtype.name} for name, array in arrays}


def write_node_cases():
    """ONNX's own cases, without their declared outputs, and with their small inputs stored."""
    for case in sorted((pathlib.Path(onnx.__file__).parent / "backend/test/data/node").iterdir()):
        model = onnx.load(case / "model.onnx")
        graph, data = model.graph, case / "test_data_set_0"
        outputs = []
        for index, value in enumerate(graph.output):
            if value.type.HasField("tensor_type"):
                outputs.append((value.name, numpy_helper.to_array(onnx.load_tensor(data / f"output_{index}.pb"))))
            value.ClearField("type")
        for index, value in enumerate(graph.input):
            if value.type.HasField("tensor_type"):
                tensor = onnx.load_tensor(data / f"input_{index}.pb")
                tensor.name = value.name
                if np.prod(tensor.dims) <= 16:
                    graph.initializer.append(tensor)
        graph.ClearField("value_info")
        onnx.save(model, FOLDER / f"{case.name}.onnx")
        ANSWERS[case.name] = {"outputs": describe(outputs)}


def floats(*shape):
    return RANDOM.normal(size=shape).astype("f")


def node(op, inputs, outputs="y", **attributes):
    return helper.make_node(op, inputs.split(","), outputs.split(","), **attributes)


def write(name, nodes, feeds, stored):
    inputs = [
        helper.make_tensor_value_info(key, helper.np_dtype_to_tensor_dtype(value.dtype), value.shape)
        for key, value in feeds.items()
    ]
    tensors = [numpy_helper.from_array(np.asarray(value), key) for key, value in stored.items()]
    outputs = [helper.make_empty_tensor_value_info(each) for each in nodes[-1].output if each]
    opsets = [helper.make_opsetid("", 21), helper.make_opsetid("com.microsoft", 1)]
    graph = helper.make_graph(nodes, name, inputs, outputs, tensors)
    onnx.save(helper.make_model(graph, opset_imports=opsets, ir_version=10), FOLDER / f"{name}.onnx")


def answer(name, feeds, **figures):
    path = FOLDER / f"{name}.onnx"
    session = ort.InferenceSession(path)
    results = session.run(None, feeds)
    ANSWERS[name] = {"outputs": describe(zip((each.name for each in session.get_outputs()), results)), **figures}
    model = onnx.load(path)
    model.graph.ClearField("value_info")
    for value in model.graph.output:
        value.ClearField("type")
    onnx.save(model, path)
    return results[0]


class Calibration(quantization.CalibrationDataReader):
    def __init__(self, feeds):
        self.rest = iter([feeds])

    def get_next(self):
        return next(self.rest, None)


def write_forms(name, nodes, feeds, stored, multiply_adds):
    """Quantising and optimising change neither the multiply-adds nor the parameters."""
    write(name, nodes, feeds, stored)
    plain = FOLDER / f"{name}.onnx"
    onnx.save(onnx.shape_inference.infer_shapes(onnx.load(plain)), plain)
    quantization.quantize_dynamic(plain, FOLDER / f"{name}_dynamic.onnx", per_channel=name != "images")
    for form in quantization.QuantFormat:
        path = FOLDER / f"{name}_{form.name}.onnx"
        unsigned = quantization.QuantType.QUInt8
        quantization.quantize_static(plain, path, Calibration(feeds), form, per_channel=True, activation_type=unsigned)
    parameters = sum(value.size for value in stored.values() if value.dtype == np.float32)
    for form in (name, f"{name}_dynamic", f"{name}_QDQ", f"{name}_QOperator"):
        for level in ("EXTENDED", "ALL"):
            options = ort.SessionOptions()
            options.graph_optimization_level = getattr(ort.GraphOptimizationLevel, f"ORT_ENABLE_{level}")
            options.optimized_model_filepath = str(FOLDER / f"{form}_{level}.onnx")
            ort.InferenceSession(FOLDER / f"{form}.onnx", options)
            answer(f"{form}_{level}", feeds, multiply_adds=multiply_adds, parameters=parameters)
        answer(form, feeds, multiply_adds=multiply_adds, parameters=parameters)


def write_models():
    nodes = [
        node("Conv", "x,a,a_bias", "c", pads=[1, 1, 1, 1]),
        node("Relu", "c", "r"),
        node("Conv", "r,b", "d", group=32, strides=[2, 2]),
        node("MaxPool", "d", "p", kernel_shape=[2, 2]),
        node("GlobalAveragePool", "p", "g"),
        node("Flatten", "g", "f"),
        node("Gemm", "f,w,w_bias", "s", transB=1),
        node("Relu", "s"),
    ]
    stored = dict(a=floats(32, 16, 3, 3), a_bias=floats(32), b=floats(32, 1, 3, 3), w=floats(5, 32), w_bias=floats(5))
    write_forms("images", nodes, {"x": floats(1, 16, 9, 9)}, stored, 81 * 4608 + 16 * 288 + 160)
    nodes = [
        node("Gather", "table,x", "e"),
        node("LSTM", "e,w,r", "h", hidden_size=6),
        node("Squeeze", "h,axis", "s"),
        node("MatMul", "s,out", "m"),
        node("Add", "m,bias"),
    ]
    stored = dict(table=floats(20, 8), w=floats(1, 24, 8), r=floats(1, 24, 6), out=floats(6, 3), bias=floats(3))
    write_forms("words", nodes, {"x": np.ones([7, 2], "i8")}, {**stored, "axis": np.array([1])}, 14 * (24 * 14 + 18))


def write_fused():
    def case(op, inputs, outputs, multiply_adds, feeds, **attributes):
        name = f"{op}_{len(ANSWERS)}"
        write(name, [node(op, inputs, outputs, domain="com.microsoft", **attributes)], feeds, {})
        answer(name, feeds, multiply_adds=multiply_adds)

    x, longer = floats(2, 5, 16), floats(2, 7, 16)
    case("Attention", "x,w,b", "y", 10 * 768 + 50 * 32, dict(x=x, w=floats(16, 48), b=floats(48)), num_heads=2)
    feeds = dict(x=x, w=floats(16, 48), b=floats(48), past=floats(2, 2, 2, 3, 8))
    case("Attention", "x,w,b,,past", "y,present", 10 * 768 + 80 * 32, feeds, num_heads=2)
    case("MultiHeadAttention", "x,k,v", "y", 70 * 24, dict(x=x, k=longer, v=floats(2, 7, 8)), num_heads=2)
    feeds = dict(x=x, k=floats(2, 5, 8), v=floats(2, 5, 8), ends=np.int32([4, 4]), total=np.array(5, "i"))
    case("GroupQueryAttention", "x,k,v,,,ends,total", "y,pk,pv", 50 * 32, feeds, num_heads=2, kv_num_heads=1)
    case("FusedMatMul", "x,k", "y", 70 * 16, dict(x=x, k=longer), transB=1)
    case("FusedMatMul", "x,k", "y", 10 * 48, dict(x=x, k=floats(5, 16, 3)), transBatchA=1)
    case("SkipLayerNormalization", "x,x,g", "y,,,sum", 0, dict(x=x, g=floats(16)))
    for op in ("BiasGelu", "FastGelu"):
        case(op, "x,g", "y", 0, dict(x=x, g=floats(16)))
    feeds = dict(ids=np.ones([2, 5], "i"), words=floats(9, 16), places=floats(5, 16), g=floats(16))
    case("EmbedLayerNormalization", "ids,,words,places,,g,g", "y,mask", 0, feeds)


def write_quantised():
    def case(name, nodes, stored, feeds):
        write(name, nodes, feeds, stored)
        real = answer(name, feeds, parameters=8 * 32)
        ANSWERS[name]["real"] = (real.T if name.startswith("bits") else real).tolist()

    for dtype in ("INT4", "UINT4", "INT8", "FLOAT8E4M3FN", "FLOAT8E5M2", "FLOAT8E4M3FNUZ", "FLOAT8E5M2FNUZ"):
        kind = helper.tensor_dtype_to_np_dtype(getattr(TensorProto, dtype))
        weight = RANDOM.uniform(0 if dtype == "UINT4" else -7, 7, [8, 32]).astype("f").astype(kind)
        layouts = [
            ([8], dict(axis=0)),
            ([32], {}),
            ([8, 3], dict(block_size=12)),
            ([2, 32], dict(axis=0, block_size=4)),
        ]
        for index, (shape, attributes) in enumerate(layouts):
            zero = RANDOM.integers(0, 1 if "FLOAT" in dtype else 5, shape).astype("f").astype(kind)
            nodes = [node("DequantizeLinear", "w,scale,zero", **attributes)]
            case(f"{dtype}_{index}", nodes, dict(w=weight, scale=floats(*shape), zero=zero), {})
    stored = dict(w=RANDOM.integers(0, 256, [8, 2, 8], "B"), scale=floats(16), zero=RANDOM.integers(0, 256, 8, "B"))
    for inputs in ("x,w,scale", "x,w,scale,zero"):
        nodes = [node("MatMulNBits", inputs, domain="com.microsoft", K=32, N=8, bits=4, block_size=16)]
        used = {key: value for key, value in stored.items() if key in inputs}
        case(f"bits_{len(used)}", nodes, used, {"x": np.eye(32, dtype="f")})


def write_resizes():
    for index, scale in enumerate([0.7, 0.9, 1.3, 2.1, 1 / 3]):
        feeds = {"x": floats(1, 1, 10, 30)}
        write(f"resize_{index}", [node("Resize", "x,,s")], feeds, {"s": np.float32([1, 1, scale, scale])})
        answer(f"resize_{index}", feeds, parameters=0)


ort.set_default_logger_severity(3)
for writer in (write_node_cases, write_models, write_fused, write_quantised, write_resizes):
    writer()
(FOLDER / "answers.json").write_text(json.dumps(ANSWERS))
