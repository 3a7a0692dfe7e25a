// Hashing strings into buckets, and crossing features.

#include <limits>

#include "engine/kernels/rules.h"
#include "engine/kernels/text/row_splits.h"
#include "engine/kernels/text/string_hashes.h"
#include "engine/ops/families.h"

namespace tracescope::inline engine {
namespace {

template <typename Hash>
Arrays hashed_into_buckets(const KernelContext& context, Hash hash) {
  const int64_t buckets = context.attrs.get<int64_t>("num_buckets");
  require(buckets > 0, "`num_buckets` must be at least 1");
  Array result = context.allocate_unset();
  std::ranges::transform(context.inputs[0].elements<std::string>(), result.elements<int64_t>().begin(),
                         [&](const std::string& text) { return static_cast<int64_t>(hash(text) % buckets); });
  return {result};
}

template <uint64_t (*kHash)(std::string_view)>
Arrays hash_bucket_kernel(const KernelContext& context) {
  return hashed_into_buckets(context, kHash);
}

Arrays keyed_hash_bucket_kernel(const KernelContext& context) {
  const Dims key = context.attrs.list<int64_t>("key");
  require(key.size() == 2, "`key` must be two numbers");
  return hashed_into_buckets(context, [&](std::string_view text) { return sip_hash(text, key[0], key[1]); });
}

/// One of the features that are crossed: some int64 or string values for each example.
struct CrossedFeature {
  Array values;
  Dims splits;

  int64_t count(int64_t row) const { return splits[row + 1] - splits[row]; }
  uint64_t fingerprint(int64_t index) const {
    return values.dtype() == DType::kString ? farm_fingerprint(values.elements<std::string>()[index])
                                            : values.elements<int64_t>()[index];
  }
  std::string text(int64_t index) const {
    return values.dtype() == DType::kString ? values.elements<std::string>()[index]
                                            : std::to_string(values.elements<int64_t>()[index]);
  }
};

CrossedFeature sparse_crossed_feature(const Array& indices, const Array& values, const Array& shape) {
  require(values.rank() == 1 && indices.dims() == Dims{values.size(), 2} && shape.dims() == Dims{2},
          "a sparse feature must be a matrix");
  const int64_t rows = shape.elements<int64_t>()[0];
  require(rows >= 0, "a dimension cannot be {}", rows);
  // An Array, for its limit on size.
  Array counts(DType::kInt64, {rows});
  int64_t row = 0;
  for (int64_t index = 0; index < values.size(); ++index) {
    const int64_t next = checked_index(indices.elements<int64_t>()[2 * index], rows);
    require(next >= row, "the rows of a sparse feature must be in order");
    row = next;
    ++counts.elements<int64_t>()[row];
  }
  Dims splits = {0};
  for (const int64_t count : counts.elements<int64_t>()) splits.push_back(splits.back() + count);
  return {values, std::move(splits)};
}

CrossedFeature dense_crossed_feature(const Array& values) {
  require(values.rank() == 2, "a dense feature must be a matrix");
  Array starts(DType::kInt64, {add_dims(values.dims()[0], 1)});
  for (int64_t row = 0; int64_t & start : starts.elements<int64_t>()) start = row++ * values.dims()[1];
  return {values, starts.to_integers()};
}

/// The features among SparseCross's inputs, and the splits of their crosses.
struct FeatureCross {
  FeatureCross(const Attrs& attrs, std::span<const Array> inputs) {
    const size_t sparse = attrs.list<DType>("sparse_types").size();
    require(attrs.get<int64_t>("N") == static_cast<int64_t>(sparse), "`N` must be the number of `sparse_types`");
    for (size_t index = 0; index < sparse; ++index)
      features.push_back(sparse_crossed_feature(inputs[index], inputs[sparse + index], inputs[2 * sparse + index]));
    const bool allows_integers = attrs.get<DType>("internal_type") == DType::kInt64;
    for (const Array& dense : inputs.subspan(3 * sparse)) {
      require(allows_integers || dense.dtype() == DType::kString, "a dense feature does not suit `internal_type`");
      features.push_back(dense_crossed_feature(dense));
    }
    require(!features.empty(), "it has no features");
    for (const CrossedFeature& feature : features) {
      const DType dtype = feature.values.dtype();
      require(dtype == DType::kString || dtype == DType::kInt64, "a feature must be int64 or string");
      require(feature.splits.size() == features[0].splits.size(), "the features differ in their number of rows");
    }
    for (int64_t row = 0; row + 1 < std::ssize(features[0].splits); ++row) {
      int64_t count = 1;
      for (const CrossedFeature& feature : features) count = multiply_dims(count, feature.count(row));
      splits.push_back(add_dims(splits.back(), count));
    }
  }

  /// Calls `visit(cross, feature, index of its value)` for each feature of each cross. The last feature varies fastest.
  template <typename Visitor>
  void for_each_part(Visitor visit) const {
    for (int64_t row = 0; row + 1 < std::ssize(splits); ++row) {
      for (int64_t cross = splits[row]; cross < splits[row + 1]; ++cross) {
        int64_t period = splits[row + 1] - splits[row];
        for (const CrossedFeature& feature : features) {
          period /= feature.count(row);
          visit(cross, feature, feature.splits[row] + (cross - splits[row]) / period % feature.count(row));
        }
      }
    }
  }

  std::vector<CrossedFeature> features;
  Dims splits = {0};
};

ValueInfos feature_cross_shape(const ShapeContext& context) {
  if (!context.is_running()) return sparse_triple_shapes(2);
  Arrays inputs;
  for (size_t input = 0; input < context.size(); ++input) inputs.push_back(*context.constant(input));
  return sparse_triple_shapes(2, FeatureCross(context.attrs, inputs).splits.back());
}

Arrays feature_cross_kernel(const KernelContext& context) {
  const FeatureCross crosses(context.attrs, context.inputs);
  Array result = context.allocate(1);
  const bool is_hashed = context.attrs.get<bool>("hashed_output");
  require(result.dtype() == (is_hashed ? DType::kInt64 : DType::kString), "`out_type` does not suit `hashed_output`");
  if (!is_hashed) {
    crosses.for_each_part([&](int64_t cross, const CrossedFeature& feature, int64_t index) {
      result.elements<std::string>()[cross] += (&feature == crosses.features.data() ? "" : "_X_") + feature.text(index);
    });
    return rows_as_sparse(result, crosses.splits);
  }
  const auto hashes = result.elements<uint64_t>();
  std::ranges::fill(hashes, context.attrs.get<int64_t>("hash_key"));
  crosses.for_each_part([&](int64_t cross, const CrossedFeature& feature, int64_t index) {
    hashes[cross] = chained_fingerprint(hashes[cross], feature.fingerprint(index));
  });
  const int64_t buckets = context.attrs.get<int64_t>("num_buckets");
  for (uint64_t& hash : hashes) hash %= buckets > 0 ? buckets : std::numeric_limits<int64_t>::max();
  return rows_as_sparse(result, crosses.splits);
}

}  // namespace

void register_hashing_ops(OpRegistry& ops) {
  ops["StringToHashBucket"] = {same_as_first_input, hash_bucket_kernel<murmur_hash>};
  ops["StringToHashBucketFast"] = {same_as_first_input, hash_bucket_kernel<farm_fingerprint>};
  ops["StringToHashBucketStrong"] = {same_as_first_input, keyed_hash_bucket_kernel};
  ops["SparseCross"] = {feature_cross_shape, feature_cross_kernel};
}

}  // namespace tracescope::inline engine
