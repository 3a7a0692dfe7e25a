#include "engine/core/resource.h"

#include "engine/core/error.h"

namespace tracescope::inline engine {

Resource* find_resource(const Array& value) {
  const DType dtype = value.dtype();
  const bool is_handle = dtype == DType::kResource || dtype == DType::kReference || dtype == DType::kVariant;
  return is_handle ? static_cast<Resource*>(const_cast<void*>(value.data())) : nullptr;
}

void throw_wrong_handle(const Array& value, std::string_view wanted_kind) {
  const Resource* const resource = find_resource(value);
  fail(ErrorKind::kInvalidArgument, "it needs {}, not {}", wanted_kind,
       resource != nullptr ? resource->kind() : "a value");
}

}  // namespace tracescope::inline engine
