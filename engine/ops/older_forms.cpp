// Ops that are another op under an older name, or with its inputs arranged differently.

#include "engine/kernels/rules.h"
#include "engine/ops/families.h"

namespace tracescope {
namespace {

/// How to say one op as another.
struct Restatement {
  std::string_view type;
  Attrs attrs;
  bool moves_first_input_last = false;
  Array extra_input;

  template <typename Input>
  std::vector<Input> arranged(std::vector<Input> inputs, Input extra) const {
    if (moves_first_input_last) std::rotate(inputs.begin(), inputs.begin() + 1, inputs.end());
    if (extra_input.has_value()) inputs.push_back(std::move(extra));
    return inputs;
  }
};

ValueInfo info_of(const Array* constant, TensorType type) {
  ValueInfo info;
  info.type = std::move(type);
  if (constant != nullptr) info.constant = *constant;
  return info;
}

ValueInfos restated_shape(const ShapeContext& context, const Restatement& form) {
  ValueInfos inputs;
  for (size_t index = 0; index < context.size(); ++index) {
    inputs.push_back(info_of(context.constant(index), {context.dtype(index), context.shape(index)}));
    inputs.back().partial = context.partial(index);
  }
  inputs = form.arranged(std::move(inputs), info_of(&form.extra_input, form.extra_input.type()));
  std::vector<const ValueInfo*> pointers;
  for (const ValueInfo& input : inputs) pointers.push_back(&input);
  return find_op(form.type)->shapes({form.attrs, pointers});
}

Arrays restated_kernel(const KernelContext& context, const Restatement& form) {
  const Arrays inputs = form.arranged(Arrays(context.inputs.begin(), context.inputs.end()), form.extra_input);
  return find_op(form.type)->kernel({form.attrs, inputs, context.outputs, context.runtime, context.node_id});
}

template <auto kRestate>
OpDef restated() {
  return {[](const ShapeContext& context) { return restated_shape(context, kRestate()); },
          [](const KernelContext& context) { return restated_kernel(context, kRestate()); }};
}

Restatement as_gather() { return {"GatherV2", Attrs().set("batch_dims", int64_t{0}), false, Array::scalar(0)}; }
Restatement as_concat() { return {"ConcatV2", {}, true}; }
Restatement as_bias_add() { return {"BiasAdd", Attrs().set("data_format", std::string("NHWC"))}; }

}  // namespace

void register_older_forms(OpRegistry& ops) {
  ops["Gather"] = restated<as_gather>();
  ops["Concat"] = restated<as_concat>();
  ops["BiasAddV1"] = restated<as_bias_add>();
  for (const auto& [older, newer] : {std::pair("BatchMatMul", "BatchMatMulV2"),
                                     {"BatchMatMulV3", "BatchMatMulV2"},
                                     {"Div", "RealDiv"},
                                     {"Inv", "Reciprocal"},
                                     {"Rint", "Round"},
                                     {"AccumulateNV2", "AddN"},
                                     {"Snapshot", "Identity"},
                                     {"PreventGradient", "Identity"}}) {
    ops[older] = {ops.at(newer).shapes, ops.at(newer).kernel};
  }
}

}  // namespace tracescope
