#include "app/window/inspector/node_tab.h"

#include <fmt/format.h>

#include <map>

#include "app/workspace/document/gradient_links.h"
#include "app/workspace/document/graph_summary.h"
#include "formats/graph/op_signature.h"
#include "formats/support/text.h"

namespace tracescope {
namespace {

constexpr size_t kLongestName = 400;
constexpr size_t kMostLinesUnscrolled = 12;

std::string shown(std::string_view name) { return printable(shortened(name, kLongestName)); }

std::string type_text(const TensorType& type) {
  return type.dtype == DType::kInvalid && !type.shape.has_rank() ? "" : type.to_string();
}

std::string_view group_explanation(ItemKind kind) {
  switch (kind) {
    case ItemKind::kCall: return "Function body";
    case ItemKind::kSection: return "A section that tracescope cut out of a large scope";
    case ItemKind::kRepeat: return "Parts with the same op types, stacked by tracescope";
    default: return "Name scope";
  }
}

}  // namespace

void NodeTab::describe_graph(const Workspace& workspace) {
  const GraphInterface interface = find_interface(*workspace.document(), *workspace.entry(), outline_->flat());
  title_ = workspace.entry()->name;
  subtitle_ = "Parameters: " + describe_parameters(interface);
  for (const auto& [heading, tensors] :
       {std::pair("Inputs", &interface.inputs), std::pair("Outputs", &interface.outputs),
        std::pair("Variables", &interface.variables)}) {
    Section& section = sections_.emplace_back(Section{heading});
    for (const NamedTensor& tensor : *tensors)
      section.lines.push_back({shown(tensor.name), type_text(tensor.type), tensor.op});
  }
  Section& warnings = sections_.emplace_back(Section{"Warnings", {}, true});
  for (const std::string& warning : workspace.document()->warnings) warnings.lines.push_back({"", printable(warning)});
}

void NodeTab::describe_group(ItemId group) {
  const FlatGraph& flat = outline_->flat();
  title_ = outline_->path(group);
  subtitle_ = fmt::format("{}, with {}", group_explanation(outline_->item(group).kind),
                          counted(outline_->item(group).op_count, "op"));
  const auto is_inside = [&](OpId op) { return outline_->contains(group, outline_->item_of(op)); };
  Section inputs{"Inputs"};
  Section outputs{"Outputs"};
  std::map<std::string_view, int64_t> counts;
  for (OpId op = 0; op < flat.size(); ++op) {
    if (is_inside(op) && flat.is_stored(op)) ++counts[flat.node(op).op];
    const auto crossing = std::ranges::find_if(flat.outputs(op), [&](EdgeId id) {
      return !flat.edges()[id].is_control() && is_inside(flat.edges()[id].to) != is_inside(op);
    });
    if (crossing == flat.outputs(op).end() || outline_->folding().is_folded(op)) continue;
    (is_inside(op) ? outputs : inputs)
        .lines.push_back({shown(flat.path(op)), type_text(flat.output_type(op, flat.edges()[*crossing].port)), op});
  }
  Section contents{"Ops shown inside"};
  std::vector<std::pair<std::string_view, int64_t>> by_count(counts.begin(), counts.end());
  std::ranges::stable_sort(by_count, std::greater(), &std::pair<std::string_view, int64_t>::second);
  for (const auto& [type, count] : by_count) contents.lines.push_back({shown(type), with_commas(count)});
  sections_ = {std::move(inputs), std::move(outputs), std::move(contents)};
}

void NodeTab::describe_op(OpId op) {
  const FlatGraph& flat = outline_->flat();
  const Graph& graph = flat.graph(op);
  const NodeId id = flat.node_id(op);
  const OpId first_op = flat.instance(op).first_op;
  const Node& node = graph.node(id);
  title_ = shown(node.name);
  subtitle_ = flat.is_stored(op) ? shown(node.op) : (node.op == kArgumentOp ? "A parameter" : "A result");
  if (!graph.name().empty()) subtitle_ += " in the function " + shown(graph.name());
  if (!node.device.empty()) subtitle_ += " on " + shown(node.device);

  Section inputs{"Inputs"};
  const auto stored_inputs = graph.stored_inputs(id);
  for (const Endpoint input : graph.inputs(id)) {
    if (input.node == kNoNode) {
      inputs.lines.push_back(
          {inputs.lines.size() < stored_inputs.size() ? shown(stored_inputs[inputs.lines.size()]) : "",
           "not in this graph"});
    } else {
      inputs.lines.push_back(
          {shown(graph.input_name(input)),
           input.is_control() ? "control" : type_text(flat.output_type(first_op + input.node, input.port)),
           first_op + input.node});
    }
  }
  Section users{"Used by"};
  for (const Endpoint user : graph.consumers(id)) {
    users.lines.push_back({shown(graph.node(user.node).name),
                           user.is_control() ? "control" : shown(graph.node(user.node).op), first_op + user.node});
  }
  // Parameters and results lead out of their function.
  for (const FlatGraph::Edge& edge : node.op == kArgumentOp ? flat.inputs(op) : std::span<const FlatGraph::Edge>()) {
    inputs.lines.push_back({shown(flat.path(edge.from)), "from the caller", edge.from});
  }
  for (const EdgeId edge : node.op == kResultOp ? flat.outputs(op) : std::span<const EdgeId>()) {
    users.lines.push_back({shown(flat.path(flat.edges()[edge].to)), "in the caller", flat.edges()[edge].to});
  }
  Section outputs{"Outputs"};
  for (int32_t port = 0, count = static_cast<int32_t>(graph.output_types(id).size()); port < count; ++port)
    outputs.lines.push_back({std::to_string(port),
                             type_text(flat.output_type(op, port)) + (flat.is_inferred(op, port) ? ", inferred" : "")});

  Attrs attrs = graph.attrs(id);
  const size_t stored_count = attrs.entries().size();
  if (const OpSignature* signature = find_op_signature(node.op)) signature->fill_defaults(attrs);
  Section change{"Since the earlier graph", {}, true};
  Section attributes{"Attributes", {}, true};
  for (size_t index = 0; index < attrs.entries().size(); ++index) {
    const auto& [name, value] = attrs.entries()[index];
    if (name == kChangeAttr || name == kEarlierNameAttr) {
      const auto* text = std::get_if<std::string>(&value);
      change.lines.push_back({name == kChangeAttr ? "" : "was", text != nullptr ? shown(*text) : ""});
    } else if (name == kDifferencesAttr) {
      for (const std::string& line : attrs.list<std::string>(name)) change.lines.push_back({"", printable(line)});
    } else if (name != "_output_shapes" && name != kForwardOpAttr && name != kForwardFunctionAttr) {
      attributes.lines.push_back({shown(name), attr_text(value) + (index < stored_count ? "" : " (default)")});
    }
  }
  const GradientLinks links = gradient_links(flat, op);
  Section forward{"Gradient of"};
  Section backward{"Its gradient"};
  for (const auto& [section, ops] : {std::pair(&forward, &links.forward), std::pair(&backward, &links.backward)}) {
    for (const OpId linked : *ops)
      section->lines.push_back({shown(flat.path(linked)), shown(flat.node(linked).op), linked});
  }
  sections_ = {std::move(change), std::move(forward),  std::move(inputs),    std::move(outputs),
               std::move(users),  std::move(backward), std::move(attributes)};
}

void NodeTab::draw_section(const Ui& ui, const Section& section) {
  if (section.lines.empty()) return;
  const bool scrolls = !section.is_prose && section.lines.size() > kMostLinesUnscrolled;
  ui.heading(section.heading + (scrolls ? " (" + with_commas(std::ssize(section.lines)) + ")" : ""));
  for (size_t index = 0; section.is_prose && index < section.lines.size(); ++index) {
    const Section::Line& line = section.lines[index];
    if (!line.text.empty()) ui.muted(line.text);
    if (!line.text.empty() && line.text.size() + line.detail.size() < 34) ImGui::SameLine();
    ui.wrapped(line.detail);
  }
  if (section.is_prose) return;

  ImGui::PushID(section.heading.c_str());
  if (scrolls) ImGui::BeginChild("lines", {0, ImGui::GetTextLineHeightWithSpacing() * (kMostLinesUnscrolled - 1.5F)});
  for_visible_rows(section.lines.size(), [&](int index) {
    const Section::Line& line = section.lines[index];
    const float detail_width =
        std::min(ImGui::CalcTextSize(line.detail.c_str()).x, ImGui::GetContentRegionAvail().x * 0.6F);
    const std::string text = ui.fitted(line.text, ImGui::GetContentRegionAvail().x - detail_width - em(0.7F));
    if (line.op == kNoOp) {
      ui.text(text);
    } else if (ui.link(text)) {
      ui.workspace.go_to_op(line.op);
    }
    if (section.heading == "Outputs") ui.probe.fact("output:" + line.text, line.detail);
    if (text != line.text) ui.tooltip(line.text);
    ui.aside(ui.fitted(line.detail, detail_width + 1));
  });
  if (scrolls) ImGui::EndChild();
  ImGui::PopID();
}

void NodeTab::draw_shape_setting(const Ui& ui) {
  const FlatGraph& flat = outline_->flat();
  if (const OpId failed = flat.inferred().failed_op; failed != kNoOp) {
    if (ui.link("The shapes first fail at " + shown(flat.path(failed)))) ui.workspace.go_to_op(failed);
    ui.wrapped(shortened(flat.inferred().failure, 600), ui.palette.error);
    ui.probe.fact("shape-failure", flat.path(failed));
  }
  const OpId op = selection_.op;
  const bool is_input = op != kNoOp && flat.instance(op).caller == kNoOp &&
                        (flat.node(op).op.starts_with("Placeholder") || flat.node(op).op == kArgumentOp);
  if (!is_input || ui.workspace.comparison() != nullptr) return;
  if (!ui.field("shape", shape_draft_, "Try a shape, such as 8x224x224x3", -1)) return;
  Presentation changed = ui.workspace.presentation();
  changed.input_shapes[flat.path(op)] = shape_draft_;
  if (shape_draft_.empty()) changed.input_shapes.erase(flat.path(op));
  ui.workspace.set_presentation(changed);
}

void NodeTab::draw(const Ui& ui) {
  const Workspace& workspace = ui.workspace;
  if (outline_ != workspace.scene()->outline || selection_ != workspace.selection()) {
    outline_ = workspace.scene()->outline;
    selection_ = workspace.selection();
    sections_.clear();
    if (selection_.op != kNoOp) {
      describe_op(selection_.op);
      const auto given = workspace.presentation().input_shapes.find(outline_->flat().path(selection_.op));
      shape_draft_ = given != workspace.presentation().input_shapes.end() ? given->second : "";
    } else if (selection_.item != kNoItem) {
      describe_group(selection_.item);
    } else {
      describe_graph(workspace);
    }
  }

  ImGui::BeginChild("node");
  ui.wrapped(title_, {}, Face::kStrong);
  ui.probe.fact("node", title_);
  ui.wrapped(subtitle_, ui.palette.muted_text);
  if (selection_.op != kNoOp && workspace.document()->log() != nullptr) {
    const SourceLine line = workspace.line_of(selection_.op);
    if (line.is_known() && ui.link("made at " + workspace.document()->log()->describe(line)))
      ui.workspace.show_line(line);
  }
  draw_shape_setting(ui);
  for (const Section& section : sections_) draw_section(ui, section);
  ImGui::EndChild();
}

}  // namespace tracescope
