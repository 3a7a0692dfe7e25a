// Datasets that make, select and group elements. Those that run a function are in dataset_functions.cpp.

#include <deque>
#include <random>

#include "engine/data/batching.h"
#include "engine/kernels/philox.h"
#include "engine/kernels/rules.h"
#include "engine/ops/families.h"

namespace tracescope::inline engine {
namespace {

/// What a shuffle or a cache keeps from one pass to the next.
struct PassMemory {
  static constexpr std::string_view kKind = "the memory of a dataset";

  std::optional<Philox> seeds;
  std::shared_ptr<const std::vector<Arrays>> elements;
};

int64_t groups_in(int64_t count, int64_t size) { return count <= 0 ? count : (count - 1) / size + 1; }

int64_t positive_input(const KernelContext& context, size_t input, std::string_view name) {
  const int64_t value = scalar_input(context, input);
  require(value > 0, "`{}` must be greater than zero", name);
  return value;
}

/// An infinite or unknown count stays so, and a product that overflows is unknown.
int64_t times(int64_t count, int64_t factor) {
  if (count < 0) return count;
  return factor > 0 && count > INT64_MAX / factor ? kUnknownCardinality : count * factor;
}

/// A dataset whose passes each `wrap` a pass over the op's first input.
Arrays wrapping(const KernelContext& context, int64_t cardinality, std::function<Cursor(Cursor)> wrap) {
  return {make_dataset(
      context.inputs, cardinality,
      [source = context.inputs[0], wrap = std::move(wrap)](Runtime& runtime) {
        return wrap(open_dataset(source, runtime));
      },
      declared_batch_size(context))};
}

Array dataset_of_elements(std::vector<Arrays> elements, int64_t batch_size) {
  const auto shared = std::make_shared<const std::vector<Arrays>>(std::move(elements));
  return make_dataset(
      shared->empty() ? Arrays() : shared->front(), std::ssize(*shared),
      [shared](Runtime& /*runtime*/) { return items_of(shared); }, batch_size);
}

Arrays slices_dataset(const KernelContext& context) {
  const Cursor rows = rows_of({context.inputs.begin(), context.inputs.end()});
  return {make_dataset(
      {}, context.inputs[0].dims()[0], [rows](Runtime& /*runtime*/) { return Cursor(rows); },
      declared_batch_size(context))};
}

Arrays range_dataset(const KernelContext& context) {
  const int64_t start = scalar_input(context, 0);
  const int64_t stop = scalar_input(context, 1);
  const int64_t step = scalar_input(context, 2);
  require(step != 0, "`step` must not be zero");
  const std::vector<DType> dtypes = context.attrs.list<DType>("output_types");
  require(dtypes.size() == 1, "it has one component");
  const bool is_empty = step > 0 ? stop <= start : stop >= start;
  const uint64_t distance = step > 0 ? static_cast<uint64_t>(stop) - start : static_cast<uint64_t>(start) - stop;
  const uint64_t count = is_empty ? 0 : (distance - 1) / (step > 0 ? step : -static_cast<uint64_t>(step)) + 1;
  const Cursor numbers = [=, index = uint64_t{0}](Runtime& /*runtime*/) mutable -> Element {
    if (index == count) return std::nullopt;
    return Arrays{Array::scalar(static_cast<int64_t>(start + index++ * step)).converted(dtypes[0])};
  };
  const bool is_endless = stop == INT64_MAX || count > INT64_MAX;
  return {make_dataset({}, is_endless ? kInfiniteCardinality : static_cast<int64_t>(count),
                       [numbers](Runtime& /*runtime*/) { return Cursor(numbers); })};
}

Arrays zip_dataset(const KernelContext& context) {
  int64_t shortest = kInfiniteCardinality;
  for (const Array& source : context.inputs) {
    const int64_t own = cardinality_of(source);
    if (own != kInfiniteCardinality) shortest = shortest == kInfiniteCardinality ? own : std::min(shortest, own);
  }
  return {make_dataset(
      context.inputs, shortest,
      [sources = Arrays(context.inputs.begin(), context.inputs.end())](Runtime& runtime) {
        std::vector<Cursor> cursors;
        for (const Array& source : sources) cursors.push_back(open_dataset(source, runtime));
        return [cursors](Runtime& now) mutable -> Element {
          Arrays all;
          for (Cursor& cursor : cursors) {
            const Element part = cursor(now);
            if (!part) return std::nullopt;
            all.insert(all.end(), part->begin(), part->end());
          }
          return all;
        };
      },
      declared_batch_size(context))};
}

Arrays concatenate_dataset(const KernelContext& context) {
  const int64_t first = cardinality_of(context.inputs[0]);
  const int64_t second = cardinality_of(context.inputs[1]);
  const bool is_endless = first == kInfiniteCardinality || second == kInfiniteCardinality;
  const int64_t sum = first < 0 || second < 0 ? kUnknownCardinality : first + second;
  return wrapping(context, is_endless ? kInfiniteCardinality : sum, [rest = context.inputs[1]](Cursor cursor) {
    return [cursor = std::move(cursor), rest = rest](Runtime& runtime) mutable {
      if (Element element = cursor(runtime); element || !rest.has_value()) return element;
      cursor = open_dataset(std::exchange(rest, {}), runtime);
      return cursor(runtime);
    };
  });
}

Arrays repeat_dataset(const KernelContext& context) {
  const int64_t count = scalar_input(context, 1);
  const int64_t once = cardinality_of(context.inputs[0]);
  const int64_t cardinality = count == 0 || once == 0 ? 0 : (count < 0 ? kInfiniteCardinality : times(once, count));
  return {make_dataset(
      context.inputs, cardinality,
      [count, source = context.inputs[0]](Runtime& /*runtime*/) {
        return [source, left = count, cursor = Cursor()](Runtime& runtime) mutable -> Element {
          if (Element element = cursor ? cursor(runtime) : std::nullopt) return element;
          if (left == 0) return std::nullopt;
          left -= left > 0 ? 1 : 0;
          cursor = open_dataset(source, runtime);
          Element first = cursor(runtime);
          // One pass may be empty and the next not, as under a random filter. Only an endless repeat stops there.
          for (; !first && left > 0; --left) first = (cursor = open_dataset(source, runtime))(runtime);
          return first;
        };
      },
      declared_batch_size(context))};
}

Arrays take_dataset(const KernelContext& context) {
  const int64_t count = scalar_input(context, 1);
  const int64_t all = cardinality_of(context.inputs[0]);
  const int64_t taken = all == kInfiniteCardinality ? count : std::min(all, count);
  return wrapping(context, count < 0 ? all : taken, [count](Cursor cursor) {
    return [cursor = std::move(cursor), left = count](Runtime& runtime) mutable {
      return left < 0 || left-- > 0 ? cursor(runtime) : std::nullopt;
    };
  });
}

/// Passes over `first` elements, and then over `between` after each that it gives. A negative count means all.
Arrays skipping(const KernelContext& context, int64_t first, int64_t between) {
  const int64_t all = cardinality_of(context.inputs[0]);
  const int64_t left = all < 0 ? all : groups_in(first < 0 ? 0 : std::max<int64_t>(all - first, 0), between + 1);
  return wrapping(context, left, [=](Cursor cursor) {
    return [cursor = std::move(cursor), between, count = first](Runtime& runtime) mutable -> Element {
      for (; count > 0 && cursor(runtime); --count) continue;
      return std::exchange(count, between) < 0 ? std::nullopt : cursor(runtime);
    };
  });
}

Arrays shard_dataset(const KernelContext& context) {
  const int64_t count = positive_input(context, 1, "num_shards");
  return skipping(context, checked_index(scalar_input(context, 2), count), count - 1);
}

Arrays batches(const KernelContext& context, const std::vector<Padding>& paddings) {
  const int64_t size = positive_input(context, 1, "batch_size");
  const bool drops = scalar_input(context, context.inputs.size() - 1) != 0;
  const int64_t all = cardinality_of(context.inputs[0]);
  return wrapping(context, drops && all >= 0 ? all / size : groups_in(all, size), [=](Cursor cursor) {
    return [cursor = std::move(cursor), size, drops, paddings](Runtime& runtime) mutable -> Element {
      std::vector<Arrays> elements;
      for (Element next; std::ssize(elements) < size && (next = cursor(runtime));) elements.push_back(std::move(*next));
      if (elements.empty() || (drops && std::ssize(elements) < size)) return std::nullopt;
      return stacked_elements(elements, paddings);
    };
  });
}

Arrays padded_batch_dataset(const KernelContext& context) {
  const auto count = static_cast<size_t>(context.attrs.get<int64_t>("N"));
  require(context.inputs.size() == 2 * count + 3, "each padded shape needs a padding value");
  std::vector<Padding> paddings;
  for (size_t index = 0; index < count; ++index)
    paddings.push_back({context.inputs[2 + index].to_integers(), context.inputs[2 + count + index]});
  return batches(context, paddings);
}

Arrays unbatch_dataset(const KernelContext& context) {
  const int64_t all = cardinality_of(context.inputs[0]);
  const int64_t size = batch_size_of(context.inputs[0]);
  const int64_t cardinality = all < 0 || size > 0 ? times(all, size) : kUnknownCardinality;
  return wrapping(context, cardinality, [](Cursor cursor) {
    return [cursor = std::move(cursor), rows = Cursor()](Runtime& runtime) mutable -> Element {
      for (;;) {
        if (Element row = rows ? rows(runtime) : std::nullopt) return row;
        Element batch = cursor(runtime);
        if (!batch) return std::nullopt;
        rows = rows_of(std::move(*batch));
      }
    };
  });
}

Arrays window_dataset(const KernelContext& context) {
  constexpr int64_t kLongestSpan = int64_t{1} << 30;
  const int64_t size = positive_input(context, 1, "size");
  const int64_t shift = positive_input(context, 2, "shift");
  const int64_t stride = positive_input(context, 3, "stride");
  require(size <= kLongestSpan / stride, "the window is too long");
  const int64_t span = (size - 1) * stride + 1;
  const bool drops = scalar_input(context, 4) != 0;
  const int64_t all = cardinality_of(context.inputs[0]);
  const int64_t starts = drops && all >= 0 ? std::max<int64_t>(all - span + 1, 0) : all;
  const int64_t batch_size = batch_size_of(context.inputs[0]);
  return wrapping(context, groups_in(starts, shift), [=](Cursor cursor) {
    return [=, cursor = std::move(cursor), held = std::deque<Arrays>(),
            passed = int64_t{0}](Runtime& runtime) mutable -> Element {
      for (; passed > 0 && (!held.empty() || cursor(runtime)); --passed) {
        if (!held.empty()) held.pop_front();
      }
      for (Element next; std::ssize(held) < span && (next = cursor(runtime));) held.push_back(std::move(*next));
      if (held.empty() || (drops && std::ssize(held) < span)) return std::nullopt;
      passed = shift;
      Arrays windows;
      for (size_t component = 0; component < held[0].size(); ++component) {
        std::vector<Arrays> items;
        for (size_t index = 0; index < held.size(); index += stride) {
          require(component < held[index].size() && find_state<Dataset>(held[index][component]) == nullptr,
                  "its elements must be alike, and no datasets");
          items.push_back({held[index][component]});
        }
        windows.push_back(dataset_of_elements(std::move(items), held[0].size() == 1 ? batch_size : kNone));
      }
      return windows;
    };
  });
}

/// Each element is drawn from the next `size`, by the numbers that TensorFlow draws.
Cursor shuffled_pass(Cursor cursor, int64_t size, Philox stream) {
  return [cursor = std::move(cursor), size, stream, held = std::deque<Arrays>()](Runtime& runtime) mutable -> Element {
    for (Element next; (size < 0 || std::ssize(held) < size) && (next = cursor(runtime));)
      held.push_back(std::move(*next));
    if (held.empty()) return std::nullopt;
    std::swap(held[stream.next() % held.size()], held.front());
    Arrays drawn = std::move(held.front());
    held.pop_front();
    return drawn;
  };
}

Arrays shuffle_dataset(const KernelContext& context) {
  const int64_t size = scalar_input(context, 1);
  require(size > 0 || size == kUnknownCardinality, "`buffer_size` must be greater than zero");
  uint64_t key = scalar_input(context, 2);
  uint64_t second = scalar_input(context, 3);
  if (key == 0 && second == 0) {
    key = context.runtime.replay_seed ? *context.runtime.replay_seed : std::random_device()();
    second = context.runtime.unseeded_draws++;
  }
  const bool reshuffles = context.attrs.get<bool>("reshuffle_each_iteration");
  const Array memory = context.runtime.add_resource(PassMemory{Philox(key, second, 0)});
  return {make_dataset(
      context.inputs, cardinality_of(context.inputs[0]),
      [=, source = context.inputs[0]](Runtime& runtime) {
        Philox& seeds = *state_as<PassMemory>(memory).seeds;
        const uint64_t own_key = reshuffles ? seeds.next() : key;
        const Philox stream(own_key, reshuffles ? seeds.next() : second, 0);
        return shuffled_pass(open_dataset(source, runtime), size, stream);
      },
      declared_batch_size(context))};
}

Arrays cache_dataset(const KernelContext& context) {
  if (context.inputs[1].size() != 1 || !context.inputs[1].elements<std::string>()[0].empty())
    fail(ErrorKind::kUnsupported, "caching a dataset in a file");
  const Array memory = context.runtime.add_resource(PassMemory());
  return {make_dataset(
      context.inputs, cardinality_of(context.inputs[0]),
      [memory, source = context.inputs[0]](Runtime& runtime) -> Cursor {
        if (const auto& elements = state_as<PassMemory>(memory).elements) return items_of(elements);
        // Only a whole pass fills it.
        return [memory, cursor = open_dataset(source, runtime), seen = std::vector<Arrays>()](Runtime& now) mutable {
          Element element = cursor(now);
          if (element) seen.push_back(*element);
          if (!element)
            state_as<PassMemory>(memory).elements = std::make_shared<const std::vector<Arrays>>(std::move(seen));
          return element;
        };
      },
      declared_batch_size(context))};
}

}  // namespace

void register_dataset_ops(OpRegistry& ops) {
  using Context = const KernelContext&;
  const auto define = [&](const char* type, Arrays (*kernel)(Context)) { ops[type] = {scalar_output, kernel}; };
  define("TensorDataset", [](Context context) {
    return Arrays{
        dataset_of_elements({Arrays(context.inputs.begin(), context.inputs.end())}, declared_batch_size(context))};
  });
  define("TensorSliceDataset", slices_dataset);
  define("RangeDataset", range_dataset);
  define("ZipDataset", zip_dataset);
  define("ConcatenateDataset", concatenate_dataset);
  define("RepeatDataset", repeat_dataset);
  define("TakeDataset", take_dataset);
  define("SkipDataset", [](Context context) { return skipping(context, scalar_input(context, 1), 0); });
  define("ShardDataset", shard_dataset);
  define("BatchDatasetV2", [](Context context) { return batches(context, {}); });
  define("PaddedBatchDatasetV2", padded_batch_dataset);
  define("UnbatchDataset", unbatch_dataset);
  define("WindowDataset", window_dataset);
  define("ShuffleDatasetV3", shuffle_dataset);
  define("CacheDatasetV2", cache_dataset);
  // Nothing runs ahead here, and nothing is optimised.
  define("RewriteDataset", pass_through);
  define("PrefetchDataset", [](Context context) {
    require(scalar_input(context, 1) >= -1, "`buffer_size` must be at least 0, or AUTOTUNE");
    return pass_through(context);
  });
  define("DatasetCardinality",
         [](Context context) { return Arrays{Array::scalar(cardinality_of(context.inputs[0]))}; });
  // As in TensorFlow, these are only a sign for the dataset to keep its own memory.
  for (const char* type : {"DummySeedGenerator", "DummyMemoryCache"})
    define(type, [](Context /*context*/) { return Arrays{make_handle(PassMemory())}; });
}

}  // namespace tracescope::inline engine
