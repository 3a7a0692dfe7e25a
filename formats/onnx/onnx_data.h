#pragma once

#include <filesystem>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <utility>

#include "formats/reader/foreign_tensor.h"
#include "formats/system/mapped_file.h"

namespace tracescope::inline formats {

/// The files in which an ONNX model keeps its tensors. They are read long after the model, so each must still be as it
/// was when the model was opened. It must be owned by a shared_ptr. Thread-safe.
class OnnxDataFiles : public std::enable_shared_from_this<OnnxDataFiles> {
 public:
  explicit OnnxDataFiles(std::filesystem::path model) : model_(std::move(model)) {}

  /// Reads nothing yet. The tensor can be read only if `location` is in the model's folder.
  ForeignTensor tensor_at(const TensorType& type, const std::string& location, size_t offset);

 private:
  using Stamp = std::pair<uintmax_t, std::filesystem::file_time_type>;

  static Stamp stamp_of(const std::filesystem::path& path);
  Array read(const TensorType& type, const std::string& location, size_t offset);

  std::filesystem::path model_;
  std::mutex mutex_;
  std::map<std::string, Stamp> stamps_;
  /// The file that was read last, which most often holds the next tensor too.
  std::optional<std::string> open_location_;
  Bytes content_;
  MappedFiles mapped_;
};

}  // namespace tracescope::inline formats
