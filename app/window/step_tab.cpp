#include "app/window/step_tab.h"

#include <fmt/core.h>

#include "app/window/tensor_view.h"
#include "formats/text.h"

namespace tracescope {
namespace {

std::string why_not_replayable(const Document& document, const GraphEntry& entry) {
  if (document.file.kind != FileKind::kTrace)
    return "Stepping replays a recorded call, and this file has none. Open a script, or a trace of one.";
  if (entry.history < 0) return "A comparison cannot be run. Leave it to step through the later graph.";
  const FunctionHistory& history = document.histories[entry.history];
  if (history.function.explicit_graph)
    return "Stepping replays a call of a tf.function, and this is an explicit graph.";
  const auto ran = [&](int32_t index) {
    return document.log()->calls[index].trace == entry.trace && !document.log()->calls[index].while_tracing;
  };
  if (std::ranges::any_of(history.calls, ran))
    return "The inputs of this trace's calls were not kept, because they were too large or values were turned off, so "
           "they cannot be replayed.";
  return "This trace was never run by itself. If another function calls it, step through that one.";
}

std::string call_label(const Ui& ui, int32_t call) {
  const Document& document = *ui.workspace.document();
  const auto& calls = document.histories[ui.workspace.entry()->history].calls;
  const std::string place = document.log()->describe(document.log()->calls[call].called_at);
  return fmt::format("Call {}{}", std::ranges::lower_bound(calls, call) - calls.begin() + 1,
                     place.empty() ? "" : " at " + place);
}

void draw_call_choice(const Ui& ui) {
  const int32_t chosen = ui.workspace.steps() != nullptr ? ui.workspace.steps()->call() : ui.workspace.replayable()[0];
  const ImVec2 corner = ImGui::GetCursorScreenPos();
  const std::string label = ui.fitted(call_label(ui, chosen), ImGui::GetContentRegionAvail().x - em(2.5F));
  ImDrawList& list = *ImGui::GetWindowDrawList();
  ImGui::SetNextItemWidth(-1);
  if (ImGui::BeginCombo("##call", nullptr)) {
    for (const int32_t call : ui.workspace.replayable()) {
      if (ui.row(call, call_label(ui, call), "", call == chosen)) ui.workspace.start_stepping(call);
    }
    ImGui::EndCombo();
  }
  // Drawn by hand, because a combo would read "##" in a file's name as its own syntax.
  list.AddText({corner.x + ImGui::GetStyle().FramePadding.x, corner.y + ImGui::GetStyle().FramePadding.y},
               packed(ui.palette.text), label.c_str());
}

void draw_controls(const Ui& ui) {
  Workspace& workspace = ui.workspace;
  const auto position = [&] { return workspace.steps() != nullptr ? workspace.steps()->stepper().position() : 0; };
  const bool at_end = workspace.steps() != nullptr && workspace.steps()->stepper().at_end();
  if (ui.button("Restart", position() > 0, "Shift+F5")) workspace.seek_step(0);
  ImGui::SameLine();
  if (ui.button("Back", position() > 0, "Shift+F10, or ,")) workspace.step_back();
  ImGui::SameLine();
  if (ui.button("Step", !at_end, "F10, or .")) workspace.step_forward();
  ImGui::SameLine();
  if (ui.button(workspace.is_running() ? "Pause" : "Continue", !at_end, "F5"))
    workspace.set_running(!workspace.is_running());
  ui.probe.fact("step", std::to_string(position()));
  if (workspace.steps() == nullptr || workspace.steps()->stepper().history().empty()) return;

  auto scrubbed = static_cast<int>(position());
  ImGui::SetNextItemWidth(-1);
  const auto known = static_cast<int>(workspace.steps()->stepper().history().size());
  if (ImGui::SliderInt("##position", &scrubbed, 0, known, "step %d", ImGuiSliderFlags_AlwaysClamp))
    workspace.seek_step(scrubbed);
}

void draw_values(const Ui& ui, const Stepper::Entry& entry) {
  const OpNode& node = entry.step.graph->node(entry.step.node);
  int id = 0;
  const auto show = [&](const std::string& name, const Array& value) {
    ImGui::PushID(id++);
    draw_tensor(ui, printable(name), value);
    ImGui::PopID();
  };
  if (!entry.step.outputs.empty()) ui.heading(entry.step.outputs.size() == 1 ? "Output" : "Outputs");
  for (int32_t port = 0; port < std::ssize(entry.step.outputs); ++port)
    show(fmt::format("{}:{}", node.name, port), entry.step.outputs[port]);
  if (!entry.changed_variables.empty()) ui.heading("The variable is now");
  for (const auto& [name, value] : entry.changed_variables) show(name, value);
  if (!entry.step.inputs.empty()) ui.heading("Inputs");
  constexpr size_t kMostInputsShown = 32;
  for (size_t index = 0; index < std::min(entry.step.inputs.size(), kMostInputsShown); ++index) {
    show(entry.step.graph->tensor_name(node.inputs[index]), entry.step.inputs[index]);
  }
}

void draw_current(const Ui& ui, const StepSession& steps) {
  const Stepper::Entry& entry = *steps.current();
  if (entry.step.graph != nullptr) {
    const OpNode& node = entry.step.graph->node(entry.step.node);
    ui.wrapped(printable(node.name), {}, Face::kStrong);
    ui.probe.fact("current", node.name);
    std::string place = printable(node.type);
    if (!entry.step.path.empty()) place += " in " + printable(entry.step.path.back().body->function_name());
    if (!entry.step.path.empty() && entry.step.path.back().iteration > 0)
      place += fmt::format(", iteration {}", entry.step.path.back().iteration + 1);
    ui.wrapped(place, ui.palette.muted_text);
  }
  if (!entry.error.empty()) ui.wrapped(printable(entry.error, true), ui.palette.error);
  if (entry.error.empty() && steps.stepper().at_end()) ui.wrapped("The call has finished.", ui.palette.incoming);
  ui.probe.fact("finished", steps.stepper().at_end() ? "yes" : "no");
  if (!entry.printed.empty()) {
    ui.heading("Printed");
    ui.wrapped(printable(shortened(entry.printed, 4000), true), ui.palette.accent, Face::kMono);
  }
  if (entry.step.graph != nullptr) draw_values(ui, entry);
}

}  // namespace

void draw_step_tab(const Ui& ui) {
  if (ui.workspace.replayable().empty()) {
    return ui.wrapped(why_not_replayable(*ui.workspace.document(), *ui.workspace.entry()), ui.palette.muted_text);
  }
  draw_call_choice(ui);
  draw_controls(ui);
  const StepSession* steps = ui.workspace.steps();
  if (steps == nullptr || steps->current() == nullptr) {
    return ui.wrapped(
        "Step runs the graph one op at a time, on the arguments and variables that this call really had. No Python "
        "runs.",
        ui.palette.muted_text);
  }
  ImGui::BeginChild("values");
  draw_current(ui, *steps);
  ImGui::EndChild();
}

}  // namespace tracescope
