"""Measures how soon Keras, TensorFlow Lite and ONNX files are drawn."""

import json
import pathlib
import struct
import zipfile

import h5py
import onnx_format as onnx
from beside_tensorflow import output_of, wall_seconds
from wire_format import node

SIDE = 16384
FOREIGN = pathlib.Path(__file__).resolve().parent.parent / "data/foreign"


def write_heavy_models(folder):
    """Each has one matrix of 1 GiB."""
    zeros = bytes(4 * SIDE * SIDE)
    dense = {"name": "fc", "units": SIDE, "use_bias": False, "batch_input_shape": [None, SIDE]}
    description = json.dumps(
        {"class_name": "Sequential", "config": {"layers": [{"class_name": "Dense", "config": dense}]}}
    )
    for name, dataset in (("heavy.h5", "model_weights/fc/fc/kernel"), ("model.weights.h5", "layers/dense/vars/0")):
        with h5py.File(folder / name, "w") as file:
            file.attrs["model_config"] = description
            file.create_dataset(dataset, [SIDE, SIDE], "f")[-1, -1] = 1
    with zipfile.ZipFile(folder / "heavy.keras", "w") as archive:
        archive.writestr("config.json", description)
        archive.write(folder / "model.weights.h5", "model.weights.h5")
    matrix = onnx.tensor("w", onnx.np.frombuffer(zeros, "f").reshape(SIDE, SIDE))
    main = onnx.graph([onnx.op("MatMul", "x,w", "y")], [onnx.value("x", 1, SIDE)], ["y"], [matrix])
    (folder / "heavy.onnx").write_bytes(onnx.model(main))
    # The small sample's matrix is told to be this large, and runs on into the zeros after the file.
    small = (FOREIGN / "float.tflite").read_bytes()
    grown = small.replace(struct.pack("<3i", 2, 3, 4), struct.pack("<3i", 2, SIDE, SIDE))
    (folder / "heavy.tflite").write_bytes(
        grown.replace(struct.pack("<if", 48, -1), struct.pack("<if", len(zeros), -1)) + zeros
    )
    return [folder / f"heavy.{ending}" for ending in ("keras", "h5", "tflite", "onnx")]


def measure(program, folder, paths):
    def export_seconds(path):
        return min(wall_seconds([program, "export", path, "-o", folder / "out.svg"]) for _ in range(5))

    print(f"starting the program: {min(wall_seconds([program, '--version']) for _ in range(20)):.4f} s")
    for path in write_heavy_models(folder):
        parameters = json.loads(output_of([program, "summary", path, "--json"]))["parameters"]
        print(f"export of {path.name}, with {parameters:,} parameters: {export_seconds(path):.3f} s", flush=True)
        path.unlink()
    for path in paths:
        count = len(json.loads(output_of([program, "ops", path, "--json"])))
        chain = (
            node(f"s{index // 3}/n{index}", "Neg", f"s{(index - 1) // 3}/n{index - 1}") for index in range(1, count)
        )
        (folder / "peer.pb").write_bytes(node("s0/n0", "Placeholder") + b"".join(chain))
        peer = export_seconds(folder / "peer.pb")
        print(f"export of {path.name}: {export_seconds(path):.3f} s, and of a chain of {count} ops {peer:.3f} s")
