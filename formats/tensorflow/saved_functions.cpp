#include "formats/tensorflow/saved_functions.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

#include "formats/graph/proto_convert.h"
#include "formats/proto/saved_model.pb.h"
#include "formats/system/error.h"
#include "formats/system/text.h"
#include "formats/trace/model_notes.h"

namespace tracescope::inline formats {
namespace {

using Kind = ArgumentType::Kind;
using Value = proto::StructuredValue;

constexpr size_t kLongestPath = 120;

// Python keeps the point in a whole float, and 2.0 is another argument than 2.
std::string python_float_text(double number) {
  const std::string text = fmt::format("{}", number);
  return text.find_first_not_of("-0123456789") == std::string::npos ? text + ".0" : text;
}

std::string plain_text(const Value& value) {
  switch (value.kind_case()) {
    case Value::kNoneValue: return "None";
    case Value::kBoolValue: return value.bool_value() ? "True" : "False";
    case Value::kInt64Value: return std::to_string(value.int64_value());
    case Value::kFloat64Value: return python_float_text(value.float64_value());
    case Value::kStringValue: return "'" + value.string_value() + "'";
    case Value::kTensorShapeValue: return from_proto(value.tensor_shape_value()).to_string();
    case Value::kTensorDtypeValue:
      return "tf." + std::string(dtype_name(dtype_from_number(value.tensor_dtype_value())));
    default: return "<unknown>";
  }
}

ArgumentType to_argument(std::string name, const Value& value);

/// A ragged or sparse tensor as the recorder describes one, and any other by the parts of its type.
ArgumentType composite_argument(std::string name, const Value& value) {
  constexpr int kSparse = 1;
  constexpr int kRagged = 3;
  const auto& spec = value.type_spec_value();
  const auto& state = spec.type_state().tuple_value().values();
  std::string label = spec.type_spec_class_name();
  if (label.ends_with("Spec")) label.resize(label.size() - 4);
  ArgumentType type{Kind::kRecord, std::move(name), {}, label, "composite " + label};
  if ((spec.type_spec_class() != kSparse && spec.type_spec_class() != kRagged) || state.size() < 2) {
    type.children.push_back(to_argument("parts", spec.type_state()));
    return type;
  }
  type.children.push_back(
      {Kind::kTensor,
       "spec",
       {dtype_from_number(state[1].tensor_dtype_value()), from_proto(state[0].tensor_shape_value())}});
  if (state.size() < 4) return type;
  type.children.push_back(to_argument("ragged_rank", state[2]));
  type.children.push_back(to_argument("row_splits_dtype", state[3]));
  return type;
}

// The parser bounds how deeply values nest.
ArgumentType to_argument(std::string name, const Value& value) {
  if (value.has_type_spec_value()) return composite_argument(std::move(name), value);
  ArgumentType type{Kind::kSequence, std::move(name)};
  if (value.has_tensor_spec_value()) {
    type.kind = Kind::kTensor;
    type.tensor = {dtype_from_number(value.tensor_spec_value().dtype()), from_proto(value.tensor_spec_value().shape())};
  } else if (value.has_list_value() || value.has_tuple_value()) {
    type.text = value.has_list_value() ? "list" : "tuple";
    for (const Value& item : (value.has_list_value() ? value.list_value() : value.tuple_value()).values())
      type.children.push_back(to_argument("", item));
  } else if (value.has_dict_value()) {
    type.kind = Kind::kMapping;
    type.text = "dict";
    for (const auto& [key, item] : value.dict_value().fields())
      type.children.push_back(to_argument("'" + key + "'", item));
    std::ranges::sort(type.children, {}, &ArgumentType::name);
  } else if (value.has_named_tuple_value()) {
    type.kind = Kind::kRecord;
    type.text = value.named_tuple_value().name();
    for (const auto& field : value.named_tuple_value().values())
      type.children.push_back(to_argument(field.key(), field.value()));
  } else {
    type.kind = Kind::kValue;
    type.text = plain_text(value);
  }
  type.identity = type.text;
  return type;
}

std::vector<std::string> parameter_names(const proto::SavedObjectGraph::FunctionSpec& spec) {
  std::vector<std::string> names;
  for (const auto& field : spec.fullargspec().named_tuple_value().values()) {
    if (field.key() != "args") continue;
    for (const Value& name : field.value().list_value().values()) names.push_back(name.string_value());
  }
  if (spec.is_method() && !names.empty()) names.erase(names.begin());
  return names;
}

/// `stored` is the pair of a call's args and kwargs.
Signature to_signature(const Value& stored, const std::vector<std::string>& names) {
  ArgumentType pair = to_argument("", stored);
  pair.children.resize(2);
  Signature signature = std::move(pair.children[0].children);
  for (size_t index = 0; index < signature.size(); ++index) {
    signature[index].name = index < names.size() ? names[index] : fmt::format("args_{}", index - names.size());
  }
  for (ArgumentType& keyword : pair.children[1].children) {
    std::erase(keyword.name, '\'');
    signature.push_back(std::move(keyword));
  }
  return signature;
}

void add_function(const proto::SavedObjectGraph& objects, const proto::SavedObjectGraph::Function& function,
                  const std::string& name, const Bytes& graph_def, TraceLog& log) {
  FunctionRecord record{name};
  record.has_input_signature = function.function_spec().input_signature().has_tuple_value();
  log.functions.push_back(std::move(record));
  const std::vector<std::string> names = parameter_names(function.function_spec());
  for (const std::string& concrete : function.concrete_functions()) {
    const auto stored = objects.concrete_functions().find(concrete);
    if (stored == objects.concrete_functions().end()) continue;
    TraceRecord& trace = log.traces.emplace_back();
    trace.function = static_cast<int32_t>(log.functions.size()) - 1;
    trace.signature = to_signature(stored->second.canonicalized_input_signature(), names);
    trace.graph_def = graph_def;
    trace.library_function = concrete;
  }
}

/// The objects in the root's list of that name; nothing if it has no such list.
std::optional<std::set<int>> listed_objects(const proto::SavedObjectGraph& objects, std::string_view list) {
  for (const auto& child : objects.nodes(0).children()) {
    if (child.local_name() != list || child.node_id() < 0 || child.node_id() >= objects.nodes_size()) continue;
    std::set<int> ids;
    for (const auto& item : objects.nodes(child.node_id()).children()) {
      if (item.node_id() >= 0 && item.node_id() < objects.nodes_size()) ids.insert(item.node_id());
    }
    return ids;
  }
  return std::nullopt;
}

/// Freezing a Keras layer leaves its variables' own flags as they were, so the model's lists outrank those. Keras 3
/// lists copies of the variables that its functions capture, under the same names.
void note_trainable_captures(const proto::SavedObjectGraph& objects, ModelNotes& notes) {
  std::map<int, bool> by_id;
  std::map<std::string_view, std::optional<bool>> by_name;
  if (const auto trainable = listed_objects(objects, "trainable_variables")) {
    for (const int id : listed_objects(objects, "variables").value_or(*trainable)) {
      const bool is_trainable = by_id[id] = trainable->contains(id);
      auto& named = by_name.try_emplace(objects.nodes(id).variable().name(), is_trainable).first->second;
      if (named != is_trainable) named.reset();
    }
  }
  const auto is_trainable = [&](int id) -> std::optional<bool> {
    if (id < 0 || id >= objects.nodes_size() || !objects.nodes(id).has_variable()) return std::nullopt;
    if (by_id.contains(id)) return by_id.at(id);
    const auto named = by_name.find(objects.nodes(id).variable().name());
    return named != by_name.end() ? named->second : objects.nodes(id).variable().trainable();
  };
  for (const auto& [name, function] : objects.concrete_functions())
    std::ranges::transform(function.bound_inputs(), std::back_inserter(notes.trainable_captures[name]), is_trainable);
}

}  // namespace

void add_saved_functions(std::string_view object_graph, const Bytes& graph_def, GraphFile& file, ModelNotes& notes) {
  proto::SavedObjectGraph objects;
  try {
    parse_into(objects, object_graph);
  } catch (const FormatError& error) {
    file.warnings.push_back(std::string("the saved functions cannot be listed: ") + error.what());
    return;
  }
  if (objects.nodes().empty()) return;
  note_trainable_captures(objects, notes);

  // Breadth first, so that each function is named by its shortest path from the root.
  std::vector<std::pair<int, std::string>> queue = {{0, ""}};
  std::vector<bool> is_queued(objects.nodes_size());
  is_queued[0] = true;
  for (size_t next = 0; next < queue.size(); ++next) {
    const auto [id, path] = queue[next];
    const auto& object = objects.nodes(id);
    if (object.function().concrete_functions_size() > 0) {
      add_function(objects, object.function(), path.empty() ? "root" : path, graph_def,
                   file.log ? *file.log : file.log.emplace());
    }
    for (const auto& child : object.children()) {
      if (child.node_id() < 0 || child.node_id() >= objects.nodes_size() || is_queued[child.node_id()]) continue;
      is_queued[child.node_id()] = true;
      queue.emplace_back(child.node_id(),
                         shortened(path + (path.empty() ? "" : ".") + child.local_name(), kLongestPath));
    }
  }
}

}  // namespace tracescope::inline formats
