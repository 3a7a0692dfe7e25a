#include "engine/tracing/concrete_function.h"

#include "engine/core/context.h"
#include "engine/tracing/call.h"
#include "engine/tracing/call_watch.h"
#include "engine/tracing/recording.h"

namespace tracescope::inline engine {

Tensors ConcreteFunction::call(Tensors arguments, bool traced) const {
  if (arguments.size() != graph->parameters.size()) {
    fail(ErrorKind::kType, "{} takes {} tensors, not {}", graph->label(), graph->parameters.size(), arguments.size());
  }
  for (size_t index = 0; index < arguments.size(); ++index) {
    const DType wanted = graph->info({graph->parameters[index], 0}).type.dtype;
    if (arguments[index].dtype() == wanted) continue;
    fail(executing_eagerly() ? ErrorKind::kInvalidArgument : ErrorKind::kValue,
         "Input '{}' of {} was expected to be a {} tensor but is a {} tensor",
         graph->node(graph->parameters[index]).name, graph->label(), dtype_name(wanted),
         dtype_name(arguments[index].dtype()));
  }
  if (!xla_obstacle.empty() && executing_eagerly()) throw EngineError(ErrorKind::kInvalidArgument, xla_obstacle);
  const EngineLock lock = lock_shared_state();
  for (const Capture& capture : graph->captures()) arguments.push_back(capture.outer());
  Recording* const recording = Recording::active();
  const std::unique_ptr<CallWatch> watch = recording != nullptr ? recording->call(*this, traced, arguments) : nullptr;
  if (!watch) return call_body(graph, arguments);
  // A Python callback may have ended the recording meanwhile.
  const auto end = [&](const Tensors& results, bool has_failed_check) {
    if (Recording::active() == recording) recording->end_call(*this, *watch, results, has_failed_check);
  };
  try {
    Tensors results = call_body(graph, arguments, watch.get());
    end(results, false);
    return results;
  } catch (const EngineError& error) {
    if (std::string_view(error.what()).find("Tensor had ") != std::string_view::npos) end({}, true);
    throw;
  }
}

}  // namespace tracescope::inline engine
