#pragma once

// `tf.data`: a dataset is a recipe, and a cursor is one pass over it. Elements are made when they are asked for, on the
// thread that asks. Everything here throws EngineError, and nothing is thread-safe.

#include <functional>
#include <memory>
#include <optional>

#include "engine/core/op_graph.h"
#include "engine/core/runtime.h"

namespace tracescope::inline engine {

inline constexpr int64_t kInfiniteCardinality = -1;
inline constexpr int64_t kUnknownCardinality = -2;

/// The tensors of one element, or nothing at the end.
using Element = std::optional<Arrays>;
/// Gives the next element. It keeps its place in what it captures by value, so a copy goes on from the same place.
/// That is how stepping back rewinds an iterator. It is not called again after the end.
using Cursor = std::function<Element(Runtime&)>;

/// What a variant tensor holds. It never changes.
struct Dataset {
  static constexpr std::string_view kKind = "a dataset";

  std::function<Cursor(Runtime&)> open;
  int64_t cardinality = kUnknownCardinality;
  int64_t batch_size = kNone;  ///< The first size of every element, by which `unbatch` knows its cardinality.
  int depth = 0;               ///< Of the chain of datasets behind it.
};

/// The variant for a new dataset, which reads those among `inputs`.
Array make_dataset(std::span<const Array> inputs, int64_t cardinality, std::function<Cursor(Runtime&)> open,
                   int64_t batch_size = kNone);
inline int64_t cardinality_of(const Array& dataset) { return state_as<Dataset>(dataset).cardinality; }
inline int64_t batch_size_of(const Array& dataset) { return state_as<Dataset>(dataset).batch_size; }
/// The first size of the first component for which the running op's `output_shapes` has one.
int64_t declared_batch_size(const KernelContext& context);
/// Unlike a bare cursor, it may be called after its end.
Cursor open_dataset(const Array& dataset, Runtime& runtime);

/// Lives while an op takes elements. One such op can run for ever, as a filter of an endless dataset does. A script can
/// be interrupted; a graph from a file cannot, so there the work of one op is limited.
class PipelineWork {
 public:
  PipelineWork();
  ~PipelineWork();
  PipelineWork(const PipelineWork&) = delete;
  PipelineWork& operator=(const PipelineWork&) = delete;
};

/// The function that an attribute of the running op names, with the inputs that it captured.
class ElementFunction {
 public:
  ElementFunction(const KernelContext& context, std::string_view attr, std::span<const Array> captured);

  Arrays operator()(Arrays arguments, Runtime& runtime) const;
  /// For one that gives a bool.
  bool holds_for(const Arrays& arguments, Runtime& runtime) const;

 private:
  std::shared_ptr<const OpGraph> body_;
  Arrays captured_;
};

}  // namespace tracescope::inline engine
