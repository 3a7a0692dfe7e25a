#include "engine/tracing/function.h"

#include "engine/core/context.h"
#include "engine/ops.h"
#include "engine/run/session.h"
#include "engine/tracing/graph_export.h"
#include "tests/support.h"

namespace tracescope::testing {
namespace {

std::string node_names(const OpGraph& graph) {
  std::string names;
  for (NodeId id = 0; id < graph.size(); ++id) names += (id > 0 ? " " : "") + graph.node(id).name;
  return names;
}

double number(const Tensor& tensor) { return tensor.value().number_at(0); }

}  // namespace

TEST_CASE("tensors are keyed by type and numbers by value") {
  auto scale = function("scale", {"x", "factor"}, [](const Tensor& x, double factor) { return x * factor; });
  CHECK(number(scale(constant(2.0), 3.0)) == 6);
  CHECK(number(scale(constant(5.0), 3.0)) == 15);
  CHECK(scale.tracing_count() == 1);
  scale(constant(5.0), 4.0);
  scale(ones(Dims{2}), 4.0);
  CHECK(scale.tracing_count() == 3);
  CHECK(node_names(*scale.get_concrete_function(TensorSpec{{}}, 3.0)->graph) == "x mul/y mul Identity");
  CHECK(scale.tracing_count() == 3);
}

TEST_CASE("an input signature serves what fits and names what does not") {
  auto total =
      function("total", {"x"}, [](const Tensor& x) { return reduce_sum(x); }, {.input_signature = {{{kNone}}}});
  CHECK(number(total(ones(Dims{2}))) + number(total(ones(Dims{5}))) == 7);
  CHECK(total.tracing_count() == 1);
  check_contains(message_of<EngineError>([&] {
                   total(ones(Dims{2, 2}));
                 }),
                 "'x' must be float32[None], but it is float32[2,2]");
}

TEST_CASE("reduce_retracing relaxes only the axes that vary") {
  auto same = function("same", {"x"}, [](const Tensor& x) { return x; }, {.reduce_retracing = true});
  for (const int64_t rows : {1, 2, 3, 4}) same(ones(Dims{rows, 3}));
  CHECK(same.tracing_count() == 2);
  CHECK(to_string(same.get_concrete_function(ones(Dims{9, 3}))->signature) == "x: float32[None,3]");
}

TEST_CASE("effects run in program order, through nested calls and aliased variables") {
  const Variable first(1.0);
  const Variable second(10.0);
  auto pour = function("pour", {"from", "to"}, [](const Variable& from, const Variable& to) { to.assign_add(from); });
  auto outer = function("outer", {}, [&] {
    const Tensor before = second.read_value();
    pour(first, second);
    pour(second, second);
    return Tensors{before, second.value()};
  });
  const Tensors results = outer();
  CHECK(number(results[0]) == 10);
  CHECK(number(results[1]) == 22);
  CHECK(pour.tracing_count() == 2);
}

TEST_CASE("a function may create variables on its first call only") {
  auto always = function("always", {}, [] { return Variable(1.0).value(); });
  check_contains(message_of<EngineError>([&] { always(); }), "created on the first call");
  CHECK(executing_eagerly());
}

TEST_CASE("a tensor that escapes its trace cannot be used") {
  Tensor leaked;
  function("leaky", {"x"}, [&](const Tensor& x) { leaked = x + 1; })(constant(1));
  check_contains(message_of<EngineError>([&] { leaked + 1; }), "'add:0' is out of scope");
}

TEST_CASE("a chain of 100,000 ops traces, runs and exports without recursion") {
  auto chain = function("chain", {"x"}, [](Tensor x) {
    for (int index = 0; index < 100'000; ++index) x = -x;
    return x;
  });
  CHECK(number(chain(constant(3.0))) == 3);
  const Module exported{Bytes(to_graph_def(*chain.get_concrete_function(constant(3.0))->graph))};
  CHECK(exported.main().node(100'000).name == "Neg_99999");
}

TEST_CASE("a session runs only what its fetches need, and a feed replaces an op") {
  const auto graph = std::make_shared<OpGraph>();
  const GraphGuard guard(graph);
  const Tensor x = placeholder(DType::kInt32, {}, "x");
  const Tensor doubled = x * 2;
  const Tensor result = doubled + 1;
  Session session(graph);
  CHECK(session.run({result}, {{x, Array::scalar(3)}})[0].number_at(0) == 7);
  CHECK(session.run({result}, {{doubled, Array::scalar(10)}})[0].number_at(0) == 11);
  check_contains(message_of<EngineError>([&] { session.run({result}); }), "feed a value for placeholder tensor 'x'");
}

TEST_CASE("an op's error names the op and its inputs") {
  check_contains(message_of<EngineError>([] {
                   matmul(ones(Dims{2, 3}), ones(Dims{2, 3}));
                 }),
                 "MatMul with inputs float32[2,3], float32[2,3]");
}

}  // namespace tracescope::testing
