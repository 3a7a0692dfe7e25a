#include "app/window/panes/navigator.h"

#include <fmt/format.h>
#include <imgui_stdlib.h>

#include "formats/system/text.h"

namespace tracescope::inline app {
namespace {

constexpr size_t kGraphsWorthFiltering = 20;

/// The signature without the parameters' names, which are the same in every trace.
std::string brief_signature(const Signature& signature) {
  std::string text;
  for (const ArgumentType& parameter : signature) {
    const bool is_float = parameter.kind == ArgumentType::Kind::kTensor && parameter.tensor.dtype == DType::kFloat32;
    const std::string whole = parameter.to_string();
    text += (text.empty() ? "" : ", ") + (is_float ? whole.substr(whole.find('[')) : whole);
  }
  return text.empty() ? "()" : text;
}

}  // namespace

void Navigator::list_traces(const Document& document, const FunctionHistory& history) {
  for (const std::vector<int32_t>& row : history.rows) {
    const int32_t trace = history.traces[row[0]].trace;
    rows_.push_back({fmt::format("#{}  {}", row[0] + 1, brief_signature(document.log()->traces[trace].signature)),
                     row.size() > 1 ? fmt::format("+{} like it", with_commas(std::ssize(row) - 1)) : "",
                     document.graph_of_trace[trace], row});
  }
}

void Navigator::list_graphs(const Document& document) {
  rows_.clear();
  const std::string wanted = lowercased(filter_);
  const std::string* heading = nullptr;
  bool has_internal = false;
  for (int32_t index = 0; index < std::ssize(document.graphs); ++index) {
    const GraphEntry& entry = document.graphs[index];
    if (lowercased(entry.name).find(wanted) == std::string::npos) continue;
    const FunctionHistory* history = entry.history >= 0 ? &document.histories[entry.history] : nullptr;
    const bool is_traced = history != nullptr && !history->function.explicit_graph;
    if (is_traced && history->standing == Standing::kHidden && wanted.empty()) {
      if (!std::exchange(has_internal, true))
        rows_.push_back({shows_internal_ ? "Hide TensorFlow's own" : "Show TensorFlow's own", "", -1, {}, true});
      if (!shows_internal_) continue;
    }
    if (heading == nullptr || *heading != entry.heading) {
      rows_.push_back({entry.heading, is_traced ? counted(std::ssize(history->traces), "trace") : ""});
      if (is_traced && wanted.empty()) list_traces(document, *history);
    }
    heading = &entry.heading;
    if (!is_traced || !wanted.empty()) {
      rows_.push_back({entry.name, "", index});
    } else if (entry.failure >= 0) {
      rows_.push_back(
          {"failed  " + brief_signature(document.log()->failures[entry.failure].trace.signature), "", index});
    }
  }
}

void Navigator::draw_graphs(const Ui& ui) {
  const int32_t graph = ui.picture.graph_index();
  const auto is_shown = [&](const Row& row) {
    // A function's traces are consecutive among the graphs.
    const bool is_same_function =
        row.graph >= 0 && document_->graphs[row.graph].history == document_->graphs[graph].history;
    return row.graph == graph || (is_same_function && !row.positions.empty() &&
                                  std::ranges::binary_search(row.positions, graph - row.graph + row.positions[0]));
  };
  if (std::exchange(shown_graph_, graph) != graph) {
    scroll_to_row(std::ranges::find_if(rows_, is_shown) - rows_.begin(), ImGui::GetTextLineHeightWithSpacing());
  }
  const bool showed_internal = shows_internal_;
  for_visible_rows(rows_.size(), [&](int index) {
    const Row& row = rows_[index];
    if (row.is_internal_switch) {
      shows_internal_ ^= ui.link(row.text);
    } else if (row.graph < 0) {
      ui.text(ui.fitted(row.text, ImGui::GetContentRegionAvail().x - em(0.5F)), {}, Face::kStrong);
      ui.aside(row.detail);
    } else {
      if (ui.row(index, row.text, row.detail, is_shown(row), em(0.6F))) ui.picture.show_graph(row.graph);
      ui.probe.last_item("graph:" + document_->graphs[row.graph].name);
    }
  });
  if (shows_internal_ != showed_internal) list_graphs(*document_);
}

void Navigator::draw_scopes(const Ui& ui) {
  const Outline& outline = *scene_->outline;
  for_visible_rows(groups_.size(), [&](int index) {
    const Box& box = scene_->boxes[groups_[index]];
    const Item& item = outline.item(box.item);
    const float indent = em(0.6F) * static_cast<float>(std::min<int>(item.depth - 1, 8));
    const ImVec2 corner = ImGui::GetCursorScreenPos();
    // Inside "conv2_block1", the start of "conv2_block1_out" says nothing new.
    const std::string repeated = outline.item(item.parent).label + "_";
    const std::string label =
        item.label.starts_with(repeated) ? "…" + item.label.substr(repeated.size() - 1) : item.label;
    const bool clicked =
        ui.row(index, label, with_commas(item.op_count), ui.cursor.selection().item == box.item, indent + em(0.9F));
    ui.probe.last_item("scope:" + item.label);
    ui.offer_menu_for_item(box.item);

    const ImVec2 middle(corner.x + indent + em(0.3F), corner.y + em(0.5F));
    const float arm = em(0.2F);
    const auto at = [&](float across, float along) {
      return box.is_open ? ImVec2(middle.x + across, middle.y + along) : ImVec2(middle.x + along, middle.y + across);
    };
    ImGui::GetWindowDrawList()->AddTriangleFilled(at(-arm, -arm * 0.7F), at(arm, -arm * 0.7F), at(0, arm),
                                                  packed(ui.palette.muted_text));
    if (!clicked) return;
    if (ImGui::IsMouseDoubleClicked(ImGuiMouseButton_Left) || ImGui::GetMousePos().x < middle.x + em(0.5F))
      ui.picture.toggle(box.item);
    ui.cursor.go_to_item(box.item);
  });
}

void Navigator::draw(const Ui& ui) {
  if (document_ != ui.picture.document()) {
    if (!document_ || document_->path != ui.picture.document()->path) filter_.clear();
    document_ = ui.picture.document();
    list_graphs(*document_);
  }
  if (scene_ != ui.picture.scene()) {
    scene_ = ui.picture.scene();
    groups_.clear();
    for (BoxId id = 1; scene_ && id < std::ssize(scene_->boxes); ++id) {
      if (scene_->boxes[id].kind != ItemKind::kOp) groups_.push_back(id);
    }
  }

  if (document_->graphs.size() > 1 || document_->log() != nullptr) {
    ui.heading(document_->file.kind == FileKind::kTrace ? "Functions" : "Graphs");
    if (document_->graphs.size() > kGraphsWorthFiltering) {
      ImGui::SetNextItemWidth(-1);
      if (ImGui::InputTextWithHint("##filter", "Filter", &filter_)) list_graphs(*document_);
    }
    const float needed = static_cast<float>(rows_.size()) * ImGui::GetTextLineHeightWithSpacing() + 1;
    ImGui::BeginChild("graphs", {0, std::min(needed, ImGui::GetContentRegionAvail().y * (groups_.empty() ? 1 : 0.5F))});
    draw_graphs(ui);
    ImGui::EndChild();
  }
  if (groups_.empty()) return;
  ui.heading("Scopes");
  ImGui::BeginChild("scopes");
  draw_scopes(ui);
  ImGui::EndChild();
}

}  // namespace tracescope::inline app
