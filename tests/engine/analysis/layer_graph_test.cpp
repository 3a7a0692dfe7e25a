#include "formats/facts/layer_graph.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <array>

#include "engine/analysis/analyse.h"
#include "engine/analysis/layer_table.h"
#include "engine/analysis/shape_flow.h"
#include "tests/support.h"

namespace tracescope {
namespace {

/// Writes a graph of floats, one op at a time.
struct GraphText {
  std::string text;

  std::string source(const std::string& name, const std::string& op, const Dims& dims) {
    std::string shape;
    for (const int64_t size : dims) shape += fmt::format("dim {{ size: {} }} ", size);
    text += testing::node(
        name, op, {},
        "attr { key: 'dtype' value { type: DT_FLOAT } } attr { key: 'shape' value { shape { " + shape + "} } }");
    return name;
  }
  std::string input(const Dims& dims) { return source("x", "Placeholder", dims); }
  std::string weight(const std::string& name, const Dims& dims) { return source(name, "VariableV2", dims); }
  std::string op(const std::string& name, const std::string& type, const std::vector<std::string>& inputs,
                 const std::string& attrs = "") {
    text += testing::node(name, type, inputs, "attr { key: 'T' value { type: DT_FLOAT } } " + attrs);
    return name;
  }
  std::string scalar(const std::string& name, double value) {
    text +=
        testing::node(name, "Const", {},
                      fmt::format("attr {{ key: 'dtype' value {{ type: DT_FLOAT }} }} attr {{ key: 'value' value {{ "
                                  "tensor {{ dtype: DT_FLOAT tensor_shape {{ }} float_val: {} }} }} }}",
                                  value));
    return name;
  }
  std::string dense(const std::string& scope, const std::string& from, int64_t inputs, int64_t units) {
    return op(scope + "/MatMul", "MatMul", {from, weight(scope + "/kernel", {inputs, units})});
  }

  std::shared_ptr<const ModelFacts> facts() const {
    const auto module = testing::module_from_text(text);
    const auto flat = std::make_shared<FlatGraph>(module, module->main(), true);
    flat->set_inferred(infer_shapes(*flat, {}));
    return analyse(flat);
  }

