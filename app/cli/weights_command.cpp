#include "app/cli/weights_command.h"

#include <fmt/format.h>

#include <array>
#include <map>

#include "app/cli/commands.h"
#include "app/cli/json.h"
#include "app/workspace/document/output_guard.h"
#include "app/workspace/document/weight_list.h"
#include "formats/checkpoint/model_files.h"
#include "formats/open/containers.h"
#include "formats/open/readers.h"
#include "formats/system/file_io.h"
#include "formats/system/text.h"
#include "formats/values/array_statistics.h"
#include "formats/values/narrow_types.h"
#include "formats/values/npy.h"

namespace tracescope::inline app {
namespace {

/// What is kept of a weight once its value has been dropped.
struct MeasuredWeight {
  const ListedWeight* weight = nullptr;
  TensorType type;
  std::optional<ArrayStatistics> statistics;  ///< Only of numbers.
  std::string failure;
  bool is_whole = false;  ///< Despite the failure: no value is stored, or its dtype is one that no array holds.
};

/// Throws FileError.
bool is_bare_checkpoint(const std::filesystem::path& path) {
  namespace fs = std::filesystem;
  std::error_code absent;
  if (fs::is_regular_file(path, absent)) {
    const FileFormat* format = format_of(InputFile(path, read_file(path)));
    return format != nullptr && format->kind.name == "checkpoint";
  }
  if (!fs::is_directory(path, absent)) return is_checkpoint_prefix(path);
  return !holds_saved_model(path) && std::ranges::any_of(names_in(path), [](const std::string& name) {
    return name.ends_with(".index") || name == "checkpoint";
  });
}

const char* weight_kind_key(WeightKind kind) {
  constexpr std::array kKeys = {"variable", "constant", "optimizer", "state"};
  return kKeys.at(static_cast<size_t>(kind));
}

Json weight_json(const MeasuredWeight& row) {
  Json shape = row.type.shape.has_rank() ? Json::array() : Json();
  for (int axis = 0; axis < row.type.shape.rank(); ++axis)
    shape.push_back(row.type.shape.dims()[axis] < 0 ? Json() : Json(row.type.shape.dims()[axis]));
  Json json = {{"name", row.weight->name}, {"dtype", dtype_name(row.type.dtype)}, {"shape", shape}};
  json["min"] = json["max"] = json["mean"] = json["nonfinite"] = nullptr;
  if (row.statistics) json["nonfinite"] = row.statistics->nan_count + row.statistics->infinity_count;
  if (row.statistics && row.statistics->finite_count > 0)
    json.update({{"min", row.statistics->min}, {"max", row.statistics->max}, {"mean", row.statistics->mean}});
  json["kind"] = weight_kind_key(row.weight->kind);
  json["trainable"] = row.weight->is_trainable ? Json(*row.weight->is_trainable) : Json();
  json["key"] = row.weight->key;
  if (row.weight->read_real) json["quantized"] = true;
  if (row.weight->is_unused) json["unused"] = true;
  if (!row.failure.empty()) json["error"] = row.failure;
  return json;
}

std::string weight_remarks(const MeasuredWeight& row, bool is_name_shared) {
  std::string text;
  const auto add = [&](const std::string& remark) { text += (text.empty() ? "  " : "; ") + remark; };
  if (row.weight->kind == WeightKind::kOptimizerState) add("optimiser state");
  if (row.weight->kind == WeightKind::kOtherState) add("not a parameter");
  if (row.weight->kind == WeightKind::kVariable && row.weight->is_trainable == false) add("not trainable");
  if (row.weight->read_real)
    add(row.type == row.weight->type ? "quantised; --real gives its real numbers"
                                     : "stored as " + row.weight->type.to_string());
  if (row.weight->is_unused) add("unused by the signature");
  if (is_name_shared) add("key " + printable(row.weight->key));
  if (!row.failure.empty()) add("not read: " + printable(row.failure));
  return text;
}

std::string weights_table(const std::vector<MeasuredWeight>& rows) {
  constexpr size_t kWidestPaddedName = 70;
  size_t name_width = 4;
  size_t type_width = 4;
  std::map<std::string_view, int> uses;
  for (const MeasuredWeight& row : rows) {
    name_width = std::clamp(row.weight->name.size(), name_width, kWidestPaddedName);
    type_width = std::max(type_width, row.type.to_string().size());
    ++uses[row.weight->name];
  }
  const auto line = [&](const std::array<std::string, 6>& cells, const std::string& remarks) {
    return fmt::format("{:<{}}  {:<{}} {:>11} {:>11} {:>11} {:>10}{}\n", cells[0], name_width, cells[1], type_width,
                       cells[2], cells[3], cells[4], cells[5], remarks);
  };
  std::string text = line({"Name", "Type", "Min", "Max", "Mean", "Nonfinite"}, "");
  for (const MeasuredWeight& row : rows) {
    const auto& numbers = row.statistics;
    const auto cell = [&](double ArrayStatistics::*member) {
      return numbers && numbers->finite_count > 0 ? fmt::format("{:.4g}", *numbers.*member) : "-";
    };
    text += line(
        {printable(row.weight->name), row.type.to_string(), cell(&ArrayStatistics::min), cell(&ArrayStatistics::max),
         cell(&ArrayStatistics::mean), numbers ? with_commas(numbers->nan_count + numbers->infinity_count) : "-"},
        weight_remarks(row, uses[row.weight->name] > 1));
  }
  return text;
}

/// A whole model may have variables without a value to show, but then it must have others too.
int weights_status(const std::vector<MeasuredWeight>& rows, const std::filesystem::path& path) {
  const bool has_values = std::ranges::any_of(
      rows, [](const MeasuredWeight& row) { return row.failure.empty() && row.weight->kind != WeightKind::kConstant; });
  const auto failed = std::ranges::find_if(
      rows, [&](const MeasuredWeight& row) { return !row.failure.empty() && !(row.is_whole && has_values); });
  if (failed == rows.end()) return 0;
  complain(fmt::format("{}: '{}' was not read: {}", path.string(), failed->weight->name, failed->failure));
  return kBadInput;
}

int report_weights(const WeightList& list, const WeightsOptions& options) {
  const bool is_one = !options.name.empty();
  std::vector<MeasuredWeight> rows;
  std::string origin;
  for (const ListedWeight& weight : is_one ? std::span(&list.find(options.name), 1) : std::span(list.weights)) {
    MeasuredWeight& row = rows.emplace_back(MeasuredWeight{&weight, weight.type});
    std::string content;
    try {
      const bool is_real = options.as_real && weight.read_real;
      const ListedWeight::Value value = is_real ? ListedWeight::Value{weight.read_real()} : weight.read();
      row.type = value.array.type();
      if (is_numeric(value.array)) row.statistics.emplace(value.array);
      if (!value.origin.empty()) origin = value.origin;
      if (!options.output.empty()) content = write_npy(value.array);
    } catch (const std::runtime_error& failure) {
      if (is_one) throw FileError(options.path.string(), fmt::format("'{}': {}", weight.name, failure.what()));
      row.failure = failure.what();
      row.is_whole = dynamic_cast<const UsageError*>(&failure) != nullptr || !is_storable(weight.type.dtype);
    }
    if (!options.output.empty()) write_file(options.output, content);
  }

  if (options.as_json) {
    Json json = {{"weights", Json::array()}, {"origin", origin.empty() ? Json() : Json(origin)}};
    for (const MeasuredWeight& row : rows) json["weights"].push_back(weight_json(row));
    print(dump(json, 2) + "\n");
    return weights_status(rows, options.path);
  }
  if (rows.empty()) return print("There are no variables and no large constants.\n");
  std::string text = weights_table(rows);
  if (!origin.empty()) text += fmt::format("\nThe variables are from {}.\n", origin);
  if (!is_one && list.copies_left_out > 0) {
    text += fmt::format("Left out: {} with the name and type of a listed one, as Keras's export makes them.\n",
                        counted(list.copies_left_out, "unused variable"));
  }
  print(text);
  return weights_status(rows, options.path);
}

}  // namespace

int run_weights(const WeightsOptions& options) {
  if (!options.output.empty()) {
    if (options.name.empty()) throw UsageError("name the weight to save");
    check_spares_inputs_and_models(options.output, {options.path});
  }
  if (options.graph.empty() && is_bare_checkpoint(options.path))
    return with_intact_files([&] { return report_weights(list_checkpoint_weights(options.path), options); });
  try {
    return with_document(options.path, [&](const DocumentPointer& document) {
      return report_weights(list_weights(*document, options.graph), options);
    });
  } catch (const ArchivedCheckpoint& found) {
    return with_intact_files([&] { return report_weights(list_checkpoint_weights(found.index), options); });
  }
}

}  // namespace tracescope::inline app
