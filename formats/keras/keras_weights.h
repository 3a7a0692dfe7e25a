#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "formats/archive/unpacker.h"
#include "formats/graph/ops/keras_call.h"

namespace tracescope::inline formats {

/// Hands each dataset of a Keras file to the layer that owns it, once. The optimisers' and the metrics' are left out.
/// A `.keras` file stores a layer by its class and its place in the model, and an `.h5` file by its name.
class KerasWeights {
 public:
  struct Named {
    std::string name;  ///< Within its layer: "kernel", "query/bias", or a number where nothing else is known.
    ForeignTensor tensor;
    std::optional<bool> is_trainable{};
  };
  struct OfLayer {
    std::vector<Named> weights;
    bool are_as_implied = false;  ///< They start with all that are implied, in that order and with those shapes.
  };

  explicit KerasWeights(std::vector<std::pair<std::string, ForeignTensor>> datasets,
                        std::vector<std::string> layer_names = {});

  /// An `.h5` file describes a custom layer of a Sequential without its name, and lists the names beside the weights.
  void restore_names(KerasJson& model) const;
  /// Finds each layer's datasets. The model must outlive this. Throws FormatError if its models nest too deep.
  void share_out(const KerasJson& model);
  /// A layer that several models share is described in each of them, but a `.keras` file stores it with the first.
  const KerasJson& owner_of(const KerasJson& layer) const;
  /// From the file, or where there is none, as the layer's settings imply them.
  OfLayer take(const KerasJson& layer, const KerasWeightList& implied);
  /// Those that no layer has taken, by the group that holds them.
  std::map<std::string, std::vector<Named>> take_rest();

 private:
  /// A layer that holds no graph of others.
  struct Member {
    std::string name;
    std::string model_name;
    std::vector<std::pair<std::string, size_t>> datasets{};  ///< Each with its path within the layer.
  };
  struct Index;

  void list_members(const KerasJson& model, const std::string& group, const std::string& outermost, int depth,
                    Index& index);
  void share_out_by_name(size_t dataset, const Index& index);

  std::vector<std::pair<std::string, ForeignTensor>> datasets_;
  std::vector<std::string> layer_names_;
  std::vector<bool> is_taken_;
  std::map<const KerasJson*, Member> members_;
  std::multimap<std::string, const KerasJson*> stored_by_name_;  ///< The members whose datasets others may share.
};

}  // namespace tracescope::inline formats
