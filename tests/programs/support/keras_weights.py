"""A model whose weights all have one shape, so that only their values show a mix-up.

keras_weights.txt lists the datasets of the weights file that real Keras writes for it.
"""

import h5py
import tensorflow as tf
from tensorflow.keras import layers


class Shift(layers.Layer):
    def __init__(self, **kwargs):
        super().__init__(**kwargs)
        self.centre = self.add_weight(shape=(1,), trainable=False)
        self.gain = self.add_weight(shape=(1,))


class Tangle(tf.keras.Model):
    def __init__(self):
        super().__init__()
        self._hidden = Shift()
        self.grid = [[Shift()], {"b": Shift(trainable=False), "a": Shift()}]
        self.odd, self.rest = [], []
        for _ in range(2):
            self.rest.append(Shift())
            self.odd.append(Shift())
        self.built = True


def numbered():
    model = Tangle()
    shifts = [model._hidden, model.grid[0][0], model.grid[1]["a"], model.grid[1]["b"], *model.odd, *model.rest]
    for number, shift in enumerate(shifts):
        shift.centre.assign([number + 0.5])
        shift.gain.assign([float(number)])
    return model


numbered().save_weights("a.weights.h5")
with h5py.File("a.weights.h5") as file:
    file.visititems(lambda path, item: print(path, item[()].item()) if isinstance(item, h5py.Dataset) else None)
