#include "app/cli/summary_command.h"

#include "app/cli/commands.h"

namespace tracescope {

int run_summary(const std::filesystem::path& /*path*/, const ViewRequest& /*request*/, bool /*as_json*/) {
  throw UsageError("summary is not built yet");
}

}  // namespace tracescope
