#include "app/window/inspector/node_tab.h"

#include <fmt/format.h>

#include <algorithm>
#include <iterator>
#include <map>
#include <utility>

#include "app/workspace/document/layer_details.h"
#include "app/workspace/document/model_report.h"
#include "formats/facts/op_times.h"
#include "formats/graph/ops/op_table.h"
#include "formats/system/text.h"
#include "formats/trace/model_notes.h"

namespace tracescope::inline app {
namespace {

constexpr size_t kMostLinesUnscrolled = 12;

std::string_view group_explanation(ItemKind kind) {
  switch (kind) {
    case ItemKind::kCall: return "Function body";
    case ItemKind::kSection: return "A section that tracescope cut out of a large scope";
    case ItemKind::kRepeat: return "Parts with the same op types, stacked by tracescope";
    default: return "Name scope";
  }
}

/// What the layer graph tells takes the place of what the group's ops tell, where it has something to say.
void add_layer_details(LayerDetails found, std::vector<DetailSection>& sections) {
  const bool has_data = !found.inputs.lines.empty() && found.inputs.lines[0].role == "data";
  if (!has_data) std::ranges::move(std::exchange(found.inputs.lines, {}), std::back_inserter(found.weights.lines));
  std::erase_if(sections, [&](const DetailSection& old) {
    return (has_data && old.heading == found.inputs.heading) ||
           (!found.users.lines.empty() && old.heading == found.users.heading);
  });
  sections.insert(sections.begin(), {std::move(found.inputs), std::move(found.weights), std::move(found.users)});
  sections.insert(sections.end(), {std::move(found.metadata), std::move(found.attributes)});
}

}  // namespace

void NodeTab::describe_graph(const Picture& picture) {
  const ModelReport report = report_on_model(*picture.document(), *picture.entry(), outline_->facts());
  details_ = {picture.entry()->name, "Parameters: " + describe_parameters(report.interface),
              report_sections(report, true)};
  DetailSection& warnings = details_.sections.emplace_back(DetailSection{"About reading the file", {}, true});
  for (const std::string& warning : picture.document()->warnings) warnings.lines.push_back({"", printable(warning)});
}

void NodeTab::describe_group(ItemId group) {
  const FlatGraph& flat = outline_->flat();
  details_.title = outline_->path(group);
  details_.subtitle = fmt::format("{}, with {}", group_explanation(outline_->item(group).kind),
                                  counted(outline_->item(group).op_count, "op"));
  const auto is_inside = [&](OpId op) { return outline_->contains(group, outline_->item_of(op)); };
  DetailSection inputs{"Inputs"};
  DetailSection outputs{"Outputs"};
  std::map<std::string_view, int64_t> counts;
  for (OpId op = 0; op < flat.size(); ++op) {
    if (is_inside(op) && flat.is_stored(op)) ++counts[flat.node(op).op];
    const auto crossing = std::ranges::find_if(flat.outputs(op), [&](EdgeId id) {
      return !flat.edges()[id].is_control() && is_inside(flat.edges()[id].to) != is_inside(op);
    });
    if (crossing == flat.outputs(op).end() || outline_->folding().is_folded(op)) continue;
    (is_inside(op) ? outputs : inputs)
        .lines.push_back(
            {shown_name(flat.path(op)), shown_type(flat.output_type(op, flat.edges()[*crossing].port)), op});
  }
  DetailSection contents{"Ops shown inside"};
  std::vector<std::pair<std::string_view, int64_t>> by_count(counts.begin(), counts.end());
  std::ranges::stable_sort(by_count, std::greater(), &std::pair<std::string_view, int64_t>::second);
  for (const auto& [type, count] : by_count) contents.lines.push_back({shown_name(type), with_commas(count)});
  details_.sections = {std::move(inputs), std::move(outputs), std::move(contents)};
}

/// Adds to what is already said of the box.
void NodeTab::describe_layer_of(ItemId item) {
  const ModelFacts& facts = outline_->facts();
  const LayerId id = outline_->item(item).layer;
  const Layer& layer = facts.layers()[id];
  const LayerDescription description = facts.describe(id);
  const std::string kind = layer.is_model ? "Model" : "Layer";
  details_.subtitle = fmt::format(
      "{}, with {} and {}",
      description.type.empty() ? kind : description.type + (description.is_type_recorded ? "" : " (inferred)"),
      counted(layer.parameters, "parameter"), counted(outline_->item(item).op_count, "op"));
  DetailSection settings{"Settings", {}, true};
  if (layer.note != nullptr) {
    made_at_ = layer.note->made_at;
    for (const auto& [name, value] : layer.note->settings)
      settings.lines.push_back({shown_name(name), shown_name(value)});
  }
  if (settings.lines.empty() && !description.settings.empty())
    settings = {"Settings (inferred)", {{"", description.settings}}, true};
  details_.sections.insert(details_.sections.begin(), std::move(settings));
}

void NodeTab::describe_selection(const Picture& picture) {
  details_ = {};
  made_at_ = {};
  if (selection_.op != kNoOp) {
    details_ = op_details(outline_->facts(), selection_.op);
    for (DetailSection& section : details_.sections) {
      if (section.heading == "Inputs" && outline_->draws_model())
        add_input_roles(outline_->facts(), selection_.op, section.lines);
    }
    made_at_ = picture.line_of(selection_.op);
    const auto given = picture.presentation().input_shapes.find(outline_->flat().path(selection_.op));
    shape_draft_ = given != picture.presentation().input_shapes.end() ? given->second : "";
  } else if (selection_.item != kNoItem) {
    describe_group(selection_.item);
  } else {
    describe_graph(picture);
  }
  // A chip on a layer's box is another op than the box.
  const Item* item = selection_.item != kNoItem ? &outline_->item(selection_.item) : nullptr;
  if (item != nullptr && (selection_.op == kNoOp || selection_.op == item->op)) {
    const bool is_block = outline_->draws_model() && !outline_->facts().is_training() && selection_.op == kNoOp;
    if (item->is_group() && (item->layer != kNoLayer || is_block))
      add_layer_details(layer_details(*outline_, selection_.item), details_.sections);
    if (item->layer != kNoLayer) describe_layer_of(selection_.item);
  }
  value_.show(picture, selection_.op);
  describe_run(picture);
}

void NodeTab::describe_run(const Picture& picture) {
  const bool has_forms = selection_.op != kNoOp && picture.comparison() == nullptr;
  other_forms_ = has_forms ? form_links(*picture.document(), picture.graph_index(), selection_.op) : FormLinks();
  time_.clear();
  const OpTimes* times = outline_->facts().times().get();
  if (times == nullptr || selection_.item == kNoItem) return;
  const bool is_whole_box = selection_.op == outline_->item(selection_.item).op;
  double seconds = 0;
  for (OpId op = 0; op < outline_->flat().size(); ++op) {
    if (is_whole_box ? outline_->contains(selection_.item, outline_->item_of(op)) : op == selection_.op)
      seconds += times->seconds[op];
  }
  if (seconds > 0)
    time_ = fmt::format("{} per call on TensorFlow, {:.1f}% of all ops", duration_text(seconds),
                        100 * seconds / times->total);
}

void NodeTab::draw_run(const Ui& ui) const {
  if (!time_.empty()) ui.wrapped(time_);
  ui.probe.fact("node-time", time_);
  if (!other_forms_.story.empty()) ui.wrapped(other_forms_.story, ui.palette.outgoing);
  if (!other_forms_.links.empty()) ui.heading(other_forms_.heading);
  for (const FormLink& link : other_forms_.links) {
    if (ui.link(ui.fitted(link.line.text, ImGui::GetContentRegionAvail().x * 0.6F)))
      ui.picture.show_op(link.graph, link.op);
    ui.probe.last_item("form-link:" + link.line.detail);
    ui.tooltip(link.line.text + " in " + link.graph);
    ui.aside(link.line.detail);
  }
}

void NodeTab::draw_section(const Ui& ui, const DetailSection& section) {
  if (section.lines.empty()) return;
  const bool scrolls = !section.is_prose && section.lines.size() > kMostLinesUnscrolled;
  ui.heading(section.heading + (scrolls ? " (" + with_commas(std::ssize(section.lines)) + ")" : ""));
  for (size_t index = 0; section.is_prose && index < section.lines.size(); ++index) {
    const DetailLine& line = section.lines[index];
    if (!line.text.empty()) ui.muted(line.text);
    if (!line.text.empty() && line.text.size() + line.detail.size() < 34) ImGui::SameLine();
    ui.wrapped(line.detail);
    if (section.heading == "File") ui.probe.fact("file:" + line.text, line.detail);
    if (section.heading == "Metadata") ui.probe.fact("metadata:" + line.text, line.detail);
  }
  if (section.is_prose) return;

  float role_width = 0;
  for (const DetailLine& line : section.lines) {
    if (!line.role.empty())
      role_width = std::max(role_width, ImGui::CalcTextSize(line.role.data(), line.role.data() + line.role.size()).x);
  }
  ImGui::PushID(section.heading.c_str());
  if (scrolls) ImGui::BeginChild("lines", {0, ImGui::GetTextLineHeightWithSpacing() * (kMostLinesUnscrolled - 1.5F)});
  for_visible_rows(section.lines.size(), [&](int index) {
    const DetailLine& line = section.lines[index];
    if (!line.role.empty()) {
      const float start = ImGui::GetCursorPosX();
      ui.muted(std::string(line.role));
      ImGui::SameLine(start + role_width + em(0.5F));
      ui.probe.fact("role:" + line.text, std::string(line.role));
    }
    const float detail_width =
        std::min(ImGui::CalcTextSize(line.detail.c_str()).x, ImGui::GetContentRegionAvail().x * 0.6F);
    const std::string text = ui.fitted(line.text, ImGui::GetContentRegionAvail().x - detail_width - em(0.7F));
    if (line.op == kNoOp) {
      ui.text(text);
    } else if (ui.link(text)) {
      ui.cursor.go_to_op(line.op);
    }
    if (section.heading.starts_with("Outputs")) ui.probe.fact("output:" + line.text, line.detail);
    if (section.heading == "Used by") ui.probe.fact("user:" + line.text, line.detail);
    if (text != line.text) ui.tooltip(line.text);
    ui.aside(ui.fitted(line.detail, detail_width + 1));
  });
  if (scrolls) ImGui::EndChild();
  ImGui::PopID();
}

void NodeTab::draw_shape_setting(const Ui& ui) {
  const FlatGraph& flat = outline_->flat();
  if (const OpId failed = flat.inferred().failed_op; failed != kNoOp) {
    if (ui.link("The shapes first fail at " + shown_name(flat.path(failed)))) ui.cursor.go_to_op(failed);
    ui.wrapped(shortened(flat.inferred().failure, 600), ui.palette.error);
    ui.probe.fact("shape-failure", flat.path(failed));
  }
  const OpId op = selection_.op;
  const bool is_input =
      op != kNoOp && flat.instance(op).caller == kNoOp && (flat.traits(op).is_placeholder || flat.traits(op).is_input);
  if (!is_input || ui.picture.comparison() != nullptr) return;
  if (!ui.field("shape", shape_draft_, "Try a shape, such as 8x224x224x3", -1)) return;
  Presentation changed = ui.picture.presentation();
  changed.input_shapes[flat.path(op)] = shape_draft_;
  if (shape_draft_.empty()) changed.input_shapes.erase(flat.path(op));
  ui.picture.set_presentation(changed);
}

void NodeTab::draw(const Ui& ui) {
  if (outline_ != ui.picture.scene()->outline || selection_ != ui.cursor.selection()) {
    outline_ = ui.picture.scene()->outline;
    selection_ = ui.cursor.selection();
    describe_selection(ui.picture);
  }

  ImGui::BeginChild("node");
  ui.wrapped(details_.title, {}, Face::kStrong);
  ui.probe.fact("node", details_.title);
  ui.wrapped(details_.subtitle, ui.palette.muted_text);
  ui.probe.fact("node-kind", details_.subtitle);
  const TraceLog* log = ui.picture.document()->log();
  if (log != nullptr && made_at_.is_known() && ui.link("made at " + log->describe(made_at_)))
    ui.cursor.show_line(made_at_);
  draw_run(ui);
  draw_shape_setting(ui);
  value_.draw(ui);
  for (const DetailSection& section : details_.sections) draw_section(ui, section);
  ImGui::EndChild();
}

}  // namespace tracescope::inline app
