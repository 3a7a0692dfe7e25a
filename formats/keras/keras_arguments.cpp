#include "formats/keras/keras_arguments.h"

#include <algorithm>

#include "formats/graph/ops/op_context.h"
#include "formats/system/error.h"

namespace tracescope::inline formats {
namespace {

constexpr int64_t kMostLayerOutputs = 1024;

bool is_keras_2_constant(const KerasJson::array_t& items) { return items.size() >= 3 && items[0] == "_CONSTANT_VALUE"; }

/// No rule reads these.
bool is_idle_setting(std::string_view key) {
  return key.ends_with("_initializer") || key.ends_with("_regularizer") || key.ends_with("_constraint") ||
         key == "node_def" || key == "constants";
}

/// The shape of nested lists of plain values; unknown for anything else.
Shape constant_shape(const KerasJson& value) {
  Dims dims;
  const KerasJson* first = &value;
  for (; !json_items(*first).empty() && !is_keras_2_tensor(json_items(*first)); first = json_items(*first).data())
    dims.push_back(std::ssize(json_items(*first)));
  return first->is_primitive() && std::ssize(dims) <= kLongestFollowedList ? Shape(dims) : Shape::unknown();
}

class ArgumentReader {
 public:
  /// `has_bare_tensors` says that a plain list may stand for a tensor.
  KerasJson plain(const KerasJson& value, bool has_bare_tensors, int depth = 0) {
    if (!value.is_structured()) return value;
    if (depth > kDeepestSetting) throw FormatError("a layer's settings nest more than 100 deep");
    const std::string type = json_string(json_member(value, "class_name"));
    const KerasJson& config = json_member(value, "config");
    const KerasJson::array_t& items =
        json_items(type == "__keras_tensor__" ? json_member(config, "keras_history") : value);
    if ((has_bare_tensors || type == "__keras_tensor__") && is_keras_2_tensor(items)) return add_tensor(items, config);
    if (has_bare_tensors && is_keras_2_constant(items)) return plain(items[2], false, depth + 1);
    if (type == "__ellipsis__") return "...";
    if (type == "__slice__") return plain(config, has_bare_tensors, depth + 1);
    if (type == "__numpy__" || type == "__tensor__") return plain(json_member(config, "value"), false, depth + 1);
    if (type == "TensorShape") return plain(json_member(value, "items"), false, depth + 1);
    if (value.is_array() || type == "__tuple__") {
      if (const Shape shape = constant_shape(value); shape.element_count() > kLongestFollowedList)
        return {{"sizes", shape.dims()}};
      KerasJson list = KerasJson::array();
      for (const KerasJson& item : items) list.push_back(plain(item, has_bare_tensors, depth + 1));
      return list;
    }
    if (!type.empty() && config.is_object())
      return {{"class_name", type}, {"config", settings(config, depth + 1)}, {"custom", is_custom_layer(value)}};
    KerasJson object = KerasJson::object();
    for (auto entry = value.begin(); entry != value.end(); ++entry)
      object[entry.key()] = plain(*entry, has_bare_tensors, depth + 1);
    return object;
  }

  KerasJson settings(const KerasJson& config, int depth = 0) {
    KerasJson kept = KerasJson::object();
    // A nested model is translated by itself.
    if (!config.is_object() || config.contains("layers")) return kept;
    for (auto entry = config.begin(); entry != config.end(); ++entry) {
      if (entry->is_null() || is_idle_setting(entry.key()) || (entry.key() == "dtype" && entry->is_object())) continue;
      kept[entry.key()] = plain(*entry, false, depth + 1);
    }
    return kept;
  }

  void add_keywords(const KerasJson& keywords, bool has_bare_tensors, KerasJson& config) {
    const auto main = {"inputs", "sequences", "query", "value", "key"};
    for (const char* key : main) {
      if (keywords.contains(key)) config[key] = plain(keywords[key], has_bare_tensors);
    }
    for (auto entry = keywords.begin(); keywords.is_object() && entry != keywords.end(); ++entry) {
      if (!entry->is_null() && std::ranges::find(main, entry.key()) == main.end())
        config[entry.key()] = plain(*entry, has_bare_tensors);
    }
  }

