// Lookup tables.

#include "engine/core/runtime.h"
#include "engine/kernels/rules.h"
#include "engine/kernels/text/lookup_table.h"
#include "engine/kernels/text/number_text.h"
#include "engine/ops/families.h"
#include "formats/system/text.h"

namespace tracescope::inline engine {
namespace {

enum class TableKind { kImmutable, kMutable, kDense };

Shape table_value_shape(const Attrs& attrs) {
  const Shape* shape = attrs.find_as<Shape>("value_shape");
  return shape != nullptr ? *shape : Shape();
}

/// Only the shape of the values is noted. With a dtype too, the handle would pass for a variable's.
ValueInfos table_handle_shape(const ShapeContext& context) {
  ValueInfo output = Shape();
  output.held.shape = table_value_shape(context.attrs);
  return {output};
}

/// In TensorFlow 1, a table's handle is two strings: its container and its name.
ValueInfos table_name_shape(const ShapeContext& /*context*/) { return {Shape{2}}; }

/// Tables do not share their names with variables.
std::string table_resource_name(const std::string& container, const std::string& name) {
  return fmt::format("table\n{}\n{}", container, name);
}

/// A dense table's buckets show only in its export, which is refused.
void check_bucket_options(const Attrs& attrs) {
  const int64_t buckets = attrs.get<int64_t>("initial_num_buckets");
  const float load = attrs.get<float>("max_load_factor");
  require(buckets >= 4 && (buckets & (buckets - 1)) == 0, "`initial_num_buckets` must be a power of 2, from 4 on");
  require(load > 0 && load < 1, "`max_load_factor` must lie between 0 and 1");
}

template <TableKind kKind>
Arrays anonymous_table_kernel(const KernelContext& context) {
  const Attrs& attrs = context.attrs;
  LookupTable table(attrs.get<DType>("key_dtype"), {attrs.get<DType>("value_dtype"), table_value_shape(attrs)},
                    kKind != TableKind::kImmutable);
  require(kKind != TableKind::kImmutable || table.value_type().shape.rank() == 0, "its values must be scalars");
  if (kKind == TableKind::kDense) {
    check_bucket_options(attrs);
    table.reserve_keys(context.inputs[0], context.inputs[1]);
  }
  return {context.runtime.add_resource(std::move(table))};
}

/// Loading a graph gives a node without a `shared_name` its own name, as `use_node_name_sharing` asks.
template <TableKind kKind>
Arrays named_table_kernel(const KernelContext& context) {
  const auto& container = context.attrs.get<std::string>("container");
  std::string name = context.attrs.get<std::string>("shared_name");
  if (context.attrs.get<bool>("use_node_name_sharing") && name.empty())
    fail(ErrorKind::kUnsupported, "`use_node_name_sharing` outside a saved graph");
  if (name.empty()) name = fmt::format("_{}", context.node_id);
  const std::string resource_name = table_resource_name(container, name);
  auto& named = context.runtime.named_resources;
  if (!named.contains(resource_name)) named.emplace(resource_name, anonymous_table_kernel<kKind>(context)[0]);
  const Array& handle = named.at(resource_name);
  const auto& table = state_as<LookupTable>(handle);
  require(table.key_dtype() == context.attrs.get<DType>("key_dtype") &&
              table.value_type().dtype == context.attrs.get<DType>("value_dtype") &&
              table.is_mutable() == (kKind != TableKind::kImmutable),
          "another kind of table has the name '{}'", name);
  return {context.outputs[0].type.dtype == DType::kString ? Array::of<std::string>({container, name}) : handle};
}

LookupTable& table_input(const KernelContext& context) {
  const Array& handle = context.inputs[0];
  if (handle.dtype() != DType::kString) return state_as<LookupTable>(handle);
  require(handle.size() == 2, "a table's handle must be two strings");
  const auto names = handle.elements<std::string>();
  const auto found = context.runtime.named_resources.find(table_resource_name(names[0], names[1]));
  require(found != context.runtime.named_resources.end(), "no table has the name '{}'", names[1]);
  return state_as<LookupTable>(found->second);
}

ValueInfos table_find_shape(const ShapeContext& context) {
  const Shape& keys = context.shape(1);
  const Shape value = context.shape(2).rank() == 0 ? Shape() : context.held(0).shape;
  return {keys.has_rank() && value.has_rank() ? Shape(joined(keys.dims(), value.dims())) : Shape::unknown()};
}

Arrays table_find_kernel(const KernelContext& context) {
  return {table_input(context).find(context.inputs[1], context.inputs[2])};
}

ValueInfos table_export_shape(const ShapeContext& context) {
  const Shape value = context.held(0).shape;
  return {Shape{kNone}, value.has_rank() ? Shape(joined({kNone}, value.dims())) : value};
}

Arrays table_export_kernel(const KernelContext& context) {
  const LookupTable& table = table_input(context);
  require(
      table.key_dtype() == context.outputs[0].type.dtype && table.value_type().dtype == context.outputs[1].type.dtype,
      "the table maps {} to {}", dtype_name(table.key_dtype()), dtype_name(table.value_type().dtype));
  return table.exported();
}

Arrays table_size_kernel(const KernelContext& context) { return {Array::scalar(table_input(context).size())}; }

template <void (LookupTable::*kChange)(const Array&, const Array&)>
Arrays table_change_kernel(const KernelContext& context) {
  (table_input(context).*kChange)(context.inputs[1], context.inputs[2]);
  return {};
}

Arrays table_remove_kernel(const KernelContext& context) {
  table_input(context).remove(context.inputs[1]);
  return {};
}

ValueInfos table_initializer_shape(const ShapeContext& context) {
  merge_shapes(context.with_rank(1, 1), context.shape(2));
  return {};
}

LookupTable& table_to_initialize(const KernelContext& context) {
  LookupTable& table = table_input(context);
  require(!table.is_mutable(), "a mutable table has no initializer");
  return table;
}

Arrays table_initializer_kernel(const KernelContext& context) {
  table_to_initialize(context).fill(context.inputs[1], context.inputs[2]);
  return {};
}

/// The first `wanted` lines, or all for -1. They point into `text`.
std::vector<std::string_view> vocabulary_lines(std::string_view text, int64_t wanted) {
  std::vector<std::string_view> lines;
  while (!text.empty() && std::ssize(lines) != wanted) {
    const size_t end = text.find('\n');
    std::string_view line = text.substr(0, end);
    text.remove_prefix(end == std::string_view::npos ? text.size() : end + 1);
    if (line.ends_with('\r')) line.remove_suffix(1);
    if (line.empty() && end == std::string_view::npos) break;
    require(!line.empty(), "line {} is empty", lines.size() + 1);
    lines.push_back(line);
  }
  require(!lines.empty(), "it has no lines");
  require(wanted == -1 || std::ssize(lines) == wanted, "`vocab_size` is {}, but it has {}", wanted,
          counted(std::ssize(lines), "line"));
  return lines;
}

/// How a vocabulary file is read. A column is a field's index, or one of the two constants.
struct VocabularyFormat {
  static constexpr int64_t kWholeLine = -2;
  static constexpr int64_t kLineNumber = -1;