  /// A line for each node but the input: its name, class and settings, its weights' roles, and its sources.
  std::string nodes() const {
    constexpr std::array kRoles = {"kernel", "depthwise", "recurrent", "embeddings", "bias",
                                   "scale",  "offset",    "mean",      "variance",   "other"};
    const auto analysed = facts();
    const LayerGraph& graph = analysed->layer_graph();
    std::string lines;
    for (const LayerNode& node : graph.nodes) {
      if (node.is_input) continue;
      lines += fmt::format("{}: {}({})", node.name, class_name(node.meaning.op_class), node.settings);
      for (const LayerWeight& weight : node.weights)
        lines += fmt::format(" {}={}{}", kRoles[static_cast<size_t>(weight.role)],
                             analysed->weights()[weight.weight].name, fmt::join(weight.axes, ""));
      for (const LayerNodeId source : node.sources) lines += " <" + graph.nodes[source].name;
      lines += "\n";
    }
    return lines;
  }
};

TEST_CASE("a product and the sum with a stored vector are one Dense node, and its kernel's axes are told") {
  GraphText graph;
  graph.op("product", "MatMul", {graph.input({1, 6}), graph.weight("w", {4, 6})},
           "attr { key: 'transpose_b' value { b: true } }");
  graph.op("sum", "AddV2", {graph.weight("b", {4}), "product"});
  graph.op("tanh", "Tanh", {graph.op("same", "Identity", {"sum"})});
  CHECK(graph.nodes() == "sum: Dense(4) kernel=w10 bias=b <x\ntanh: Activation() <sum\n");
  const LayerTable table = tabulate_layers(*graph.facts());
  REQUIRE(table.rows.size() == 2);
  CHECK(table.rows[0].parameters.value == 28);
  CHECK(table.rows[0].multiply_adds.value == 24);
}

TEST_CASE("a convolution has its settings, and a gated sigmoid is told from a plain one") {
  GraphText graph;
  graph.op("c/conv", "Conv2D", {graph.input({1, 8, 8, 3}), graph.weight("k", {3, 3, 3, 32})},
           "attr { key: 'strides' value { list { i: [1, 2, 2, 1] } } } attr { key: 'padding' value { s: 'SAME' } }");
  graph.op("c/add", "AddV2", {"c/conv", graph.weight("b", {32})});
  graph.op("c/mul", "Mul", {"c/add", graph.op("c/gate", "Sigmoid", {"c/add"})});
  graph.op("s/Sigmoid", "Sigmoid", {"c/mul"});
  CHECK(graph.nodes() == "c: Conv(32, 3×3, stride 2, silu) kernel=k bias=b <x\ns: Activation(sigmoid) <c\n");
}

TEST_CASE("the weights of a batch normalisation that is written out get their roles from the dataflow") {
  GraphText graph;
  graph.op("n/sum", "AddV2", {graph.weight("a", {4}), graph.scalar("n/small", 0.25)});
  graph.op("n/factor", "Mul", {graph.op("n/root", "Rsqrt", {"n/sum"}), graph.weight("b", {4})});
  graph.op("n/scaled", "Mul", {graph.input({1, 4}), "n/factor"});
  graph.op("n/shift", "Mul", {graph.weight("c", {4}), "n/factor"});
  graph.op("n/out", "AddV2", {"n/scaled", graph.op("n/rest", "Sub", {graph.weight("d", {4}), "n/shift"})});
  CHECK(graph.nodes() == "n: Normalization() variance=a scale=b mean=c offset=d <x\n");
  const auto facts = graph.facts();
  CHECK(facts->layer_graph().nodes.back().type == "BatchNormalization");
  CHECK(facts->layer_graph().nodes.back().meaning.epsilon == 0.25);
}

TEST_CASE("an unrolled cell is recurrent") {
  GraphText graph;
  graph.weight("k", {5, 2});
  graph.weight("r", {2, 2});
  graph.input({1, 5});
  std::string state = graph.source("start", "Placeholder", {1, 2});
  for (const std::string step : {"r/a", "r/b"}) {
    graph.op(step + "1", "MatMul", {"x", "k"});
    graph.op(step + "2", "MatMul", {state, "r"});
    state = graph.op(step + "4", "Tanh", {graph.op(step + "3", "AddV2", {step + "1", step + "2"})});
  }
  CHECK(graph.nodes() == "r: Recurrent(2) kernel=k recurrent=r <x <start\n");
}

TEST_CASE("attention is found by its products and its softmax, whatever its projections are called") {
  GraphText graph;
  graph.input({4, 4});
  graph.op("a/scores", "MatMul", {graph.dense("a/one", "x", 4, 4), graph.dense("a/two", "x", 4, 4)});
  graph.op("a/mix", "MatMul", {graph.op("a/shares", "Softmax", {"a/scores"}), graph.dense("a/three", "x", 4, 4)});
  graph.dense("head", "a/mix", 4, 2);
  const LayerTable table = tabulate_layers(*graph.facts());
  REQUIRE(table.rows.size() == 2);
  CHECK(table.rows[0].op_class == OpClass::kAttention);
  CHECK(table.rows[0].parameters.value == 48);
}

TEST_CASE("the names of a block's layers change no row") {
  using Names = std::pair<std::string, std::string>;
  for (const auto& [first, second] : {Names("a", "b"), Names("dense", "dense_1"), Names("query", "key"),
                                      Names("forward_a", "backward_a"), Names("einsum", "moments")}) {
    GraphText graph;
    graph.dense("block/" + second, graph.dense("block/" + first, graph.input({1, 4}), 4, 4), 4, 4);
    graph.dense("head", graph.op("block/add", "AddV2", {"x", "block/" + second + "/MatMul"}), 4, 2);
    std::string rows;
    for (const LayerRow& row : tabulate_layers(*graph.facts()).rows)
      rows += fmt::format("{} {}, ", class_name(row.op_class.value_or(OpClass::kOther)), row.parameters.value);
    CHECK(rows == "Dense 16, Dense 16, Arithmetic 0, Dense 8, ");
  }
}

TEST_CASE("an input's shape is asked for only where an open size leaves a cost unknown") {
  const auto table_of = [](const Dims& dims, const std::string& between) {
    GraphText graph;
    graph.op("y", between, {graph.input(dims)});
    graph.op("product", "BatchMatMulV2", {"y", graph.weight("w", {6, 2})});
    return tabulate_layers(*graph.facts());
  };
  CHECK(table_of({kNone, kNone, 6}, "Relu").needs_input_shape);
  CHECK(!table_of({kNone, 3, 6}, "Relu").needs_input_shape);
  const LayerTable custom = table_of({kNone, 3, 6}, "NobodysOp");
  CHECK(!custom.multiply_adds.is_known());
  CHECK(!custom.needs_input_shape);
  CHECK(!custom.rows[0].output_bytes.is_known());
}

}  // namespace
}  // namespace tracescope
