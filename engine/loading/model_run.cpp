#include "engine/loading/model_run.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <array>

#include "engine/run/run_setup.h"
#include "engine/tracing/graph_import.h"
#include "formats/graph/ops/op_table.h"
#include "formats/system/text.h"

namespace tracescope::inline engine {

ModelRun::ModelRun(std::shared_ptr<const ModelFacts> analysed, uint64_t seed)
    : facts(std::move(analysed)),
      flat(facts->shared_flat()),
      graph(load_graph(flat->module(), *flat->instances()[0].graph)) {
  check_run_length(*graph);
  runtime.replay_seed = seed;
}

std::string describe_missing_kernels(const std::map<std::string, int64_t>& counts) {
  std::array<std::vector<std::string>, 2> types;
  for (const auto& [type, count] : counts)
    types[op_traits(type).reaches_outside ? 1 : 0].push_back(printable(shortened(type, 60)) +
                                                             (count > 1 ? fmt::format(" ({})", count) : ""));
  std::string text = types[0].empty() ? "" : fmt::format("No kernel for {}. ", fmt::join(types[0], ", "));
  if (!types[1].empty())
    text +=
        fmt::format("Never run, because it would use files, the network or Python: {}. ", fmt::join(types[1], ", "));
  return text.empty() ? text : text + "The run stops there, unless that op's output is fed.";
}

}  // namespace tracescope::inline engine
