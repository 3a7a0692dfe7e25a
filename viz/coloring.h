#pragma once

#include <string>
#include <vector>

#include "viz/palette.h"
#include "viz/scene.h"

namespace tracescope {

enum class ColorBy { kFamily, kDevice, kDType };

struct Coloring {
  std::vector<Color> hues;  ///< Per box; empty where boxes keep their family's.
  std::vector<std::pair<std::string, Color>> legend;
};

/// A closed group takes the commonest colour among a sample of its ops.
Coloring color_boxes(const Scene& scene, ColorBy mode);

}  // namespace tracescope
