#pragma once

// What `info` and the Node tab say of a model as a whole. The report is a value, and its words are made last.

#include <string>
#include <utility>
#include <vector>

#include "app/workspace/document/document.h"
#include "app/workspace/document/op_details.h"
#include "engine/analysis/model_warnings.h"
#include "formats/facts/graph_interface.h"

namespace tracescope::inline app {

/// An input or an output.
struct ReportedTensor : NamedTensor {
  std::vector<float> scales{};  ///< If it is quantised: one, or one for each channel.
  std::vector<int64_t> zero_points{};
};

struct ModelReport {
  /// Each name is there once. Both hold any bytes, and are cut to a few thousand characters.
  using Entries = std::vector<std::pair<std::string, std::string>>;

  Entries properties;  ///< What the file says of itself.
  Entries metadata;    ///< What its author added.
  GraphInterface interface;
  std::vector<ReportedTensor> inputs;  ///< Those of the interface, in its order.
  std::vector<ReportedTensor> outputs;
  std::vector<Weight> weights;
  std::vector<ModelWarning> warnings;
};

/// `facts` are those of `entry`. It reads no file.
ModelReport report_on_model(const Document& document, const GraphEntry& entry, const ModelFacts& facts);

/// All but the count of parameters, as lines for people. A frozen graph's constants are many, and need
/// `lists_constants`.
std::vector<DetailSection> report_sections(const ModelReport& report, bool lists_constants);

}  // namespace tracescope::inline app
