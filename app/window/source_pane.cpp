#include "app/window/source_pane.h"

#include <fmt/core.h>

#include "formats/text.h"

namespace tracescope {
namespace {

constexpr size_t kLongestLine = 1000;

/// Where a comment starts, leaving aside any `#` inside quotes.
size_t comment_start(std::string_view line) {
  char quote = 0;
  for (size_t index = 0; index < line.size(); ++index) {
    if (quote != 0 && line[index] == '\\') {
      ++index;
    } else if (line[index] == quote) {
      quote = 0;
    } else if (quote == 0 && (line[index] == '"' || line[index] == '\'')) {
      quote = line[index];
    } else if (quote == 0 && line[index] == '#') {
      return index;
    }
  }
  return line.size();
}

}  // namespace

void SourcePane::go_to_next_op(const Ui& ui, int32_t line) const {
  const std::vector<OpId>& ops = ops_by_line_[line];
  const auto next = std::ranges::upper_bound(ops, ui.workspace.selection().op);
  if (!ops.empty()) ui.workspace.go_to_op(next != ops.end() ? *next : ops.front());
}

void SourcePane::draw(const Ui& ui) {
  const SourceLine lit = ui.workspace.shown_line();
  const auto outline = ui.workspace.scene() ? ui.workspace.scene()->outline : nullptr;
  const bool is_new_document = !document_ || document_->path != ui.workspace.document()->path;
  const bool has_source = source_ < std::ssize(ui.workspace.document()->log()->sources);
  const int32_t source = lit.is_known() ? lit.source : (is_new_document || !has_source ? 0 : source_);
  if (document_ != ui.workspace.document() || source != source_ || outline != outline_) {
    document_ = ui.workspace.document();
    source_ = source;
    outline_ = outline;
    lines_.clear();
    for (const std::string_view line : split(document_->log()->sources[source].text, '\n'))
      lines_.push_back(printable(shortened(line, kLongestLine), true));
    ops_by_line_.assign(lines_.size() + 1, {});
    for (OpId op = 0; outline && op < outline->flat().size(); ++op) {
      const SourceLine made_at = ui.workspace.line_of(op);
      if (made_at.is_known() && made_at.source == source && made_at.line <= std::ssize(lines_))
        ops_by_line_[made_at.line].push_back(op);
    }
  }

  const std::string& path = document_->log()->sources[source_].path;
  ui.heading(printable(path.substr(path.rfind('/') + 1)));
  ui.tooltip(printable(path));
  ui.probe.fact("line", std::to_string(lit.line));
  ImGui::BeginChild("lines", {}, false, ImGuiWindowFlags_HorizontalScrollbar);
  ImGui::PushStyleVar(ImGuiStyleVar_ItemSpacing, {0, em(0.12F)});
  // The child has no size to scroll in before its first frame.
  if (shown_line_ != lit && lit.is_known()) scroll_to_row(lit.line - 1, ImGui::GetTextLineHeightWithSpacing());
  if (!is_new_document) shown_line_ = lit;
  for_visible_rows(lines_.size(), [&](int index) {
    const int32_t number = index + 1;
    ImGui::PushID(index);
    if (ImGui::Selectable("##line", lit.is_known() && number == lit.line)) go_to_next_op(ui, number);
    ImGui::PopID();
    ui.probe.last_item(fmt::format("source:{}", number));
    if (!ops_by_line_[number].empty())
      ui.tooltip("This line made " + counted(std::ssize(ops_by_line_[number]), "op") + ". Click to go through them.");
    ImGui::SameLine();
    ui.text(fmt::format("{:4}  ", number), ops_by_line_[number].empty() ? ui.palette.muted_text : ui.palette.accent,
            Face::kMono);
    const std::string_view line = lines_[index];
    ImGui::SameLine();
    ui.text(line.substr(0, comment_start(line)), {}, Face::kMono);
    ImGui::SameLine();
    ui.text(line.substr(comment_start(line)), ui.palette.muted_text, Face::kMono);
  });
  ImGui::PopStyleVar();
  ImGui::EndChild();
}

}  // namespace tracescope
