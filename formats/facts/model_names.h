#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "formats/facts/model_facts.h"

namespace tracescope::inline formats {

/// Where two things have the same name, it means the one whose kind comes first.
enum class NameKind : uint8_t { kInput, kOutput, kOp, kLayer, kWeight, kTensor, kCall, kScope };

/// Something that a user can name, and the tensor that stands for it.
struct Named {
  NameKind kind = NameKind::kOp;
  std::string name;  ///< Any bytes.
  OpId op = kNoOp;   ///< It is kNoOp for a layer whose result does not leave it.
  /// Nothing if the name is an op's and has no ":PORT".
  std::optional<int32_t> port{};
  LayerId layer = kNoLayer;
};

/// Finds what a user means by a name. Every flag and field that takes one asks this.
///
/// A name is a signature's key, an op's path with or without ":PORT", a layer as `summary` lists it, a weight, a tensor
/// of a format that names them, a called function, or a name scope. Failing those, it is the end of one of them,
/// or a group that the picture has made up.
/// It is for one thread, and the facts must outlive it.
class ModelNames {
 public:
  enum class Use : uint8_t {
    kFeed,   ///< Inputs and variables come first.
    kFetch,  ///< Outputs come first.
    kShow,   ///< A layer need not have one result, so a shared one stands for its first call.
  };

  /// Per op: whether the picture draws it in a group of that name.
  using FindDrawn = std::function<std::vector<bool>(const std::string& name)>;

  explicit ModelNames(const ModelFacts& facts, FindDrawn find_drawn = {});

  /// All that fit the name equally well. It is empty if nothing does.
  std::vector<Named> find(const std::string& name, Use use) const;
  /// Throws UsageError, with the nearest names if nothing fits, and with the choices if several things do.
  Named require(const std::string& name, Use use) const;
  /// Per op: whether it has that type, or is or lies in what has that name. Throws UsageError if none does.
  std::vector<bool> require_ops(const std::string& name) const;
  /// The name of the model's one input, which `value` is for. Throws UsageError, showing `form`, if it has not just
  /// one.
  std::string only_input(std::string_view value, std::string_view form) const;
  /// Those of the inputs that need a value; if none does, all of them.
  std::vector<std::string> needed_inputs() const;

 private:
  using Index = std::multimap<std::string, Named, std::less<>>;

  const Index& inner_names() const;
  std::vector<Named> find_ops(std::string_view name, bool is_whole_path) const;
  std::vector<Named> find_endings(const std::string& name) const;
  std::vector<bool> ops_in_group(const std::string& name) const;
  std::vector<Named> results_of(const std::string& scope, const std::vector<bool>& is_inside) const;
  [[noreturn]] void refuse_unknown(const std::string& name, Use use) const;

  const ModelFacts& facts_;
  const FlatGraph& flat_;
  FindDrawn find_drawn_;
  Index keys_and_weights_;
  /// Layers, tensors and calls take a walk over the graph, which most names do not need.
  mutable std::optional<Index> inner_names_;
};

/// The names that the op's format gives its outputs, by port. Any bytes; some or all may be missing.
std::vector<std::string> tensor_names(const FlatGraph& flat, OpId op);

/// Per op: whether its type, its path or a scope around it is `pattern`.
std::vector<bool> ops_matching(const FlatGraph& flat, std::string_view pattern);

}  // namespace tracescope::inline formats
