#pragma once

#include <string>
#include <string_view>

#include "formats/graph/attr.h"
#include "formats/tflite/flat_table.h"

namespace tracescope {

/// assets/tflite_schema.tsv.
extern const std::string_view kTfLiteSchemaTable;

/// Of an entry of a model's operator codes: "CONV_2D", or a custom op's own name. Throws FormatError.
std::string tflite_op_name(const FlatTable& code);

/// An operator's built-in or custom options. Throws FormatError.
Attrs tflite_options(const FlatTable& op);

}  // namespace tracescope
