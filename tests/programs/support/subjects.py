"""Draws each kind of subject with the engine whose module the argument names."""

import importlib
import sys

import tracescope

tf = importlib.import_module(sys.argv[1])
function = tf.function(lambda x: tf.nn.relu(x))
function(tf.ones([1])), function(tf.ones([2]))
concrete = function.get_concrete_function(tf.ones([2]))
for subject in (function, concrete, concrete.graph, concrete.graph.as_graph_def()):
    assert "Relu" in tracescope.to_dot(subject)
    assert "Relu" in tracescope.show(subject)._repr_mimebundle_()["image/svg+xml"]
assert "2 traces" in tracescope.history(function) and "(1,) → (2,)" in tracescope.history(function)
