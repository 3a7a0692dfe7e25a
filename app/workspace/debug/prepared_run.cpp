#include "app/workspace/debug/prepared_run.h"

#include "app/workspace/document/input_values.h"
#include "app/workspace/document/view_request.h"
#include "engine/model/run_builder.h"

namespace tracescope {

PreparedRun::PreparedRun(const Document& document, const GraphEntry& entry, const RunRequest& request,
                         const std::stop_token& stop)
    : ModelRun(flat_graph_of(entry, true, {}), request.seed) {
  const ModelSource source{document.file,
                           document.path,
                           entry.module->whole(),
                           entry.name,
                           entry.module->signature(),
                           entry.trace,
                           is_traced_call(document, entry)};
  RunBuilder builder(source, *this);
  builder.choose_targets(request.fetches, request.keeps_outputs);
  for (const auto& [name, text] : request.feeds) {
    if (!name.empty()) {
      const Tensor tensor = builder.locate(name, true);
      builder.feed(tensor, input_value(name, text, builder.expected_type(tensor), request.seed));
      continue;
    }
    for (const auto& [key, value] : read_arrays(text)) {
      const Tensor tensor = builder.locate(key, true);
      builder.feed(tensor, checked_input(key, value, builder.expected_type(tensor)));
    }
  }
  if (request.call >= 0) builder.feed_recorded_call(request.call);
  const RunBuilder::MakeValue fill = [&](const std::string& name, const TensorType& type) {
    return input_value(name, request.fill, type, request.seed);
  };
  builder.fill_other_inputs(request.fill.empty() ? nullptr : fill);
  builder.finish(request.checkpoint, stop);
}

std::vector<int32_t> replayable_calls(const Document& document, const GraphEntry& entry) {
  std::vector<int32_t> calls;
  if (entry.history < 0) return calls;
  for (const int32_t index : document.histories[entry.history].calls) {
    const CallRecord& call = document.log()->calls[index];
    if (call.trace == entry.trace && call.values >= 0) calls.push_back(index);
  }
  return calls;
}

}  // namespace tracescope
