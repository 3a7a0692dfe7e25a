#include "engine/analysis/shape_flow.h"

#include "engine/run/executor.h"
#include "engine/run/run_setup.h"
#include "engine/tracing/graph_import.h"
#include "tests/support.h"

namespace tracescope {
namespace {

/// `y` runs the functions `twice`, which repeats a vector, and `never`, which is false.
std::shared_ptr<const Module> module_with_control(const std::string& op, bool is_loop) {
  using testing::node;
  const std::string floats = " value { list { type: DT_FLOAT } } } ";
  const std::string no =
      "attr { key: 'dtype' value { type: DT_BOOL } } attr { key: 'value' value { tensor { dtype: DT_BOOL bool_val: "
      "false } } }";
  const std::string twice = " value { func { name: 'twice' } } } ";
  return testing::module_from_text(
      node("x", "Placeholder", {},
           "attr { key: 'dtype' value { type: DT_FLOAT } } attr { key: 'shape' value { shape { dim { size: 3 } } } }") +
      node("no", "Const", {}, no) +
      (is_loop ? node("y", op, {"x"},
                      "attr { key: 'T'" + floats + "attr { key: 'body'" + twice +
                          "attr { key: 'cond' value { func { name: 'never' } } }")
               : node("y", op, {"no", "x"},
                      "attr { key: 'Tin'" + floats + "attr { key: 'Tout'" + floats + "attr { key: 'then_branch'" +
                          twice + "attr { key: 'else_branch'" + twice)) +
      "library { function { signature { name: 'twice' input_arg { name: 'a' type: DT_FLOAT } output_arg { name: 'r' "
      "type: DT_FLOAT } } "
      "node_def { name: 'axis' op: 'Const' attr { key: 'dtype' value { type: DT_INT32 } } attr { key: 'value' value { "
      "tensor { dtype: DT_INT32 int_val: 0 } } } } "
      "node_def { name: 'both' op: 'ConcatV2' input: 'a' input: 'a' input: 'axis:output:0' attr { key: 'N' value { i: "
      "2 } } attr { key: 'T' value { type: DT_FLOAT } } } "
      "ret { key: 'r' value: 'both:output:0' } } "
      "function { signature { name: 'never' input_arg { name: 'a' type: DT_FLOAT } output_arg { name: 'r' type: "
      "DT_BOOL } } "
      "node_def { name: 'no' op: 'Const' " +
      no + " } ret { key: 'r' value: 'no:output:0' } } }");
}

}  // namespace

TEST_CASE("pictures, shapes and runs agree on every spelling of If and While") {
  for (const std::string op : {"If", "StatelessIf", "_If", "While", "StatelessWhile", "_While"}) {
    CAPTURE(op);
    const bool is_loop = op.ends_with("While");
    const auto module = module_with_control(op, is_loop);
    FlatGraph flat(module, module->main(), true);
    const OpId y = flat.instances()[0].graph->find("y").value();
    REQUIRE(flat.bodies(y).size() == 2);
    CHECK(flat.inputs(flat.bodies(y)[1].first_op).size() == 1);

    flat.set_inferred(infer_shapes(flat, {}));
    CHECK(flat.output_type(y, 0).shape.dims() == Dims{is_loop ? kNone : 6});
    flat.set_inferred(infer_shapes(flat, {{0, Shape(Dims{5})}}));
    CHECK(flat.output_type(y, 0).shape.dims() == Dims{is_loop ? kNone : 10});

    const auto graph = load_graph(*module, module->main());
    CHECK_FALSE(lacks_kernel(*graph, graph->node(y)));
    feed_tensor(*graph, {0, 0}, Array(DType::kFloat32, Shape(Dims{3})));
    graph->outputs = {{y, 0}};
    Runtime runtime;
    CHECK(Executor(plan_of(*graph), {}, runtime).finish()[0].size() == (is_loop ? 3 : 6));
  }
}

}  // namespace tracescope
