#include "viz/outline/sections.h"

#include <fmt/format.h>

#include <set>

#include "tests/viz/pictures.h"

namespace tracescope::testing {
namespace {

std::string residual_chain(int blocks) {
  std::string text = node("x", "Placeholder");
  std::string last = "x";
  for (int block = 1; block <= blocks; ++block) {
    const std::string input = last;
    // Blocks of several lengths, so that no one pattern repeats.
    for (int layer = 0; layer < 3 + block * block % 5; ++layer) {
      const std::string name = fmt::format("stage{}_conv{}x/op", block, layer);
      text += node(name, "Conv2D", {std::exchange(last, name)});
    }
    text += node(fmt::format("stage{}_sum/op", block), "AddV2", {input, last});
    last = fmt::format("stage{}_out/op", block);
    text += node(last, "Relu", {fmt::format("stage{}_sum/op", block)});
  }
  return text;
}

/// A graph in which each layer is a scope with one op.
struct LayerChain {
  std::string text = node("x", "Placeholder");
  std::string last = "x";

  /// It uses the last layer, and `other` if there is one.
  void add(const std::string& name, const std::string& op = "Relu", const std::string& other = {}) {
    std::vector<std::string> inputs = {std::exchange(last, name + "/op")};
    if (!other.empty()) inputs.push_back(other);
    text += node(last, op, inputs);
  }
};

/// A model whose ops have neither scopes nor telling names.
struct FlatModel {
  std::string text = node("x", "Placeholder");
  int count = 0;

  std::string add(const std::string& op, const std::vector<std::string>& inputs) {
    std::string name = fmt::format("n_{}", ++count);
    text += node(name, op, inputs);
    return name;
  }
  std::string conv(const std::string& input) {
    const std::string kernel = add("VarHandleOp", {});
    return add("Conv2D", {input, add("ReadVariableOp", {kernel})});
  }
  std::string block(const std::string& input, const std::string& join) {
    return add("Relu", {add(join, {conv(add("Relu", {conv(input)})), input})});
  }
  std::shared_ptr<const Outline> outline(const std::string& last) const {
    return outline_from_text(text + node("y", "Identity", {last}));
  }
};

/// Scopes that take turns, calls, branches, hubs, named blocks and control edges, but no cycle.
std::string graph_without_cycle(std::mt19937& random, int op_count) {
  const auto below = [&](size_t limit) { return random() % limit; };
  const size_t scope_changes = 1 + below(12);
  const size_t scope_count = 2 + below(below(2) == 0 ? 4 : 60);
  const size_t deepest = below(4);
  const size_t reach = 1 + below(12);
  const size_t fresh_starts = 2 + below(30);
  const bool has_blocks = below(3) == 0;
  std::string text = R"(library { function { signature { name: "f" input_arg { name: "x" } output_arg { name: "y" } }
      node_def { name: "in/neg" op: "Neg" input: "x" } node_def { name: "abs" op: "Abs" input: "in/neg:y:0" }
      node_def { name: "in/exp" op: "Exp" input: "abs:y:0" } ret { key: "y" value: "in/exp:y:0" } } })";
  constexpr std::array kOps = {"AddV2", "Mul", "Relu", "MatMul", "Identity", "Mul", "Relu", "AddV2", "f", "If"};
  constexpr std::array kSources = {"Placeholder", "Const", "VarHandleOp"};
  std::vector<std::string> names;
  std::vector<std::string> hubs;
  std::string scope;
  for (int index = 0; index < op_count; ++index) {
    if (below(scope_changes) == 0) {
      scope.clear();
      for (size_t depth = below(deepest + 1); depth > 0; --depth) scope += fmt::format("s{}/", below(scope_count));
    }
    const bool is_source = names.empty() || below(fresh_starts) == 0;
    const std::string op = is_source ? kSources[below(kSources.size())] : kOps[below(kOps.size())];
    std::vector<std::string> inputs;
    for (size_t count = is_source ? 0 : 1 + below(2); count > 0; --count) {
      inputs.push_back(below(3) == 0 ? hubs[below(hubs.size())]
                                     : names[names.size() - 1 - below(std::min(names.size(), reach))]);
    }
    if (!is_source && below(25) == 0) inputs.push_back("^" + names[below(names.size())]);
    names.push_back(has_blocks && below(5) != 0 ? fmt::format("{}block_{}_n{}", scope, index / 6, index)
                                                : fmt::format("{}n{}", scope, index));
    if (hubs.empty() || below(70) == 0) hubs.push_back(names.back());
    const char* branches =
        "attr { key: 'then_branch' value { func { name: 'f' } } } "
        "attr { key: 'else_branch' value { func { name: 'f' } } }";
    text += node(names.back(), op, inputs, op == "If" ? branches : "");
  }
  return text;
}

