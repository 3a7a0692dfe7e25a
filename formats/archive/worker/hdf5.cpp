#include <fmt/format.h>
#include <hdf5.h>
#include <hdf5_hl.h>
#include <nlohmann/json.hpp>

#include <algorithm>

#include "formats/archive/worker/jobs.h"
#include "formats/system/error.h"

namespace tracescope::inline formats {
namespace {

constexpr size_t kMostDatasets = 1'000'000;
constexpr size_t kLargestDataset = size_t{8} << 30;

/// An open HDF5 object of any kind.
class Handle {
 public:
  explicit Handle(hid_t id) : id_(id) {
    if (id < 0) throw FormatError("it is damaged or cut short");
  }
  ~Handle() { H5Idec_ref(id_); }
  Handle(const Handle&) = delete;
  Handle& operator=(const Handle&) = delete;

  hid_t operator*() const { return id_; }

 private:
  hid_t id_;
};

hid_t open_image(std::string_view image) {
  H5dont_atexit();
  H5Eset_auto2(H5E_DEFAULT, nullptr, nullptr);
  // A file may name a filter, and the library would load that from a plugin.
  H5PLset_loading_state(0);
  // It is opened to be read only.
  return H5LTopen_file_image(const_cast<char*>(image.data()), image.size(),
                             H5LT_FILE_IMAGE_DONT_COPY | H5LT_FILE_IMAGE_DONT_RELEASE);
}

std::vector<std::string> texts_attribute(hid_t file, const char* path, const char* name) {
  constexpr size_t kMostBytes = size_t{1} << 30;
  if (H5Aexists_by_name(file, path, name, H5P_DEFAULT) <= 0) return {};
  const Handle attribute(H5Aopen_by_name(file, path, name, H5P_DEFAULT, H5P_DEFAULT));
  const Handle type(H5Aget_type(*attribute));
  const auto count = static_cast<size_t>(H5Sget_simple_extent_npoints(*Handle(H5Aget_space(*attribute))));
  const size_t size = H5Tget_size(*type);
  if (H5Tget_class(*type) != H5T_STRING || count == 0 || count > kMostDatasets || size > kMostBytes / count) return {};
  std::vector<std::string> texts;
  texts.reserve(count);
  if (H5Tis_variable_str(*type) > 0) {
    std::vector<char*> starts(count);
    if (H5Aread(*attribute, *type, static_cast<void*>(starts.data())) < 0)
      throw FormatError("it is damaged or cut short");
    for (const char* text : starts) texts.emplace_back(text != nullptr ? text : "");
    return texts;
  }
  std::string padded(count * size, '\0');
  if (H5Aread(*attribute, *type, padded.data()) < 0) throw FormatError("it is damaged or cut short");
  for (size_t index = 0; index < count; ++index) {
    const std::string_view text = std::string_view(padded).substr(index * size, size);
    texts.emplace_back(text.substr(0, text.find('\0')));
  }
  return texts;
}

std::string text_attribute(hid_t file, const char* name) {
  std::vector<std::string> texts = texts_attribute(file, ".", name);
  return texts.size() == 1 ? std::move(texts[0]) : "";
}

std::string dtype_of(hid_t type) {
  const size_t bits = 8 * H5Tget_size(type);
  const H5T_class_t kind = H5Tget_class(type);
  if (kind == H5T_FLOAT) return fmt::format("float{}", bits);
  if (kind == H5T_INTEGER) return fmt::format("{}int{}", H5Tget_sign(type) == H5T_SGN_NONE ? "u" : "", bits);
  // So Keras stores these two.
  if (kind == H5T_OPAQUE && bits == 16) return "bfloat16";
  return kind == H5T_ENUM && bits == 8 ? "bool" : "";
}

nlohmann::json describe_dataset(hid_t dataset, const std::string& name) {
  const Handle type(H5Dget_type(dataset));
  const Handle space(H5Dget_space(dataset));
  std::vector<hsize_t> dims(std::max(H5Sget_simple_extent_ndims(*space), 0));
  H5Sget_simple_extent_dims(*space, dims.data(), nullptr);
  if (std::ranges::any_of(dims, [](hsize_t size) { return size > INT64_MAX; }))
    throw FormatError("a size in it is damaged");
  nlohmann::json entry = {{"name", name}, {"dtype", dtype_of(*type)}, {"shape", dims}};
  const haddr_t offset = H5Dget_offset(dataset);
  if (offset != HADDR_UNDEF && H5Tget_order(*type) != H5T_ORDER_BE)
    entry.update({{"offset", offset}, {"size", H5Dget_storage_size(dataset)}});
  return entry;
}

bool lies_elsewhere(hid_t dataset) {
  const Handle properties(H5Dget_create_plist(dataset));
  return H5Pget_external_count(*properties) != 0 || H5Pget_layout(*properties) == H5D_VIRTUAL;
}

/// Only a hard link is sure to stay in the file.
herr_t note_hard_link(hid_t /*group*/, const char* name, const H5L_info_t* link, void* names) {
  auto& found = *static_cast<std::vector<std::string>*>(names);
  if (link->type == H5L_TYPE_HARD) found.emplace_back(name);
  return found.size() > kMostDatasets ? -1 : 0;
}

}  // namespace

std::string list_datasets(std::string_view image) {
  const Handle file(open_image(image));
  std::vector<std::string> names;
  if (H5Lvisit(*file, H5_INDEX_NAME, H5_ITER_INC, note_hard_link, &names) < 0)
    throw FormatError("it is damaged or cut short");
  auto datasets = nlohmann::json::array();
  for (const std::string& name : names) {
    const Handle object(H5Oopen(*file, name.c_str(), H5P_DEFAULT));
    if (H5Iget_type(*object) != H5I_DATASET) continue;
    if (lies_elsewhere(*object))
      throw FormatError(fmt::format("'{}' lies in another file, which is not followed", name));
    datasets.push_back(describe_dataset(*object, name));
  }
  std::string packed;
  nlohmann::json listing = {{"datasets", std::move(datasets)}};
  for (const char* name : {"model_config", "keras_version", "backend"}) listing[name] = text_attribute(*file, name);
  // Only hard links are among the names, so this opens no other file.
  const bool has_layers = std::ranges::count(names, "model_weights") > 0;
  listing["layer_names"] =
      has_layers ? texts_attribute(*file, "model_weights", "layer_names") : std::vector<std::string>();
  nlohmann::json::to_msgpack(listing, packed);
  return packed;
}

std::string read_dataset(std::string_view image, const std::string& name) {
  const Handle file(open_image(image));
  const Handle dataset(H5Dopen2(*file, name.c_str(), H5P_DEFAULT));
  const Handle type(H5Tcopy(*Handle(H5Dget_type(*dataset))));
  if (lies_elsewhere(*dataset) || dtype_of(*type).empty())
    throw FormatError("tracescope cannot read elements of its type");
  if (H5Tget_order(*type) == H5T_ORDER_BE) H5Tset_order(*type, H5T_ORDER_LE);
  const auto count = static_cast<size_t>(H5Sget_simple_extent_npoints(*Handle(H5Dget_space(*dataset))));
  if (count > kLargestDataset / H5Tget_size(*type)) throw FormatError("it is larger than 8 GiB");
  std::string elements(count * H5Tget_size(*type), '\0');
  if (H5Dread(*dataset, *type, H5S_ALL, H5S_ALL, H5P_DEFAULT, elements.data()) < 0)
    throw FormatError("it is damaged, or compressed by a filter that is not built into libhdf5");
  return elements;
}

}  // namespace tracescope::inline formats
