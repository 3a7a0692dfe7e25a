#include "formats/graph/ops/op_table.h"

#include <algorithm>
#include <array>

#include "formats/graph/op_signature.h"
#include "formats/graph/ops/dialect_tables.h"
#include "formats/system/text.h"

namespace tracescope::inline formats {
namespace {

void give_stored_value(OpContext& context) {
  const auto* stored = context.attrs.find_as<StoredTensor>("value");
  if (stored == nullptr || stored->type().shape.element_count() > kLongestFollowedList) return;
  const DType dtype = stored->type().dtype;
  if (is_integer(dtype) || dtype == DType::kBool) context.output().integers = stored->load().to_integers();
  if (dtype != DType::kFloat32) return;
  const Array floats = stored->load();
  context.output().floats.assign(floats.elements<float>().begin(), floats.elements<float>().end());
}

/// These mean the same in every dialect that has them.
void list_common_nodes(OpTable& table) {
  table.add(OpClass::kInputOutput, nullptr, "_Arg _Retval");
  table.mark(&OpTraits::is_argument, "_Arg");
  table.mark(&OpTraits::is_result, "_Retval");
  table.mark(&OpTraits::is_identity, "Identity");
}

/// Every translated graph has these nodes, which stand for tensors.
void list_tensor_nodes(OpTable& table) {
  table.add(OpClass::kInputOutput, nullptr, "Input");
  table.add(OpClass::kVariable, nullptr, "Weight State");
  table.add(OpClass::kConstant, give_stored_value, "Const");
  table.mark(&OpTraits::is_constant, "Const");
  table.mark(&OpTraits::only_moves, "Const");
  table.mark(&OpTraits::is_placeholder, "Input");
  table.mark(&OpTraits::is_input, "Input _Arg");
  table.mark(&OpTraits::brings_data, "Input _Arg");
  table.mark(&OpTraits::passes_on, "_Arg");
  table.mark(&OpTraits::is_variable, "Weight State");
  table.mark(&OpTraits::stands_for_tensor, "Input Weight State Const");
}

/// A dialect's table is made when it is first asked, so that a program pays only for the formats that it opens.
template <void (*list_ops)(OpTable&)>
const OpTable& table_of() {
  static const OpTable table = [] {
    OpTable made;
    list_common_nodes(made);
    if (list_ops != list_tensorflow_ops) list_tensor_nodes(made);
    list_ops(made);
    return made;
  }();
  return table;
}

}  // namespace

/// A picture asks about each of a million ops several times, so the hash reads only three letters.
size_t OpTable::bucket_of(std::string_view op) {
  if (op.empty()) return 0;
  size_t hash = op.size();
  for (const char letter : {op.front(), op[op.size() / 2], op.back()}) hash = hash * 37 + static_cast<uint8_t>(letter);
  return hash % kBuckets;
}

const OpTraits& OpTable::find(std::string_view op) const {
  for (const Entry& entry : buckets_[bucket_of(op)]) {
    if (entry.op == op) return entry.traits;
  }
  return unlisted;
}

OpTraits& OpTable::entry_for(std::string_view op) {
  std::vector<Entry>& bucket = buckets_[bucket_of(op)];
  const auto known = std::ranges::find(bucket, op, &Entry::op);
  return (known != bucket.end() ? *known : bucket.emplace_back(Entry{std::string(op), {.is_listed = true}})).traits;
}

void OpTable::add(OpClass op_class, OpRule rule, std::string_view ops) {
  for (const std::string_view op : split(ops, ' ')) {
    OpTraits& traits = entry_for(op);
    traits.op_class = op_class;
    traits.rule = rule;
  }
}

void OpTable::mark(bool OpTraits::*trait, std::string_view ops, std::string_view prefix) {
  for (const std::string_view op : split(ops, ' ')) entry_for(std::string(prefix).append(op)).*trait = true;
}

void OpTable::mark(ControlKind kind, std::string_view ops) {
  for (const std::string_view op : split(ops, ' ')) {
    OpTraits& traits = entry_for(op);
    traits.control = kind;
    traits.op_class = OpClass::kControl;
  }
}

std::span<const std::string_view> OpTraits::body_attrs() const {
  static constexpr std::array<std::string_view, 1> kOfCall = {"f"};
  static constexpr std::array<std::string_view, 2> kOfIf = {"then_branch", "else_branch"};
  static constexpr std::array<std::string_view, 1> kOfCase = {"branches"};
  static constexpr std::array<std::string_view, 2> kOfWhile = {"cond", "body"};
  if (control == ControlKind::kCall) return kOfCall;
  if (control == ControlKind::kIf) return kOfIf;
  if (control == ControlKind::kCase) return kOfCase;
  if (control == ControlKind::kWhile) return kOfWhile;
  return {};
}

int OpTraits::first_body_input() const {
  if (is_branching()) return 1;
  return body_attrs().empty() ? -1 : 0;
}

const OpTraits& op_traits(std::string_view op, Dialect dialect) {
  switch (dialect) {
    case Dialect::kKeras: return table_of<list_keras_ops>().find(op);
    case Dialect::kTfLite: return table_of<list_tflite_ops>().find(op);
    case Dialect::kOnnx: return table_of<list_onnx_ops>().find(op);
    case Dialect::kHlo: return table_of<list_hlo_ops>().find(op);
    default: return table_of<list_tensorflow_ops>().find(op);
  }
}

bool may_run_from_file(std::string_view op) {
  const OpTraits& traits = op_traits(op);
  if (traits.has_allowed_state) return true;
  const OpSignature* signature = find_op_signature(op);
  return signature != nullptr && !signature->is_stateful && !traits.reaches_outside;
}

}  // namespace tracescope::inline formats
