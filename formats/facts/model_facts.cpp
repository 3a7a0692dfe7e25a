#include "formats/facts/model_facts.h"

#include <array>

namespace tracescope::inline formats {

std::string_view role_name(Role role) {
  constexpr std::array<std::string_view, 7> kNames = {"data",      "model",     "loss",       "metrics",
                                                      "gradients", "optimiser", "bookkeeping"};
  return kNames[static_cast<size_t>(role)];
}

std::string ModelFacts::layer_path(LayerId layer) const {
  std::string path(layers_[layer].name);
  for (LayerId outer = layers_[layer].parent; outer != kNoLayer && !layers_[outer].is_wrapper;
       outer = layers_[outer].parent) {
    path.insert(0, std::string(layers_[outer].name) + "/");
  }
  return path;
}

}  // namespace tracescope::inline formats
