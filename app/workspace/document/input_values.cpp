#include "app/workspace/document/input_values.h"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <charconv>
#include <cmath>
#include <random>

#include "app/workspace/document/document.h"
#include "formats/system/error.h"
#include "formats/system/file_io.h"
#include "formats/system/text.h"
#include "formats/values/narrow_types.h"
#include "formats/values/npy.h"

namespace tracescope::inline app {
namespace {

constexpr size_t kMostAxes = 64;

Array generated(std::string_view kind, const TensorType& type, const std::string& name, uint64_t seed) {
  Dims dims = type.shape.dims();
  std::ranges::replace(dims, kNone, 1);
  if (type.dtype == DType::kString || kind == "zeros") return {type.dtype, dims};
  Array values(DType::kFloat32, dims);
  if (kind == "ones") {
    std::ranges::fill(values.elements<float>(), 1);
    return values.converted(type.dtype);
  }
  std::vector<uint32_t> words(name.begin(), name.end());
  words.insert(words.end(), {static_cast<uint32_t>(seed), static_cast<uint32_t>(seed >> 32)});
  std::seed_seq seeds(words.begin(), words.end());
  std::mt19937 random(seeds);
  // Floats lie in [0, 1), which suits most models. Integers are 0 or 1, which every embedding has.
  const bool is_fractional = is_floating(wide_type(type.dtype));
  const float levels = type.dtype == DType::kUInt8 ? 256 : 2;
  for (float& value : values.elements<float>()) {
    const float unit = static_cast<float>(random() >> 8) / (1 << 24);
    value = is_fractional ? unit : std::floor(unit * levels);
  }
  return values.converted(type.dtype);
}

/// Python's and NumPy's words become JSON's, and those that JSON lacks become strings.
std::string with_json_words(std::string_view text) {
  std::string json;
  while (!text.empty()) {
    const size_t length = std::clamp<size_t>(text.find_first_of("[], \t\r\n"), 1, text.size());
    const std::string word = lowercased(text.substr(0, length));
    const std::string_view bare = std::string_view(word).substr(word[0] == '-' || word[0] == '+' ? 1 : 0);
    json += bare == "nan" || bare == "inf" || bare == "infinity" ? '"' + word + '"' : word;
    text.remove_prefix(length);
  }
  return json;
}

/// Null if an element is neither a number nor one of the words for NaN and infinity.
std::optional<Array> float_elements(const std::vector<const nlohmann::json*>& leaves, const Dims& dims) {
  std::vector<double> values;
  for (const nlohmann::json* leaf : leaves) {
    values.push_back(leaf->is_string() ? std::strtod(leaf->get<std::string>().c_str(), nullptr) : 0);
    if (leaf->is_number()) values.back() = leaf->get<double>();
    if (!leaf->is_number() && std::isfinite(values.back())) return std::nullopt;
  }
  return Array::of(values, dims);
}

/// Nothing if the conversion would do more to an element than to round a float.
std::optional<Array> safely_converted(const Array& value, DType dtype) {
  const bool is_from_integers = is_integer(wide_type(value.dtype()));
  const bool is_to_floats = is_floating(wide_type(dtype));
  if (is_from_integers ? !is_to_floats && !is_integer(wide_type(dtype))
                       : !is_to_floats || !is_floating(wide_type(value.dtype())))
    return std::nullopt;
  Array result = value.converted(dtype);
  const Array before = value.converted(DType::kFloat64);
  const Array after = result.converted(DType::kFloat64);
  const auto is_kept = [&](double given, double made) {
    return is_from_integers ? given == made : std::isfinite(given) == std::isfinite(made);
  };
  if (!std::ranges::equal(before.elements<double>(), after.elements<double>(), is_kept)) return std::nullopt;
  return result;
}

/// Null if an element cannot be of that dtype.
template <typename T>
std::optional<Array> typed_elements(const std::vector<const nlohmann::json*>& leaves, const Dims& dims,
                                    bool (nlohmann::json::*fits)() const) {
  std::vector<T> values;
  for (const nlohmann::json* leaf : leaves) {
    if (!(leaf->*fits)()) return std::nullopt;
    values.push_back(leaf->get<T>());
  }
  return Array::of(values, dims);
}

Array typed(const nlohmann::json& json, DType dtype) {
  using Json = nlohmann::json;
  Dims dims;
  std::vector<const Json*> level = {&json};
  while (!level.empty() && level[0]->is_array()) {
    dims.push_back(static_cast<int64_t>(level[0]->size()));
    for (const Json* list : std::exchange(level, {})) {
      if (!list->is_array() || list->size() != static_cast<size_t>(dims.back()) || dims.size() > kMostAxes)
        throw FormatError("its lists differ in length");
      for (const Json& item : *list) level.push_back(&item);
    }
  }
  std::optional<Array> values;
  if (dtype == DType::kString) values = typed_elements<std::string>(level, dims, &Json::is_string);
  if (dtype == DType::kBool) values = typed_elements<bool>(level, dims, &Json::is_boolean);
  if (is_floating(wide_type(dtype))) values = float_elements(level, dims);
  if (is_integer(wide_type(dtype))) values = typed_elements<int64_t>(level, dims, &Json::is_number_integer);
  // An int64 holds the upper half of the uint64s as negative numbers, so the signs are checked on the text's own.
  const auto has_other_sign = [&](const Json* leaf) {
    return leaf->get<int64_t>() < 0 && leaf->is_number_unsigned() != (dtype == DType::kUInt64);
  };
  const bool fits =
      values && (values->dtype() != DType::kInt64 || (values->converted(dtype).to_integers() == values->to_integers() &&
                                                      std::ranges::none_of(level, has_other_sign)));
  if (!fits) throw FormatError(fmt::format("not all of its elements can be {}", dtype_name(dtype)));
  return values->converted(dtype);
}

template <typename Read>
auto from_file(const std::string& path, Read read) {
  try {
    return read(read_file(path).view());
  } catch (const FormatError& error) {
    throw FileError(path, error.what());
  }
}

Array loaded(const std::string& name, const std::string& text) {
  std::error_code absent;
  const size_t colon = std::filesystem::exists(text, absent) ? std::string::npos : text.find(".npz:");
  const std::string path = colon == std::string::npos ? text : text.substr(0, colon + 4);
  return from_file(path, [&](std::string_view content) {
    if (!is_npz(content)) return read_npy(content);
    if (path != text) return read_npz_member(content, text.substr(path.size() + 1));
    const std::vector<std::string> names = npz_names(content);
    return read_npz_member(content, names.size() == 1 ? names[0] : name);
  });
}

}  // namespace

Shape parse_shape(std::string_view text) {
  std::string plain(text);
  std::ranges::replace_if(
      plain, [](char letter) { return std::string_view("x,()[]").find(letter) != std::string_view::npos; }, ' ');
  Dims dims;
  for (const std::string_view word : split(plain, ' ')) {
    if (word.empty()) continue;
    int64_t size = kNone;
    const bool is_unknown = word == "?" || word == "None" || word == "-1";
    const bool is_size =
        std::from_chars(word.data(), word.data() + word.size(), size).ptr == word.data() + word.size() && size >= 0;
    if ((!is_unknown && !is_size) || dims.size() == kMostAxes)
      throw UsageError(fmt::format("'{}' is not a shape such as 8x224x224x3", printable(text)));
    dims.push_back(size);
  }
  return dims;
}

std::optional<std::vector<std::string>> array_names(const std::string& path) {
  std::error_code absent;
  if (!std::filesystem::is_regular_file(path, absent)) return {};
  return from_file(path, [](std::string_view content) {
    return is_npz(content) ? std::optional(npz_names(content)) : std::nullopt;
  });
}

std::map<std::string, Array> read_arrays(const std::string& path) { return from_file(path, read_npz); }

Array checked_input(const std::string& name, const Array& value, const TensorType& expected) {
  if (expected.shape.accepts(value.shape())) {
    if (expected.dtype == DType::kInvalid || expected.dtype == value.dtype()) return value;
    if (auto converted = safely_converted(value, expected.dtype)) return *converted;
  }
  throw UsageError(
      fmt::format("the input '{}' must be {}, but the value given is {}{}", printable(name), expected.to_string(),
                  value.type().to_string(),
                  expected.shape.accepts(value.shape()) ? ", which cannot be converted without loss" : ""));
}

Array input_value(const std::string& name, const std::string& text, const TensorType& expected, uint64_t seed) {
  const std::string kind = text.substr(0, text.find(':'));
  const DType dtype = expected.dtype == DType::kInvalid ? DType::kFloat32 : expected.dtype;
  try {
    if (kind == "zeros" || kind == "ones" || kind == "random") {
      const Shape shape = kind == text ? expected.shape : parse_shape(std::string_view(text).substr(kind.size() + 1));
      return checked_input(name, generated(kind, {dtype, shape}, name, seed), expected);
    }
    const auto json = nlohmann::json::parse(dtype == DType::kString ? text : with_json_words(text), nullptr, false);
    if (json.is_discarded() && text.starts_with('[')) throw FormatError("it is not a list such as [[1, 2.5], [0, 3]]");
    return checked_input(name, json.is_discarded() ? loaded(name, text) : typed(json, dtype), expected);
  } catch (const FormatError& error) {
    throw UsageError(fmt::format("the input '{}' must be {}, and '{}' will not do: {}", printable(name),
                                 expected.to_string(), printable(shortened(text, 60)), error.what()));
  }
}

}  // namespace tracescope::inline app
