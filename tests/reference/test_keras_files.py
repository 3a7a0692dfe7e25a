"""The layers of Keras's own models, beside what Keras says of them."""

import json
import os
import re

import pytest
from conftest import BUILD, ROOT
from real_tensorflow import tensorflow

DESCRIBE = """
import json, sys, keras
model = getattr(keras.applications, sys.argv[1])(weights=None)
open("model.json", "w").write(model.to_json())
print(json.dumps({layer.name: [layer.output.shape, layer.count_params()] for layer in model.layers[1:]}))
"""


@pytest.mark.parametrize("name", ["Xception", "InceptionV3", "MobileNetV2"])
def test_shapes_and_weights_follow_from_the_settings_alone(tracescope, tmp_path, name):
    expected = json.loads(tensorflow("-c", DESCRIBE, name, cwd=tmp_path))
    # Keras 2 notes no shapes.
    description = tmp_path / "model.json"
    description.write_text(re.sub(r'"shape": \[[^]]*\]', '"shape": null', description.read_text()))
    rows = json.loads(tracescope("summary", "model.json", "--json").stdout)["layers"]
    assert {row["name"]: [row["shape"], row["parameters"]] for row in rows} == expected


def disagreements(report, folder):
    """Where a generated model's two files differ from what Keras says, or from each other."""
    facts = json.loads((folder / "facts.json").read_text())
    for path in (folder / "model.keras", folder / "model.h5"):
        info, summary = report("info", path), report("summary", path, "--depth", "all")
        rows = {row["name"]: row for row in summary["layers"]}
        pairs = {
            "inputs": ([{key: row[key] for key in ("name", "shape")} for row in info["inputs"]], facts["inputs"]),
            "outputs": ([row["shape"] for row in info["outputs"]], facts["outputs"]),
            "totals": [[side["parameters"], side["multiply_adds"]] for side in (summary, facts)],
        }
        for name, layer in facts["layers"].items():
            row = rows.get(name, {})
            pairs[name] = [row.get("shape"), row.get("parameters")], [layer["shapes"][0], layer["parameters"]]
        yield from ((str(path), name, *pair) for name, pair in pairs.items() if pair[0] != pair[1])
    changes = report("diff", folder / "model.keras", folder / "model.h5")
    yield from ((str(folder), changes[key]) for key in ("added", "removed", "changed", "values") if changes.get(key))


def test_generated_models_agree_with_keras(tracescope, tmp_path):
    def report(*arguments):
        return json.loads(tracescope(*arguments, "--json").stdout)

    count = int(os.environ.get("TRACESCOPE_KERAS_MODELS", 12))
    tensorflow(ROOT / "tests/models/random_keras.py", tmp_path, 0, count)
    assert [found for seed in range(count) for found in disagreements(report, tmp_path / str(seed))] == []


LIST_CLASSES = """
import inspect, json, keras
from keras.src.ops import core, einops, image, linalg, math, nn, numpy
def names(module, base):
    return {each.__name__ for each in vars(module).values() if inspect.isclass(each) and issubclass(each, base)}
layers = names(keras.layers, keras.Layer) - {"InputLayer"}
operations = set().union(*(names(each, keras.Operation) for each in (core, einops, image, linalg, math, nn, numpy)))
print(json.dumps([[name, "keras.layers"] for name in layers] + [[name, "keras.src.ops"] for name in operations]))
"""


def test_every_class_of_keras_is_in_the_op_table(tracescope, tmp_path):
    def custom_classes(classes):
        layers = [{"class_name": "InputLayer", "name": "x", "config": {"batch_shape": [None, 4]}}]
        layers += [
            {"class_name": name, "module": module, "name": f"n{index}", "inbound_nodes": [[["x", 0, 0]]]}
            for index, (name, module) in enumerate(classes)
        ]
        config = {"layers": layers, "input_layers": ["x", 0, 0], "output_layers": ["n0", 0, 0]}
        (tmp_path / "model.json").write_text(json.dumps({"class_name": "Functional", "config": config}))
        warnings = json.loads(tracescope("info", "model.json", "--json").stdout)["warnings"]
        return {name for warning in warnings if warning["kind"] == "custom-layers" for name in warning["names"]}

    bases = {"Operation", "SegmentReduction"}
    classes = json.loads(tensorflow("-c", LIST_CLASSES))
    assert len(classes) > 400 and custom_classes(classes) == bases


def test_a_live_model_is_drawn():
    source = f"""
import sys, keras
sys.path.append({str(BUILD / "python")!r})
import tracescope
print(tracescope.to_dot(keras.Sequential([keras.Input([3]), keras.layers.Dense(2, name="head")])))
"""
    assert "head" in tensorflow("-c", source)
