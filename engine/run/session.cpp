#include "engine/run/session.h"

#include "engine/run/executor.h"

namespace tracescope::inline engine {

Session::Session(std::shared_ptr<OpGraph> graph) : graph_(std::move(graph)) {
  runtime_.print = eager_runtime().print;
  runtime_.call_python = eager_runtime().call_python;
  runtime_.check_interrupt = eager_runtime().check_interrupt;
}

Endpoint Session::locate(const Tensor& tensor) const {
  if (tensor.graph() != graph_) {
    fail(ErrorKind::kValue, "{} is not an element of this session's graph",
         tensor.is_symbolic() ? "The tensor '" + tensor.name() + "'" : "An eager tensor");
  }
  return tensor.endpoint();
}

Arrays Session::run(const Tensors& fetches, const std::vector<std::pair<Tensor, Array>>& feeds,
                    const std::vector<NodeId>& targets) {
  if (graph_->size() == 0) fail(ErrorKind::kRuntime, "The Session graph is empty. Add operations before calling run()");
  std::vector<Endpoint> fed;
  Arrays values;
  for (const auto& [tensor, value] : feeds) {
    fed.push_back(locate(tensor));
    if (value.dtype() != tensor.dtype() || !tensor.shape().accepts(value.shape())) {
      fail(ErrorKind::kValue, "Cannot feed a value of {} for the tensor '{}', which is {}", value.type().to_string(),
           tensor.name(), tensor.type().to_string());
    }
    values.push_back(value);
  }
  std::vector<Endpoint> fetched;
  for (const Tensor& tensor : fetches) fetched.push_back(locate(tensor));
  const Plan plan(*graph_, fed, fetched, targets);
  return Executor(plan, std::move(values), runtime_).finish();
}

}  // namespace tracescope::inline engine
