// Keras's part of the op table.

#include <map>

#include "formats/graph/ops/dialect_tables.h"
#include "formats/graph/ops/keras_call.h"
#include "formats/system/text.h"

namespace tracescope::inline formats {
namespace {

using RowsByClass = std::map<std::string, const KerasRow*, std::less<>>;

template <std::string_view KerasRow::*classes>
const RowsByClass& rows_by_class() {
  static const auto by_class = [] {
    RowsByClass found;
    for (const auto rows : {keras_layer_rows(), keras_sequence_rows(), keras_operation_rows()}) {
      for (const KerasRow& row : rows) {
        for (const std::string_view name : split(row.*classes, ' ')) {
          const size_t mark = name.find('#');
          if (mark == std::string_view::npos) found.emplace(name, &row);
          for (char rank = '1'; mark != std::string_view::npos && rank <= '3'; ++rank)
            found.emplace(std::string(name).replace(mark, 1, 1, rank), &row);
        }
      }
    }
    return found;
  }();
  return by_class;
}

void run_keras_rule(OpContext& context) {
  const KerasJson description = KerasJson::parse(context.text(kKerasCallAttr), nullptr, false);
  KerasWeightList weights;
  KerasCall call(context, description, weights);
  call.run(context.op);
  for (size_t port = 0; port < call.outputs.size(); ++port) give(context, call.outputs[port], port);
}

}  // namespace

const KerasRow* find_keras_row(std::string_view class_name, bool is_operation) {
  const RowsByClass& rows = is_operation ? rows_by_class<&KerasRow::operations>() : rows_by_class<&KerasRow::layers>();
  const auto found = rows.find(class_name);
  return found != rows.end() ? found->second : nullptr;
}

void list_keras_ops(OpTable& table) {
  for (const RowsByClass* rows : {&rows_by_class<&KerasRow::operations>(), &rows_by_class<&KerasRow::layers>()}) {
    for (const auto& [name, row] : *rows) table.add(row->op_class, run_keras_rule, name);
  }
  table.unlisted.rule = run_keras_rule;
  table.add(OpClass::kInputOutput, nullptr, "InputLayer");
  for (const auto trait : {&OpTraits::is_placeholder, &OpTraits::is_input, &OpTraits::brings_data})
    table.mark(trait, "InputLayer");
}

}  // namespace tracescope::inline formats