  explicit VocabularyFormat(const Attrs& attrs)
      : key_column(attrs.get<int64_t>("key_index")),
        value_column(attrs.get<int64_t>("value_index")),
        line_count(attrs.get<int64_t>("vocab_size")),
        offset(attrs.get<int64_t>("offset")),
        delimiter(attrs.get<std::string>("delimiter")) {
    require(std::min(key_column, value_column) >= kWholeLine, "`key_index` and `value_index` must be at least -2");
    require(delimiter.size() == 1, "`delimiter` must be one byte");
  }

  int64_t key_column, value_column, line_count, offset;
  std::string delimiter;
};

Array vocabulary_column(const std::vector<std::string_view>& lines, const VocabularyFormat& format, int64_t column,
                        DType dtype) {
  if (column == VocabularyFormat::kLineNumber) {
    require(dtype == DType::kInt64, "line numbers are int64, not {}", dtype_name(dtype));
    Dims numbers(lines.size());
    for (int64_t line = 0; line < std::ssize(lines); ++line) numbers[line] = line + format.offset;
    return Array::of(numbers);
  }
  Array fields(DType::kString, {std::ssize(lines)});
  for (size_t line = 0; line < lines.size(); ++line) {
    const auto parts = column == VocabularyFormat::kWholeLine ? std::vector{lines[line]}
                                                              : formats::split(lines[line], format.delimiter[0]);
    require(column < std::ssize(parts), "line {} has no column {}", line + 1, column);
    fields.elements<std::string>()[line] = parts[std::max<int64_t>(column, 0)];
  }
  if (dtype == DType::kString) return fields;
  const Array numbers = parsed_numbers(fields, dtype);
  // TensorFlow adds the offset to a column of int32, and to no other.
  return dtype == DType::kInt32
             ? summed(numbers, filled_with(Array::scalar(static_cast<int32_t>(format.offset)), numbers.dims()))
             : numbers;
}

ValueInfos table_from_file_shape(const ShapeContext& context) {
  context.with_rank(1, 0);
  return {};
}

Arrays table_from_file_kernel(const KernelContext& context) {
  const VocabularyFormat format(context.attrs);
  LookupTable& table = table_to_initialize(context);
  // As in TensorFlow, a table that is already filled stays as it is.
  if (table.size() > 0) return {};
  const std::string& path = context.inputs[1].elements<std::string>()[0];
  if (!context.runtime.read_asset) {
    fail(ErrorKind::kFailedPrecondition,
         "it would read '{}', but a vocabulary is read only from a SavedModel's own assets folder, while the model "
         "loads",
         printable(path));
  }
  const std::string text = context.runtime.read_asset(path);
  try {
    const auto lines = vocabulary_lines(text, format.line_count);
    table.fill(vocabulary_column(lines, format, format.key_column, table.key_dtype()),
               vocabulary_column(lines, format, format.value_column, table.value_type().dtype));
  } catch (const EngineError& error) {
    throw EngineError(error.kind(), fmt::format("{}: {}", printable(path), error.what()));
  }
  return {};
}

}  // namespace

void register_table_ops(OpRegistry& ops) {
  const auto add_table = [&]<TableKind kKind>(const std::string& name) {
    if (kKind != TableKind::kDense) ops[name] = {table_name_shape, named_table_kernel<kKind>};
    ops[name + "V2"] = {table_handle_shape, named_table_kernel<kKind>};
    ops["Anonymous" + name] = {table_handle_shape, anonymous_table_kernel<kKind>};
  };
  add_table.operator()<TableKind::kImmutable>("HashTable");
  add_table.operator()<TableKind::kMutable>("MutableHashTable");
  add_table.operator()<TableKind::kMutable>("MutableHashTableOfTensors");
  add_table.operator()<TableKind::kDense>("MutableDenseHashTable");
  for (const std::string version : {"", "V2"}) {
    ops["InitializeTable" + version] = {table_initializer_shape, table_initializer_kernel};
    ops["InitializeTableFromTextFile" + version] = {table_from_file_shape, table_from_file_kernel};
    ops["LookupTableFind" + version] = {table_find_shape, table_find_kernel};
    ops["LookupTableSize" + version] = {scalar_output, table_size_kernel};
    ops["LookupTableExport" + version] = {table_export_shape, table_export_kernel};
    ops["LookupTableImport" + version] = {no_outputs, table_change_kernel<&LookupTable::fill>};
    ops["LookupTableInsert" + version] = {no_outputs, table_change_kernel<&LookupTable::insert>};
  }
  ops["LookupTableRemoveV2"] = {no_outputs, table_remove_kernel};
}

}  // namespace tracescope::inline engine
