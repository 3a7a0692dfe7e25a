#pragma once

#include <string>
#include <vector>

#include "formats/values/shape.h"

namespace tracescope::inline formats {

/// What `tf.function` remembers of an argument: the part of it that decides whether a trace can be reused.
/// Code may recurse over it: recorders nest it at most 64 deep, and protobuf reads at most 100 levels.
struct ArgumentType {
  enum class Kind {
    kValue,  ///< A Python number, string, bool or None.
    kTensor,
    kVariable,
    kObject,    ///< Any other Python object.
    kSequence,  ///< A list or tuple.
    kMapping,
    kRecord,  ///< A named tuple or the like.
  };

  Kind kind = Kind::kValue;
  /// The parameter's name, a field's name or a key's repr; empty inside a sequence.
  std::string name;
  /// Of a tensor or variable.
  TensorType tensor;
  /// For people: a value's or object's repr, or a container's class.
  std::string text;
  /// What is compared. Equal values have one identity (`1`, `1.0` and `True` too), as do equal objects, aliased
  /// variables within a call, and containers of one class.
  std::string identity;
  std::vector<ArgumentType> children;

  bool is_container() const { return kind == Kind::kSequence || kind == Kind::kMapping || kind == Kind::kRecord; }
  bool is_graph_input() const { return kind == Kind::kTensor || kind == Kind::kVariable; }
  /// For a dataset, an iterator or an optional, the dtype of the one handle that stands for it in a graph. Its children
  /// describe its elements. Otherwise kInvalid.
  DType handle_dtype() const {
    if (kind != Kind::kRecord || !identity.starts_with("composite ")) return DType::kInvalid;
    return text == "Iterator" ? DType::kResource
                              : (text == "Dataset" || text == "Optional" ? DType::kVariant : DType::kInvalid);
  }

  /// The way to a child, given the way to this: "batch['ids']", "pair[0]" or "point.x".
  std::string child_path(const std::string& path, size_t index) const;
  /// "float32[32,4]", "Variable float32[]", "2.5", "[int32[], 7]" or "{'ids': float32[2,5]}".
  std::string to_string() const;
};

/// The types of a call's arguments, one per parameter.
using Signature = std::vector<ArgumentType>;

/// "x: float32[32,4], training=True".
std::string to_string(const Signature& signature);

}  // namespace tracescope::inline formats
