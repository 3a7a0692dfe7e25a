#include "app/window/panes/source_pane.h"

#include "app/workspace/document/runs/time_report.h"
#include "formats/support/text.h"

namespace tracescope {

void SourcePane::refresh(const Ui& ui) {
  const TraceLog& log = *ui.picture.document()->log();
  const auto outline = ui.picture.scene() ? ui.picture.scene()->outline : nullptr;
  const bool keeps_source =
      document_ && document_->path == ui.picture.document()->path && source_ < std::ssize(log.sources);
  const int32_t source =
      ui.cursor.shown_line().is_known() ? ui.cursor.shown_line().source : (keeps_source ? source_ : 0);
  if (document_ == ui.picture.document() && source == source_ && outline == outline_) return;
  document_ = ui.picture.document();
  source_ = source;
  outline_ = outline;
  recorded_text_ = printable(log.sources[source].text, true);
  converted_text_.clear();
  for (const ConversionRecord& conversion : log.conversions)
    converted_text_ += "# " + log.describe(conversion.defined_at) + "\n" + printable(conversion.code, true) + "\n\n";
  if (converted_text_.empty()) converted_text_ = "# Nothing was converted, or the recording does not say.";
  ops_by_line_.clear();
  seconds_by_line_.clear();
  if (outline && outline->anatomy().times()) {
    for (const auto& [line, seconds] : time_by_line(*document_, *ui.picture.entry(), outline->anatomy())) {
      if (line.source == source) seconds_by_line_[line.line] = seconds;
    }
  }
  for (OpId op = 0; outline && op < outline->flat().size(); ++op) {
    const SourceLine made_at = ui.picture.line_of(op);
    if (made_at.is_known() && made_at.source == source) ops_by_line_[made_at.line].push_back(op);
  }
}

bool SourcePane::draw_toolbar(const Ui& ui) {
  Workspace& workspace = ui.workspace;
  const ScriptBuffer* script = workspace.script().buffer();
  const std::string& path = document_->log()->sources[source_].path;
  ImGui::AlignTextToFramePadding();
  const float name_width = std::clamp(ImGui::GetContentRegionAvail().x - em(21), em(3), em(11));
  ui.text(ui.fitted(printable(path.substr(path.rfind('/') + 1)), name_width) +
              (script != nullptr && script->is_modified() ? " (edited)" : ""),
          ui.palette.muted_text, Face::kStrong);
  ui.tooltip(printable(path));
  bool wants_save = false;
  if (script != nullptr) {
    ImGui::SameLine();
    if (ui.button("Run", true, "Ctrl+R")) workspace.script().run();
    ImGui::SameLine();
    if (ui.button("Stop", !workspace.activity().empty())) workspace.cancel();
    ImGui::SameLine();
    wants_save = ui.button("Save", script->is_modified(), "Ctrl+S");
  }
  ImGui::SameLine();
  ImGui::Checkbox("AutoGraph", &shows_autograph_);
  ui.probe.last_item("autograph");
  ui.tooltip("Show what AutoGraph made of each function");
  return wants_save;
}

CodeView::Marks SourcePane::marks(const Ui& ui) const {
  const TraceLog& log = *document_->log();
  CodeView::Marks marks;
  marks.lit_line = ui.cursor.shown_line().line;
  if (!log.errors.empty() && log.errors.back().raised_at.source == source_)
    marks.error_line = log.errors.back().raised_at.line;
  if (const Moment* moment = ui.workspace.replay().moment(); moment != nullptr && moment->kind == Moment::Kind::kHit) {
    const SourceLine definition = log.functions[log.traces[moment->trace].function].defined_at;
    if (definition.source == source_) marks.skipped_lines = body_lines(log, definition);
  }
  marks.op_count = [this](int32_t line) { return ops_by_line_.contains(line) ? std::ssize(ops_by_line_.at(line)) : 0; };
  if (const ScriptBuffer* script = ui.workspace.script().buffer(); script == nullptr || !script->is_modified()) {
    marks.remark = [this](int32_t line) {
      return seconds_by_line_.contains(line) ? duration_text(seconds_by_line_.at(line)) + " on TensorFlow" : "";
    };
  }
  ui.probe.fact("line", std::to_string(marks.lit_line));
  ui.probe.fact("error-line", std::to_string(marks.error_line));
  ui.probe.fact("skipped-line", std::to_string(marks.skipped_lines.first));
  return marks;
}

std::string SourcePane::editing_obstacle(const ScriptBuffer& script) {
  if (source_ != 0) return "this is a file that the script uses, as it was recorded.";
  if (!script.is_editable()) return "the file is not UTF-8, which is all that this editor writes.";
  return code_.can_edit(script.text) ? "" : "the file has more kinds of rare characters than this editor can hold.";
}

bool SourcePane::draw(const Ui& ui) {
  refresh(ui);
  const bool wants_save = draw_toolbar(ui);
  if (shows_autograph_) {
    ui.probe.fact("converted", converted_text_.substr(converted_text_.find('\n') + 1, 60));
    code_.draw(ui, converted_text_, nullptr, {});
    return wants_save;
  }
  ScriptBuffer* script = ui.workspace.script().buffer();
  const std::string obstacle = script != nullptr ? editing_obstacle(*script) : "";
  if (!obstacle.empty()) ui.wrapped("Read-only: " + obstacle, ui.palette.outgoing);
  ui.probe.fact("read-only", obstacle);
  const int32_t clicked =
      script != nullptr && obstacle.empty()
          ? code_.draw(
                ui, script->text, [script](std::string text) { script->set_text(std::move(text)); }, marks(ui))
          : code_.draw(ui, recorded_text_, nullptr, marks(ui));
  if (clicked > 0) {
    const std::vector<OpId>& ops = ops_by_line_[clicked];
    const auto next = std::ranges::upper_bound(ops, ui.cursor.selection().op);
    ui.cursor.go_to_op(next != ops.end() ? *next : ops.front());
  }
  return wants_save;
}

}  // namespace tracescope
