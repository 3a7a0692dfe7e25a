#include "engine/analysis/example_features.h"

#include <algorithm>
#include <unordered_set>

#include "formats/graph/ops/op_table.h"
#include "formats/graph/scope_names.h"
#include "formats/system/error.h"

namespace tracescope::inline engine {
namespace {

/// How many calls, identities and reshapes a value is followed back through. It also ends a cycle.
constexpr int kLongestWayToParser = 64;
/// A constant may claim any size, and repeat one stored element to fill it.
constexpr int64_t kMostFeatureKeys = 100'000;

/// The first op that `is_wanted` on the way back along first inputs, or kNoOp.
template <typename IsWanted>
OpId source_along_first_inputs(const FlatGraph& flat, OpId op, IsWanted is_wanted) {
  for (int hops = 0; hops < kLongestWayToParser && op != kNoOp; ++hops) {
    if (is_wanted(op)) return op;
    const auto inputs = flat.inputs(op);
    const bool only_moves =
        flat.traits(op).passes_on || is_one_of(flat.node(op).op, {kResultOp, "Reshape", "ExpandDims", "Squeeze"});
    op = only_moves && !inputs.empty() && !inputs[0].is_control() ? inputs[0].from : kNoOp;
  }
  return kNoOp;
}

/// One parsing op. Its three versions keep their keys in different places, and all take the defaults last.
class ParserReader {
 public:
  ParserReader(const FlatGraph& flat, OpId op) : flat_(flat), op_(op), attrs_(flat.graph(op).attrs(flat.node_id(op))) {
    for (const FlatGraph::Edge& edge : flat.inputs(op)) {
      if (!edge.is_control()) inputs_.push_back(edge);
    }
  }

  std::vector<ExampleFeature> features(OpId input) const {
    const auto sparse_types = attrs_.list<DType>("sparse_types");
    const auto dense_types = attrs_.list<DType>("Tdense");
    std::vector<ExampleFeature> found;
    const auto add_lists = [&](std::string_view kind, const std::vector<DType>& dtypes, const Keys& keys) {
      for (size_t index = 0; keys.size() == dtypes.size() && index < keys.size(); ++index)
        found.push_back({keys[index], kind, {dtypes[index], Shape{kNone}}, false, input, op_});
    };
    add_lists("dense", dense_types, keys("dense_keys", 3, 2 + sparse_types.size(), dense_types.size()));
    const auto shapes = attrs_.list<Shape>("dense_shapes");
    for (size_t index = 0; index < std::min(found.size(), shapes.size()) && found.size() < inputs_.size(); ++index) {
      const FlatGraph::Edge& fallback = inputs_[inputs_.size() - found.size() + index];
      found[index].type.shape = shapes[index];
      // An empty default means that there is none.
      found[index].is_required = shapes[index].is_fully_defined() &&
                                 flat_.output_type(fallback.from, fallback.port).shape.element_count() == 0;
    }
    add_lists("sparse", sparse_types, keys("sparse_keys", 2, 2, sparse_types.size()));
    if (flat_.node(op_).op == "ParseExampleV2")
      add_lists("ragged", attrs_.list<DType>("ragged_value_types"), strings_at(4));
    std::ranges::stable_sort(found, {}, &ExampleFeature::name);
    return found;
  }

 private:
  using Keys = std::vector<std::string>;

  /// From an attribute, from the input `vector_input`, or from `count` inputs of one key each.
  Keys keys(std::string_view attr, size_t vector_input, size_t first_scalar_input, size_t count) const {
    if (flat_.node(op_).op == "ParseSingleExample") return attrs_.list<std::string>(attr);
    if (flat_.node(op_).op == "ParseExampleV2") return strings_at(vector_input);
    Keys all;
    for (size_t index = 0; index < count; ++index) {
      if (const Keys one = strings_at(first_scalar_input + index); one.size() == 1) all.push_back(one[0]);
    }
    return all;
  }

  Keys strings_at(size_t input) const {
    if (input >= inputs_.size()) return {};
    const OpId constant =
        source_along_first_inputs(flat_, inputs_[input].from, [&](OpId op) { return !flat_.traits(op).passes_on; });
    if (constant == kNoOp || !flat_.traits(constant).is_constant) return {};
    const AttrValue value = flat_.graph(constant).attr(flat_.node_id(constant), "value");
    const auto* tensor = std::get_if<StoredTensor>(&value);
    if (tensor == nullptr || tensor->type().dtype != DType::kString ||
        tensor->type().shape.element_count() > kMostFeatureKeys) {
      return {};
    }
    try {
      const Array loaded = tensor->load();
      return {loaded.elements<std::string>().begin(), loaded.elements<std::string>().end()};
    } catch (const FormatError&) {
      return {};
    }
  }

  const FlatGraph& flat_;
  OpId op_;
  Attrs attrs_;
  std::vector<FlatGraph::Edge> inputs_;
};

}  // namespace

std::vector<ExampleFeature> find_example_features(const FlatGraph& flat, const std::vector<OpId>& inputs) {
  const std::unordered_set<OpId> fed(inputs.begin(), inputs.end());
  std::vector<ExampleFeature> features;
  for (OpId op = 0; op < flat.size(); ++op) {
    const std::string_view type = flat.node(op).op;
    if ((type != "ParseExample" && type != "ParseExampleV2" && type != "ParseSingleExample") || flat.inputs(op).empty())
      continue;
    const OpId input =
        source_along_first_inputs(flat, flat.inputs(op)[0].from, [&](OpId source) { return fed.contains(source); });
    if (input != kNoOp) std::ranges::move(ParserReader(flat, op).features(input), std::back_inserter(features));
  }
  return features;
}

}  // namespace tracescope::inline engine