  std::vector<KerasReference> tensors;

 private:
  KerasJson add_tensor(const KerasJson::array_t& history, const KerasJson& type) {
    if (json_size(history[2]) >= kMostLayerOutputs) throw FormatError("a layer has more than 1,024 outputs");
    const KerasJson& shape = json_member(type, "shape");
    tensors.push_back({json_string(history[0]),
                       json_size(history[1]),
                       json_size(history[2]),
                       {dtype_from_name(json_string(json_member(type, "dtype"))).value_or(DType::kInvalid),
                        shape.is_array() && shape.empty() ? Shape() : json_shape(shape)}});
    return {{"input", tensors.size() - 1}};
  }
};

/// Keras 2 repeats a call's other arguments after each tensor of its first.
const KerasJson& keras_2_keywords(const KerasJson& call) {
  const KerasJson* entry = &call;
  const auto is_entry = [](const KerasJson::array_t& items) {
    return is_keras_2_tensor(items) || is_keras_2_constant(items);
  };
  while (entry->is_structured() && !entry->empty() && !is_entry(json_items(*entry))) entry = &entry->front();
  return json_items(*entry).size() > 3 ? json_items(*entry)[3] : json_member(call, "");
}

/// Up to TensorFlow 2.3, an op between layers was saved as its NodeDef and its constant inputs.
void describe_node_def(const KerasJson& config, ArgumentReader& reader, KerasJson& description) {
  const KerasJson& node = json_member(config, "node_def");
  std::string function = json_string(json_member(node, "op"));
  // The rules do not read its attributes, so they must not take an op that has any but its types.
  const KerasJson& attrs = json_member(node, "attr");
  for (auto attr = attrs.begin(); attrs.is_object() && attr != attrs.end(); ++attr) {
    if (!attr.key().starts_with('T') && attr.key() != "out_type") function += '_';
  }
  description["config"]["function"] = function;
  KerasJson::array_t operands;
  for (size_t next = 0; operands.size() < json_items(json_member(node, "input")).size();) {
    const KerasJson& constant = json_member(json_member(config, "constants"), std::to_string(operands.size()));
    operands.push_back(constant.is_null() ? KerasJson{{"input", next++}} : reader.plain(constant, false));
  }
  description["args"] = std::move(operands);
}

}  // namespace

KerasArguments read_keras_arguments(const KerasJson& layer, const KerasJson& call) {
  const KerasJson& config = json_member(layer, "config");
  const std::string type = keras_class(layer);
  KerasArguments read;
  read.is_keras_3 = call.contains("args") && call.contains("kwargs");
  read.is_operation =
      type == "TFOpLambda" || type == "SlicingOpLambda" || type == "TensorFlowOpLayer" ||
      (layer.contains("module") ? json_string(layer["module"]).starts_with("keras.src.ops")
                                : read.is_keras_3 && config.contains("name") && !config.contains("trainable"));
  ArgumentReader reader;
  KerasJson settings = reader.settings(config);
  reader.tensors.clear();
  KerasJson arguments = KerasJson::array();
  if (read.is_keras_3) {
    for (const KerasJson& argument : json_items(call["args"])) arguments.push_back(reader.plain(argument, false));
    reader.add_keywords(call["kwargs"], false, settings);
  } else if (call.is_null()) {
    arguments.push_back({{"input", 0}});
  } else {
    // A layer's one tensor is in a list too.
    const bool is_alone = !read.is_operation && call.is_array() && call.size() == 1;
    arguments.push_back(reader.plain(is_alone ? call[0] : call, true));
    reader.add_keywords(keras_2_keywords(call), true, settings);
  }
  read.description["config"] = std::move(settings);
  read.description["args"] = std::move(arguments);
  if (read.is_operation) read.description["operation"] = true;
  if (type == "TensorFlowOpLayer") describe_node_def(config, reader, read.description);
  read.tensors = std::move(reader.tensors);
  return read;
}

std::vector<KerasReference> keras_references_in(const KerasJson& structure) {
  ArgumentReader reader;
  reader.plain(structure, true);
  return std::move(reader.tensors);
}

}  // namespace tracescope::inline formats
