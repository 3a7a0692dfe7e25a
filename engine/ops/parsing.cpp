// Tensors from bytes: the features of serialized tf.train.Example messages, and packed numbers.

#include <bit>
#include <cstring>
#include <unordered_map>

#include "engine/kernels/rules.h"
#include "engine/ops/families.h"
#include "formats/system/error.h"
#include "formats/system/text.h"
#include "formats/wire/graph_fields.h"

namespace tracescope::inline engine {
namespace {

// An example holds its features, they hold map entries, and a feature's list holds values, each in this field.
constexpr uint32_t kExampleContentField = 1;

/// The values that one key has in a batch of examples. It points into the examples.
class FeatureColumn {
 public:
  FeatureColumn(std::string_view key, DType dtype) : key_(shortened(printable(key), 100)), dtype_(dtype) {}

  /// `feature` is the encoded Feature of the next example, and empty if that has none.
  void add_row(std::string_view feature) {
    const auto list = WireReader(feature).next();
    is_present_.push_back(list.has_value());
    if (list) {
      static constexpr std::array kListTypes = {DType::kString, DType::kFloat32, DType::kInt64};
      if (!list->is_bytes || list->number > kListTypes.size()) throw FormatError("a feature is of no known kind");
      const DType actual = kListTypes[list->number - 1];
      require(actual == dtype_, "the feature '{}' of example {} holds {}, not {}", key_, rows(), dtype_name(actual),
              dtype_name(dtype_));
      for (WireReader reader(list->bytes); const auto field = reader.next();) add_values(*field);
    }
    splits_.push_back(std::ssize(texts_) + std::ssize(floats_) + std::ssize(integers_));
  }

  /// Indices, values and shape. `batch` is empty for a single example, and else holds their number.
  std::array<Array, 3> as_sparse(const Dims& batch) const {
    Dims indices;
    for (int64_t row = 0; row < rows(); ++row) {
      for (int64_t position = 0; position < length(row); ++position) {
        if (!batch.empty()) indices.push_back(row);
        indices.push_back(position);
      }
    }
    return {Array::of(indices, {splits_.back(), std::ssize(batch) + 1}), values(),
            Array::of(joined(batch, {longest()}))};
  }

  Array as_dense(const Dims& batch, const Shape& shape, const Array& fallback) const {
    const bool is_padded = shape.dim(0) == kNone && shape.rank() > 0;
    const int64_t item_size = count_between(shape.dims(), is_padded ? 1 : 0, shape.rank());
    Dims dims = shape.dims();
    if (is_padded) dims[0] = item_size > 0 ? longest() / item_size : 0;
    const int64_t row_size = Shape(dims).element_count();
    dims = joined(batch, dims);
    Array result = is_padded ? filled_with(fallback.reshaped({}), dims) : Array(dtype_, dims);
    const Array all = values();
    for (int64_t row = 0; row < rows(); ++row) {
      if (!is_padded && !is_present_[row]) {
        require(fallback.size() > 0, "example {} lacks the feature '{}', which has no default", row, key_);
        copy_run(result, row * row_size, fallback, 0, row_size);
        continue;
      }
      require(is_padded && item_size > 0 ? length(row) % item_size == 0 : length(row) == item_size,
              "the feature '{}' of example {} has {} values, which do not fill the shape {}", key_, row, length(row),
              shape.to_string());
      copy_run(result, row * row_size, all, splits_[row], length(row));
    }
    return result;
  }

  Array values() const {
    if (dtype_ == DType::kString) return Array::of(std::vector<std::string>(texts_.begin(), texts_.end()));
    return dtype_ == DType::kFloat32 ? Array::of(floats_) : Array::of(integers_);
  }
  /// Where each example's values start, and where the last one's end.
  const Dims& splits() const { return splits_; }

 private:
  int64_t rows() const { return std::ssize(splits_) - 1; }
  int64_t length(int64_t row) const { return splits_[row + 1] - splits_[row]; }
  int64_t longest() const {
    int64_t most = 0;
    for (int64_t row = 0; row < rows(); ++row) most = std::max(most, length(row));
    return most;
  }

