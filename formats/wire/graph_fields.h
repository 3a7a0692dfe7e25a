#pragma once

// Field numbers of the schemas in proto/, for the code that reads messages in place.

#include <cstdint>
#include <string_view>

#include "formats/wire/wire.h"

namespace tracescope::fields {

inline constexpr uint32_t kSavedModelMetaGraph = 2;
inline constexpr uint32_t kMetaGraphGraph = 2;

inline constexpr uint32_t kGraphNode = 1;
inline constexpr uint32_t kGraphLibrary = 2;
inline constexpr uint32_t kGraphVersions = 4;
inline constexpr uint32_t kVersionsProducer = 1;
inline constexpr uint32_t kLibraryFunction = 1;

inline constexpr uint32_t kNodeName = 1;
inline constexpr uint32_t kNodeOp = 2;
inline constexpr uint32_t kNodeInput = 3;
inline constexpr uint32_t kNodeDevice = 4;
inline constexpr uint32_t kNodeAttr = 5;

inline constexpr uint32_t kAttrList = 1;
inline constexpr uint32_t kAttrString = 2;
inline constexpr uint32_t kAttrFunction = 10;
inline constexpr uint32_t kListFunction = 9;

inline constexpr uint32_t kFunctionSignature = 1;
inline constexpr uint32_t kFunctionNode = 3;
inline constexpr uint32_t kFunctionResult = 4;
inline constexpr uint32_t kFunctionAttr = 5;
inline constexpr uint32_t kFunctionControlResult = 6;
inline constexpr uint32_t kFunctionArgumentAttrs = 7;
inline constexpr uint32_t kArgumentAttr = 1;

inline constexpr uint32_t kSignatureName = 1;
inline constexpr uint32_t kSignatureInput = 2;
inline constexpr uint32_t kSignatureOutput = 3;
inline constexpr uint32_t kArgName = 1;
inline constexpr uint32_t kArgType = 3;

inline constexpr uint32_t kMapKey = 1;
inline constexpr uint32_t kMapValue = 2;

/// One entry of a map field. Which key is set depends on the map's key type.
struct MapEntry {
  std::string_view key;
  uint64_t integer_key = 0;
  std::string_view value;

  /// Throws FormatError.
  explicit MapEntry(std::string_view encoded) {
    for (WireReader reader(encoded); const auto field = reader.next();) {
      if (field->holds_bytes(kMapKey)) key = field->bytes;
      if (field->holds_integer(kMapKey)) integer_key = field->integer;
      if (field->holds_bytes(kMapValue)) value = field->bytes;
    }
  }
};

}  // namespace tracescope::fields
