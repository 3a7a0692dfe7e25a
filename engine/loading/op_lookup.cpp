#include "engine/loading/op_lookup.h"

#include <fmt/format.h>

#include "formats/system/error.h"
#include "formats/system/text.h"

namespace tracescope {

OpId require_op(const FlatGraph& flat, const std::string& path) {
  std::vector<OpId> by_own_name;
  for (OpId op = 0; op < flat.size(); ++op) {
    if (path.ends_with(flat.node(op).name) && flat.path(op) == path) return op;
    if (flat.node(op).name == path) by_own_name.push_back(op);
  }
  if (!by_own_name.empty()) return by_own_name[0];
  std::vector<std::string> paths;
  for (OpId op = 0; op < flat.size(); ++op) paths.push_back(flat.path(op));
  throw UsageError(fmt::format("there is no op '{}'; did you mean {}?", path, nearest_names(path, paths)));
}

}  // namespace tracescope
