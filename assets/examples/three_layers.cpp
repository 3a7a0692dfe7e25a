// Traces a three-layer network with the C++ engine, and writes a trace that `tracescope` opens:
//
//   build/examples/three_layers run.tftrace && build/tracescope run.tftrace

#include <tracescope.h>

#include <iostream>

namespace ts = tracescope;

namespace {

struct Layer {
  Layer(const std::string& number, int64_t inputs, int64_t outputs)
      : name("Layer" + number),
        weights(ts::random_normal(ts::Dims{inputs, outputs}), {.name = "W" + number}),
        biases(ts::zeros(ts::Dims{outputs}), {.name = "b" + number}) {}

  std::string name;
  ts::Variable weights;
  ts::Variable biases;
};

void trace_network(const std::string& path) {
  const ts::Recording recording(path);
  ts::set_random_seed(1);
  const std::vector<Layer> layers = {{"1", 4, 8}, {"2", 8, 8}, {"3", 8, 2}};

  auto network = ts::function("network", {"x", "temperature"}, [&](ts::Tensor x, double temperature) {
    std::cout << "tracing for " << x.shape().to_string() << " at " << temperature << '\n';
    for (const Layer& layer : layers) {
      const ts::NameScope scope(layer.name);
      x = ts::matmul(x, layer.weights) + layer.biases;
      x = &layer != &layers.back() ? ts::relu(x) : ts::softmax(x / temperature);
    }
    return x;
  });

  network(ts::random_uniform(ts::Dims{3, 4}), 1.0);
  network(ts::random_uniform(ts::Dims{3, 4}), 1.0);                            // The same signature reuses the trace.
  network(ts::random_uniform(ts::Dims{1, 4}), 1.0);                            // Another shape.
  const ts::Tensor scores = network(ts::random_uniform(ts::Dims{3, 4}), 0.5);  // Another plain number.
  std::cout << ts::array_text(scores.value(), 3) << '\n' << network.tracing_count() << " traces in " << path << '\n';
}

}  // namespace

int main(int argc, char** argv) {
  try {
    trace_network(argc > 1 ? argv[1] : "three_layers.tftrace");
    return 0;
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
  }
}
