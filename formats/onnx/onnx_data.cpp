#include "formats/onnx/onnx_data.h"

#include "formats/checkpoint/model_files.h"
#include "formats/onnx/onnx_elements.h"
#include "formats/system/error.h"
#include "formats/system/opened_files.h"

namespace tracescope::inline formats {

OnnxDataFiles::Stamp OnnxDataFiles::stamp_of(const std::filesystem::path& path) {
  std::error_code absent;
  return {std::filesystem::file_size(path, absent), std::filesystem::last_write_time(path, absent)};
}

ForeignTensor OnnxDataFiles::tensor_at(const TensorType& type, const std::string& location, size_t offset) {
  const std::lock_guard lock(mutex_);
  if (const auto [stamp, is_new] = stamps_.try_emplace(location); is_new) {
    try {
      const std::filesystem::path path = file_named_by(model_, location);
      OpenedFiles::note(path);
      stamp->second = stamp_of(path);
    } catch (const FormatError&) {
      // Whoever asks for the value is told why there is none.
    }
  }
  return {type, [files = shared_from_this(), type, location, offset] { return files->read(type, location, offset); }};
}

Array OnnxDataFiles::read(const TensorType& type, const std::string& location, size_t offset) {
  const std::lock_guard lock(mutex_);
  const std::string name = (model_.parent_path() / location).string();
  if (open_location_ != location) {
    open_location_.reset();
    const std::filesystem::path path = file_named_by(model_, location);
    mapped_ = with_intact_files([&] {
      content_ = read_model_file(path);
      return MappingScope::files();
    });
    if (stamp_of(path) != stamps_.at(location))
      throw FileError(name, "it was rewritten while the model was in use, so what is read from it cannot be trusted");
    open_location_ = location;
  }
  const size_t size = onnx_packed_size(type);
  if (offset > content_.size() || size > content_.size() - offset)
    throw FileError(name, "it is shorter than the model says");
  MappingScope::rely_on(mapped_);
  Array value = unpack_onnx_elements(type, content_.slice(content_.view().substr(offset, size)));
  mapped_.check();
  return value;
}

}  // namespace tracescope::inline formats
