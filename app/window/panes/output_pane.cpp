#include "app/window/panes/output_pane.h"

#include "formats/support/text.h"

namespace tracescope {

void OutputPane::draw(const Ui& ui, const std::shared_ptr<const Document>& document,
                      std::optional<int32_t> output_count) {
  if (document_ != document || output_count_ != output_count) {
    document_ = document;
    output_count_ = output_count;
    const std::span<const OutputRecord> outputs = document->log()->outputs;
    lines_.clear();
    const auto add = [&](std::string_view text, OutputPhase phase, bool is_error) {
      if (text.ends_with('\n')) text.remove_suffix(1);
      if (text.empty()) lines_.push_back({text, phase, is_error});
      for (const std::string_view line : split(text, '\n')) lines_.push_back({line, phase, is_error});
    };
    for (const OutputRecord& output : outputs.first(output_count.value_or(outputs.size())))
      add(output.text, output.phase, false);
    for (const ErrorRecord& error : document_->log()->errors) {
      if (!output_count) add(error.traceback, OutputPhase::kEager, true);
    }
    // A traceback is at the end, and the list knows its length only from its second frame on.
    frames_to_scroll_ = document_->log()->errors.empty() && !output_count ? 0 : 2;
  }

  ui.probe.fact(document == ui.picture.document() ? "output-lines" : "eager-lines", std::to_string(lines_.size()));
  if (lines_.empty()) return ui.muted("Nothing was printed.");
  ImGui::BeginChild("lines", {}, false, ImGuiWindowFlags_HorizontalScrollbar);
  ImGui::PushStyleVar(ImGuiStyleVar_ItemSpacing, {0, em(0.12F)});
  for_visible_rows(lines_.size(), [&](int index) {
    constexpr size_t kLongestLine = 1000;
    const Line& line = lines_[index];
    Color color = line.is_error ? ui.palette.error : ui.palette.text;
    if (line.phase != OutputPhase::kEager)
      color = line.phase == OutputPhase::kTraceTime ? ui.palette.outgoing : ui.palette.accent;
    constexpr std::array kLabels = {"python", "trace time", "run time"};
    constexpr std::array kHints = {"Printed by Python outside any trace.",
                                   "Printed by Python while a function was being traced. It left no op in the graph.",
                                   "Printed by a tf.print op while it ran."};
    ui.text(line.is_error ? "error" : kLabels[static_cast<size_t>(line.phase)],
            line.phase == OutputPhase::kEager && !line.is_error ? ui.palette.muted_text : color);
    if (!line.is_error) ui.tooltip(kHints[static_cast<size_t>(line.phase)]);
    ImGui::SameLine(em(5));
    ui.text(printable(shortened(line.text, kLongestLine), true), color, Face::kMono);
  });
  ImGui::PopStyleVar();
  if (frames_to_scroll_ > 0) {
    --frames_to_scroll_;
    ImGui::SetScrollHereY(1);
  }
  ImGui::EndChild();
}

}  // namespace tracescope
