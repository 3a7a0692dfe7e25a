"""`tf.data`, as far as it bears on tracing."""

from tracescope.tf import _unsupported
from tracescope.tf.data import _loops  # noqa: F401
from tracescope.tf.data._dataset import Dataset, DatasetSpec
from tracescope.tf.data._iterator import Iterator, IteratorSpec, NumpyIterator

__all__ = ["Dataset", "DatasetSpec", "Iterator", "IteratorSpec", "NumpyIterator"]

AUTOTUNE = -1
INFINITE_CARDINALITY = -1
UNKNOWN_CARDINALITY = -2

experimental = _unsupported.namespace(
    "tf.data.experimental",
    AUTOTUNE=AUTOTUNE,
    INFINITE_CARDINALITY=INFINITE_CARDINALITY,
    UNKNOWN_CARDINALITY=UNKNOWN_CARDINALITY,
    cardinality=lambda dataset: dataset.cardinality(),
)

__getattr__ = _unsupported.missing_names("tf.data")