  /// Numbers come packed in one field, or one to a field.
  void add_values(const WireField& field) {
    const bool is_text = dtype_ == DType::kString;
    if (field.number != kExampleContentField || (is_text && !field.is_bytes))
      throw FormatError("a feature's list holds something other than values");
    if (is_text) return texts_.push_back(field.bytes);
    for (WireReader reader(field.is_bytes ? field.bytes : field.whole.substr(1)); !reader.at_end();) {
      if (dtype_ == DType::kInt64) {
        integers_.push_back(static_cast<int64_t>(reader.read_varint()));
      } else {
        std::memcpy(&floats_.emplace_back(), reader.take(sizeof(float)).data(), sizeof(float));
      }
    }
  }

  std::string key_;
  DType dtype_;
  std::vector<std::string_view> texts_;
  std::vector<float> floats_;
  Dims integers_;
  Dims splits_{0};
  std::vector<bool> is_present_;
};

/// `column_of` numbers the wanted keys. Of two entries with one key the later counts, as in any protobuf map.
std::vector<std::string_view> features_of(std::string_view example,
                                          const std::unordered_map<std::string_view, size_t>& column_of) {
  std::vector<std::string_view> features(column_of.size());
  for (WireReader parts(example); const auto part = parts.next();) {
    if (!part->holds_bytes(kExampleContentField)) continue;
    for (WireReader entries(part->bytes); const auto field = entries.next();) {
      if (!field->holds_bytes(kExampleContentField)) throw FormatError("its features are not a map");
      const fields::MapEntry entry(field->bytes);
      if (const auto column = column_of.find(entry.key); column != column_of.end())
        features[column->second] = entry.value;
    }
  }
  return features;
}

/// What the three parsing ops have in common. Their last inputs are the dense features' defaults.
struct ExampleLayout {
  explicit ExampleLayout(const Attrs& attrs)
      : sparse(attrs.list<DType>("sparse_types")),
        dense(attrs.list<DType>("Tdense")),
        ragged(attrs.list<DType>("ragged_value_types")),
        dense_shapes(attrs.list<Shape>("dense_shapes")) {
    require(dense.size() == dense_shapes.size(), "'dense_shapes' must have one shape for each dense feature");
    require(ragged.size() == attrs.list<DType>("ragged_split_types").size(),
            "'ragged_split_types' must have one type for each ragged feature");
  }

