"""A save on the built-in engine that fails, at whichever file, leaves the earlier files as they were."""

import pytest

SCRIPT = """
import pathlib, resource, signal
import tensorflow as tf

model = tf.Module()
model.gain = tf.Variable(1.0)
model.scaled = tf.function(lambda x: x * model.gain, input_signature=[tf.TensorSpec([])])
state = tf.train.Checkpoint(model=model)
manager = tf.train.CheckpointManager(state, "out", 1)
save = lambda: {save}
files = lambda: {{path: path.read_bytes() for path in pathlib.Path("out").rglob("*") if path.is_file()}}
save()
before = files()
model.gain.assign(2.0)
signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
usual = resource.getrlimit(resource.RLIMIT_FSIZE)
for size in sorted({{len(content) for content in before.values()}}):
    resource.setrlimit(resource.RLIMIT_FSIZE, (size - 8, usual[1]))
    try:
        save()
    except OSError:
        resource.setrlimit(resource.RLIMIT_FSIZE, usual)
        print(files() == before)
"""


@pytest.mark.parametrize(
    "save, count", [("tf.saved_model.save(model, 'out')", 3), ("state.write('out/a')", 2), ("manager.save(1)", 3)]
)
def test_a_full_disk_loses_nothing(tracescope, tmp_path, save, count):
    (tmp_path / "script.py").write_text(SCRIPT.format(save=save))
    assert tracescope("trace", "script.py", "-o", "run").stdout.split() == ["True"] * count
