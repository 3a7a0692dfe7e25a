"""An opened optimiser says which weight each update changes."""

import re

import pytest

STEP = """
import tensorflow as tf
keras = tf.keras
layers = [keras.layers.Dense(3, name=f"floor{index}") for index in range(%d)]
model = keras.Sequential([keras.Input((3,)), *layers])
optimizer = keras.optimizers.Adam()
optimizer.build(model.trainable_variables)
@tf.function
def step(x):
    with tf.GradientTape() as tape:
        loss = tf.reduce_mean(model(x) ** 2)
    optimizer.apply_gradients(zip(tape.gradient(loss, model.trainable_variables), model.trainable_variables))
    return loss
step(tf.ones([2, 3]))
"""


@pytest.mark.parametrize("layer_count", [2, 3, 5, 10])
def test_each_update_is_titled_after_its_weight(tracescope, tmp_path, layer_count):
    (tmp_path / "step.py").write_text(STEP % layer_count)
    tracescope("trace", "step.py", "-o", "step.tftrace")
    tracescope("export", "step.tftrace", "--expand", "adam", "-o", "step.dot")
    titled = re.findall(r"update [\w/]*(floor\d+/[a-z]+)", (tmp_path / "step.dot").read_text())
    assert set(titled) == {f"floor{index}/{name}" for index in range(layer_count) for name in ("kernel", "bias")}
