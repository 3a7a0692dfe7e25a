#include "viz/scene/box_content.h"

#include <array>
#include <cmath>

#include "formats/graph/op_traits.h"
#include "formats/support/text.h"
#include "viz/scene/text_metrics.h"

namespace tracescope {
namespace {

constexpr size_t kTitleLength = 48;
constexpr size_t kSubtitleLength = 40;
constexpr size_t kMostChips = 3;
constexpr double kChipPadding = 5;
constexpr double kChipGap = 4;
constexpr double kOpHeight = 42;
constexpr double kGroupHeight = 48;
// Sizes come in steps, so that scopes whose names differ a little still share a cached layout.
constexpr double kWidthStep = 16;
constexpr double kNarrowest = 80;

double rounded_width(double content) {
  return std::max(kNarrowest, std::ceil((content + 2 * kBoxPadding) / kWidthStep) * kWidthStep);
}

/// Returns the width of the row.
double add_chips(const Outline& outline, OpId op, Box& box) {
  const FlatGraph& flat = outline.flat();
  std::vector<const FlatGraph::Edge*> folded;
  for (const FlatGraph::Edge& input : flat.inputs(op)) {
    if (outline.fate(flat.id_of(input)) == EdgeFate::kFolded) folded.push_back(&input);
  }
  const size_t shown = folded.size() <= kMostChips ? folded.size() : kMostChips - 1;
  for (size_t index = 0; index < shown; ++index) {
    const OpId source = folded[index]->from;
    const bool is_constant = op_traits(flat.node(outline.folding().origin[source]).op).is_constant;
    box.chips.push_back({chip_text(flat, outline.folding(), *folded[index]), source, !is_constant});
  }
  if (shown < folded.size()) box.chips.push_back({"+" + with_commas(static_cast<int64_t>(folded.size() - shown))});

  double row_width = 0;
  for (Chip& chip : box.chips) {
    chip.left = row_width == 0 ? 0 : row_width + kChipGap;
    chip.width = std::ceil(text_width(chip.text, kSmallTextSize)) + 2 * kChipPadding;
    row_width = chip.left + chip.width;
  }
  return row_width;
}

void describe_op(const Outline& outline, const Item& item, Box& box) {
  const FlatGraph& flat = outline.flat();
  const std::string_view type = flat.node(item.op).op;
  box.family = is_variable(flat, item.op) ? OpFamily::kVariable : op_family(type);
  box.subtitle = printable(shortened(type, kSubtitleLength));
  if (!flat.is_stored(item.op)) box.subtitle = type == kArgumentOp ? "parameter" : "result";
  if (item.is_moved) box.subtitle += " · moved in";

  const double chips_width = add_chips(outline, item.op, box);
  const double width = rounded_width(std::max(
      {text_width(box.title, kTitleSize), text_width(box.subtitle, kSubtitleSize), chips_width - kBoxPadding}));
  for (Chip& chip : box.chips) chip.left += std::floor((width - chips_width) / 2);
  box.rect = Rect::at({}, {width, box.chips.empty() ? kOpHeight : kChipTop + kChipHeight + 6});
}

/// The op that says most about a group, judged by its first items: a convolution tells more than a reshape.
OpId telling_op(const Outline& outline, ItemId group) {
  constexpr ItemId kItemsSampled = 64;
  const auto interest = [](OpFamily family) {
    constexpr std::array kOrder = {OpFamily::kLinear, OpFamily::kReduction, OpFamily::kActivation, OpFamily::kVariable,
                                   OpFamily::kArithmetic};
    return kOrder.end() - std::ranges::find(kOrder, family);
  };
  OpId best = kNoOp;
  int64_t best_interest = -1;
  for (ItemId id = group + 1; id < std::min(outline.item(group).end, group + kItemsSampled); ++id) {
    const Item& item = outline.item(id);
    if (item.is_group() || !outline.flat().is_stored(item.op)) continue;
    const int64_t own = interest(op_family(outline.flat().node(item.op).op));
    if (own > best_interest) best = item.op;
    best_interest = std::max(best_interest, own);
  }
  return best;
}

void describe_group(const Outline& outline, ItemId id, Box& box) {
  const Item& item = outline.item(id);
  const FlatGraph& flat = outline.flat();
  box.subtitle = counted(item.op_count, "op");
  const OpId telling = box.is_open ? kNoOp : telling_op(outline, id);
  if (telling != kNoOp) box.family = op_family(flat.node(telling).op);

  std::string_view detail;
  if (item.op != kNoOp) {
    detail = flat.is_plain_call(item.op) ? readable_function_name(flat.bodies(item.op)[0].graph->name())
                                         : flat.node(item.op).op;
  } else if (telling != kNoOp && item.end == id + 2) {
    detail = flat.node(telling).op;
  }
  if (!detail.empty()) box.subtitle = printable(shortened(detail, kSubtitleLength)) + " · " + box.subtitle;
  if (box.is_open) return;
  const double text = std::max(text_width(box.title, kTitleSize), text_width(box.subtitle, kSubtitleSize));
  box.rect = Rect::at({}, {rounded_width(text + kToggleWidth), kGroupHeight});
}

}  // namespace

Box describe_box(const Outline& outline, ItemId item_id, bool is_open) {
  const Item& item = outline.item(item_id);
  Box box;
  box.item = item_id;
  box.kind = item.kind;
  box.is_open = is_open;
  box.title = item.kind == ItemKind::kSection ? item.label : shortened(item.label, kTitleLength);
  if (item.is_group()) {
    describe_group(outline, item_id, box);
  } else {
    describe_op(outline, item, box);
  }
  return box;
}

Margins margins_of(const Box& open_box, const std::vector<Wire>& wires) {
  double labels = 0;
  for (const Wire& wire : wires) labels = std::max(labels, 2 * text_width(wire.label, kSmallTextSize));
  constexpr double kPictureMargin = 24;
  if (open_box.item == kRootItem) return {kPictureMargin, 3 * kPictureMargin, kPictureMargin, rounded_width(labels)};
  const double header = text_width(open_box.title, kTitleSize) + text_width(open_box.subtitle, kSubtitleSize) +
                        kBoxPadding + kToggleWidth;
  return {kHeaderHeight + 14, 20, 16, rounded_width(std::max(header, labels))};
}

std::string edge_label(const FlatGraph& flat, const std::vector<EdgeId>& edges) {
  constexpr size_t kLabelLength = 28;
  std::vector<std::pair<OpId, int32_t>> tensors;
  for (const EdgeId id : edges) {
    if (!flat.edges()[id].is_control()) tensors.emplace_back(flat.edges()[id].from, flat.edges()[id].port);
  }
  if (tensors.empty()) return edges.size() > 1 ? counted(std::ssize(edges), "edge") : "";
  std::ranges::sort(tensors);
  const auto distinct = std::unique(tensors.begin(), tensors.end()) - tensors.begin();
  if (distinct > 1) return counted(distinct, "tensor");
  const TensorType type = flat.output_type(tensors[0].first, tensors[0].second);
  std::string shape = type.dtype == DType::kResource ? "" : shortened(type.shape.to_label(), kLabelLength);
  if (!shape.empty() && flat.is_inferred(tensors[0].first, tensors[0].second)) shape += "*";
  if (edges.size() == 1) return shape;
  return shape + (shape.empty() ? "" : " · ") + counted(std::ssize(edges), "use");
}

std::string_view readable_function_name(std::string_view name) {
  constexpr std::string_view kPrefix = "__inference_";
  const size_t last = name.find_last_not_of("0123456789");
  if (!name.starts_with(kPrefix) || last <= kPrefix.size() || name[last] != '_') return name;
  return name.substr(kPrefix.size(), last - kPrefix.size());
}

}  // namespace tracescope
