#pragma once

// ONNX stores weights, sizes, indices and scales alike, and keeps a weight's quantisation in the op that reads it. So
// what a stored tensor is follows from how it is used.

#include <functional>
#include <unordered_map>

#include "formats/onnx/onnx_messages.h"

namespace tracescope::inline formats {

/// The uses of the values of one graph, those in its subgraphs included. The graph must outlive it.
class OnnxUses {
 public:
  /// Gives a tensor without `read` for a name that is not stored.
  using StoredNamed = std::function<ForeignTensor(std::string_view)>;

  /// Throws FormatError.
  OnnxUses(const OnnxGraph& graph, int depth) { note_graph(graph, depth); }

  bool is_parameter(std::string_view name, const TensorType& type) const;
  /// The tensor, with the way to its real numbers if it is quantised. Nothing is read yet.
  ForeignTensor with_quantisation(std::string_view name, ForeignTensor tensor, const StoredNamed& stored_named) const;

 private:
  struct Use {
    bool as_data = false;
    bool as_setting = false;  ///< As a size, an index, a bound, a scale or a zero point.
    bool is_quantised = false;
    std::string_view scale{};
    std::string_view further_scale{};  ///< A bias has the product of its op's two scales.
    std::string_view zero_point{};
    int64_t axis = 0;
    int64_t block_size = 0;
    int64_t packed_bits = 0;  ///< If it is not 0, the bytes hold rows of `row_length` such integers.
    int64_t row_length = 0;
  };

  void note_graph(const OnnxGraph& graph, int depth);
  void note_inputs(const OnnxNode& node);
  void note_quantisation(const OnnxNode& node);
  void note_rescaling(const OnnxGraph& graph);
  bool is_only_setting(std::string_view name) const;

  std::unordered_map<std::string_view, Use> uses_;
};

}  // namespace tracescope::inline formats
