#pragma once

// How each dialect fills in its part of the op table.

#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include "formats/graph/ops/op_context.h"
#include "formats/graph/ops/op_table.h"
#include "formats/system/text.h"

namespace tracescope::inline formats {

/// The ops of one dialect. In every method, `ops` is a list with spaces between its names.
class OpTable {
 public:
  const OpTraits& find(std::string_view op) const;

  /// Gives the ops their class and their rule.
  void add(OpClass op_class, OpRule rule, std::string_view ops);
  /// Each name gets `prefix` before it.
  void mark(bool OpTraits::*trait, std::string_view ops, std::string_view prefix = "");
  void mark(ControlKind kind, std::string_view ops);
  template <typename Value>
  void set(Value OpTraits::*field, std::type_identity_t<Value> value, std::string_view ops) {
    for (const std::string_view op : split(ops, ' ')) entry_for(op).*field = value;
  }

  OpTraits unlisted;  ///< What `find` gives for any other op.

 private:
  struct Entry {
    std::string op;
    OpTraits traits;
  };
  static constexpr size_t kBuckets = 2048;

  static size_t bucket_of(std::string_view op);
  OpTraits& entry_for(std::string_view op);

  std::vector<std::vector<Entry>> buckets_{kBuckets};
};

void list_tensorflow_classes(OpTable& table);
void list_tensorflow_purposes(OpTable& table);
void list_tensorflow_ops(OpTable& table);
void list_tensorflow_products(OpTable& table);
void list_keras_ops(OpTable& table);
void list_tflite_ops(OpTable& table);
void list_onnx_ops(OpTable& table);
void list_hlo_ops(OpTable& table);

}  // namespace tracescope::inline formats
