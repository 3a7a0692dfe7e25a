#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "formats/values/array.h"

namespace tracescope::inline engine {

/// A map from integers or strings to tensors of one type. Copies share their entries until one of them changes, which
/// makes snapshots cheap. Not thread-safe. Everything throws EngineError for keys or values of the wrong type.
class LookupTable {
 public:
  static constexpr std::string_view kKind = "a lookup table";

  /// An immutable table is filled once, and cannot be read before that.
  LookupTable(DType key_dtype, TensorType value_type, bool is_mutable);
  /// Makes it a DenseHashTable, which marks free places with these scalar keys, and so refuses them as real ones.
  void reserve_keys(const Array& empty_key, const Array& deleted_key);

  DType key_dtype() const { return key_dtype_; }
  const TensorType& value_type() const { return value_type_; }
  bool is_mutable() const { return is_mutable_; }
  int64_t size() const;
  std::vector<Array> held_values() const;

  /// `fallback` is one value for all missing keys, or one for each key.
  Array find(const Array& keys, const Array& fallback) const;
  /// The keys and their values, in an order that depends only on what was done to the table.
  std::vector<Array> exported() const;

  /// Replaces all entries, or on failure none. An immutable table that is already filled keeps its own.
  void fill(const Array& keys, const Array& values);
  void insert(const Array& keys, const Array& values);
  void remove(const Array& keys);

 private:
  struct Entries;

  /// Keys of either type as strings.
  std::vector<std::string> encoded(const Array& keys) const;
  std::vector<std::string> usable_keys(const Array& keys) const;
  bool is_reserved(const std::string& key) const;
  void check_values(const Array& values, const Dims& dims) const;
  Dims dims_of_values(const Dims& key_dims) const;
  std::shared_ptr<Entries> no_entries() const;
  const Entries& readable() const;
  Entries& writable();

  DType key_dtype_;
  TensorType value_type_;
  bool is_mutable_;
  std::vector<std::string> reserved_keys_;
  std::shared_ptr<Entries> entries_;  ///< Null until an immutable table is filled.
};

}  // namespace tracescope::inline engine
