#pragma once

#include <algorithm>
#include <memory>
#include <string>
#include <vector>

#include "formats/graph/flat_graph.h"
#include "formats/profile/profile.h"

namespace tracescope::inline formats {

/// TensorFlow's own times, laid over one FlatGraph. All are of one call. Immutable, so any thread may read it.
struct OpTimes {
  /// An op that stood for several of the graph's has a share for each.
  struct Share {
    int32_t profiled = 0;  ///< Index into the profile's ops.
    OpId op = kNoOp;
    double fraction = 1;
  };

  std::shared_ptr<const Profile> profile;
  std::vector<Share> shares;    ///< Sorted by `profiled`, and then the largest first.
  std::vector<double> seconds;  ///< Per op.
  double total = 0;             ///< Their sum.
  double elsewhere = 0;         ///< Of the profile's ops that are not in the graph.
  double call_seconds = 0;      ///< With TensorFlow's and Python's overhead; 0 if unknown.
  double busy_seconds = 0;      ///< In which at least one of the graph's ops ran.
  /// The longest chain of ops that each wait for the one before, as the profile's ops in order. Empty if unknown.
  std::vector<int32_t> critical_path;
  double critical_seconds = 0;
  bool has_loops = false;
  std::string basis;  ///< Whose times they are, and of which calls. Printable.

  /// How many times sooner the ops could end with any number of cores, if each took as long as it did.
  double speed_up() const { return critical_seconds > 0 ? std::max(1.0, busy_seconds / critical_seconds) : 1; }
  /// The op with the largest share, or kNoOp.
  OpId op_of(int32_t profiled) const {
    const auto found = std::ranges::lower_bound(shares, profiled, {}, &Share::profiled);
    return found != shares.end() && found->profiled == profiled ? found->op : kNoOp;
  }
};

}  // namespace tracescope::inline formats
