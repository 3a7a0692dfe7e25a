#include "app/cli/weights_command.h"

#include "app/cli/commands.h"

namespace tracescope {

int run_weights(const WeightsOptions& /*options*/) { throw UsageError("weights is not built yet"); }

}  // namespace tracescope
