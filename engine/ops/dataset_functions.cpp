// Datasets that run a function, and the ops that take a dataset's elements.

#include <thread>

#include "engine/core/tensor_list.h"
#include "engine/data/dataset.h"
#include "engine/kernels/rules.h"
#include "engine/ops/families.h"
#include "formats/values/narrow_types.h"

namespace tracescope::inline engine {
namespace {

using RandomPositions = decltype(Runtime::random_positions);

/// As in TensorFlow, a seeded op in a dataset's function starts over with each iterator, and with each reduce.
class OwnRandomPositions {
 public:
  OwnRandomPositions(Runtime& runtime, RandomPositions& own) : runtime_(runtime), own_(own) {
    own_.swap(runtime_.random_positions);
  }
  ~OwnRandomPositions() { own_.swap(runtime_.random_positions); }
  OwnRandomPositions(const OwnRandomPositions&) = delete;
  OwnRandomPositions& operator=(const OwnRandomPositions&) = delete;

 private:
  Runtime& runtime_;
  RandomPositions& own_;
};

Cursor open_iterator(const Array& dataset, Runtime& runtime) {
  return [cursor = open_dataset(dataset, runtime), positions = RandomPositions()](Runtime& now) mutable {
    const OwnRandomPositions own(now, positions);
    return cursor(now);
  };
}

struct IteratorState {
  static constexpr std::string_view kKind = "an iterator";

  Cursor cursor;  ///< Empty until it is made, and while it runs.
};

/// The op's function, which captured the inputs after the first `own`, but for the last `trailing`.
ElementFunction function_of(const KernelContext& context, std::string_view attr, size_t own = 1, size_t trailing = 0) {
  return {context, attr, context.inputs.subspan(own, context.inputs.size() - own - trailing)};
}

/// `take(cursor, runtime)` gives the next element. Each pass has its own copy of it.
template <typename Take>
Arrays derived_dataset(const KernelContext& context, int64_t cardinality, Take take) {
  return {make_dataset(
      context.inputs, cardinality,
      [source = context.inputs[0], take](Runtime& runtime) {
        return
            [cursor = open_dataset(source, runtime), take = take](Runtime& now) mutable { return take(cursor, now); };
      },
      declared_batch_size(context))};
}

template <size_t kTrailing>
Arrays map_dataset(const KernelContext& context) {
  return derived_dataset(context, cardinality_of(context.inputs[0]),
                         [map = function_of(context, "f", 1, kTrailing)](Cursor& cursor, Runtime& runtime) {
                           Element element = cursor(runtime);
                           return element ? Element(map(std::move(*element), runtime)) : std::nullopt;
                         });
}

template <bool kStopsAtMiss>
Arrays filter_dataset(const KernelContext& context) {
  return derived_dataset(context, kUnknownCardinality,
                         [test = function_of(context, "predicate")](Cursor& cursor, Runtime& runtime) -> Element {
                           for (Element element; (element = cursor(runtime));) {
                             if (test.holds_for(*element, runtime)) return element;
                             if (kStopsAtMiss) break;
                           }
                           return std::nullopt;
                         });
}

Arrays with_element(Arrays state, const Arrays& element) {
  state.insert(state.end(), element.begin(), element.end());
  return state;
}

Arrays initial_state(const KernelContext& context) {
  const auto state = context.inputs.subspan(1, context.attrs.list<DType>("Tstate").size());
  return {state.begin(), state.end()};
}

Arrays scan_dataset(const KernelContext& context) {
  Arrays first = initial_state(context);
  const ElementFunction step = function_of(context, "f", 1 + first.size());
  return derived_dataset(context, cardinality_of(context.inputs[0]),
                         [step, state = std::move(first)](Cursor& cursor, Runtime& runtime) mutable -> Element {
                           const Element element = cursor(runtime);
                           if (!element) return std::nullopt;
                           Arrays results = step(with_element(state, *element), runtime);
                           require(results.size() >= state.size(), "its function must give the next state");
                           std::copy_n(results.begin(), state.size(), state.begin());
                           results.erase(results.begin(), results.begin() + std::ssize(state));
                           return results;
                         });
}

/// Takes `block` elements in turn from each of `width` datasets, which the function makes of the source's elements.
class Interleaving {
 public:
  Interleaving(ElementFunction make, size_t width, int64_t block)
      : make_(std::move(make)), open_(width), block_(block) {}

