#include "app/cli/summary_command.h"

#include <fmt/format.h>

#include <array>

#include "app/cli/commands.h"
#include "app/cli/json.h"
#include "app/workspace/document/model_summary.h"
#include "formats/support/text.h"

namespace tracescope {
namespace {

Json amount_json(const Amount& amount) { return amount.is_known() ? Json(amount.value) : Json(); }
Json words_json(const std::string& text) { return text.empty() ? Json() : Json(text); }

/// One layer to a line, so that no more than one is held as JSON at a time.
std::string layers_json(const LayerTable& table) {
  std::string text = dump({{"parameters", amount_json(table.parameters)},
                           {"optimizer_state", amount_json(table.optimizer_state)},
                           {"multiply_adds", amount_json(table.multiply_adds)},
                           {"gradient_multiply_adds", amount_json(table.gradient_multiply_adds)},
                           {"other_multiply_adds", amount_json(table.other_multiply_adds)},
                           {"basis", words_json(table.basis)},
                           {"notes", table.notes}},
                          2);
  text.replace(text.rfind('\n'), std::string::npos, ",\n  \"layers\": [");
  for (const LayerRow& row : table.rows) {
    Json shape = row.shape.has_rank() ? Json::array() : Json();
    for (const int64_t size : row.shape.dims()) shape.push_back(size == kNone ? Json() : Json(size));
    text += &row == table.rows.data() ? "\n    " : ",\n    ";
    text += dump({{"name", row.name},
                  {"type", words_json(row.type)},
                  {"shape", std::move(shape)},
                  {"parameters", amount_json(row.parameters)},
                  {"multiply_adds", amount_json(row.multiply_adds)},
                  {"output_bytes", amount_json(row.output_bytes)},
                  {"seconds", nullptr},
                  {"calls", row.calls},
                  {"basis", words_json(row.basis)}},
                 -1);
  }
  return text + "\n  ]\n}\n";
}

std::string layers_text(const LayerTable& table) {
  using Cells = std::array<std::string, 6>;
  constexpr size_t kWidestColumn = 60;
  const auto figure = [](const Amount& amount) { return amount.is_known() ? with_commas(amount.value) : "?"; };
  std::vector<Cells> lines = {{"Layer", "Type", "Output", "Parameters", "Multiply-adds", "Output bytes"}};
  for (const LayerRow& row : table.rows) {
    lines.push_back({printable(row.name) + (row.calls > 1 ? fmt::format(" ({} calls)", row.calls) : ""), row.type,
                     row.shape.to_string(), figure(row.parameters), figure(row.multiply_adds),
                     figure(row.output_bytes)});
  }
  std::array<size_t, 6> widths{};
  for (const Cells& cells : lines) {
    for (size_t column = 0; column < cells.size(); ++column)
      widths[column] = std::max(widths[column], std::min(cells[column].size(), kWidestColumn));
  }
  std::string text;
  for (const Cells& cells : lines) {
    fmt::format_to(std::back_inserter(text), "{:<{}}  {:<{}}  {:<{}}  {:>{}}  {:>{}}  {:>{}}\n", cells[0], widths[0],
                   cells[1], widths[1], cells[2], widths[2], cells[3], widths[3], cells[4], widths[4], cells[5],
                   widths[5]);
  }
  text += "\n";
  for (const std::string& total : table.totals) text += total + "\n";
  for (const std::string& note : table.notes) text += note + "\n";
  if (table.multiply_adds.gap == Gap::kSize) text += "--shape INPUT=SHAPE gives an input its sizes.\n";
  return text;
}

}  // namespace

int run_summary(const std::filesystem::path& path, const ViewRequest& request, bool as_json) {
  return with_document(path, [&](const DocumentPointer& document) {
    const auto anatomy =
        anatomy_of(document->graphs[document->find_graph(request.graph)], request.presentation.input_shapes);
    // As in Keras's own summary, a nested model is one row.
    const int usual_depth = anatomy->flat().module().dialect() == Dialect::kKeras ? 1 : kAllDepths;
    const LayerTable table = summarize_model(*document, *anatomy, request.depth.value_or(usual_depth));
    print(as_json ? layers_json(table) : layers_text(table));
    return report_shape_failure(anatomy->flat());
  });
}

}  // namespace tracescope
