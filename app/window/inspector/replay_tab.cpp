#include "app/window/inspector/replay_tab.h"

#include <fmt/format.h>

#include "formats/graph/op_traits.h"
#include "formats/support/text.h"

namespace tracescope {
namespace {

using Kind = Moment::Kind;

constexpr double kSecondsPerMoment = 0.9;
constexpr int64_t kMostKeysListed = 12;

std::string key_text(const Signature& signature) {
  return signature.empty() ? "no arguments" : shortened(to_string(signature), 300);
}

void draw_lookup(const Ui& ui, const Document& document, const Moment& moment) {
  const TraceLog& log = *document.log();
  const FunctionHistory& history = document.histories[document.graphs[document.graph_of_trace[moment.trace]].history];
  const auto own = std::ranges::find(history.traces, moment.trace, &TraceHistory::trace);
  ui.heading("The key");
  ui.wrapped(key_text(key_of(log, moment)), {}, Face::kMono);
  ui.heading("In the cache");
  // What had been traced by now, and into this very tf.function.
  const auto& moments = ui.workspace.replay().timeline()->moments;
  std::vector<const TraceHistory*> cached;
  for (const Moment& earlier : std::span(moments.data(), &moment)) {
    const TraceRecord* trace = earlier.kind == Kind::kMiss ? &log.traces[earlier.trace] : nullptr;
    if (trace != nullptr && trace->function == log.traces[moment.trace].function && !trace->created_variables)
      cached.push_back(&*std::ranges::lower_bound(history.traces, earlier.trace, {}, &TraceHistory::trace));
  }
  if (cached.empty()) ui.muted("Nothing yet");
  for (int64_t index = 0; index < std::ssize(cached); ++index) {
    const bool fits = cached[index] == &*own;
    if (!fits && std::ssize(cached) - index > kMostKeysListed) continue;
    ui.wrapped(fmt::format("{} #{} {}", fits ? "✓" : "✗", cached[index] - history.traces.data() + 1,
                           key_text(log.traces[cached[index]->trace].signature)),
               fits ? ui.palette.incoming : ui.palette.muted_text, Face::kMono);
  }
  for (size_t index = 0;
       moment.kind == Kind::kMiss && own != history.traces.begin() && index < std::min<size_t>(own->causes.size(), 6);
       ++index)
    ui.wrapped(own->causes[index].to_string(), ui.palette.outgoing);
}

/// A heading, and what happens.
std::pair<std::string, std::string> tell(const Ui& ui, const Document& document, const Moment& moment) {
  const std::string name = moment.trace >= 0 ? document.graphs[document.graph_of_trace[moment.trace]].heading : "";
  const std::string printed =
      moment.output_count > 0 ? printable(shortened(document.log()->outputs[moment.output_count - 1].text, 300), true)
                              : "";
  switch (moment.kind) {
    case Kind::kMiss:
      return {"A miss", name + " has no graph for this key. So Python runs its body, on stand-ins, to make one."};
    case Kind::kHit: return {"A hit", name + " has a graph for this key. Python skips its body."};
    case Kind::kTracePrint: return {"Trace time", "Python prints, and leaves no node:\n" + printed};
    case Kind::kRun: return {"Run time", "The graph of " + name + " runs, on real values. No Python runs."};
    case Kind::kRunPrint: return {"Run time", "A tf.print op fires:\n" + printed};
    case Kind::kPrint: return {"Plain Python", "Outside any graph, Python prints:\n" + printed};
    case Kind::kOp: break;
  }
  const bool is_shown = ui.picture.scene() && ui.picture.entry()->trace == moment.trace &&
                        moment.op < ui.picture.scene()->outline->flat().size();
  const std::string type = is_shown ? printable(ui.picture.scene()->outline->flat().node(moment.op).op) : "an op";
  if (op_traits(type).is_placeholder && op_traits(type).is_input)
    return {"Trace time", "An input becomes a Placeholder: a dtype and a shape, without a value."};
  return {"Trace time", fmt::format("{} is added to the graph of {}. Nothing is computed.", type, name)};
}

}  // namespace

void ReplayTab::draw_controls(const Ui& ui, int64_t count) {
  Workspace& workspace = ui.workspace;
  const int64_t index = workspace.replay().moment_index();
  if (ui.button("Previous", index > 0, "Page Up")) workspace.replay().go_to_moment(index - 1);
  ImGui::SameLine();
  if (ui.button("Next", index + 1 < count, "Page Down")) workspace.replay().go_to_moment(index + 1);
  ImGui::SameLine();
  if (ui.button(is_playing() ? "Pause" : "Play", index + 1 < count))
    next_move_at_ = is_playing() ? -1 : ImGui::GetTime();
  ImGui::SameLine();
  if (ui.button("Leave", index >= 0, "Show the finished graphs again")) {
    workspace.replay().go_to_moment(-1);
    stop();
  }
  auto scrubbed = static_cast<int>(index + 1);
  ImGui::SetNextItemWidth(-1);
  if (ImGui::SliderInt("##moment", &scrubbed, 0, static_cast<int>(count), fmt::format("%d of {}", count).c_str(),
                       ImGuiSliderFlags_AlwaysClamp))
    workspace.replay().go_to_moment(scrubbed - 1);
  if (!is_playing() || ImGui::GetTime() < next_move_at_) return;
  workspace.replay().go_to_moment(index + 1);
  next_move_at_ = index + 2 < count ? ImGui::GetTime() + kSecondsPerMoment : -1;
}

void ReplayTab::draw(const Ui& ui) {
  const Timeline* timeline = ui.workspace.replay().timeline();
  if (timeline == nullptr || timeline->moments.empty()) {
    stop();
    return ui.wrapped("There is no recorded program to replay. Open a script, or a trace of one.",
                      ui.palette.muted_text);
  }
  draw_controls(ui, std::ssize(timeline->moments));
  const Moment* moment = ui.workspace.replay().moment();
  if (moment == nullptr)
    return ui.wrapped("Press Next to follow the program: what Python does once, and what the graph does on every call.",
                      ui.palette.muted_text);
  const auto [heading, text] = tell(ui, *ui.picture.document(), *moment);
  const bool is_lookup = moment->kind == Kind::kMiss || moment->kind == Kind::kHit;
  ImGui::BeginChild("moment");
  ui.text(heading,
          heading == "Run time" || moment->kind == Kind::kHit
              ? ui.palette.accent
              : (moment->kind == Kind::kPrint ? ui.palette.text : ui.palette.outgoing),
          Face::kStrong);
  ui.probe.fact("moment", heading);
  ui.wrapped(text);
  if (is_lookup) draw_lookup(ui, *ui.picture.document(), *moment);
  ImGui::EndChild();
}

}  // namespace tracescope
