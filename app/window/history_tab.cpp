#include "app/window/history_tab.h"

#include <fmt/core.h>

#include "formats/text.h"

namespace tracescope {
namespace {

constexpr size_t kMostCallsShown = 120;
constexpr size_t kMostCausesShown = 6;

/// One square per call: filled if it traced, and outlined in the accent colour if the shown trace served it.
void draw_call_strip(const Ui& ui, const FunctionHistory& history) {
  const Document& document = *ui.workspace.document();
  const TraceLog& log = *document.log();
  const float side = em(0.8F);
  const auto per_row = static_cast<size_t>(std::max(1.0F, ImGui::GetContentRegionAvail().x / (side + em(0.2F))));
  ImGui::PushStyleVar(ImGuiStyleVar_ItemSpacing, {em(0.2F), em(0.2F)});
  for (size_t index = 0; index < std::min(history.calls.size(), kMostCallsShown); ++index) {
    const CallRecord& call = log.calls[history.calls[index]];
    const int32_t graph = document.graph_of_trace[call.trace];
    if (index % per_row != 0) ImGui::SameLine();
    ImGui::PushID(static_cast<int>(index));
    if (ImGui::InvisibleButton("call", {side, side})) {
      ui.workspace.show_graph(graph);
    }
    ImGui::PopID();
    const bool is_served = call.trace == ui.workspace.entry()->trace;
    ImDrawList& list = *ImGui::GetWindowDrawList();
    list.AddRectFilled(ImGui::GetItemRectMin(), ImGui::GetItemRectMax(),
                       packed(call.traced ? ui.palette.outgoing : ui.palette.background), 2);
    list.AddRect(ImGui::GetItemRectMin(), ImGui::GetItemRectMax(),
                 packed(is_served ? ui.palette.accent : ui.palette.line), 2, 0, is_served ? 2 : 1);
    if (!ImGui::IsItemHovered()) continue;
    const std::string place = log.describe(call.called_at);
    ui.tooltip(fmt::format("Call {}{} {} {}{}", index + 1, place.empty() ? "" : " at " + place,
                           call.traced ? "made" : "reused", document.graphs[graph].name,
                           call.while_tracing ? ", while its caller was being traced" : ""));
  }
  ImGui::PopStyleVar();
  ImGui::Spacing();
  const std::string rest =
      history.calls.size() > kMostCallsShown ? fmt::format("The first {} calls. ", kMostCallsShown) : "";
  ui.wrapped(rest + "Filled calls traced; empty ones reused a graph.", ui.palette.muted_text);
}

void draw_card_text(const Ui& ui, const TraceHistory& entry, size_t number) {
  const Document& document = *ui.workspace.document();
  const TraceRecord& trace = document.log()->traces[entry.trace];
  ui.text(fmt::format("#{}", number), {}, Face::kStrong);
  ImGui::SameLine();
  std::string facts = counted(document.op_count_of_trace[entry.trace], "op");
  if (document.file.kind == FileKind::kTrace)
    facts = fmt::format("{} · {} · {:.1f} ms", counted(entry.calls, "call"), facts, trace.seconds * 1000);
  ui.muted(facts);
  ui.wrapped(trace.signature.empty() ? "no arguments" : shortened(to_string(trace.signature), 400), {}, Face::kMono);
  for (size_t index = 0; index < std::min(entry.causes.size(), kMostCausesShown); ++index) {
    const Cause& cause = entry.causes[index];
    const std::string text =
        (cause.path.empty() ? "" : fmt::format("Unlike #{}, ", entry.closest + 1)) + cause.to_string();
    ui.wrapped(text, cause.kind == CauseKind::kFirst ? ui.palette.muted_text : ui.palette.outgoing);
    ui.probe.fact(fmt::format("cause:{}", number), text);
  }
  if (entry.causes.size() > kMostCausesShown)
    ui.muted(fmt::format("and {} more", entry.causes.size() - kMostCausesShown));
  const std::string place = document.log()->describe(trace.called_at);
  if (!place.empty() && ui.link("traced at " + place)) ui.workspace.show_line(trace.called_at);
}

void draw_card(const Ui& ui, const TraceHistory& entry, size_t number) {
  ImDrawList& list = *ImGui::GetWindowDrawList();
  const ImVec2 corner = ImGui::GetCursorScreenPos();
  const float right = corner.x + ImGui::GetContentRegionAvail().x;
  // The card's height is known only after its text, which must still be drawn over it.
  list.ChannelsSplit(2);
  list.ChannelsSetCurrent(1);
  ImGui::SetCursorScreenPos({corner.x + em(0.55F), corner.y + em(0.35F)});
  ImGui::BeginGroup();
  draw_card_text(ui, entry, number);
  ImGui::EndGroup();
  const ImVec2 end(right, ImGui::GetItemRectMax().y + em(0.4F));
  ImGui::Dummy({0, em(0.2F)});

  const bool is_shown = entry.trace == ui.workspace.entry()->trace;
  const bool is_hovered = ImGui::IsWindowHovered() && ImGui::IsMouseHoveringRect(corner, end);
  list.ChannelsSetCurrent(0);
  list.AddRectFilled(corner, end, packed(ui.palette.background.mixed_with(ui.palette.accent, is_shown ? 0.09 : 0)),
                     em(0.3F));
  list.AddRect(corner, end, packed(is_shown || is_hovered ? ui.palette.accent : ui.palette.border), em(0.3F));
  list.ChannelsMerge();
  ui.probe.place(fmt::format("trace:{}", number), {right - em(), corner.y + em()});
  if (is_hovered && !is_shown && ImGui::IsMouseClicked(ImGuiMouseButton_Left)) {
    ui.workspace.show_graph(ui.workspace.document()->graph_of_trace[entry.trace]);
  }
}

}  // namespace

void HistoryTab::draw(const Ui& ui) {
  const GraphEntry& entry = *ui.workspace.entry();
  const Document& document = *ui.workspace.document();
  const FunctionHistory& history = document.histories[entry.history];
  ui.wrapped(entry.heading, {}, Face::kStrong);
  if (history.function.explicit_graph) {
    return ui.wrapped("An explicit tf.Graph is built once, op by op. It has no signature and is never retraced.",
                      ui.palette.muted_text);
  }
  const std::string traced = history.traces.size() == 1 ? "once" : counted(std::ssize(history.traces), "time");
  const std::string summary = document.file.kind == FileKind::kTrace
                                  ? fmt::format("Traced {} for {}", traced, counted(std::ssize(history.calls), "call"))
                                  : "Saved with " + counted(std::ssize(history.traces), "trace");
  ui.wrapped(summary);
  ui.probe.fact("history", summary);
  if (history.function.has_input_signature) ui.wrapped("It has an input_signature.", ui.palette.muted_text);
  if (history.function.reduce_retracing)
    ui.wrapped("reduce_retracing relaxes the shapes that vary.", ui.palette.muted_text);
  if (history.function.jit_compile)
    ui.wrapped("jit_compile=True: XLA compiles the graph in a separate step, which is not run here.",
               ui.palette.muted_text);
  if (!history.calls.empty()) draw_call_strip(ui, history);

  const bool has_changed = std::exchange(shown_entry_, &entry) != &entry;
  heights_.resize(history.traces.size(), em(6));
  ImGui::BeginChild("traces");
  for (size_t index = 0; index < history.traces.size(); ++index) {
    const float top = ImGui::GetCursorPosY();
    const bool is_visible = ImGui::IsRectVisible({1, heights_[index]});
    if (has_changed && !is_visible && history.traces[index].trace == entry.trace) ImGui::SetScrollY(top);
    if (is_visible) {
      draw_card(ui, history.traces[index], index + 1);
      heights_[index] = ImGui::GetCursorPosY() - top;
    } else {
      ImGui::SetCursorPosY(top + heights_[index]);
    }
  }
  ImGui::EndChild();
}

}  // namespace tracescope
