#include "engine/kernels/text/lookup_table.h"

#include <cstring>
#include <unordered_map>

#include "engine/kernels/rules.h"
#include "formats/system/text.h"

namespace tracescope::inline engine {

struct LookupTable::Entries {
  /// Gives `key` the value in row `row` of `source`.
  void put(const std::string& key, const Array& source, int64_t row) {
    const int64_t count = std::ssize(keys);
    if (!rows.contains(key)) {
      if (multiply_dims(count + 1, width) > values.size()) {
        Array larger(values.dtype(), {multiply_dims(2 * count + 1, width)});
        copy_run(larger, 0, values, 0, count * width);
        values = larger;
      }
      rows[key] = count;
      keys.push_back(key);
    }
    copy_run(values, rows[key] * width, source, row * width, width);
  }

  /// The last entry moves into the gap.
  void erase(const std::string& key) {
    const auto found = rows.extract(key);
    if (found.empty()) return;
    const int64_t last = std::ssize(keys) - 1;
    if (found.mapped() != last) {
      copy_run(values, found.mapped() * width, values, last * width, width);
      rows[keys.back()] = found.mapped();
      keys[found.mapped()] = keys.back();
    }
    keys.pop_back();
  }

  int64_t width = 1;  ///< Elements in one value.
  std::vector<std::string> keys;
  std::unordered_map<std::string, int64_t> rows;
  Array
      values;  ///< Flat, in the order of `keys`, with room to grow. It is changed in place, so it is never handed out.
};

namespace {

bool has_same_element(const Array& first, int64_t first_index, const Array& second, int64_t second_index) {
  return visit_element_type(first.dtype(), [&]<typename T>() {
    return first.elements<T>()[first_index] == second.elements<T>()[second_index];
  });
}

std::string shown_key(const Array& keys, int64_t index) {
  constexpr size_t kLongestShown = 60;
  if (keys.dtype() != DType::kString) return std::to_string(keys.to_integers()[index]);
  return "'" + shortened(printable(keys.elements<std::string>()[index]), kLongestShown) + "'";
}

}  // namespace

LookupTable::LookupTable(DType key_dtype, TensorType value_type, bool is_mutable)
    : key_dtype_(key_dtype), value_type_(std::move(value_type)), is_mutable_(is_mutable) {
  if (key_dtype != DType::kString && key_dtype != DType::kInt32 && key_dtype != DType::kInt64)
    fail(ErrorKind::kUnsupported, "a lookup table whose `key_dtype` is {}", dtype_name(key_dtype));
  if (!is_element_type(value_type_.dtype))
    fail(ErrorKind::kUnsupported, "a lookup table whose `value_dtype` is {}", dtype_name(value_type_.dtype));
  require(value_type_.shape.is_fully_defined(), "`value_shape` must be fully known");
  if (is_mutable) entries_ = no_entries();
}

void LookupTable::reserve_keys(const Array& empty_key, const Array& deleted_key) {
  if (empty_key.rank() != 0 || deleted_key.rank() != 0)
    fail(ErrorKind::kUnsupported, "a DenseHashTable whose `empty_key` or `deleted_key` is no scalar");
  reserved_keys_ = {encoded(empty_key)[0], encoded(deleted_key)[0]};
  require(reserved_keys_[0] != reserved_keys_[1], "the empty key and the deleted key must differ");
}

int64_t LookupTable::size() const { return entries_ ? std::ssize(entries_->keys) : 0; }

std::vector<Array> LookupTable::held_values() const { return entries_ ? Arrays{entries_->values} : Arrays(); }

Array LookupTable::find(const Array& keys, const Array& fallback) const {
  const std::vector<std::string> wanted = usable_keys(keys);
  const Dims dims = dims_of_values(keys.dims());
  if (fallback.dims() != value_type_.shape.dims()) check_values(fallback, dims);
  check_values(fallback, fallback.dims());
  const Entries& entries = readable();
  // As in TensorFlow, only a MutableHashTable looks past the first fallback.
  const bool has_fallback_for_each = is_mutable_ && reserved_keys_.empty() && fallback.dims() == dims;
  Array result(value_type_.dtype, dims);
  for (int64_t offset = 0; const std::string& key : wanted) {
    if (const auto found = entries.rows.find(key); found != entries.rows.end()) {
      copy_run(result, offset, entries.values, found->second * entries.width, entries.width);
    } else {
      copy_run(result, offset, fallback, has_fallback_for_each ? offset : 0, entries.width);
    }
    offset += entries.width;
  }
  return result;
}

std::vector<Array> LookupTable::exported() const {
  if (!reserved_keys_.empty()) fail(ErrorKind::kUnsupported, "exporting the buckets of a DenseHashTable");
  const Entries& entries = readable();
  Array values(value_type_.dtype, dims_of_values({size()}));
  copy_run(values, 0, entries.values, 0, values.size());
  if (key_dtype_ == DType::kString) return {Array::of(entries.keys), values};
  Dims numbers(size());
  for (size_t row = 0; row < numbers.size(); ++row)
    std::memcpy(&numbers[row], entries.keys[row].data(), sizeof(int64_t));
  return {Array::of(numbers).converted(key_dtype_), values};
}

void LookupTable::fill(const Array& keys, const Array& values) {
  const std::vector<std::string> given = encoded(keys);
  // A DenseHashTable is saved with one row for each bucket, whatever the shape of its values.
  check_values(values, reserved_keys_.empty() ? dims_of_values(keys.dims())
                                              : Dims{keys.size(), value_type_.shape.element_count()});
  if (!is_mutable_) {
    require(keys.size() > 0, "the keys and values must not be empty");
    if (entries_ && keys.size() != size())
      fail(ErrorKind::kFailedPrecondition, "the table was already initialised with other data");
    if (entries_) return;
  }
  const std::shared_ptr<Entries> filled = no_entries();
  filled->rows.reserve(given.size());
  for (int64_t row = 0; row < keys.size(); ++row) {
    const auto earlier = is_mutable_ ? filled->rows.end() : filled->rows.find(given[row]);
    if (earlier != filled->rows.end() && !has_same_element(filled->values, earlier->second, values, row))
      fail(ErrorKind::kFailedPrecondition, "the key {} is given two different values", shown_key(keys, row));
    if (!is_reserved(given[row])) filled->put(given[row], values, row);
  }
  entries_ = filled;
}

void LookupTable::insert(const Array& keys, const Array& values) {
  const std::vector<std::string> given = usable_keys(keys);
  check_values(values, dims_of_values(keys.dims()));
  Entries& entries = writable();
  for (int64_t row = 0; row < keys.size(); ++row) entries.put(given[row], values, row);
}

void LookupTable::remove(const Array& keys) {
  const std::vector<std::string> given = usable_keys(keys);
  Entries& entries = writable();
  for (const std::string& key : given) entries.erase(key);
}

std::vector<std::string> LookupTable::encoded(const Array& keys) const {
  require(keys.dtype() == key_dtype_, "the table's keys are {}", dtype_name(key_dtype_));
  if (key_dtype_ == DType::kString) return {keys.elements<std::string>().begin(), keys.elements<std::string>().end()};
  std::vector<std::string> texts;
  texts.reserve(keys.size());
  for (const int64_t key : keys.to_integers()) texts.emplace_back(reinterpret_cast<const char*>(&key), sizeof key);
  return texts;
}

std::vector<std::string> LookupTable::usable_keys(const Array& keys) const {
  std::vector<std::string> texts = encoded(keys);
  require(std::ranges::none_of(texts, [&](const std::string& key) { return is_reserved(key); }),
          "the table's empty key and deleted key cannot be used as keys");
  return texts;
}

bool LookupTable::is_reserved(const std::string& key) const { return std::ranges::count(reserved_keys_, key) > 0; }

void LookupTable::check_values(const Array& values, const Dims& dims) const {
  const TensorType wanted{value_type_.dtype, dims};
  if (values.type() != wanted)
    fail(ErrorKind::kInvalidArgument, "the table needs {}, not {}", wanted.to_string(), values.type().to_string());
}

Dims LookupTable::dims_of_values(const Dims& key_dims) const { return joined(key_dims, value_type_.shape.dims()); }

std::shared_ptr<LookupTable::Entries> LookupTable::no_entries() const {
  auto entries = std::make_shared<Entries>();
  entries->width = value_type_.shape.element_count();
  entries->values = Array(value_type_.dtype, {0});
  return entries;
}

const LookupTable::Entries& LookupTable::readable() const {
  if (!entries_) fail(ErrorKind::kFailedPrecondition, "the table is not initialised; run its initializer first");
  return *entries_;
}

LookupTable::Entries& LookupTable::writable() {
  require(is_mutable_, "the table is not mutable");
  if (entries_.use_count() > 1) {
    auto own = std::make_shared<Entries>(*entries_);
    own->values = copied(own->values);
    entries_ = std::move(own);
  }
  return *entries_;
}

}  // namespace tracescope::inline engine
