"""The layers of Keras's own models, beside what Keras says of them."""

import json
import re

import pytest
from conftest import BUILD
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


def test_a_live_model_is_drawn():
    source = f"""
import sys, keras
sys.path.append({str(BUILD / "python")!r})
import tracescope
print(tracescope.to_dot(keras.Sequential([keras.Input([3]), keras.layers.Dense(2, name="head")])))
"""
    assert "head" in tensorflow("-c", source)