/// How many items lie on or after a cycle of lines between siblings. Any view shows some of these lines, and no others.
size_t count_items_behind_cycles(const Outline& outline) {
  std::vector<std::vector<ItemId>> users(outline.items().size());
  std::vector<int> waiting(users.size());
  for (const FlatGraph::Edge& edge : outline.flat().edges()) {
    if (outline.fate(outline.flat().id_of(edge)) != EdgeFate::kDrawn) continue;
    const ItemId group = outline.common_group(outline.item_of(edge.from), outline.item_of(edge.to));
    const ItemId to = outline.child_containing(group, outline.item_of(edge.to));
    users[outline.child_containing(group, outline.item_of(edge.from))].push_back(to);
    ++waiting[to];
  }
  std::vector<ItemId> free;
  for (ItemId id = 0; id < std::ssize(users); ++id) {
    if (waiting[id] == 0) free.push_back(id);
  }
  for (size_t next = 0; next < free.size(); ++next) {
    for (const ItemId user : users[free[next]]) {
      if (--waiting[user] == 0) free.push_back(user);
    }
  }
  return users.size() - free.size();
}

void check_children_are_few_and_distinct(const Outline& outline, ItemId group) {
  const std::vector<ItemId> children = outline.children(group);
  REQUIRE(children.size() <= kMostPlainBoxes);
  std::multiset<std::string> labels;
  for (const ItemId child : children) labels.insert(outline.item(child).label);
  for (const ItemId child : children) {
    if (!is_invented(outline.item(child).kind)) continue;
    REQUIRE(!outline.item(child).label.empty());
    REQUIRE(!outline.item(child).label.starts_with("part "));
    REQUIRE(labels.count(outline.item(child).label) == 1);
  }
}

/// Without what is done for models, so that only the grouping decides.
std::shared_ptr<const Outline> grouped_outline(const std::string& text) {
  Simplifications simplifications;
  simplifications.model = false;
  return outline_from_text(text, simplifications);
}

std::string labels_in(const Outline& outline, std::string_view group) {
  return child_labels(outline, group_named(outline, group));
}

}  // namespace

TEST_CASE("a graph without a cycle is drawn without one") {
  for (unsigned seed = 0; seed < 200; ++seed) {
    CAPTURE(seed);
    std::mt19937 random(seed);
    Simplifications simplifications;
    simplifications.detach = seed % 2 == 0;
    // A model's parts are split only for the lines that are left after detaching.
    simplifications.model = simplifications.detach;
    simplifications.fold = seed % 7 != 0;
    const int op_count = 2 + static_cast<int>(random() % (seed % 3 == 0 ? 60 : 400));
    const auto outline = outline_from_text(graph_without_cycle(random, op_count), simplifications);
    REQUIRE(count_items_behind_cycles(*outline) == 0);
    for (ItemId id = 0; id < std::ssize(outline->items()); ++id) check_children_are_few_and_distinct(*outline, id);
  }
}

TEST_CASE("a model without a cycle is drawn without one") {
  for (unsigned seed = 0; seed < 40; ++seed) {
    CAPTURE(seed);
    std::mt19937 random(seed);
    const int layer_count = 1 + static_cast<int>(random() % 90);
    REQUIRE(count_items_behind_cycles(*outline_from_text(random_model(random, layer_count))) == 0);
  }
}

TEST_CASE("a scope that the data leaves and enters again is split, and its larger part keeps the name") {
  const auto outline = grouped_outline(
      node("m/first", "Placeholder") + node("loss/op", "Neg", {"m/first"}) + node("m/mean/count", "Placeholder") +
      node("m/mean/div", "RealDiv", {"loss/op", "m/mean/count"}) + node("m/last", "Abs", {"m/mean/div"}));
  CHECK(child_labels(*outline, kRootItem) == "m (2)|loss|m");
  CHECK(child_labels(*outline, outline->children(kRootItem)[2]) == "mean|last");
  CHECK(labels_in(*outline, "mean") == "count|div");
}

TEST_CASE("a loop's way back splits no scope") {
  const auto outline =
      grouped_outline(node("x", "Placeholder") + node("head/merge", "Merge", {"x", "body/next"}) +
                      node("head/switch", "Switch", {"head/merge"}) + node("body/neg", "Neg", {"head/switch"}) +
                      node("body/next", "NextIteration", {"body/neg"}));
  CHECK(child_labels(*outline, kRootItem) == "x|head|body");
}

TEST_CASE("layers that are named alike make a block, with the unnamed ones inside it and on its shortcut") {
  LayerChain chain;
  for (const char* name : {"stem_conv", "stem_bn", "stem_relu"}) chain.add(name);
  for (int block = 1; block <= 10; ++block) {
    const std::string input = chain.last;
    chain.add(fmt::format("block_{}_expand", block));
    chain.add(fmt::format("activation_{}", block));
    chain.add(fmt::format("block_{}_project", block));
    if (block == 1) continue;
    const std::string main_path = std::exchange(chain.last, input);
    chain.add(fmt::format("conv2d_{}", block));
    chain.add(fmt::format("add_{}", block), "AddV2", main_path);
  }
  chain.add("scores");
  const auto outline = grouped_outline(chain.text);
  CHECK(child_labels(*outline, kRootItem) ==
        "x|stem|block_1|block_2|block_3|block_4|block_5|block_6|block_7|block_8|block_9|block_10|scores");
  CHECK(labels_in(*outline, "block_3") == "block_3_expand|activation_3|block_3_project|conv2d_3|add_3");
}