  std::vector<DType> sparse;
  std::vector<DType> dense;
  std::vector<DType> ragged;
  std::vector<Shape> dense_shapes;
};

void check_dense_default(const Shape& shape, const Shape& fallback) {
  require(shape.has_rank() && (shape.rank() == 0 || count_between(shape.dims(), 1, shape.rank()) != kNone),
          "only the first size of a dense feature may be unknown, but its shape is {}", shape.to_string());
  if (!fallback.is_fully_defined()) return;
  if (!shape.is_fully_defined()) {
    require(fallback.element_count() == 1, "a feature of variable length needs one value to pad with");
  } else if (fallback.element_count() > 0) {
    merge_shapes(shape, fallback);
  }
}

ValueInfos parsed_example_shapes(const ShapeContext& context, const Shape& batch) {
  const ExampleLayout layout(context.attrs);
  require(batch.rank() <= 1, "the examples must be a scalar or a vector");
  const int64_t sparse_rank = batch.has_rank() ? batch.rank() + 1 : kNone;
  ValueInfos outputs;
  for (const Shape& part : {Shape{kNone, sparse_rank}, Shape{kNone}, Shape{sparse_rank}})
    outputs.insert(outputs.end(), layout.sparse.size(), part);
  size_t fallback = context.size() - layout.dense.size();
  for (const Shape& shape : layout.dense_shapes) {
    check_dense_default(shape, context.shape(fallback++));
    outputs.emplace_back(batch.has_rank() ? Shape(joined(batch.dims(), shape.dims())) : batch);
  }
  outputs.insert(outputs.end(), layout.ragged.size(), Shape{kNone});
  outputs.insert(outputs.end(), layout.ragged.size(), Shape{batch.rank() == 0 ? 0 : add_dims(batch.dim(0), 1)});
  return outputs;
}

/// The names only label TensorFlow's error messages. Ours give the example's position.
ValueInfos named_example_shapes(const ShapeContext& context, const Shape& batch) {
  if (context.shape(1).element_count() > 0) merge_shapes(batch, context.shape(1));
  return parsed_example_shapes(context, batch);
}

/// `keys` are those of the sparse features, then the dense, then the ragged.
std::vector<FeatureColumn> read_feature_columns(const Array& examples, const std::vector<std::string>& keys,
                                                const ExampleLayout& layout) {
  std::vector<FeatureColumn> columns;
  std::unordered_map<std::string_view, size_t> column_of;
  for (const auto* dtypes : {&layout.sparse, &layout.dense, &layout.ragged}) {
    for (const DType dtype : *dtypes) {
      require(dtype == DType::kString || dtype == DType::kFloat32 || dtype == DType::kInt64, "a feature cannot be {}",
              dtype_name(dtype));
      const std::string& key = keys[columns.size()];
      require(column_of.emplace(key, columns.size()).second, "the feature '{}' is asked for twice", printable(key));
      columns.emplace_back(key, dtype);
    }
  }
  for (int64_t row = 0; row < examples.size(); ++row) {
    try {
      const auto features = features_of(examples.elements<std::string>()[row], column_of);
      for (size_t index = 0; index < columns.size(); ++index) columns[index].add_row(features[index]);
    } catch (const FormatError& error) {
      fail(ErrorKind::kInvalidArgument, "example {} is not a serialized tf.train.Example: {}", row, error.what());
    }
  }
  return columns;
}

using FeatureKeys = std::vector<std::string>;

Arrays parse_examples(const KernelContext& context, FeatureKeys keys, const FeatureKeys& dense_keys,
                      const FeatureKeys& ragged_keys) {
  const ExampleLayout layout(context.attrs);
  require(keys.size() == layout.sparse.size() && dense_keys.size() == layout.dense.size() &&
              ragged_keys.size() == layout.ragged.size(),
          "there must be one key for each feature");
  for (const FeatureKeys* more : {&dense_keys, &ragged_keys}) keys.insert(keys.end(), more->begin(), more->end());
  const Dims& batch = context.inputs[0].dims();
  const std::vector<FeatureColumn> columns = read_feature_columns(context.inputs[0], keys, layout);

  auto column = columns.begin();
  Arrays results(3 * layout.sparse.size());
  for (size_t index = 0; index < layout.sparse.size(); ++index, ++column) {
    const std::array parts = column->as_sparse(batch);
    for (size_t part = 0; part < parts.size(); ++part) results[part * layout.sparse.size() + index] = parts[part];
  }
  const auto defaults = context.inputs.last(layout.dense.size());
  for (size_t index = 0; index < defaults.size(); ++index, ++column)
    results.push_back(column->as_dense(batch, layout.dense_shapes[index], defaults[index]));
  for (auto ragged = column; ragged != columns.end(); ++ragged) results.push_back(ragged->values());
  for (; column != columns.end(); ++column) {
    const DType dtype = context.outputs[results.size()].type.dtype;
    results.push_back(Array::of(batch.empty() ? Dims() : column->splits()).converted(dtype));
  }
  return results;
}

FeatureKeys feature_keys_in(const KernelContext& context, size_t first_input, size_t count = 1) {
  FeatureKeys keys;
  for (const Array& input : context.inputs.subspan(first_input, count))
    std::ranges::copy(input.elements<std::string>(), std::back_inserter(keys));
  return keys;
}

Arrays parse_example_kernel(const KernelContext& context) {
  const ExampleLayout layout(context.attrs);
  const size_t sparse = layout.sparse.size();
  require(context.inputs.size() == 2 + sparse + 2 * layout.dense.size(), "there must be one key for each feature");
  return parse_examples(context, feature_keys_in(context, 2, sparse),
                        feature_keys_in(context, 2 + sparse, layout.dense.size()), {});
}

/// The number of elements in a string of `length` bytes.
int64_t decoded_length(const Attrs& attrs, int64_t length) {
  const DType dtype = attrs.get<DType>("out_type");
  const auto size = static_cast<int64_t>(dtype_size(dtype));
  if (size == 0) fail(ErrorKind::kUnsupported, "decoding bytes with the out_type {}", dtype_name(dtype));
  require(length % size == 0, "{} bytes are not a whole number of {} values", length, dtype_name(dtype));
  return length / size;
}

ValueInfos with_decoded_axis(const Shape& strings, int64_t length) {
  return {strings.has_rank() ? Shape(joined(strings.dims(), {length})) : strings};
}

ValueInfos decode_raw_shape(const ShapeContext& context) {
  if (!context.is_running()) return with_decoded_axis(context.shape(0), kNone);
  const auto strings = context.constant(0)->elements<std::string>();
  const int64_t length = strings.empty() ? 0 : std::ssize(strings[0]);
  for (const std::string& each : strings)
    require(std::ssize(each) == length, "the strings must be equally long, not {} and {} bytes", length, each.size());
  return with_decoded_axis(context.shape(0), decoded_length(context.attrs, length));
}

ValueInfos decode_padded_shape(const ShapeContext& context) {
  context.with_rank(1, 0);
  const auto length = context.integer(1);
  require(length.value_or(1) > 0, "fixed_length must be positive");
  return with_decoded_axis(context.shape(0), length ? decoded_length(context.attrs, *length) : kNone);
}

/// Cuts each string, or pads it with zeros, to a row of the output.
Arrays decode_bytes_kernel(const KernelContext& context) {
  static_assert(std::endian::native == std::endian::little);
  // The output's own dtype may have been widened.
  const DType dtype = context.attrs.get<DType>("out_type");
  Array result(dtype == DType::kBool ? DType::kUInt8 : dtype, context.output_dims());
  const size_t size = dtype_size(dtype);
  const size_t row_bytes = result.shape().dim(-1) * size;
  char* const bytes = static_cast<char*>(result.data());
  size_t end = 0;
  for (const std::string& each : context.inputs[0].elements<std::string>()) {
    each.copy(bytes + end, row_bytes);
    end += row_bytes;
  }
  if (!context.attrs.get<bool>("little_endian")) {
    for (size_t start = 0; start < end; start += size) std::reverse(bytes + start, bytes + start + size);
  }
  return {result.converted(context.outputs[0].type.dtype)};
}

}  // namespace

void register_parsing_ops(OpRegistry& ops) {
  ops["ParseExample"] = {
      [](const ShapeContext& context) { return named_example_shapes(context, context.with_rank(0, 1)); },
      parse_example_kernel};
  ops["ParseExampleV2"] = {[](const ShapeContext& context) { return named_example_shapes(context, context.shape(0)); },
                           [](const KernelContext& context) {
                             return parse_examples(context, feature_keys_in(context, 2), feature_keys_in(context, 3),
                                                   feature_keys_in(context, 4));
                           }};
  ops["ParseSingleExample"] = {
      [](const ShapeContext& context) { return parsed_example_shapes(context, context.with_rank(0, 0)); },
      [](const KernelContext& context) {
        return parse_examples(context, context.attrs.list<std::string>("sparse_keys"),
                              context.attrs.list<std::string>("dense_keys"), {});
      }};
  ops["DecodeRaw"] = {decode_raw_shape, decode_bytes_kernel};
  ops["DecodePaddedRaw"] = {decode_padded_shape, decode_bytes_kernel};
}

}  // namespace tracescope::inline engine
