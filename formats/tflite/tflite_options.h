#pragma once

#include <string>
#include <string_view>

#include "formats/graph/attr.h"
#include "formats/tflite/flat_table.h"

namespace tracescope::inline formats {

/// assets/tflite_schema.tsv.
extern const std::string_view kTfLiteSchemaTable;

/// An entry of a model's operator codes.
struct LiteCode {
  std::string name;  ///< "CONV_2D", or a custom op's own.
  bool is_custom = false;
};

/// Throws FormatError.
LiteCode tflite_op_code(const FlatTable& code);

/// An operator's built-in or custom options. Throws FormatError.
Attrs tflite_options(const FlatTable& op);

}  // namespace tracescope::inline formats