TEST_CASE("blocks are shown side by side while they fit, and otherwise by stage") {
  const auto stages_of = [](int blocks) {
    LayerChain chain;
    for (int index = 0; index < 2 * blocks; ++index) {
      for (const char* layer : {"1_conv", "1_bn", "2_conv", "2_bn", "3_conv", "3_bn", "3_relu", "add", "out"})
        chain.add(fmt::format("conv{}_block{}_{}", 2 + index / blocks, 1 + index % blocks, layer));
    }
    return child_labels(*grouped_outline(chain.text), kRootItem);
  };
  CHECK(stages_of(3) == "x|conv2_block1|conv2_block2|conv2_block3|conv3_block1|conv3_block2|conv3_block3");
  CHECK(stages_of(30) == "x|conv2|conv3");
}

TEST_CASE("a block of unnamed layers is called after the layer that ends it") {
  LayerChain chain;
  for (int block = 0; block < 5; ++block) {
    const std::string input = chain.last;
    for (int layer = 0; layer < 10; ++layer) chain.add(fmt::format("conv2d_{}", block * 10 + layer));
    chain.add(fmt::format("mixed{}", block), "ConcatV2", input);
  }
  CHECK(child_labels(*grouped_outline(chain.text), kRootItem) == "x|mixed0|mixed1|mixed2|mixed3|mixed4");
}

TEST_CASE("no section hides a scope that holds much of the graph") {
  LayerChain chain;
  for (int index = 0; index < 120; ++index) {
    chain.text += node(fmt::format("{}n{}", index / 40 == 1 ? "reader/" : "", index), "Neg", {chain.last});
    chain.last = fmt::format("{}n{}", index / 40 == 1 ? "reader/" : "", index);
  }
  const auto outline = grouped_outline(chain.text);
  CHECK(outline->item(group_named(*outline, "reader")).parent == kRootItem);
  CHECK(count_items_behind_cycles(*outline) == 0);
}

TEST_CASE("a long chain is cut between its residual blocks") {
  const auto outline = outline_from_text(residual_chain(9));
  CHECK(child_labels(*outline, kRootItem) == "x|stage1|stage2|stage3|stage4|stage5|stage6|stage7|stage8|stage9");
  CHECK(child_labels(*outline, group_named(*outline, "stage5")) ==
        "stage5_conv0x|stage5_conv1x|stage5_conv2x|stage5_sum|stage5_out");
}

TEST_CASE("a model without names is drawn as its real blocks, between its input and its output") {
  FlatModel model;
  std::string last = "x";
  for (int index = 0; index < 10; ++index) last = model.block(last, "AddV2");
  last = model.block(model.block(last, "Mul"), "AddV2");
  const auto outline = model.outline(last);
  CHECK(child_labels(*outline, kRootItem) == "x|10 × residual block|branching block 1: Conv|residual block 11: Conv|y");
}

TEST_CASE("a chain of layers that can be drawn is not cut") {
  FlatModel model;
  std::string last = "x";
  for (int index = 0; index < 100; ++index) last = model.add("Relu", {model.conv(last)});
  CHECK(model.outline(last)->children(kRootItem).size() == 202);
}

TEST_CASE("a model that is too large to draw keeps its input and output outside the sections") {
  FlatModel model;
  std::string last = "x";
  for (int index = 0; index < 400; ++index) last = model.add("Relu", {model.conv(last)});
  const std::string labels = child_labels(*model.outline(last), kRootItem);
  CHECK(labels.size() < 100);
  CHECK(labels.starts_with("x|"));
  CHECK(labels.ends_with("|y"));
}

TEST_CASE("an unrolled loop reads as one repeated step") {
  std::string text = node("w", "Placeholder") + node("tanh0", "Placeholder");
  for (int step = 1; step <= 500; ++step) {
    text += node(fmt::format("mul{}", step), "MatMul", {fmt::format("tanh{}", step - 1), "w"}) +
            node(fmt::format("tanh{}", step), "Tanh", {fmt::format("mul{}", step)});
  }
  const auto outline = outline_from_text(text);
  CHECK(child_labels(*outline, kRootItem) == "w|tanh0|500 × step");
  const ItemId first = outline->children(group_named(*outline, "500 × step"))[0];
  CHECK(child_labels(*outline, first) == "mul1|tanh1");
  CHECK(ViewState::first_picture(*outline).is_open(first));
}

TEST_CASE("parts that share only a variable make one update, and like updates stack") {
  std::string text;
  for (int index = 0; index < 60; ++index) {
    const auto name = [&](const char* stem) { return stem + std::to_string(index); };
    text += node(name("v"), "VarHandleOp") + node(name("g"), "Placeholder") +
            node(name("assign"), "AssignAddVariableOp", {name("v"), name("g")}) +
            node(name("read"), "ReadVariableOp", {name("v")}) + node(name("root"), "Sqrt", {name("read")});
  }
  CHECK(child_labels(*outline_from_text(text), kRootItem) == "60 × update");
}

}  // namespace tracescope::testing
