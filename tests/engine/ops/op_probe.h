#pragma once

// Finds out which of its declared attributes and inputs an op type pays attention to, by running it.

#include <filesystem>
#include <map>
#include <random>
#include <set>
#include <string>

#include "engine/core/op_graph.h"
#include "engine/core/runtime.h"

namespace tracescope::testing {

/// An attribute is heeded once the op's shape rule, its kernel or the check of its input types has looked it up. An
/// input is heeded once other values of the same shape have changed a result, a variable or the printed text, or have
/// been refused. Neither proves that it is used rightly: TensorFlow's recorded values do that.
class OpProbe {
 public:
  /// Tries each op that a case of tests/data/models runs, on the inputs that it gets there.
  void try_recorded_case(const std::filesystem::path& folder);
  /// Tries the op on small made-up attributes and inputs, for what no recorded case has shown.
  void try_made_up_nodes(const std::string& type, const OpDef& def);

  /// The names of the attributes and inputs that no try has shown to be heeded.
  std::set<std::string>& unheeded(const std::string& type);

 private:
  /// Leaves the runtime as it was.
  void try_node(const OpNode& node, const Arrays& inputs, Runtime& runtime);
  int pick(int count) { return static_cast<int>(random_() % count); }
  AttrValue made_up_attr(const AttrSignature& attr);
  Array made_up_value(DType dtype, const Shape& shape);
  Array other_than(const Array& value, int attempt);

  std::map<std::string, std::set<std::string>> unheeded_;
  std::map<std::string, int> recorded_tries_;
  std::mt19937 random_;
};

}  // namespace tracescope::testing
