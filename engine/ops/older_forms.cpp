// Ops that are another op under an older name, or with its inputs arranged differently.

#include "engine/kernels/layouts.h"
#include "engine/kernels/rules.h"
#include "engine/ops/families.h"

namespace tracescope::inline engine {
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

ValueInfos restated_shape(const ShapeContext& context, const Restatement& form) {
  ValueInfo extra;
  extra.type = form.extra_input.type();
  extra.constant = form.extra_input;
  return shapes_for(find_op(form.type)->shapes, form.attrs, form.arranged(known_inputs(context), extra));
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

/// The first version does not broadcast.
ValueInfos unbroadcast_product_shape(const ShapeContext& context) {
  ValueInfos outputs = find_op("BatchMatMulV2")->shapes(context);
  const auto batch_of = [&](size_t input) {
    const Shape& shape = context.shape(input);
    return shape.has_rank() ? Shape(dims_between(shape.dims(), 0, shape.rank() - 2)) : shape;
  };
  merge_shapes(batch_of(0), batch_of(1));
  return outputs;
}

/// The third version's factors may each have a type other than the product's.
Arrays mixed_product_kernel(const KernelContext& context) {
  const DType dtype = context.outputs[0].type.dtype;
  const Arrays factors = {context.inputs[0].converted(dtype), context.inputs[1].converted(dtype)};
  return find_op("BatchMatMulV2")->kernel({context.attrs, factors, context.outputs, context.runtime, context.node_id});
}

ValueInfos accumulated_shape(const ShapeContext& context) {
  return {merge_shapes(same_for_all_inputs(context)[0].type.shape, context.attrs.get<Shape>("shape"))};
}

}  // namespace

void register_older_forms(OpRegistry& ops) {
  ops["Gather"] = restated<as_gather>();
  ops["Concat"] = restated<as_concat>();
  ops["BiasAddV1"] = restated<as_bias_add>();
  ops["BatchMatMul"] = {unbroadcast_product_shape, ops.at("BatchMatMulV2").kernel};
  ops["BatchMatMulV3"] = {ops.at("BatchMatMulV2").shapes, mixed_product_kernel};
  ops["AccumulateNV2"] = {accumulated_shape, ops.at("AddN").kernel};
  for (const auto& [older, newer] : {std::pair("Div", "RealDiv"),
                                     {"Inv", "Reciprocal"},
                                     {"Rint", "Round"},
                                     {"Snapshot", "Identity"},
                                     {"PreventGradient", "Identity"}}) {
    ops[older] = {ops.at(newer).shapes, ops.at(newer).kernel};
  }
}

}  // namespace tracescope::inline engine
