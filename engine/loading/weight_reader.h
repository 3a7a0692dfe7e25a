#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "engine/loading/model_source.h"
#include "formats/checkpoint/checkpoint.h"
#include "formats/facts/model_facts.h"

namespace tracescope::inline engine {

/// The value that a constant op holds. Throws FormatError.
Array read_constant(const FlatGraph& flat, OpId op);

/// Reads a model's stored weights one at a time, and runs nothing. The facts, and what the source refers to, must
/// outlive it. Not thread-safe.
class WeightReader {
 public:
  WeightReader(ModelSource source, const ModelFacts& facts) : source_(std::move(source)), facts_(facts) {}

  /// A constant comes from the graph, a saved variable from the checkpoint that a run would use, and a recorded one
  /// from the last kept call of its trace. Of a checkpoint only that tensor is read; a call's values are decoded
  /// together. Throws UsageError if no value is stored, and FileError or FormatError if it cannot be read.
  Array read(WeightId weight);
  /// The same, except that a quantised weight comes as the real numbers that it stands for.
  Array read_real(WeightId weight);
  bool is_quantised(WeightId weight) const;
  /// Of a quantised weight: for each element, the distance between the real numbers that it can stand for.
  Array read_steps(WeightId weight) const { return foreign_tensor(weight)->read_steps(); }

  /// Where the variables' values come from, once one was read: "the checkpoint model/variables/variables", or "the
  /// start of call 3". Printable.
  const std::string& origin() const { return origin_; }
  /// The key from which the model restores a variable; empty if it does not. It needs no checkpoint.
  std::string checkpoint_key(WeightId weight);

 private:
  /// A tensor in a checkpoint, or a slice of one.
  struct Place {
    std::string key;
    std::string slice;
  };

  /// Null unless the graph is translated and its file holds the value.
  const ForeignTensor* foreign_tensor(WeightId weight) const;
  void open_kept_call();
  void open_checkpoint();
  std::vector<Place> places_of(const Weight& weight);
  void note_places(NodeId saver);
  Array read_saved(const Weight& weight);

  ModelSource source_;
  const ModelFacts& facts_;
  std::string origin_;
  std::map<std::string, Array, std::less<>> recorded_;  ///< By the name of the trace's input.
  std::optional<Checkpoint> checkpoint_;
  bool has_places_ = false;
  std::multimap<std::string, Place> places_;  ///< By the variable's shared name, in the order of the Savers.
};

}  // namespace tracescope::inline engine
