#pragma once

#include <map>
#include <string>
#include <vector>

#include "formats/archive/unpacker.h"

namespace tracescope {

/// Where a layer lies in its model, in the words of both of Keras's formats.
struct KerasPlace {
  std::string by_class;   ///< "layers/sequential/layers/dense_1/", as a `.keras` file has it.
  std::string outermost;  ///< The name of the top-level layer that it is or lies in. An `.h5` file goes by names.
  std::string name;
  bool is_nested = false;
};

/// Hands each dataset of a Keras file to the layer that owns it, once. The optimiser's and the metrics' are left out.
class KerasWeights {
 public:
  struct Named {
    std::string name;  ///< Within its layer: "kernel", or "query_dense/0" where the file only numbers them.
    ForeignTensor tensor;
  };

  explicit KerasWeights(std::vector<std::pair<std::string, ForeignTensor>> datasets);

  bool has_file() const { return !datasets_.empty(); }
  std::vector<Named> take(const KerasPlace& place);
  /// Those that no layer has taken, by the group that holds them.
  std::map<std::string, std::vector<Named>> take_rest();

 private:
  void take_under(const std::string& prefix, std::vector<Named>& taken);

  std::vector<std::pair<std::string, ForeignTensor>> datasets_;
  std::vector<bool> is_taken_;
  std::multimap<std::string, size_t> by_key_;
};

/// "conv2d" for "Conv2D", which is what a `.keras` file calls that layer's group.
std::string keras_group_name(std::string_view class_name);

}  // namespace tracescope