  Element operator()(Cursor& source, Runtime& runtime) {
    const PipelineWork nested;
    for (size_t idle_count = 0; idle_count < open_.size(); move_on()) {
      Cursor& cursor = open_[place_];
      if (Element argument = cursor ? std::nullopt : source(runtime)) {
        const Arrays made = make_(std::move(*argument), runtime);
        require(made.size() == 1, "its function must give one dataset");
        cursor = open_dataset(made[0], runtime);
      }
      idle_count = cursor ? 0 : idle_count + 1;
      if (Element element = cursor ? cursor(runtime) : std::nullopt) {
        if (++taken_ == block_) move_on();
        return element;
      }
      cursor = nullptr;
    }
    return std::nullopt;
  }

 private:
  void move_on() {
    place_ = (place_ + 1) % open_.size();
    taken_ = 0;
  }

  ElementFunction make_;
  std::vector<Cursor> open_;
  int64_t block_;
  size_t place_ = 0;
  int64_t taken_ = 0;
};

Arrays interleave_dataset(const KernelContext& context) {
  constexpr int64_t kWidest = 1 << 16;
  int64_t width = scalar_input(context, context.inputs.size() - 2);
  if (width == -1) width = std::max(1U, std::thread::hardware_concurrency());
  const int64_t block = scalar_input(context, context.inputs.size() - 1);
  require(width > 0 && width <= kWidest && block > 0,
          "`cycle_length` must be from 1 to {}, and `block_length` positive", kWidest);
  return derived_dataset(context, kUnknownCardinality, Interleaving(function_of(context, "f", 1, 2), width, block));
}

Arrays generator_dataset(const KernelContext& context) {
  const size_t of_start = context.attrs.list<DType>("Tinit_func_args").size();
  const size_t of_next = context.attrs.list<DType>("Tnext_func_args").size();
  const ElementFunction start(context, "init_func", context.inputs.first(of_start));
  const ElementFunction next(context, "next_func", context.inputs.subspan(of_start, of_next));
  const ElementFunction finish(context, "finalize_func", context.inputs.subspan(of_start + of_next));
  const Cursor pass = [=, state = Element()](Runtime& runtime) mutable -> Element {
    if (!state) state = start({}, runtime);
    try {
      return next(*state, runtime);
    } catch (const EngineError& error) {
      if (error.kind() != ErrorKind::kOutOfRange) throw;
    }
    finish(*state, runtime);
    return std::nullopt;
  };
  return {make_dataset(context.inputs, kUnknownCardinality, [pass](Runtime& /*runtime*/) { return Cursor(pass); })};
}

ValueInfos element_shapes(const ShapeContext& context) {
  const std::vector<Shape> shapes = context.attrs.list<Shape>("output_shapes");
  const size_t count = context.attrs.list<DType>("output_types").size();
  return shapes.size() == count ? ValueInfos(shapes.begin(), shapes.end()) : ValueInfos(count);
}

Arrays as_declared(const KernelContext& context, Arrays element) {
  const std::vector<DType> dtypes = context.attrs.list<DType>("output_types");
  const std::vector<Shape> shapes = context.attrs.list<Shape>("output_shapes");
  require(element.size() == dtypes.size() && shapes.size() == dtypes.size(), "the element has {} components, not {}",
          element.size(), dtypes.size());
  for (size_t index = 0; index < element.size(); ++index) {
    const TensorType declared{dtypes[index], shapes[index]};
    const Array& value = element[index];
    require(value.dtype() == declared.dtype && (!is_storable(value.dtype()) || declared.shape.accepts(value.shape())),
            "component {} is {}, not {}", index, value.type().to_string(), declared.to_string());
  }
  return element;
}

Element advance_iterator(const KernelContext& context) {
  const PipelineWork work;
  Cursor& stored = state_as<IteratorState>(context.inputs[0]).cursor;
  if (!stored) fail(ErrorKind::kFailedPrecondition, "the iterator is not initialised, or is in use");
  // The pipeline's own functions may get hold of the iterator.
  Cursor running = std::exchange(stored, nullptr);
  Element element;
  try {
    element = running(context.runtime);
  } catch (...) {
    stored = std::move(running);
    throw;
  }
  stored = std::move(running);
  return element ? Element(as_declared(context, std::move(*element))) : std::nullopt;
}

Arrays get_next_kernel(const KernelContext& context) {
  Element element = advance_iterator(context);
  if (!element) fail(ErrorKind::kOutOfRange, "End of sequence");
  return std::move(*element);
}

Arrays get_optional_kernel(const KernelContext& context) {
  TensorList components;
  for (const Array& value : advance_iterator(context).value_or(Arrays())) components.push_back(value);
  return {components.to_variant()};
}

Arrays reduce_dataset_kernel(const KernelContext& context) {
  const PipelineWork work;
  Arrays state = initial_state(context);
  const ElementFunction step = function_of(context, "f", 1 + state.size());
  RandomPositions positions;
  const OwnRandomPositions own(context.runtime, positions);
  Cursor cursor = open_dataset(context.inputs[0], context.runtime);
  while (const Element element = cursor(context.runtime))
    state = step(with_element(std::move(state), *element), context.runtime);
  return as_declared(context, std::move(state));
}

Arrays single_element_kernel(const KernelContext& context) {
  const PipelineWork work;
  Cursor cursor = open_iterator(context.inputs[0], context.runtime);
  Element element = cursor(context.runtime);
  require(element && !cursor(context.runtime), "the dataset has {}", element ? "more than one element" : "no element");
  return as_declared(context, std::move(*element));
}

}  // namespace

void register_dataset_function_ops(OpRegistry& ops) {
  using Context = const KernelContext&;
  ops["MapDataset"] = {scalar_output, map_dataset<0>};
  ops["ParallelMapDatasetV2"] = {scalar_output, map_dataset<1>};
  ops["FilterDataset"] = {scalar_output, filter_dataset<false>};
  ops["TakeWhileDataset"] = {scalar_output, filter_dataset<true>};
  ops["ScanDataset"] = {scalar_output, scan_dataset};
  ops["InterleaveDataset"] = {scalar_output, interleave_dataset};
  ops["FlatMapDataset"] = {scalar_output, [](Context context) {
                             return derived_dataset(context, kUnknownCardinality,
                                                    Interleaving(function_of(context, "f"), 1, 1));
                           }};
  ops["GeneratorDataset"] = {scalar_output, generator_dataset};

  ops["AnonymousIteratorV3"] = {scalar_output,
                                [](Context context) { return Arrays{context.runtime.add_resource(IteratorState())}; }};
  ops["MakeIterator"] = {no_outputs, [](Context context) {
                           const PipelineWork work;
                           state_as<IteratorState>(context.inputs[1]).cursor =
                               open_iterator(context.inputs[0], context.runtime);
                           return Arrays();
                         }};
  ops["IteratorGetNext"] = {element_shapes, get_next_kernel};
  ops["IteratorGetNextAsOptional"] = {scalar_output, get_optional_kernel};
  ops["ReduceDataset"] = {element_shapes, reduce_dataset_kernel};
  ops["DatasetToSingleElement"] = {element_shapes, single_element_kernel};
}

}  // namespace tracescope::inline engine
