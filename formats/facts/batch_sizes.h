#pragma once

#include <map>
#include <string>
#include <vector>

#include "formats/graph/flat_graph.h"

namespace tracescope {

/// A graph's shapes at a batch of 1. The batch is the unknown first axis of an input, and is followed from op to op.
/// It works out only what it is asked for, so it is for one thread. The graph must outlive it.
class BatchSizes {
 public:
  explicit BatchSizes(const FlatGraph& flat);

  /// The inputs whose batch is unknown, with their shapes at a batch of 1.
  const std::map<OpId, Shape>& inputs() const { return inputs_; }
  /// What else an input leaves open: "the sequence length (axis 1 of words)". Printable; empty if nothing.
  const std::string& open_size() const { return open_size_; }
  /// Takes up what inference has made of `inputs`, which goes before what was followed.
  void learn(InferredShapes inferred);

  /// `stored` is the graph's shape for that output. Sizes that the batch does not settle stay unknown.
  Shape shape(OpId op, int32_t port, const Shape& stored);

 private:
  void note_input(OpId op);
  Shape inferred_shape(OpId op, int32_t port, const Shape& stored) const;
  Shape with_followed_size(OpId op, int32_t port, const Shape& stored) const;
  void follow_to(OpId op);
  int64_t first_unknown_size(OpId op) const;

  const FlatGraph& flat_;
  std::map<OpId, Shape> inputs_;
  std::string open_size_;
  bool has_batch_ = false;
  InferredShapes inferred_;
  /// Per op: the size of the first unknown axis of its outputs, kNone, or a mark that it has not been followed.
  std::vector<int64_t> followed_;
};

}  // namespace tracescope
