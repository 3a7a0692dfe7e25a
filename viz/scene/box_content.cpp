#include "viz/scene/box_content.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <array>
#include <cmath>

#include "formats/facts/costs.h"
#include "formats/graph/ops/op_table.h"
#include "formats/graph/ops/op_words.h"
#include "formats/graph/scope_names.h"
#include "formats/system/text.h"
#include "viz/scene/chip_text.h"
#include "viz/scene/op_text.h"
#include "viz/scene/text_metrics.h"

namespace tracescope::inline viz {

bool has_uncounted_kernel(const ModelFacts& facts, OpId op) {
  constexpr int kLongestPreparation = 6;
  const FlatGraph& flat = facts.flat();
  if (!multiplies(flat.traits(op).op_class) || facts.role(op) != Role::kModel || flat.inputs(op).size() < 2 ||
      flat.inputs(op)[1].is_control()) {
    return false;
  }
  OpId source = flat.inputs(op)[1].from;
  for (int hops = 0; hops < kLongestPreparation && facts.weight_of(source) == kNoWeight; ++hops) {
    const OpTraits& traits = flat.traits(source);
    if (flat.inputs(source).empty()) break;
    if (traits.op_class == OpClass::kConstant) return traits.prepares_constant && !traits.is_constant;
    if (!traits.passes_on && traits.op_class != OpClass::kReshape && traits.op_class != OpClass::kQuantize) break;
    source = flat.inputs(source)[0].from;
  }
  return false;
}

namespace {

constexpr size_t kTitleLength = 48;
constexpr size_t kSubtitleLength = 40;
constexpr size_t kMostChips = 3;
constexpr double kChipPadding = 5;
constexpr double kChipGap = 4;
constexpr double kOpHeight = 42;
constexpr double kGroupHeight = 48;
constexpr double kDetailHeight = 14;
constexpr double kChipRowHeight = 19;
constexpr double kTerminalHeight = 28;
// Sizes come in steps, so that scopes whose names differ a little still share a cached layout.
constexpr double kWidthStep = 16;
constexpr double kNarrowest = 80;

double rounded_width(double content) {
  return std::max(kNarrowest, std::ceil((content + 2 * kBoxPadding) / kWidthStep) * kWidthStep);
}

/// Returns the width of the row.
double add_chips(const Outline& outline, OpId op, const OpMeaning& meaning, Box& box) {
  const FlatGraph& flat = outline.flat();
  std::vector<const FlatGraph::Edge*> folded;
  for (const FlatGraph::Edge& input : flat.inputs(op)) {
    if (outline.fate(flat.id_of(input)) == EdgeFate::kFolded) folded.push_back(&input);
  }
  const size_t shown = folded.size() <= kMostChips ? folded.size() : kMostChips - 1;
  for (size_t index = 0; index < shown; ++index) {
    const OpId source = folded[index]->from;
    const bool is_constant = flat.traits(outline.folding().origin[source]).is_constant;
    box.chips.push_back({chip_text(outline, *folded[index], meaning).joined(), source, !is_constant});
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

/// An end of the model that has no box of its own is named on the box that holds it.
bool needs_note(const Outline& outline, const Terminal* terminal) {
  return terminal != nullptr &&
         !(terminal->is_output && std::ranges::count(outline.output_boxes(), terminal->op, &OutputBox::op) > 0);
}

std::string terminal_note(const Terminal& terminal) {
  return (terminal.is_output ? "output: " : "input: ") + printable(shortened(terminal.key, kSubtitleLength));
}

void describe_terminal(const FlatGraph& flat, OpId op, int32_t port, Box& box) {
  const auto inputs = flat.inputs(op);
  TensorType type = flat.output_type(op, port);
  const bool hands_on = flat.traits(op).is_identity || flat.traits(op).is_result;
  if (!type.shape.has_rank() && hands_on && !inputs.empty()) type = flat.output_type(inputs[0].from, inputs[0].port);
  box.is_terminal = true;
  box.family = OpFamily::kInputOutput;
  box.subtitle = shortened(shape_text(flat, op, type.shape), kSubtitleLength);
  if (!box.subtitle.empty() && flat.is_inferred(op, port)) box.subtitle += "*";
  if (type.dtype != DType::kInvalid && (type.dtype != DType::kFloat32 || box.subtitle.empty()))
    box.subtitle.insert(0, std::string(dtype_name(type.dtype)) + (box.subtitle.empty() ? "" : " "));
  const double text = text_width(box.title, kTitleSize) + kTerminalGap + text_width(box.subtitle, kSubtitleSize);
  box.rect = Rect::at({}, {rounded_width(text), kTerminalHeight});
}

/// Whether the type would only repeat the name, as "Sub" does under "sub_1".
bool repeats_name(std::string_view title, std::string_view type) {
  const std::string_view name = without_last_counter(title);
  return name.size() == type.size() && lowercased(name) == lowercased(type);
}

void add_note(std::string& line, const std::string& note) {
  line += (line.empty() || note.empty() ? "" : " · ") + note;
}

/// The second line says what the op computes. The third has the format's own name for it, if no other line does.
void say_computation(const Outline& outline, OpId op, const OpMeaning& meaning, Box& box) {
  const FlatGraph& flat = outline.flat();
  const std::string type = printable(shortened(flat.node(op).op, kSubtitleLength));
  if (!flat.is_stored(op)) {
    box.subtitle = flat.traits(op).is_argument ? "parameter" : "result";
  } else if (!outline.simplifications().model && !outline.simplifications().fold) {
    // The raw picture is read for what the file holds, so each type has the same place.
    box.subtitle = type;
    if (!notation_of(type).commutes) box.detail = formula_text(outline, op);
  } else {
    const std::string computation = computation_text(flat, op, meaning);
    // A foreign op keeps its own spelling, by which its runtime knows it.
    const bool is_named = repeats_name(box.title, type) && (!is_foreign_model(flat) || box.title.starts_with(type));
    if (computation != type || !is_named) box.subtitle = shortened(computation, kTitleLength);
    if (!is_named && computation.substr(0, computation.find_first_of(" ,")) != type && computation != type)
      box.detail = type;
    add_note(box.subtitle, formula_text(outline, op));
  }
}

void describe_op(const Outline& outline, const Item& item, Box& box) {
  const FlatGraph& flat = outline.flat();
  if (item.output >= 0) return describe_terminal(flat, item.op, outline.output_boxes()[item.output].port, box);
  box.family = is_variable(flat, item.op) ? OpFamily::kVariable : op_family(flat.traits(item.op).op_class);
  const OpMeaning meaning = drawn_meaning(outline, item.op);
  const double chips_width = add_chips(outline, item.op, meaning, box);
  box.plumbing_count = outline.plumbing_count(item.op);
  const Terminal* terminal = outline.terminal_at(item.op);
  if (terminal != nullptr && terminal->stands_alone && box.chips.empty())
    return describe_terminal(flat, item.op, 0, box);

  say_computation(outline, item.op, meaning, box);
  if (item.is_moved) add_note(box.subtitle, "moved in");
  if (needs_note(outline, terminal) && !terminal->stands_alone)
    add_note(box.detail.empty() ? box.subtitle : box.detail, terminal_note(*terminal));
  const double width =
      rounded_width(std::max({text_width(box.title, kTitleSize), text_width(box.subtitle, kSubtitleSize),
                              text_width(box.detail, kSubtitleSize), chips_width - kBoxPadding}));
  for (Chip& chip : box.chips) chip.left += std::floor((width - chips_width) / 2);
  const double texts =
      kOpHeight - (box.subtitle.empty() ? kDetailHeight : 0) + (box.detail.empty() ? 0 : kDetailHeight);
  box.rect = Rect::at({}, {width, texts + (box.chips.empty() ? 0 : kChipRowHeight)});
}

/// The op that says most about a group, judged by its first items: a convolution tells more than a reshape.
OpId telling_op(const Outline& outline, ItemId group) {
  const ItemId items_sampled = outline.draws_model() ? 512 : 64;
  const auto interest = [](OpClass op_class) {
    constexpr std::array kOrder = {OpFamily::kLinear, OpFamily::kReduction, OpFamily::kActivation, OpFamily::kVariable,
                                   OpFamily::kArithmetic};
    return kOrder.end() - std::ranges::find(kOrder, op_family(op_class));
  };
  OpId best = kNoOp;
  int64_t best_interest = -1;
  for (ItemId id = group + 1; id < std::min(outline.item(group).end, group + items_sampled); ++id) {
    const Item& item = outline.item(id);
    if (item.is_group() || !outline.flat().is_stored(item.op)) continue;
    const int64_t own = interest(outline.flat().traits(item.op).op_class);
    if (own > best_interest) best = item.op;
    best_interest = std::max(best_interest, own);
  }
  return best;
}

/// The group's op with the most multiply-adds. Counting them takes a pass over the whole graph, so in a large one, and
/// where there is no choice, `telling` stands for it.
OpId costliest_op(const Outline& outline, ItemId group, OpId telling) {
  constexpr OpId kLargestCountedGraph = 3000;
  const FlatGraph& flat = outline.flat();
  if (telling == kNoOp || flat.size() > kLargestCountedGraph) return telling;
  const auto cost = [&](OpId op) { return outline.facts().costs().multiply_adds[op].value; };
  OpId best = kNoOp;
  for (ItemId id = group + 1; id < outline.item(group).end; ++id) {
    const Item& item = outline.item(id);
    if (item.is_group() || !multiplies(flat.traits(item.op).op_class)) continue;
    if (best == kNoOp || cost(item.op) > cost(best)) best = item.op;
  }
  return best != kNoOp ? best : telling;
}

/// The group's first op of that type, or kNoOp.
OpId first_of_type(const Outline& outline, ItemId group, std::string_view type) {
  for (ItemId id = group + 1; id < outline.item(group).end; ++id) {
    const Item& item = outline.item(id);
    if (!item.is_group() && outline.flat().node(item.op).op == type) return item.op;
  }
  return kNoOp;
}

/// "updates hidden/kernel" for a piece of an optimiser that changes just one parameter; else empty.
std::string update_summary(const Outline& outline, ItemId group) {
  const ModelFacts& facts = outline.facts();
  WeightId updated = kNoWeight;
  for (ItemId id = group + 1; id < outline.item(group).end; ++id) {
    const OpId op = outline.item(id).op;
    if (op == kNoOp) continue;
    if (facts.role(op) != Role::kOptimizer) return "";
    if (!outline.flat().traits(op).is_update || outline.flat().inputs(op).empty()) continue;
    const WeightId weight = facts.weight_of(outline.flat().inputs(op)[0].from);
    if (weight == kNoWeight || !facts.weights()[weight].is_parameter()) continue;
    if (updated != kNoWeight && updated != weight) return "";
    updated = weight;
  }
  if (updated == kNoWeight) return "";
  const std::string_view name = facts.weights()[updated].name;
  const std::string_view outer = scope_part(scope_part(name));
  return "updates " + std::string(name.substr(outer.empty() ? 0 : outer.size() + 1));
}

/// A model's layers count one by one.
int64_t layers_inside(const Outline& outline, ItemId group) {
  int64_t count = 0;
  for (ItemId id = group + 1; id < outline.item(group).end;) {
    const LayerId layer = outline.item(id).layer;
    const bool is_layer = layer != kNoLayer && !outline.facts().layers()[layer].is_model;
    count += is_layer ? 1 : 0;
    id = is_layer ? outline.item(id).end : id + 1;
  }
  return count;
}

std::string with_kind(std::string_view kind, const std::string& rest) {
  return kind.empty() ? rest : printable(shortened(kind, kSubtitleLength)) + " · " + rest;
}

/// What a part holds, where its label does not say: its inputs or its largest scopes.
std::string part_summary(const Outline& outline, ItemId id, Role part) {
  constexpr size_t kMostNames = 3;
  const Item& item = outline.item(id);
  if (part == Role::kOptimizer && !item.label.starts_with(role_name(part))) return std::string(role_name(part));
  if (part == Role::kBookkeeping) return "set aside";
  if (item.scope != kNoScope) return std::string(outline.scopes()[item.scope].name);
  std::vector<std::string_view> names;
  for (ItemId inner = id + 1; inner < item.end && names.size() < kMostNames;) {
    const Item& held = outline.item(inner);
    const Terminal* terminal = part == Role::kData && !held.is_group() ? outline.terminal_at(held.op) : nullptr;
    const bool is_large = held.kind == ItemKind::kScope && held.op_count >= item.op_count / 3;
    if ((is_large || terminal != nullptr) && std::ranges::count(names, held.label) == 0) names.emplace_back(held.label);
    inner = is_invented(held.kind) ? inner + 1 : held.end;
  }
  return fmt::format("{}", fmt::join(names, ", "));
}

std::string model_group_subtitle(const Outline& outline, ItemId id, OpId telling) {
  const Item& item = outline.item(id);
  std::string ops = counted(item.op_count, "op");
  LayerDescription description;
  if (item.layer != kNoLayer) description = outline.facts().describe(item.layer);
  if (const int64_t layers = layers_inside(outline, id); layers > 0) {
    const bool is_model =
        item.layer != kNoLayer && description.type.empty() && outline.item(item.parent).layer == kNoLayer;
    return with_kind(is_model && outline.facts().is_training() ? "model" : description.type, counted(layers, "layer"));
  }
  if (item.part && item.part != Role::kModel) {
    const std::string summary = part_summary(outline, id, *item.part);
    return with_kind(summary == item.label ? "" : summary, ops);
  }
  if (item.layer == kNoLayer) {
    if (const std::string update = update_summary(outline, id); !update.empty()) return with_kind(update, ops);
  }
  const FlatGraph& flat = outline.flat();
  const std::string settings = (description.settings.empty() ? "" : " ") + description.settings;
  // A foreign op's type is no class of a layer, and has a common word in its place.
  const bool is_op_type = is_foreign_model(flat) && description.type == description.main_op;
  if (!description.type.empty() && !is_op_type) {
    return settings.empty() && repeats_name(item.label, description.type) && item.label.starts_with(description.type)
               ? ops
               : shortened(description.type + settings, kTitleLength);
  }
  if (description.main_op.empty() && !item.part && is_invented(item.kind)) return ops;
  OpId costliest = costliest_op(outline, id, telling);
  if (!description.main_op.empty() && (costliest == kNoOp || !multiplies(flat.traits(costliest).op_class)))
    costliest = first_of_type(outline, id, description.main_op);
  if (costliest == kNoOp) return with_kind(description.main_op + settings, ops);
  const OpMeaning meaning = drawn_meaning(outline, costliest);
  std::string computation = computation_text(flat, costliest, meaning);
  // The layer's settings also have the activation that is an op of its own.
  if (flat.node(costliest).op == description.main_op && !settings.empty() && meaning.op_class != OpClass::kActivation) {
    const std::string kind = kind_text(meaning);
    computation = (kind.empty() ? description.main_op : kind) + settings;
  }
  if (computation == item.label) return ops;
  return description.type.empty() ? with_kind(computation, ops) : shortened(computation, kTitleLength);
}

/// Its weights, and the first of the signature's tensors that an op inside it makes or takes.
std::string model_group_detail(const Outline& outline, ItemId id) {
  const ModelFacts& facts = outline.facts();
  bool has_count = outline.parameter_count(id) > 0;
  for (ItemId inner = id + 1; has_count && inner < outline.item(id).end; ++inner)
    has_count = outline.item(inner).is_group() || !has_uncounted_kernel(facts, outline.item(inner).op);
  std::string detail = has_count ? weights_text(outline.parameter_count(id)) : "";
  const LayerId layer = outline.item(id).layer;
  if (!detail.empty() && layer != kNoLayer && facts.layers()[layer].same_as != kNoLayer) detail += ", shared";
  for (const auto* keys : {&facts.output_keys(), &facts.input_keys()}) {
    for (const ModelFacts::Key& key : *keys) {
      const Terminal* terminal = outline.contains(id, outline.item_of(key.op)) ? outline.terminal_at(key.op) : nullptr;
      if (needs_note(outline, terminal)) return detail + (detail.empty() ? "" : " · ") + terminal_note(*terminal);
    }
  }
  return detail;
}

void describe_group(const Outline& outline, ItemId id, Box& box) {
  const Item& item = outline.item(id);
  const FlatGraph& flat = outline.flat();
  const OpId telling = box.is_open && item.layer == kNoLayer ? kNoOp : telling_op(outline, id);
  if (telling != kNoOp) box.family = op_family(flat.traits(telling).op_class);
  if (item.part == Role::kData) box.family = OpFamily::kInputOutput;
  if (item.part == Role::kLoss || item.part == Role::kMetrics) box.family = OpFamily::kReduction;
  if (item.part == Role::kOptimizer) box.family = OpFamily::kVariable;
  if (item.part == Role::kBookkeeping) box.family = OpFamily::kOther;

  std::string ops = counted(item.op_count, "op");
  if (item.op != kNoOp && item.layer == kNoLayer) {
    box.subtitle = with_kind(flat.is_plain_call(item.op) ? readable_function_name(flat.bodies(item.op)[0].graph->name())
                                                         : flat.node(item.op).op,
                             ops);
  } else if (outline.draws_model() && id != kRootItem) {
    box.subtitle = model_group_subtitle(outline, id, telling);
  } else {
    box.subtitle = with_kind(telling != kNoOp && item.end == id + 2 ? flat.node(telling).op : "", ops);
  }
  if (box.is_open) return;
  if (outline.draws_model()) box.detail = model_group_detail(outline, id);
  const double text = std::max({text_width(box.title, kTitleSize), text_width(box.subtitle, kSubtitleSize),
                                text_width(box.detail, kSubtitleSize)});
  box.rect =
      Rect::at({}, {rounded_width(text + kToggleWidth), kGroupHeight + (box.detail.empty() ? 0 : kDetailHeight)});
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

Rect chip_place(const Chip& chip, const Rect& box) {
  constexpr double kMargin = 6;
  return Rect::at({box.left + chip.left, box.bottom - kChipHeight - kMargin}, {chip.width, kChipHeight});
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
  std::string shape =
      type.dtype == DType::kResource ? "" : shortened(shape_text(flat, tensors[0].first, type.shape), kLabelLength);
  if (!shape.empty() && flat.is_inferred(tensors[0].first, tensors[0].second)) shape += "*";
  if (edges.size() == 1) return shape;
  return shape + (shape.empty() ? "" : " · ") + counted(std::ssize(edges), "use");
}

std::string weights_text(int64_t count) {
  if (count < 1'000'000) return counted(count, "weight");
  const bool is_billions = count >= 1'000'000'000;
  return fmt::format("{:.1f} {} weights", static_cast<double>(count) / (is_billions ? 1e9 : 1e6),
                     is_billions ? "B" : "M");
}

}  // namespace tracescope::inline viz
