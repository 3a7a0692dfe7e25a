#include "formats/facts/model_facts.h"

#include <fmt/format.h>

#include "engine/analysis/analyse.h"
#include "formats/facts/costs.h"
#include "formats/facts/graph_interface.h"
#include "formats/reader/graph_file.h"
#include "formats/trace/model_notes.h"
#include "tests/support.h"

namespace tracescope {
namespace {

using testing::node;

std::string float_source(const std::string& name, const std::string& op, const Dims& dims) {
  std::string shape;
  for (const int64_t size : dims) shape += fmt::format("dim {{ size: {} }} ", size);
  return node(name, op, {},
              "attr { key: 'dtype' value { type: DT_FLOAT } } attr { key: 'shape' value { shape { " + shape + "} } }");
}

/// A product with the variable, and a Relu, in that scope.
std::string dense_call(const std::string& scope, const std::string& input, const std::string& variable) {
  return node(scope + "/ReadVariableOp", "ReadVariableOp", {variable}) +
         node(scope + "/MatMul", "MatMul", {input, scope + "/ReadVariableOp"}) +
         node(scope + "/Relu", "Relu", {scope + "/MatMul"});
}

std::shared_ptr<const ModelFacts> facts_from_text(const std::string& text, const GraphOrigin& origin = {}) {
  const auto module = testing::module_from_text(text);
  return analyse(std::make_shared<FlatGraph>(module, module->main(), true), origin);
}

std::string layer_paths(const ModelFacts& facts) {
  std::string paths;
  for (LayerId id = 0; id < std::ssize(facts.layers()); ++id) paths += facts.layer_path(id) + " ";
  return paths;
}

TEST_CASE("a Keras 3 export has its author's names, and a shared layer counts once") {
  const ServingSignature signature{"serve", {{"row", "x:0", {}}}, {}};
  const auto facts = facts_from_text(float_source("x", "Placeholder", {1, 6}) +
                                         float_source("hidden/kernel_1", "VarHandleOp", {6, 8}) +
                                         float_source("dense_1/kernel_1", "VarHandleOp", {8, 8}) +
                                         dense_call("net_1/hidden_1", "x", "hidden/kernel_1") +
                                         dense_call("net_1/dense_1_1", "net_1/hidden_1/Relu", "dense_1/kernel_1") +
                                         dense_call("net_1/dense_1_3", "net_1/dense_1_1/Relu", "dense_1/kernel_1"),
                                     {nullptr, &signature});
  REQUIRE(layer_paths(*facts) == "net hidden dense_1 dense_1 ");
  CHECK(facts->layers()[0].is_wrapper);
  CHECK(facts->layers()[0].parameters == 48 + 64);
  CHECK(facts->layers()[3].same_as == 2);
  CHECK(facts->weights()[0].name == "hidden/kernel");
  CHECK(facts->input_keys()[0].name == "row");
  const LayerDescription description = facts->describe(1);
  CHECK(description.type + " " + description.settings == "Dense 8, relu");
  CHECK(!description.is_type_recorded);
}

TEST_CASE("a counter that the variables have too is the author's own, and a note outranks a guess") {
  const std::string text =
      float_source("x", "Placeholder", {1, 6}) + float_source("a_1/kernel", "VarHandleOp", {6, 8}) +
      float_source("b_2/kernel", "VarHandleOp", {8, 2}) + dense_call("net_1/a_1", "x", "a_1/kernel") +
      dense_call("net_1/b_2", "net_1/a_1/Relu", "b_2/kernel");
  CHECK(layer_paths(*facts_from_text(text)) == "net_1 a_1 b_2 ");

  auto notes = std::make_shared<ModelNotes>();
  notes->layers.push_back({"net_1/b_2", "head", "Projection", {{"units", "2"}}});
  const auto noted = facts_from_text(text, {notes});
  REQUIRE(layer_paths(*noted) == "net_1 a_1 head ");
  const LayerDescription description = noted->describe(2);
  CHECK(description.type + " " + description.settings == "Projection 2, relu");
  CHECK(description.is_type_recorded);
}

TEST_CASE("variables of one name are named after the layers that use them") {
  const ServingSignature signature{"serve", {{"row", "x:0", {}}}, {}};
  std::string text = float_source("x", "Placeholder", {1, 6});
  std::string last = "x";
  int count = 0;
  for (const std::string scope : {"net_1/stem_1", "net_1/block_1/up_1", "net_1/block_1/down_1"}) {
    const std::string variable = fmt::format("net/kernel_{}", ++count);
    text += float_source(variable, "VarHandleOp", {6, 6}) + dense_call(scope, last, variable);
    last = scope + "/Relu";
  }
  const auto facts = facts_from_text(text, {nullptr, &signature});
  std::string names;
  for (const Weight& weight : facts->weights()) names += weight.name + " ";
  CHECK(names == "stem/kernel block/up/kernel block/down/kernel ");
}

TEST_CASE("the parts of a training graph are found from its dataflow, though the loss has no name") {
  const auto facts = facts_from_text(
      float_source("x", "Placeholder", {4, 6}) + float_source("y", "Placeholder", {4, 2}) +
      float_source("w", "VarHandleOp", {6, 2}) + float_source("w/slot", "VarHandleOp", {6, 2}) +
      float_source("step", "VarHandleOp", {}) + dense_call("layer", "x", "w") +
      node("sub", "Sub", {"layer/Relu", "y"}) + node("Square", "Square", {"sub"}) +
      node("ArgMax", "ArgMax", {"layer/Relu"}) + node("Equal", "Equal", {"ArgMax", "y"}) +
      node("gradients/MatMul", "MatMul", {"x", "sub"}) + node("rate", "Const") +
      node("zeros_like", "ZerosLike", {"layer/Relu"}) + node("clip", "Minimum", {"gradients/MatMul", "rate"}) +
      node("apply", "ResourceApplyMomentum", {"w", "w/slot", "rate", "clip"}) + node("one", "Const") +
      node("count", "AssignAddVariableOp", {"step", "one"}) + node("save/SaveV2", "SaveV2", {"w", "w/slot", "step"}));
  const std::vector<std::pair<const char*, Role>> expected = {{"x", Role::kData},
                                                              {"y", Role::kData},
                                                              {"w", Role::kModel},
                                                              {"layer/Relu", Role::kModel},
                                                              {"sub", Role::kLoss},
                                                              {"Square", Role::kLoss},
                                                              {"ArgMax", Role::kMetrics},
                                                              {"Equal", Role::kMetrics},
                                                              {"clip", Role::kOptimizer},
                                                              {"apply", Role::kOptimizer},
                                                              {"w/slot", Role::kOptimizer},
                                                              {"gradients/MatMul", Role::kGradients},
                                                              {"zeros_like", Role::kGradients},
                                                              {"step", Role::kBookkeeping},
                                                              {"save/SaveV2", Role::kBookkeeping}};
  for (const auto& entry : expected) {
    INFO(std::string(entry.first));
    CHECK(role_name(facts->role(*facts->flat().module().main().find(entry.first))) == role_name(entry.second));
  }
  CHECK(facts->is_training());
  REQUIRE(facts->weights().size() == 3);
  CHECK(facts->weights()[0].kind == WeightKind::kVariable);
  CHECK(facts->weights()[1].kind == WeightKind::kOptimizerState);
  CHECK(facts->weights()[2].kind == WeightKind::kOtherState);
}

/// Two layers, of which the second is trained, and a last one without weights.
std::string training_step(const std::string& first, const std::string& second, const std::string& last) {
  return float_source("x", "Placeholder", {4, 6}) + float_source("y", "Placeholder", {4, 2}) +
         float_source(first + "/kernel", "VarHandleOp", {6, 3}) + dense_call(first, "x", first + "/kernel") +
         float_source(second + "/kernel", "VarHandleOp", {3, 2}) +
         dense_call(second, first + "/Relu", second + "/kernel") + node(last + "/Tanh", "Tanh", {second + "/Relu"}) +
         node("sub", "Sub", {last + "/Tanh", "y"}) +
         node("gradients_7/ReluGrad", "ReluGrad", {"sub", second + "/Relu"}) +
         node("gradients_7/MatMul", "MatMul", {first + "/Relu", "gradients_7/ReluGrad"}) + node("rate", "Const") +
         node("apply", "ResourceApplyGradientDescent", {second + "/kernel", "rate", "gradients_7/MatMul"}) +
         node("save_7/SaveV2", "SaveV2", {first + "/kernel", second + "/kernel"});
}

TEST_CASE("renaming the layers of a training step changes no role and no total") {
  const auto table_of = [](const std::string& text) {
    const auto facts = facts_from_text(text);
    std::string table;
    for (OpId op = 0; op < facts->flat().size(); ++op) table += fmt::format("{} ", role_name(facts->role(op)));
    return table +
           fmt::format("{} {}", facts->interface().parameter_count, facts->interface().trainable_count.value_or(-1));
  };
  const std::string expected =
      "data data model model model model model model model model model loss gradients gradients optimiser optimiser "
      "bookkeeping 24 6";
  const std::vector<std::string> names = {"a",    "b",           "c",        "gradients", "gradient_tape",       "save",
                                          "loss", "Initializer", "accuracy", "replica_1", "seed_generator_state"};
  for (size_t at = 0; at < names.size(); ++at) {
    INFO(names[at]);
    CHECK(table_of(training_step(names[at], names[(at + 1) % names.size()], names[(at + 2) % names.size()])) ==
          expected);
  }
}

TEST_CASE("a meta graph's notes tell which variables are trainable, and which its saver leaves out") {
  const std::string text = float_source("x", "Placeholder", {1, 6}) + float_source("w", "VarHandleOp", {6, 3}) +
                           float_source("v", "VarHandleOp", {3, 2}) + dense_call("a", "x", "w") +
                           dense_call("b", "a/Relu", "v") + node("stored", "RestoreV2") +
                           node("restore", "AssignVariableOp", {"w", "stored"});
  CHECK(!facts_from_text(text)->interface().trainable_count);
  const auto notes = std::make_shared<ModelNotes>();
  notes->trainable_nodes = {"w"};
  notes->loading_ops = {"restore"};
  const ServingSignature signature{"serve", {{"row", "x:0", {}}}, {{"y", "b/Relu:0", {}}}};
  const auto facts = facts_from_text(text, {notes, &signature});
  CHECK(facts->interface().trainable_count.value_or(-1) == 18);
  REQUIRE(facts->interface().unrestored_variables.size() == 1);
  CHECK(facts->interface().unrestored_variables[0].name == "v");
}

TEST_CASE("a tensor of unknown shape has no size, whatever it holds") {
  const auto facts = facts_from_text(node("x", "Placeholder", {}, "attr { key: 'dtype' value { type: DT_VARIANT } }"));
  CHECK(!facts->costs().output_bytes(0, 0).is_known());
}

TEST_CASE("a scope that multiplies by one matrix again and again is not called a Dense layer") {
  const ServingSignature signature{"serve", {{"row", "x:0", {}}}, {}};
  const auto facts = facts_from_text(
      float_source("x", "Placeholder", {1, 6}) + float_source("w", "VarHandleOp", {6, 6}) +
          float_source("v", "VarHandleOp", {6, 2}) + dense_call("rnn", "x", "w") +
          node("rnn/MatMul_1", "MatMul", {"rnn/Relu", "rnn/ReadVariableOp"}) + dense_call("out", "rnn/MatMul_1", "v"),
      {nullptr, &signature});
  REQUIRE(layer_paths(*facts) == "rnn out ");
  CHECK(facts->describe(0).type.empty());
  CHECK(facts->describe(1).type == "Dense");
}

TEST_CASE("a small trace of a script's own function is no model") {
  const std::string text = float_source("x", "Placeholder", {1, 6}) + float_source("w", "VarHandleOp", {6, 2}) +
                           dense_call("layer", "x", "w");
  CHECK(facts_from_text(text)->is_model());
  CHECK(!facts_from_text(text, {nullptr, nullptr, true})->is_model());
}

}  // namespace
}  // namespace tracescope
