#include "formats/graph/ops/keras_json.h"

#include "formats/graph/ops/op_context.h"
#include "formats/system/text.h"

namespace tracescope::inline formats {

const KerasJson& json_member(const KerasJson& object, std::string_view key) {
  static const KerasJson absent;
  const auto found = object.find(key);
  return found != object.end() ? *found : absent;
}

std::string json_string(const KerasJson& value) { return value.is_string() ? value.get<std::string>() : ""; }

const KerasJson::array_t& json_items(const KerasJson& value) {
  static const KerasJson::array_t none;
  const KerasJson* list = &value;
  if (json_string(json_member(value, "class_name")) == "__tuple__")
    list = value.contains("items") ? &json_member(value, "items") : &json_member(json_member(value, "config"), "value");
  return list->is_array() ? list->get_ref<const KerasJson::array_t&>() : none;
}

int64_t json_size(const KerasJson& value) {
  return value.is_number_integer() ? std::max(value.get<int64_t>(), kNone) : kNone;
}

Shape json_shape(const KerasJson& value) {
  Dims dims;
  for (const KerasJson& item : json_items(value)) {
    if (!item.is_number_integer() && !item.is_null()) return Shape::unknown();
    dims.push_back(json_size(item));
  }
  return dims.empty() || std::ssize(dims) > kLongestFollowedList ? Shape::unknown() : Shape(dims);
}

std::string keras_class(const KerasJson& layer) {
  const std::string name = json_string(json_member(layer, "class_name"));
  // Keras exports this class under another name than its own, and its two formats write one each.
  return name == "GroupedQueryAttention" ? "GroupQueryAttention" : name.substr(name.rfind('>') + 1);
}

std::string keras_group_name(std::string_view class_name) {
  if (class_name == "GroupQueryAttention") return "grouped_query_attention";
  const auto is_lower = [&](size_t index) {
    return index < class_name.size() && class_name[index] >= 'a' && class_name[index] <= 'z';
  };
  std::string name;
  for (size_t index = 0; index < class_name.size(); ++index) {
    const bool is_upper = class_name[index] >= 'A' && class_name[index] <= 'Z';
    if (is_upper && index > 0 && (is_lower(index - 1) || is_lower(index + 1))) name += '_';
    name += class_name[index];
  }
  return lowercased(name);
}

}  // namespace tracescope::inline formats
