"""The shape rules of ops that have no kernel, against what TensorFlow infers."""

import json

from real_tensorflow import tensorflow

GRAPH = """
import json, tensorflow.compat.v1 as tf
tf.disable_v2_behavior()
raw = tf.raw_ops
def given(*shape, dtype=tf.float32):
    return tf.placeholder(dtype, shape)
images, text, matrix = given(2, 9, 8, 3), given(dtype=tf.string), given(4, 6)
ids, sparse = given(5, dtype=tf.int32), tf.SparseTensor(given(7, 2, dtype=tf.int64), given(7), given(2, dtype=tf.int64))
tf.data.make_initializable_iterator(tf.data.Dataset.range(9).batch(3, True)).get_next()
queue = tf.RandomShuffleQueue(9, 1, [tf.float32, tf.int64], [(5, 3), ()])
queue.dequeue(), queue.dequeue_many(4), queue.dequeue_up_to(4), queue.size()
tf.TFRecordReader().read(tf.FIFOQueue(3, tf.string, [()]))
tf.image.decode_jpeg(text, 3), tf.image.decode_png(text), tf.image.decode_gif(text), tf.image.rgb_to_hsv(images)
tf.io.decode_csv(given(4, dtype=tf.string), [[0.0], [0]])
raw.ImageProjectiveTransformV2(images=images, transforms=given(2, 8), output_shape=[5, 4], interpolation="NEAREST")
tf.image.extract_glimpse(images, [3, 2], given(2, 2))
tf.image.sample_distorted_bounding_box([9, 8, 3], given(1, 1, 4))
tf.nn.dilation2d(images, given(2, 3, 3), [1, 2, 1, 1], [1, 1, 2, 1], "VALID")
audio = raw.DecodeWav(contents=text, desired_channels=1, desired_samples=16000)
raw.Mfcc(spectrogram=raw.AudioSpectrogram(input=audio[0], window_size=480, stride=160), sample_rate=audio[1])
tf.signal.irfft(tf.signal.rfft(matrix)), tf.signal.rfft2d(matrix)
tf.gradients(tf.nn.lrn(images), images), tf.gradients(tf.image.resize_bicubic(images, [4, 4]), images)
boxes = given(5, 4)
tf.gradients(tf.image.crop_and_resize(images, boxes, ids, [2, 2]), [images, boxes])
raw.SparseSegmentMeanGrad(grad=matrix, indices=ids, segment_ids=ids, output_dim0=11)
tf.sparse.segment_sum(matrix, ids, ids, num_segments=3), tf.sparse.maximum(sparse, sparse)
tf.sparse.split(sp_input=sparse, num_split=2, axis=0)
steps, lengths = given(7, 5, 4), ids
tf.nn.ctc_greedy_decoder(steps, lengths), tf.nn.ctc_beam_search_decoder(steps, lengths, top_paths=2)
tf.nn.log_uniform_candidate_sampler(given(4, 2, dtype=tf.int64), 2, 3, True, 9)
raw.CollectiveGather(input=matrix, group_size=3, group_key=1, instance_key=1, shape=[4, 6])
raw.CollectiveReduceV2(
    input=matrix, group_size=2, group_key=1, instance_key=2, ordering_token=[], merge_op="Add", final_op="Id"
)
raw.RandomGamma(shape=[2], alpha=matrix), raw.SparseMatMul(a=matrix, b=matrix, transpose_a=True)
raw.EuclideanNorm(input=matrix, axis=1), tf.unique_with_counts(ids), tf.roll(matrix, 1, 0)
graph = tf.get_default_graph()
open("graph.pb", "wb").write(graph.as_graph_def().SerializeToString())
shapes = lambda op: [each.shape.as_list() if each.shape.rank is not None else None for each in op.outputs]
print(json.dumps({op.name: shapes(op) for op in graph.get_operations()}))
"""


def says_as_much(ours, theirs):
    if theirs is None:
        return True
    return ours is not None and len(ours) == len(theirs) and all(b in (None, a) for a, b in zip(ours, theirs))


def test_shapes_are_known_wherever_tensorflow_knows_them(tracescope, tmp_path):
    expected = json.loads(tensorflow("-c", GRAPH, cwd=tmp_path))
    done = tracescope("ops", "graph.pb", "--json")
    inferred = {op["name"]: [output["shape"] for output in op["outputs"]] for op in json.loads(done.stdout)}
    wrong = {
        name: (ours, expected[name])
        for name, ours in inferred.items()
        if not all(map(says_as_much, ours, expected[name]))
    }
    assert wrong == {} and done.stderr == ""
