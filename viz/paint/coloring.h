#pragma once

#include <string>
#include <unordered_map>
#include <vector>

#include "viz/paint/palette.h"
#include "viz/scene/scene.h"

namespace tracescope::inline viz {

/// kChange is for the merged graph of a diff. kTime needs a profile or a run, and kSize a run; until then they are
/// kFamily.
enum class ColorBy { kFamily, kDevice, kDType, kChange, kTime, kSize, kParameters, kMultiplyAdds, kOutputBytes };

struct Coloring {
  std::vector<Color> hues;  ///< Per box; empty where boxes keep their family's.
  std::vector<std::pair<std::string, Color>> legend;
  std::unordered_map<BoxId, std::string> badges;
};

/// A closed group takes the commonest colour among a sample of its ops.
Coloring color_boxes(const Scene& scene, ColorBy mode);

}  // namespace tracescope::inline viz
