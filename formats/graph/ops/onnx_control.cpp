// ONNX's branches, loops and sequences.

#include "formats/graph/ops/onnx_rules.h"

namespace tracescope::onnx_rules {
namespace {

// A loop's facts only ever get vaguer, which takes a round for each variable that passes the vagueness on.
constexpr int kMostRounds = 8;

/// Flows through the body until what is known of the carried arguments holds for every trip. They start at `first`,
/// and the body gives their next values first.
TensorFacts flow_around(OpContext& context, TensorFacts& arguments, int64_t first, int64_t carried) {
  for (int round = 0;; ++round) {
    TensorFacts results = context.flow_body("body", arguments);
    OpContext::require(std::ssize(results) >= carried, "its body gives too few values");
    bool has_changed = false;
    for (int64_t index = 0; index < carried; ++index)
      has_changed |= relax(arguments[first + index], round < kMostRounds ? results[index] : TensorFact());
    if (!has_changed) return results;
  }
}

TensorFact collected(const TensorFact& each, int64_t axis, int64_t trips) {
  return {{each.type.dtype, with_size(unsqueezed(each, Dims{axis}).type.shape, axis, trips)}};
}

int64_t own_input_count(const OpContext& context) {
  const int64_t count = std::ssize(context.inputs);
  return count - std::clamp<int64_t>(context.integer(kCapturedCountAttr, 0), 0, count);
}

void loop(OpContext& context) {
  const int64_t carried = own_input_count(context) - 1;
  if (!context.flow_body || carried < 1) return;
  // The reader stands a string in for an input that is left out.
  const bool has_condition = context.input(1).type.dtype != DType::kString;
  TensorFacts arguments = context.inputs;
  arguments[0] = {{DType::kInt64, Shape()}};
  if (!has_condition) arguments[1] = {{DType::kBool, Shape()}, Dims{1}};
  const TensorFacts results = flow_around(context, arguments, 1, carried);
  const int64_t limit = known_integer(context.input(0));
  if (limit != kOpenInteger && known_integer(arguments[1]) == 1) context.trip_count = std::max<int64_t>(limit, 0);
  const int64_t trips = context.trip_count.value_or(kNone);
  for (int64_t index = 1; index < std::ssize(results); ++index)
    give(context,
         index >= carried ? collected(results[index], 0, trips)
         : trips > 0      ? results[index]
                          : arguments[index + 1],
         index - 1);
}

void scan(OpContext& context) {
  const int64_t scanned = context.integer("num_scan_inputs", 0);
  // In version 8, every tensor has a batch axis that the body does not see.
  if (!context.flow_body || scanned < 1 || scanned > own_input_count(context) || context.integer(kOpsetAttr, 0) == 8)
    return;
  const int64_t carried = own_input_count(context) - scanned;
  const TensorFact input_axes = list_in(context, "scan_input_axes");
  const TensorFact output_axes = list_in(context, "scan_output_axes");
  TensorFacts arguments = context.inputs;
  int64_t trips = kNone;
  for (int64_t index = 0; index < scanned; ++index) {
    TensorFact& argument = arguments[carried + index];
    trips = std::max(trips, argument.type.shape.dim(element(input_axes, index, 0)));
    argument = reduced(argument, Dims{element(input_axes, index, 0)}, false);
  }
  const TensorFacts results = flow_around(context, arguments, 0, carried);
  if (trips >= 0) context.trip_count = trips;
  for (int64_t port = 0; port < std::ssize(results); ++port)
    give(context,
         port < carried ? arguments[port] : collected(results[port], element(output_axes, port - carried, 0), trips),
         port);
}

/// A sequence is a variant, whose integers hold the dtype, the rank and the sizes of each of its tensors in turn.
void give_sequence(OpContext& context, const std::optional<TensorFacts>& tensors) {
  context.output() = {{DType::kVariant}};
  if (!tensors || std::ssize(*tensors) > kLongestFollowedList) return;
  Dims code;
  for (const TensorFact& tensor : *tensors) {
    code.insert(code.end(), {static_cast<int64_t>(tensor.type.dtype), tensor.type.shape.rank()});
    code.insert(code.end(), tensor.type.shape.dims().begin(), tensor.type.shape.dims().end());
  }
  context.output().integers = std::move(code);
}

std::optional<TensorFacts> tensors_in(const TensorFact& sequence) {
  if (sequence.type.dtype != DType::kVariant || !sequence.integers) return std::nullopt;
  TensorFacts tensors;
  for (std::span<const int64_t> code = *sequence.integers; code.size() >= 2;) {
    const auto dims = code.subspan(2, std::clamp<int64_t>(code[1], 0, std::ssize(code) - 2));
    tensors.push_back(
        {{static_cast<DType>(code[0]), code[1] < 0 ? Shape::unknown() : Shape(Dims(dims.begin(), dims.end()))}});
    code = code.subspan(2 + dims.size());
  }
  return tensors;
}

void make_sequence(OpContext& context) { give_sequence(context, context.inputs); }

void split_to_sequence(OpContext& context) {
  const int64_t axis = context.integer("axis", 0);
  const int64_t size = context.shape().dim(axis);
  const TensorFact& split = context.input(1);
  std::optional<Dims> sizes = split.type.shape.rank() == 1 ? known_integers(split) : std::nullopt;
  const int64_t share = split.is_given ? known_integer(split) : 1;
  const int64_t count = size_quotient(size, share, true);
  if (split.type.shape.rank() != 1 && count > 0 && count <= kLongestFollowedList)
    sizes.emplace(count, share).back() = -1;
  if (!sizes) return give_sequence(context, std::nullopt);
  TensorFacts parts = split_into(context.input(0), axis, *sizes);
  for (TensorFact& part : parts) {
    if (!split.is_given && context.integer("keepdims", 1) == 0) part = squeezed(part, Dims{axis});
  }
  give_sequence(context, parts);
}

void edit_sequence(OpContext& context) {
  const bool inserts = context.op == "SequenceInsert";
  auto tensors = tensors_in(context.input(0));
  const int64_t count = tensors ? std::ssize(*tensors) : 0;
  const TensorFact& position = context.input(inserts ? 2 : 1);
  const int64_t wanted = position.is_given ? known_integer(position) : inserts ? count : -1;
  const int64_t place = inserts && wanted == count ? count : axis_among(wanted, count);
  if (!tensors || place < 0) return give_sequence(context, std::nullopt);
  if (inserts)
    tensors->insert(tensors->begin() + place, context.input(1));
  else
    tensors->erase(tensors->begin() + place);
  give_sequence(context, tensors);
}

void pick_from_sequence(OpContext& context) {
  TensorFacts tensors = tensors_in(context.input(0)).value_or(TensorFacts());
  if (tensors.empty()) return;
  const int64_t place = axis_among(known_integer(context.input(1)), std::ssize(tensors));
  for (size_t index = 1; place < 0 && index < tensors.size(); ++index) relax(tensors[0], tensors[index]);
  give(context, tensors[std::max<int64_t>(place, 0)]);
}

void measure_sequence(OpContext& context) {
  const auto tensors = tensors_in(context.input(0));
  give(context, {{DType::kInt64, Shape()}, Dims{tensors ? std::ssize(*tensors) : kOpenInteger}});
}

void join_sequence(OpContext& context) {
  const auto join = context.integer("new_axis", 0) != 0 ? stacked : concatenated;
  if (const auto tensors = tensors_in(context.input(0))) give(context, join(*tensors, context.integer("axis", 0)));
}

void test_optional(OpContext& context) { give(context, {{DType::kBool, Shape()}}); }

}  // namespace

void list_control(OpTable& table) {
  table.add(OpClass::kControl, flow_through_branches, "If");
  table.add(OpClass::kControl, loop, "Loop");
  table.add(OpClass::kControl, scan, "Scan");
  table.mark(ControlKind::kIf, "If");

  table.mark(ControlKind::kWhile, "Loop Scan SequenceMap");
  table.add(OpClass::kConcat, make_sequence, "SequenceConstruct SequenceEmpty");
  table.add(OpClass::kConcat, join_sequence, "ConcatFromSequence");
  table.add(OpClass::kIndexing, split_to_sequence, "SplitToSequence");
  table.add(OpClass::kIndexing, edit_sequence, "SequenceInsert SequenceErase");
  table.add(OpClass::kIndexing, pick_from_sequence, "SequenceAt");
  table.add(OpClass::kShape, measure_sequence, "SequenceLength");
  table.add(OpClass::kShape, test_optional, "OptionalHasElement");
}

}  // namespace tracescope::onnx_rules
