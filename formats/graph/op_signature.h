#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "formats/graph/attr.h"

namespace tracescope::inline formats {

/// One named input or output of an op. It stands for several tensors when it has a count or a type list.
struct ArgSignature {
  std::string name;
  DType dtype = DType::kInvalid;  ///< When fixed.
  std::string type_attr;
  std::string count_attr;
  std::string type_list_attr;

  bool is_list() const { return !count_attr.empty() || !type_list_attr.empty(); }
  /// The dtype of each tensor that it stands for on a node with these attributes; kInvalid where they do not say.
  std::vector<DType> dtypes(const Attrs& attrs) const;
};

struct AttrSignature {
  std::string name;
  std::string kind;         ///< "int", "type", "list(shape)" and so on.
  AttrValue default_value;  ///< Empty if the attribute is required.
  std::vector<DType> allowed_dtypes;
};

/// What TensorFlow declares about an op type.
struct OpSignature {
  std::string name;
  bool is_stateful = false;
  std::vector<ArgSignature> inputs;
  std::vector<ArgSignature> outputs;
  std::vector<AttrSignature> attrs;

  const AttrSignature* find_attr(std::string_view attr_name) const;
  /// Files often leave out attributes that are at their default.
  void fill_defaults(Attrs& node_attrs) const;
  std::vector<DType> output_dtypes(const Attrs& node_attrs) const;
};

/// The signature from `assets/op_signatures.tsv`, or null for an op that is not in it. The result lives as long as
/// the program. Thread-safe.
const OpSignature* find_op_signature(std::string_view op);
/// The names of all the ops that have a signature, in the order of the file.
const std::vector<std::string_view>& declared_ops();

}  // namespace tracescope::inline formats
